//! The back end that is an OpenCL driver.

use clrr_format::{Description, Trace};

use super::backend::Backend;
use super::driver::{self, ClDevice};
use super::workplace::Workplace;
use super::{compiler, player};
use crate::plan::{PlayPlan, Tally};
use crate::{Built, Driver, Job, Result};

/// Every device of every platform of the driver.
pub struct LoadedDriver(Vec<ClDevice>);

impl LoadedDriver {
    pub fn load(driver: &Driver) -> Result<Self> {
        let platforms = driver::load(driver, *driver == Driver::System)?;
        Ok(Self(
            platforms.iter().flat_map(ClDevice::siblings).collect(),
        ))
    }
}

impl Backend for LoadedDriver {
    fn devices(&self) -> Vec<(Description, Description)> {
        self.0.iter().map(ClDevice::describe).collect()
    }

    fn build(&self, workplace: &Workplace, device: usize, job: &Job) -> Result<Built> {
        compiler::build(workplace, &self.0[device], job)
    }

    fn play(
        &self,
        place: &Workplace,
        device: usize,
        trace: &Trace,
        plan: &PlayPlan,
    ) -> Result<Tally> {
        player::play(place, &self.0[device], trace, plan)
    }
}
