//! Asking a machine which drivers it has, and which devices those offer.

use crate::connection::Connection;
use crate::protocol::{Loaded, Rights};
use crate::threads::each_at_once;
use crate::{Driver, Error, Host, Result, Target};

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
        connection.keep_for_reuse();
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
            Err(Error::Driver(why)) => Err(why),
            Err(error) => return Err(error),
        };
        connection.keep_for_reuse();
        Ok(Survey {
            host: self.clone(),
            driver: driver.clone(),
            targets,
        })
    }
}
