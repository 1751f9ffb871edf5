//! The flags that choose drivers and devices.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use bstr::{ByteSlice, ByteVec};
use clrr_format::Trace;
use clrr_replay::{Driver, Host, Survey, Target};

use crate::output::note;

pub const WHAT_TO_INSTALL: &str = "no OpenCL device is installed here. Install your GPU's driver, \
    or one that runs on any processor (`apt install pocl-opencl-icd`, `dnf install pocl`, \
    `conda install pocl`), or name a driver with --icd";

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Drivers")]
pub struct DriverFlags {
    /// Use this driver in place of the installed ones: an .icd file or a library. Repeatable
    #[arg(long, value_name = "FILE")]
    pub icd: Vec<PathBuf>,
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
    /// Take a call that runs this long as a hang
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().map(Duration::try_from_secs_f64);
    let duration = duration.and_then(Result::ok).filter(|time| !time.is_zero());
    duration.ok_or("give a number of seconds above 0")
}

impl DriverFlags {
    /// What each driver offers. One that was named and cannot be loaded is an error.
    pub fn survey(&self) -> Result<Vec<Survey>> {
        let host = Host::local();
        if self.icd.is_empty() {
            return Ok(host.survey(&host.installed_drivers()?)?);
        }
        let named = |path: &PathBuf| Driver::File(Vec::from_path_lossy(path).into_owned().into());
        let surveys = host.survey(&self.icd.iter().map(named).collect::<Vec<_>>())?;
        if let Some(why) = surveys.iter().find_map(|it| it.targets.as_ref().err()) {
            bail!("{why}");
        }
        Ok(surveys)
    }
}

impl DeviceFlags {
    /// The chosen devices, in the order given. With no flag, that is the one most like the
    /// recorded device; with `--icd`, that one of each driver. Empty if there is no device.
    pub fn targets(&self, trace: &Trace) -> Result<Vec<Target>> {
        let mut by_driver = Vec::new();
        for Survey { driver, targets } in self.drivers.survey()? {
            match targets {
                Ok(targets) if targets.is_empty() && !self.drivers.icd.is_empty() => {
                    note(format_args!("{driver} has no device here"));
                }
                Ok(targets) => by_driver.push(targets),
                Err(why) => note(why),
            }
        }
        let all = by_driver.concat();
        if self.all_devices || all.is_empty() {
            return Ok(all);
        }
        if !self.device.is_empty() {
            return self.device.iter().map(|text| pick(&all, text)).collect();
        }
        if self.drivers.icd.is_empty() {
            by_driver = vec![all];
        }
        let recorded = clrr_replay::RecordedDevice::of(trace)?;
        let most_alike = |targets: Vec<Target>| {
            let ranked = targets.into_iter().rev();
            ranked.max_by_key(|target| target.likeness(recorded.as_ref()))
        };
        Ok(by_driver.into_iter().filter_map(most_alike).collect())
    }
}

fn pick(all: &[Target], text: &str) -> Result<Target> {
    let wanted = text.to_lowercase();
    let has_text = |target: &&Target| {
        let names = format!("{target} {}", target.driver);
        names.as_bytes().to_ascii_lowercase().contains_str(&wanted)
    };
    let by_index = text.parse().ok().and_then(|index: usize| all.get(index));
    // A short number is meant as an index, and a long one, such as 4090, as part of a name.
    let is_index = text.len() <= 2 && text.parse::<usize>().is_ok();
    match by_index.or(all.iter().find(has_text).filter(|_| !is_index)) {
        Some(target) => Ok(target.clone()),
        None => {
            let line = |(index, target)| format!("\n  {index}  {target}");
            let list: String = all.iter().enumerate().map(line).collect();
            bail!("--device {text} matches none of these:{list}")
        }
    }
}
