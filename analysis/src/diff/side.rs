//! One of the two traces.

use std::path::Path;

use clrr_format::Result;

use super::noise::Noise;
use crate::Analysis;
use crate::summary::Summary;

pub struct Side<'a> {
    pub(super) trace: &'a Analysis<'a>,
    pub(super) summary: Summary,
    pub(super) noise: Noise,
}

impl<'a> Side<'a> {
    pub fn of(trace: &'a Analysis, path: &Path) -> Result<Self> {
        Ok(Side {
            trace,
            summary: Summary::of(trace, path)?,
            noise: Noise::of(trace),
        })
    }
}
