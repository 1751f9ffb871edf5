//! The few cases in which a call does not reach the driver as the application made it.

mod stale_binaries;
mod timing;

use crate::raw::RawCall;
use crate::settings::SETTINGS;

#[inline(always)]
pub fn is_active() -> bool {
    SETTINGS.data || SETTINGS.no_binaries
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

fn to_driver(call: RawCall) -> u64 {
    call.pass_on()
}
