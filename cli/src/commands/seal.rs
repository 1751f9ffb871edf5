use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clrr_format::TraceFile;

use crate::files;

/// Compress and index a trace that `clrr env` or a killed `clrr record` left
#[derive(clap::Args)]
pub struct Arguments {
    trace: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    files::open_trace(&arguments.trace)?;
    clrr_format::seal(&TraceFile::join(&arguments.trace)?, |_| false)?;
    Ok(ExitCode::SUCCESS)
}
