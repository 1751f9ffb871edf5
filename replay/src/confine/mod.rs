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

    pub fn confine(_: &crate::protocol::Setup) -> Result<super::Guard, super::Failure> {
        Err(super::Failure::Unavailable("this system has no Landlock"))
    }
}

use std::fmt::Display;

use bstr::{BString, ByteSlice};
use clrr_source::Build;
use serde::{Deserialize, Serialize};

pub use self::system::loaded_libraries;
use crate::protocol::Setup;
use crate::{DeviceName, Error, Result};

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
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Confined {
        /// The first Landlock allows no move between folders, even inside the scratch folder.
        can_move_files: bool,
    },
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
            Ok(guard) => Ok(guard),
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

    pub fn permit_launch(self, driver: &DeviceName) -> Result<()> {
        match self {
            Guard::Confined {
                can_move_files: false,
            } if moves_its_kernels(driver) => Err(Error::Refused(format!(
                "kernels were not run: this PoCL cannot run them confined before Linux 5.19. {TRUST_HINT}"
            ))),
            _ => self.permit("kernels were not run: they are a stranger's code"),
        }
    }

    pub fn only_checks(self) -> bool {
        matches!(self, Guard::Checks(_))
    }

    pub fn permit_build(self, build: &Build) -> Result<()> {
        let reasons = self.only_checks().then(|| build.reaches_outside());
        reasons
            .iter()
            .flatten()
            .try_for_each(|why| self.permit(why))
    }

    /// For the options of a link, or of a build that has no source.
    pub fn permit_options(self, options: &[u8]) -> Result<()> {
        self.permit_build(&Build::of("", options))
    }
}

/// PoCL 3 links a kernel in one folder and aborts unless it can move it to another. PoCL 7 does not.
fn moves_its_kernels(driver: &DeviceName) -> bool {
    let major = driver
        .driver_version
        .split('.')
        .next()
        .and_then(|it| it.parse().ok());
    driver.platform == "Portable Computing Language" && major.is_some_and(|major: u32| major < 7)
}

/// Why a failure says nothing about the driver, if its words tell of something that it was not
/// allowed to do. `is_expected` knows the words that have another origin.
pub fn denial(said: [&[u8]; 2], is_expected: impl Fn(&str) -> bool) -> Option<String> {
    let is_denial = |line: &&[u8]| {
        let mut denials = DENIALS.iter();
        denials.any(|denial| line.contains_str(denial) && !is_expected(denial))
    };
    let line = said.into_iter().flat_map(<[u8]>::lines).find(is_denial)?;
    let line = line.trim_ascii().as_bstr();
    Some(format!(
        "it may fail only because the driver is confined ({line}). {TRUST_HINT}"
    ))
}
