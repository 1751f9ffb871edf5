//! What happens to every call, whichever way it came in.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use clrr_format::api::{Class, Function, Keep};
use opencl_sys::CL_OUT_OF_HOST_MEMORY;

use crate::call::{RawCall, Route, Wrap};
use crate::state::{self, Thread};
use crate::{alter, record};

/// Whether applications make such calls by the million. Those get code of their own, in which
/// the table's roles are resolved at compile time; the others share one copy.
const fn is_frequent(function: Function) -> bool {
    use Class::*;
    matches!(function.keep(), Keep::Newest)
        && function.signature().export.is_some()
        && matches!(function.class(), Query | Set | Retain | Release | Launch)
}

/// Handles one call of the function in row `ROW`, and returns its result.
///
/// # Safety
/// `words` are the arguments of such a call.
#[inline(always)]
pub unsafe fn intercept<const ROW: usize, const COUNT: usize>(
    route: Route,
    words: &[u64; COUNT],
    wrap: Wrap,
) -> u64 {
    // SAFETY: by this function's contract.
    let call = move || unsafe { RawCall::new(const { Function::ALL[ROW] }, route, words) };
    if const { is_frequent(Function::ALL[ROW]) } {
        handle::<COUNT>(
            call,
            wrap,
            #[inline(always)]
            |call| match call
                .route
                .known(call.function)
                .filter(|_| !alter::is_active())
            {
                // SAFETY: the address is this function's, and the words are its arguments.
                Some(next) => unsafe { const { Function::ALL[ROW] }.invoke(next, call.words()) },
                None => alter::forward(call),
            },
        )
    } else {
        handle_any(call(), wrap)
    }
}

#[inline(never)]
fn handle_any(call: RawCall, wrap: Wrap) -> u64 {
    let forward =
        |call: RawCall| alter::fetch_address(call, wrap).unwrap_or_else(|| alter::forward(call));
    handle::<{ Function::MAX_PARAMS }>(|| call, wrap, forward)
}

/// How far a call had got, should the shim's own code fail.
#[derive(Clone, Copy)]
enum Progress {
    NotSent,
    Sent,
    Returned(u64),
}

/// `call` is a closure so that its function is still a constant on the far side of `catch_unwind`.
#[inline(always)]
fn handle<'a, const COUNT: usize>(
    call: impl Fn() -> RawCall<'a> + Copy,
    wrap: Wrap,
    forward: impl Fn(RawCall) -> u64 + Copy,
) -> u64 {
    let thread = Thread::current();
    // From inside another call: a driver's own, or the same one arriving again through the layer.
    if thread.inside.replace(true) {
        return call().pass_on();
    }
    let progress = &Cell::new(Progress::NotSent);
    let outcome = catch_unwind(AssertUnwindSafe(
        #[inline(always)]
        move || {
            let send = |call: RawCall| {
                progress.set(Progress::Sent);
                let result = forward(call);
                progress.set(Progress::Returned(result));
                result
            };
            let Some(writer) = thread.take_writer() else {
                return record::unrecorded(call(), send);
            };
            let result = record::call::<COUNT>(writer, call(), send, wrap);
            thread.return_writer(writer);
            result
        },
    ));
    let result = outcome.unwrap_or_else(|_| recover(call(), progress.get()));
    thread.inside.set(false);
    result
}

/// A fault in the shim ends the recording, and the application gets its call all the same.
#[cold]
fn recover(call: RawCall, progress: Progress) -> u64 {
    state::stop_after_fault();
    match progress {
        Progress::NotSent => call.pass_on(),
        Progress::Sent => call.finish(CL_OUT_OF_HOST_MEMORY),
        Progress::Returned(result) => result,
    }
}
