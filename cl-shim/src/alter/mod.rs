//! The few cases in which a call does not reach the driver as the application made it.

mod mimic;
mod stale_binaries;
mod timing;

pub use self::mimic::{is_copied_build, is_mimicking, local_device};
use crate::raw::RawCall;
use crate::settings::SETTINGS;

#[inline(always)]
pub fn is_active() -> bool {
    SETTINGS.data || SETTINGS.no_binaries || SETTINGS.mimic.is_some()
}

/// Makes the call, and returns what the application is to get.
#[inline(never)]
pub fn forward(call: RawCall) -> u64 {
    let stale = || {
        SETTINGS
            .no_binaries
            .then(|| stale_binaries::handle(call))
            .flatten()
    };
    let timed = || SETTINGS.data.then(|| timing::handle(call)).flatten();
    stale().or_else(timed).unwrap_or_else(|| to_driver(call))
}

/// To the driver that the application believes in.
fn to_driver(call: RawCall) -> u64 {
    mimic::handle(call).unwrap_or_else(|| call.pass_on())
}
