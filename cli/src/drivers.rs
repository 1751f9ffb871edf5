//! The flags that choose drivers and devices.

use std::path::PathBuf;
use std::time::Duration;

use clrr_investigate::{Choice, Drivers, Host};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Drivers")]
pub struct DriverFlags {
    /// Use this driver in place of the installed ones: an .icd file or a library. Repeatable
    #[arg(long, value_name = "FILE")]
    pub icd: Vec<PathBuf>,
    /// Use the machine that this command leads to, such as 'ssh gpu-box' or 'srun -p gpu', or
    /// 'local' for this one. Repeatable
    #[arg(long, value_name = "COMMAND", value_parser = Host::via)]
    pub via: Vec<Host>,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Drivers")]
pub struct DeviceFlags {
    #[command(flatten)]
    pub drivers: DriverFlags,
    /// Use this device: its index in `clrr devices`, or part of its name. Repeatable
    #[arg(long, value_name = "TEXT|INDEX")]
    pub device: Vec<String>,
    /// Use every device
    #[arg(long, conflicts_with = "device")]
    pub all_devices: bool,
    /// Take a call that runs this long as a hang [default: 60; in a replay, more if the recording
    /// was slow too]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Run the trace's code with all your rights. Without this, the driver is confined
    #[arg(long)]
    pub trust: bool,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().map(Duration::try_from_secs_f64);
    let duration = duration.and_then(Result::ok).filter(|time| !time.is_zero());
    duration.ok_or("give a number of seconds above 0")
}

pub fn tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or("give a number such as 1e-3, or 0 for equal results")
}

impl DriverFlags {
    pub fn drivers(&self) -> Drivers {
        Drivers {
            icd: self.icd.clone(),
            via: self.via.clone(),
        }
    }
}

impl DeviceFlags {
    pub fn choice(&self) -> Choice {
        Choice {
            drivers: self.drivers.drivers(),
            devices: self.device.clone(),
            all: self.all_devices,
            trust: self.trust,
        }
    }
}
