use std::process::ExitCode;

use anyhow::Result;
use clrr_investigate::WHAT_TO_INSTALL;
use clrr_report::devices::{ListedDevice, document};

use crate::drivers::DriverFlags;
use crate::output::{self, note};
use crate::terminal::Terminal;

/// List the OpenCL devices here, and how to select each
#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drivers: DriverFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut devices = Vec::new();
    for survey in arguments.drivers.drivers().survey(&Terminal::default())? {
        if let Some(why) = survey.complaint() {
            note(why);
        }
        for target in survey.targets.unwrap_or_default() {
            devices.push(ListedDevice::new(devices.len(), &target));
        }
    }
    if devices.is_empty() {
        note(WHAT_TO_INSTALL);
    }
    output::result(&devices, arguments.json, &document(&devices))?;
    Ok(ExitCode::SUCCESS)
}
