//! What a failure did to the run, and whether it matters.

use clrr_format::api::{Class, Kind};
use clrr_format::{FailedCalls, ProcessOutline};
use opencl_sys::CL_DEVICE_NOT_FOUND;
use serde::Serialize;

use crate::ending::RunEnd;

/// Gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The application got no further.
    Fatal,
    /// The call never returned: it crashed, hung or is still running.
    InFlight,
    CarriedOn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Bearing {
    pub outcome: Outcome,
    /// If not, the application provoked it or had a way round it. Every command goes by this.
    pub matters: bool,
}

/// One process, and how the run that it was part of ended.
#[derive(Clone, Copy)]
pub struct Course<'t> {
    pub outline: &'t ProcessOutline,
    pub end: RunEnd,
}

impl Course<'_> {
    pub(crate) fn went_on_after(self, call: u64) -> bool {
        call < self.outline.last_progress || self.end == RunEnd::Well
    }

    pub fn of_failed(self, failed: &FailedCalls) -> Bearing {
        let is_search = |it: &FailedCalls| it.first.status == Some(CL_DEVICE_NOT_FOUND);
        let others = self.outline.failures.iter().filter(|it| !is_search(it));
        let unfinished = self.outline.unfinished.iter().map(|call| call.number);
        // A search for devices that other trouble came after has found some elsewhere.
        let went_on = self.went_on_after(failed.last)
            || (is_search(failed)
                && others
                    .map(|it| it.last)
                    .chain(unfinished)
                    .any(|it| it > failed.last));
        // Applications probe by asking and by creating. Work that was refused was never done.
        let function = failed.first.function;
        let is_work = match function.class() {
            Class::Launch | Class::Enqueue | Class::Map | Class::Unmap => true,
            class => class == Class::Set && function.subject() == Some(Kind::Kernel),
        };
        Bearing {
            outcome: if went_on {
                Outcome::CarriedOn
            } else {
                Outcome::Fatal
            },
            matters: !went_on
                || (is_work && matches!(self.end, RunEnd::Failed | RunEnd::Crashed(_))),
        }
    }

    /// Of a call that never returned. A program may well exit while another thread waits in one.
    pub fn of_unfinished(self) -> Bearing {
        let matters = self.end != RunEnd::Well;
        Bearing {
            outcome: if matters {
                Outcome::InFlight
            } else {
                Outcome::CarriedOn
            },
            matters,
        }
    }
}
