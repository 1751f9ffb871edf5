use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clrr_analysis::scrub::{Choices, scrub};
use clrr_report::scrub::document;

use crate::files::{self, Draft};
use crate::output;
use crate::terminal::progress;

/// Copy a trace without personal names, data and command-line arguments
///
/// Home folders, user names and host names are replaced in paths, options, sources and logs.
/// Spaces, quotes and non-ASCII letters in a path stay, so that a failure still reproduces.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to copy
    trace: PathBuf,
    /// Where to write the copy
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also replace this word, such as a project's or a machine's name. Can be repeated
    #[arg(long = "name", value_name = "WORD")]
    names: Vec<OsString>,
    /// Keep program binaries, although they may hold paths that cannot be replaced
    #[arg(long)]
    keep_binaries: bool,
    /// Keep the contents of buffers, images and SVM unchanged, so that replay can compare results
    #[arg(long)]
    keep_data: bool,
    /// Write over OUT if it exists
    #[arg(short, long)]
    force: bool,
    /// Print what was done as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let trace = files::open_trace(&arguments.trace)?;
    let draft = Draft::file(&arguments.output, arguments.force)?;
    let choices = Choices {
        names: arguments.names,
        keep_binaries: arguments.keep_binaries,
        keep_data: arguments.keep_data,
    };
    let bar = progress("scrubbing", Some(trace.outline()?.calls()));
    let advance = |call| bar.set_position(call);
    let scrubbed = scrub(&trace, &choices, &draft.path(), &advance)
        .with_context(|| format!("cannot scrub {}", arguments.trace.display()))?;
    drop((trace, bar));
    draft.finish()?;
    let document = document(&scrubbed, &arguments.output);
    output::result(&scrubbed, arguments.json, &document)?;
    Ok(ExitCode::SUCCESS)
}
