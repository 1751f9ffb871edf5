//! What every part of the player goes by: the recording, the plan, the device and whom to tell.

use clrr_format::api::{Class, Function, Returns};
use clrr_format::{Call, Process, ProcessOutline, Trace};
use opencl_sys::CL_SUCCESS;

use super::frame::Frame;
use super::reporter::Reporter;
use super::skip::{Skip, Tried};
use crate::DeviceName;
use crate::plan::PlayPlan;
use crate::sources::EditedBuilds;
use crate::worker::driver::ClDevice;
use crate::worker::workplace::Workplace;

/// How many times its recorded time a call may take before it counts as a hang.
const SLOWDOWN: u64 = 4;

pub struct Playback<'a> {
    pub workplace: &'a Workplace,
    pub device: &'a ClDevice,
    pub name: DeviceName,
    pub trace: &'a Trace,
    pub plan: &'a PlayPlan,
    pub process: &'a Process,
    pub outline: &'a ProcessOutline,
    pub builds: EditedBuilds<'a>,
    pub reporter: Reporter<'a>,
}

impl Playback<'_> {
    /// How long the call may take, in milliseconds; 0 leaves that to the keeper's timeout.
    #[inline]
    pub fn patience(&self, call: &Call) -> u64 {
        // The time of a kernel may be spent in any later call.
        let recorded = match (call.status, call.function.class()) {
            _ if self.plan.has_timeout => return 0,
            (None, _) => 0,
            (_, Class::Build) => call.duration,
            _ => self.outline.end_time,
        };
        let allowed = self.process.nanoseconds(recorded) / 1_000_000 * SLOWDOWN;
        allowed.max(self.plan.usual_patience())
    }

    #[inline]
    pub fn address(&self, function: Function) -> Option<usize> {
        self.device.offered(function, self.plan.is_same_device)
    }

    /// Calls the driver with a frame that `prepare` has filled, and returns the status.
    #[inline]
    pub fn invoke(&self, frame: &mut Frame) -> Tried<i32> {
        let function = frame.function;
        let Some(address) = self.address(function) else {
            return Err(Skip::Cannot(format!("this driver has no {function}")));
        };
        // SAFETY: `prepare` gave each handle a live object, and each pointer the room it needs.
        frame.result = unsafe { function.invoke(address, frame.words()) };
        Ok(match function.returns() {
            Returns::Status => frame.result as i32,
            Returns::New(_) => frame.status(),
            Returns::Address | Returns::Nothing => CL_SUCCESS,
        })
    }
}
