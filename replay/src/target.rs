//! Drivers, and the devices that they offer.

use std::{fmt, thread};

use bstr::BString;
use clrr_format::Description;
use serde::{Deserialize, Serialize};

use crate::confine::Rights;
use crate::connection::Connection;
use crate::protocol::Loaded;
use crate::{DeviceName, Error, Host, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Driver {
    /// An `.icd` file or a library, as the worker's machine names it.
    File(BString),
    /// The system's own OpenCL library, on macOS and Windows.
    System,
}

impl fmt::Display for Driver {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Driver::File(path) => path.fmt(out),
            Driver::System => out.write_str("the system's OpenCL"),
        }
    }
}

/// One device of one driver on one machine.
#[derive(Clone, Debug)]
pub struct Target {
    pub host: Host,
    pub driver: Driver,
    /// Among the driver's devices.
    pub position: usize,
    pub platform: Description,
    pub device: Description,
    /// What the driver loads, which tells where it is installed.
    pub(crate) libraries: Vec<BString>,
}

impl Target {
    pub fn name(&self) -> DeviceName {
        DeviceName::of(Some(&self.platform), &self.device)
    }

    pub fn is_gpu(&self) -> bool {
        let kinds = self.device.number(opencl_sys::CL_DEVICE_TYPE);
        kinds.is_some_and(|it| it & opencl_sys::CL_DEVICE_TYPE_GPU != 0)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.host.is_local() {
            true => self.name().fmt(out),
            false => write!(out, "{} via {}", self.name(), self.host),
        }
    }
}

/// What one driver offers.
#[derive(Debug)]
pub struct Survey {
    pub host: Host,
    pub driver: Driver,
    /// Its devices, or why it could not be loaded.
    pub targets: std::result::Result<Vec<Target>, String>,
}

impl Survey {
    /// Why it offers no device.
    pub fn complaint(&self) -> Option<String> {
        let Survey { host, driver, .. } = self;
        match &self.targets {
            Ok(targets) if targets.is_empty() => Some(format!("{driver} has no device on {host}")),
            Ok(_) => None,
            Err(why) if host.is_local() => Some(why.clone()),
            Err(why) => Some(format!("on {host}: {why}")),
        }
    }
}

impl Host {
    /// The drivers that an application there would get.
    pub fn installed_drivers(&self) -> Result<Vec<Driver>> {
        let mut connection = Connection::open(self)?;
        let drivers = connection.installed()?;
        connection.put_by();
        Ok(drivers)
    }

    /// Loads each driver in a process of its own: here all at once, and elsewhere over one line.
    pub fn survey(&self, drivers: &[Driver]) -> Result<Vec<Survey>> {
        if !self.is_local() {
            return drivers.iter().map(|it| self.survey_one(it)).collect();
        }
        each_at_once(drivers, |it| self.survey_one(it))
            .into_iter()
            .collect()
    }

    fn survey_one(&self, driver: &Driver) -> Result<Survey> {
        let mut connection = Connection::open(self)?;
        // No trace is in sight yet, so there is nothing to confine.
        let targets = match connection.load(driver, 0, &[], Rights::Full) {
            Ok(Loaded { devices, libraries }) => {
                let target = |(position, (platform, device))| Target {
                    host: self.clone(),
                    driver: driver.clone(),
                    position,
                    platform,
                    device,
                    libraries: libraries.clone(),
                };
                Ok(devices.into_iter().enumerate().map(target).collect())
            }
            Err(Error::Refused(why)) => Err(why),
            Err(error) => return Err(error),
        };
        connection.put_by();
        Ok(Survey {
            host: self.clone(),
            driver: driver.clone(),
            targets,
        })
    }
}

/// Maps each item on a thread of its own.
pub fn each_at_once<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    thread::scope(|scope| {
        let work = &work;
        let running: Vec<_> = items
            .into_iter()
            .map(|item| scope.spawn(move || work(item)))
            .collect();
        let finished = running.into_iter().map(|thread| thread.join());
        finished
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
