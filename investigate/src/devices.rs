//! Choosing devices.

use std::path::PathBuf;

use bstr::{ByteSlice, ByteVec};
use clrr_analysis::{Analysis, RecordedDevice};
use clrr_replay::{Driver, Host, Survey, Target};

use crate::error::require;
use crate::{Error, Observer, Result};

pub const WHAT_TO_INSTALL: &str = "no OpenCL device is installed here. Install your GPU's driver, \
    or one that runs on any processor (`apt install pocl-opencl-icd`, `dnf install pocl`, \
    `conda install pocl`), or name a driver with --icd";

/// Where to look. The default is the drivers that are installed on this machine.
#[derive(Clone, Default)]
pub struct Drivers {
    /// `.icd` files or libraries, in place of the installed ones.
    pub icd: Vec<PathBuf>,
    /// Machines, in place of this one.
    pub via: Vec<Host>,
}

/// The default is the device most like the recorded one: of each machine, or of each named driver.
#[derive(Clone, Default)]
pub struct Choice {
    pub drivers: Drivers,
    /// Each an index among all devices, or part of a name.
    pub devices: Vec<String>,
    pub all: bool,
    /// Whether drivers run unconfined.
    pub trust: bool,
}

impl Drivers {
    /// What each driver of each machine offers. One that was named and loads nowhere is an error.
    pub fn survey(&self, observer: &dyn Observer) -> Result<Vec<Survey>> {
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
                return Err(Error::Request(format!(
                    "{why}. Give an .icd file, such as one in /etc/OpenCL/vendors, or a driver's \
                     library; `clrr devices` lists those installed"
                )));
            }
        }
        for host in &self.via {
            if !surveys.iter().any(|it| it.host == *host) {
                observer.note(&format!("no OpenCL driver is installed on {host}"));
            }
        }
        Ok(surveys)
    }

    /// What the shim looks for in `DEVICE (PLATFORM)` to find the device that `text` chooses. Part
    /// of a name is left to it, as an application's loader may have drivers that are not seen here.
    pub fn name_for_mimic(&self, text: String, observer: &dyn Observer) -> Result<String> {
        if !is_index(&text) {
            return Ok(text);
        }
        let surveys = self.survey(observer)?.into_iter();
        let all: Vec<_> = surveys
            .flat_map(|it| it.targets.unwrap_or_default())
            .collect();
        require(!all.is_empty(), WHAT_TO_INSTALL)?;
        let device = pick(&all, &text)?.name();
        Ok(format!("{} ({})", device.name, device.platform))
    }
}

impl Choice {
    /// The chosen devices, in the order given. There is at least one.
    pub fn targets(&self, trace: &Analysis, observer: &dyn Observer) -> Result<Vec<Target>> {
        let mut by_driver = Vec::new();
        for survey in self.drivers.survey(observer)? {
            let is_worth_a_note = survey.targets.is_err() || !self.drivers.icd.is_empty();
            if let Some(why) = survey.complaint().filter(|_| is_worth_a_note) {
                observer.note(&why);
            }
            let mut targets = survey.targets.unwrap_or_default();
            for target in &mut targets {
                target.host.is_trusting = self.trust;
            }
            by_driver.push(targets);
        }
        let all = by_driver.concat();
        if all.is_empty() {
            return Err(Error::Unjudgeable(WHAT_TO_INSTALL.into()));
        }
        if self.all {
            return Ok(all);
        }
        if !self.devices.is_empty() {
            return self.devices.iter().map(|text| pick(&all, text)).collect();
        }
        if self.drivers.icd.is_empty() {
            by_driver = all
                .chunk_by(|a, b| a.host == b.host)
                .map(Vec::from)
                .collect();
        }
        let recorded = RecordedDevice::of(trace).map(|it| it.name());
        let most_alike = |targets: Vec<Target>| {
            targets.into_iter().rev().max_by_key(|target| {
                let likeness = recorded.as_ref().map(|it| it.likeness(&target.name()));
                (likeness, target.is_gpu())
            })
        };
        let offered: usize = by_driver.iter().map(Vec::len).sum();
        let chosen: Vec<_> = by_driver.into_iter().filter_map(most_alike).collect();
        if let [only] = &chosen[..]
            && offered > 1
            && recorded.is_none_or(|it| it != only.name())
        {
            observer.note(&format!(
                "none of the {offered} devices here is the recorded one, so {only} is used. `clrr devices` lists them; choose with --device or --all-devices"
            ));
        }
        Ok(chosen)
    }
}

/// A short number is meant as an index, and a long one, such as 4090, as part of a name.
fn is_index(text: &str) -> bool {
    text.len() <= 2 && text.parse::<usize>().is_ok()
}

fn pick(all: &[Target], text: &str) -> Result<Target> {
    let wanted = text.to_lowercase();
    let has_text = |target: &&Target| {
        let names = format!("{target} {}", target.driver);
        names.as_bytes().to_ascii_lowercase().contains_str(&wanted)
    };
    let by_index = text.parse().ok().and_then(|index: usize| all.get(index));
    let found = by_index.or(all.iter().find(has_text).filter(|_| !is_index(text)));
    found.cloned().ok_or_else(|| {
        let line = |(index, target)| format!("\n  {index}  {target}");
        let list: String = all.iter().enumerate().map(line).collect();
        Error::Request(format!("--device {text} matches none of these:{list}"))
    })
}
