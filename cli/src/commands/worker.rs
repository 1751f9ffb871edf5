use std::process::ExitCode;

use anyhow::Result;

/// Serve another clrr on standard input and output
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Arguments {
    /// Be the process that loads the driver
    #[arg(long)]
    in_driver: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    match arguments.in_driver {
        true => clrr_replay::work()?,
        false => clrr_replay::keep()?,
    }
    Ok(ExitCode::SUCCESS)
}
