//! Keeping a trace's code from acting with the rights of whoever replays it.
//!
//! A driver is first loaded unconfined, with no trace in sight, to list its devices. The libraries
//! that it loads then tell where it is installed, and the workers that get the trace may read there.

mod guard;
#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod system;

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn loaded_libraries() -> Vec<bstr::BString> {
        Vec::new()
    }

    pub fn confine(_: &crate::protocol::Setup) -> crate::Result<super::Guard> {
        Ok(super::Guard::Checks("this system has no Landlock"))
    }
}

pub use self::guard::{Guard, TRUST_HINT, denial};
pub use self::system::loaded_libraries;
use crate::Result;
use crate::protocol::{Rights, Setup};

/// Confines this process, which must still have only one thread.
pub fn confine(setup: &Setup) -> Result<Guard> {
    match setup.start.rights {
        Rights::Full => Ok(Guard::Trusted),
        Rights::Confined(_) => system::confine(setup),
    }
}
