//! What a worker refuses where it cannot be confined, and what confinement's failures look like.

use std::fmt::Display;

use bstr::ByteSlice;
use clrr_source::Build;

use crate::{DeviceName, Error, Result};

pub const TRUST_HINT: &str = "If you trust the trace, add --trust";

/// How the system words the errors that confinement causes.
const DENIALS: [&str; 4] = [
    "Permission denied",
    "Operation not permitted",
    "Function not implemented",
    "Invalid cross-device link",
];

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
    /// Refuses `what` unless the worker is confined or the trace is trusted.
    pub fn permit(self, what: impl Display) -> Result<()> {
        match self {
            Guard::Checks(why) => Err(Error::Confinement(format!(
                "{what}, and the driver cannot be confined here ({why}). {TRUST_HINT}"
            ))),
            _ => Ok(()),
        }
    }

    pub fn permit_launch(self, driver: &DeviceName) -> Result<()> {
        match self {
            Guard::Confined {
                can_move_files: false,
            } if moves_its_kernels(driver) => Err(Error::Confinement(format!(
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
