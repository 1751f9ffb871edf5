use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

/// Serve another clrr on standard input and output
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Arguments {
    /// Be the process that loads the driver
    #[arg(long)]
    in_driver: bool,
    /// Describe the devices that a recorded application did not open
    #[arg(long)]
    census: bool,
    /// Remove this temporary folder when the input ends
    #[arg(long, value_name = "FOLDER")]
    janitor: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    match &arguments.janitor {
        Some(folder) => crate::staging::serve_as_janitor(folder)?,
        None if arguments.census => clrr_replay::take_census()?,
        None if arguments.in_driver => clrr_replay::work()?,
        None => clrr_replay::keep()?,
    }
    Ok(ExitCode::SUCCESS)
}
