//! What a worker has, whatever its back end.

use std::path::PathBuf;

use clrr_source::{Build, LaidOut};

use super::channel::Channel;
use crate::Result;
use crate::confine::Guard;
use crate::progress::Heartbeat;

pub struct Workplace {
    pub(super) channel: Channel,
    pub(super) guard: Guard,
    pub(super) heartbeat: Heartbeat,
    pub(super) scratch: PathBuf,
}

impl Workplace {
    /// Puts the build's headers on disk, and moves to its working directory.
    /// A worker that is not confined refuses a build that could reach other files.
    pub fn lay_out(&self, build: &Build) -> Result<LaidOut> {
        self.guard.permit_build(build)?;
        let laid_out = build.lay_out(&self.scratch)?;
        std::env::set_current_dir(&laid_out.working_directory)?;
        Ok(laid_out)
    }
}
