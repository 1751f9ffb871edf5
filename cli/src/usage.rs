//! The command line as a whole, from which come the help, the manual page and the completions.

use std::path::Path;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser};
use clrr_analysis::quote;
use clrr_format::is_named_as_a_trace;

use crate::commands::Command;
use crate::launch;

pub const FIRST_STEPS: &str = "\
Where it fails:
  clrr record -o bug.cltrace -- COMMAND
  clrr show bug.cltrace

On any machine:
  clrr replay bug.cltrace
  clrr bisect bug.cltrace -o out";

/// Record the OpenCL calls of an application, and replay them on any driver or machine.
#[derive(Parser)]
#[command(name = "clrr", version, after_help = FIRST_STEPS, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

pub fn definition() -> clap::Command {
    Cli::command()
}

/// Exits after printing the help, or what is wrong with the command line.
pub fn parse() -> Command {
    let parsed = Cli::try_parse().unwrap_or_else(|mut error| {
        if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
            && let Some(tip) = tip_for_stray(word)
        {
            let tips = ContextValue::StyledStrs(vec![tip.into()]);
            error.insert(ContextKind::Suggested, tips);
        }
        error.exit()
    });
    parsed.command
}

/// For a trace or an application that stands where one of clrr's commands belongs.
fn tip_for_stray(word: &str) -> Option<String> {
    let (path, quoted) = (Path::new(word), quote::shell(word.as_bytes()));
    if is_named_as_a_trace(path) {
        return Some(format!(
            "the command comes first, as in: clrr show {quoted}"
        ));
    }
    launch::is_command(path.as_os_str()).then(|| format!("to record it: clrr record -- {quoted}"))
}
