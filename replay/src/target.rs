//! Drivers, and the devices that they offer.

use std::{fmt, thread};

use bstr::BString;
use clrr_format::Description;
use serde::{Deserialize, Serialize};

use crate::connection::Connection;
use crate::{Error, Host, Result};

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
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.name().fmt(out)
    }
}

/// What one driver offers.
#[derive(Debug)]
pub struct Survey {
    pub driver: Driver,
    /// Its devices, or why it could not be loaded.
    pub targets: std::result::Result<Vec<Target>, String>,
}

impl Host {
    /// The drivers that an application there would get.
    pub fn installed_drivers(&self) -> Result<Vec<Driver>> {
        Connection::open(self)?.installed()
    }

    /// Loads each driver in a process of its own, all at once.
    pub fn survey(&self, drivers: &[Driver]) -> Result<Vec<Survey>> {
        thread::scope(|scope| {
            let start = |driver| scope.spawn(move || self.survey_one(driver));
            let running: Vec<_> = drivers.iter().map(start).collect();
            let finished = running.into_iter().map(|thread| thread.join());
            finished
                .map(|survey| survey.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    fn survey_one(&self, driver: &Driver) -> Result<Survey> {
        let target = |(position, (platform, device))| Target {
            host: self.clone(),
            driver: driver.clone(),
            position,
            platform,
            device,
        };
        let targets = match Connection::open(self)?.load(driver, 0, &[]) {
            Ok(devices) => Ok(devices.into_iter().enumerate().map(target).collect()),
            Err(Error::Refused(why)) => Err(why),
            Err(error) => return Err(error),
        };
        Ok(Survey {
            driver: driver.clone(),
            targets,
        })
    }
}
