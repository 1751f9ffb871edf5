//! The few cases in which a call does not reach the driver as the application made it.

mod mimic;
mod stale_binaries;
mod timing;

pub use self::mimic::{fetch_address, is_copied_build, is_mimicking, local_device};
use crate::call::{Own, RawCall, Route};
use crate::settings::SETTINGS;

#[inline(always)]
pub fn is_active() -> bool {
    SETTINGS.data || SETTINGS.no_binaries || SETTINGS.mimic.is_some()
}

/// Makes the call, and returns what the application is to get.
#[inline(never)]
pub fn forward(call: RawCall) -> u64 {
    let stale = SETTINGS.no_binaries.then(|| stale_binaries::handle(call));
    let timed = || SETTINGS.data.then(|| timing::handle(call)).flatten();
    let altered = stale.flatten().or_else(timed);
    altered.unwrap_or_else(|| mimic::to_driver(call))
}

/// For the shim's own calls along `route`, which get what the application would.
pub fn own(route: Route) -> Own {
    let send = forward;
    Own { route, send }
}
