use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

/// Remove a temporary folder when the input ends
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Arguments {
    folder: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    crate::staging::serve_as_janitor(&arguments.folder)?;
    Ok(ExitCode::SUCCESS)
}
