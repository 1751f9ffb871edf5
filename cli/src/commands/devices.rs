use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clrr_analysis::DeviceName;
use clrr_analysis::quote::Printable;
use clrr_investigate::WHAT_TO_INSTALL;
use clrr_report::json;
use clrr_report::output::note;
use serde::Serialize;

use crate::drivers::DriverFlags;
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

#[derive(Serialize)]
struct Listed {
    index: usize,
    #[serde(flatten)]
    device: DeviceName,
    icd: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut devices = Vec::new();
    for survey in arguments.drivers.drivers().survey(&Terminal::default())? {
        if let Some(why) = survey.complaint() {
            note(why);
        }
        for target in survey.targets.unwrap_or_default() {
            devices.push(Listed {
                index: devices.len(),
                device: target.name(),
                icd: target.driver.to_string(),
                via: target.host.launcher(),
            });
        }
    }
    if devices.is_empty() {
        note(WHAT_TO_INSTALL);
    }
    if arguments.json {
        json::print(&devices)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = io::stdout().lock();
    for Listed {
        index,
        device,
        icd,
        via,
    } in devices
    {
        let DeviceName {
            name,
            kind,
            platform,
            driver_version,
            version,
        } = device;
        let via = via.map(|via| format!(" via '{via}'")).unwrap_or_default();
        let text = format!(
            "--device {index}  {name}{via}\n    {kind}, {version}\n    {platform} {driver_version}, from {icd}"
        );
        writeln!(out, "{}", Printable(text.as_bytes()))?;
    }
    Ok(ExitCode::SUCCESS)
}
