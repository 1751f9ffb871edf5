//! The back end that is an OpenCL driver.

use clrr_format::{Description, Trace};

use super::backend::Backend;
use super::driver::{self, ClDevice};
use super::workplace::Workplace;
use super::{compiler, player};
use crate::plan::{Plan, Tally};
use crate::{Built, DeviceName, Driver, Error, Job, Result};

pub struct LoadedDriver {
    devices: Vec<ClDevice>,
    descriptions: Vec<(Description, Description)>,
}

impl LoadedDriver {
    pub fn load(driver: &Driver) -> Result<Self> {
        let devices = driver::load(driver).map_err(Error::Driver)?;
        let descriptions = devices.iter().map(ClDevice::describe).collect();
        Ok(LoadedDriver {
            devices,
            descriptions,
        })
    }
}

impl Backend for LoadedDriver {
    fn devices(&self) -> Vec<(Description, Description)> {
        self.descriptions.clone()
    }

    fn build(&self, workplace: &Workplace, device: usize, job: &Job) -> Result<Built> {
        compiler::build(workplace, &self.devices[device], job)
    }

    fn play(&self, place: &Workplace, device: usize, trace: &Trace, plan: &Plan) -> Result<Tally> {
        let (platform, described) = &self.descriptions[device];
        let name = DeviceName::of(Some(platform), described);
        player::play(place, &self.devices[device], name, trace, plan)
    }
}
