//! `--no-binaries`: makes an application's cache of program binaries look stale.
//!
//! Most caches are keyed by the driver's version, so that gets a suffix which is new for each
//! trace. For the others, any binary that this process has not itself fetched is refused.

use std::collections::BTreeSet;
use std::sync::Mutex;

use clrr_format::api::{Arg, Function};
use clrr_format::{fingerprint, lock, until_nul};
use opencl_sys::{CL_DRIVER_VERSION, CL_INVALID_BINARY, CL_PROGRAM_BINARIES};

use super::mimic::{own, to_driver};
use crate::call::{RawCall, fetched_binaries, in_own_call, parts};
use crate::state;

static FETCHED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

pub fn handle(call: RawCall) -> Option<u64> {
    match call.function {
        Function::clGetDeviceInfo if call.word(1) == CL_DRIVER_VERSION.into() && !in_own_call() => {
            let version = own(call.route)
                .ask(call.function, &[call.word(0)], CL_DRIVER_VERSION)
                .ok()?;
            let suffix = format!(
                " (clrr {:08x})\0",
                state::current_recorder()?.trace_id as u32
            );
            Some(call.answer(&[until_nul(&version), suffix.as_bytes()].concat()))
        }
        Function::clGetProgramInfo if call.word(1) == CL_PROGRAM_BINARIES.into() => {
            let result = to_driver(call);
            if result == 0 {
                let binaries = fetched_binaries(call, 3);
                lock(&FETCHED).extend(binaries);
            }
            Some(result)
        }
        Function::clCreateProgramWithBinary => {
            let binaries = parts(call, 4)?;
            let fetched = lock(&FETCHED);
            let mut given = binaries.iter().flatten();
            if given.all(|binary| fetched.contains(&fingerprint(binary))) {
                return None;
            }
            let statuses = call.named_pointer(Arg::binary_status);
            (0..binaries.len()).for_each(|index| statuses.set(index, CL_INVALID_BINARY));
            Some(call.finish(CL_INVALID_BINARY))
        }
        _ => None,
    }
}
