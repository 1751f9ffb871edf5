//! What a worker needs of a driver, or of a compiler that has none.

use clrr_format::{Description, Trace};

use super::workplace::Workplace;
use crate::plan::{PlayPlan, Tally};
use crate::{Built, Error, Job, Result};

/// `device` is always a position in [`Backend::devices`].
pub trait Backend {
    /// The platform's answers and the device's, for each device.
    fn devices(&self) -> Vec<(Description, Description)>;

    /// A build that fails is a result. An error says nothing about the program.
    fn build(&self, workplace: &Workplace, device: usize, job: &Job) -> Result<Built>;

    /// Without this, a replay on the back end cannot be judged.
    fn play(&self, _: &Workplace, _device: usize, _: &Trace, _: &PlayPlan) -> Result<Tally> {
        let why = "it only builds programs, and cannot replay calls";
        Err(Error::Unable(why.into()))
    }
}
