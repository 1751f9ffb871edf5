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

impl DriverFlags {
    /// What each driver of each machine offers. One that was named and loads nowhere is an error.
    pub fn survey(&self) -> Result<Vec<Survey>> {
        let named = |path: &PathBuf| Driver::File(Vec::from_path_lossy(path).into_owned().into());
        let named: Vec<_> = self.icd.iter().map(named).collect();
        let local = self.via.is_empty().then(Host::local);
        let mut surveys = Vec::new();
        for host in self.via.iter().chain(&local) {
            surveys.extend(match named.is_empty() {
                true => host.survey(&host.installed_drivers()?)?,
                false => host.survey(&named)?,
            });
        }
        for driver in &named {
            let mut tries = surveys.iter().filter(|it| it.driver == *driver);
            if tries.clone().all(|it| it.targets.is_err())
                && let Some(why) = tries.find_map(Survey::complaint)
            {
                bail!(
                    "{why}. Give an .icd file, such as one in /etc/OpenCL/vendors, or a driver's \
                     library; `clrr devices` lists those installed"
                );
            }
        }
        for host in &self.via {
            if !surveys.iter().any(|it| it.host == *host) {
                note(format_args!("no OpenCL driver is installed on {host}"));
            }
        }
        Ok(surveys)
    }
}

impl DeviceFlags {
    /// The chosen devices, in the order given. With no flag, that is the one most like the
    /// recorded device on each machine; with `--icd`, that one of each driver. Empty if there is
    /// no device.
    pub fn targets(&self, trace: &Trace) -> Result<Vec<Target>> {
        let mut by_driver = Vec::new();
        for survey in self.drivers.survey()? {
            let is_worth_a_note = survey.targets.is_err() || !self.drivers.icd.is_empty();
            if let Some(why) = survey.complaint().filter(|_| is_worth_a_note) {
                note(why);
            }
            let mut targets = survey.targets.unwrap_or_default();
            for target in &mut targets {
                target.host.is_trusting = self.trust;
            }
            by_driver.push(targets);
        }
        let all = by_driver.concat();
        if self.all_devices || all.is_empty() {
            return Ok(all);
        }
        if !self.device.is_empty() {
            return self.device.iter().map(|text| pick(&all, text)).collect();
        }
        if self.drivers.icd.is_empty() {
            by_driver = all
                .chunk_by(|a, b| a.host == b.host)
                .map(Vec::from)
                .collect();
        }
        let recorded = clrr_replay::RecordedDevice::of(trace)?;
        let most_alike = |targets: Vec<Target>| {
            let ranked = targets.into_iter().rev();
            ranked.max_by_key(|target| target.likeness(recorded.as_ref()))
        };
        let offered: usize = by_driver.iter().map(Vec::len).sum();
        let chosen: Vec<_> = by_driver.into_iter().filter_map(most_alike).collect();
        if let [only] = &chosen[..]
            && offered > 1
            && recorded.is_none_or(|it| it.name() != only.name())
        {
            note(format_args!(
                "none of the {offered} devices here is the recorded one, so {only} is used. `clrr devices` lists them; choose with --device or --all-devices"
            ));
        }
        Ok(chosen)
    }
}

/// Whether a machine could not be used, so that nothing can be judged there.
pub fn is_about_a_machine(error: &anyhow::Error) -> bool {
    use clrr_replay::Error::{Lost, Unreachable, Version};
    matches!(
        error.downcast_ref(),
        Some(Lost { .. } | Unreachable { .. } | Version { .. })
    )
}

/// A short number is meant as an index, and a long one, such as 4090, as part of a name.
pub fn is_index(text: &str) -> bool {
    text.len() <= 2 && text.parse::<usize>().is_ok()
}

pub fn pick(all: &[Target], text: &str) -> Result<Target> {
    let wanted = text.to_lowercase();
    let has_text = |target: &&Target| {
        let names = format!("{target} {}", target.driver);
        names.as_bytes().to_ascii_lowercase().contains_str(&wanted)
    };
    let by_index = text.parse().ok().and_then(|index: usize| all.get(index));
    match by_index.or(all.iter().find(has_text).filter(|_| !is_index(text))) {
        Some(target) => Ok(target.clone()),
        None => {
            let line = |(index, target)| format!("\n  {index}  {target}");
            let list: String = all.iter().enumerate().map(line).collect();
            bail!("--device {text} matches none of these:{list}")
        }
    }
}
