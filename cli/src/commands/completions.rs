use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

/// Print a script that completes clrr's commands and flags in a shell
///
/// For bash: source <(clrr completions bash)
#[derive(clap::Args)]
pub struct Arguments {
    /// The shell to write for
    shell: clap_complete::Shell,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    // The generator panics if its output is closed.
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut crate::usage::definition(),
        "clrr",
        &mut script,
    );
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
