//! Keeping a trace's code from acting with the rights of whoever replays it.
//!
//! A driver is first loaded unconfined, with no trace in sight, to list its devices. The libraries
//! that it loads then tell where it is installed, and the workers that get the trace may read there.

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod system;

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn loaded_libraries() -> Vec<bstr::BString> {
        Vec::new()
    }

    pub fn confine(_: &crate::protocol::Setup) -> Result<(), super::Failure> {
        Err(super::Failure::Unavailable("this system has no Landlock"))
    }
}

use std::fmt::Display;

use bstr::{BString, ByteSlice};
use clrr_source::Build;
use serde::{Deserialize, Serialize};

pub use self::system::loaded_libraries;
use crate::protocol::Setup;
use crate::{Error, Result};

pub const TRUST_HINT: &str = "If you trust the trace, add --trust";

/// How the system words the errors that confinement causes.
const DENIALS: [&str; 4] = [
    "Permission denied",
    "Operation not permitted",
    "Function not implemented",
    "Invalid cross-device link",
];

/// What a worker may do.
#[derive(Clone, Serialize, Deserialize)]
pub enum Rights {
    /// All that its user may.
    Full,
    /// No more than the driver that is made of these libraries needs.
    Confined(Vec<BString>),
}

enum Failure {
    Unavailable(&'static str),
    /// The process may be half confined.
    #[cfg(target_os = "linux")]
    Broken(String),
}

/// What stands between a trace and the user's files, in this worker.
#[derive(Clone, Copy)]
pub enum Guard {
    Trusted,
    Confined,
    /// Nothing but the checks below, for this reason.
    Checks(&'static str),
}

impl Guard {
    /// Confines this process, which must still have only one thread.
    pub fn raise(setup: &Setup) -> Result<Guard> {
        if let Rights::Full = setup.start.rights {
            return Ok(Guard::Trusted);
        }
        match system::confine(setup) {
            Ok(()) => Ok(Guard::Confined),
            Err(Failure::Unavailable(why)) => Ok(Guard::Checks(why)),
            #[cfg(target_os = "linux")]
            Err(Failure::Broken(why)) => Err(Error::Refused(format!(
                "the driver cannot be confined: {why}"
            ))),
        }
    }

    /// Refuses `what` unless the worker is confined or the trace is trusted.
    pub fn permit(self, what: impl Display) -> Result<()> {
        match self {
            Guard::Checks(why) => Err(Error::Refused(format!(
                "{what}, and the driver cannot be confined here ({why}). {TRUST_HINT}"
            ))),
            _ => Ok(()),
        }
    }

    pub fn permit_build(self, build: &Build) -> Result<()> {
        let Guard::Checks(_) = self else {
            return Ok(());
        };
        let reasons = build.reaches_outside();
        reasons.first().map_or(Ok(()), |why| self.permit(why))
    }

    /// For the options of a link, or of a build that has no source.
    pub fn permit_options(self, options: &[u8]) -> Result<()> {
        self.permit_build(&Build::of("", options))
    }
}

/// Whether a driver's words tell of something that it was not allowed to do.
pub fn tells_of_denial(said: &[u8]) -> bool {
    DENIALS.iter().any(|denial| said.contains_str(denial))
}
