//! What happens to every call, whichever way it came in.

use clrr_format::api::{Class, Function, Keep};

use crate::alter;
use crate::raw::RawCall;
use crate::record::{self, Thread};
use crate::route::Route;

/// Whether applications make such calls by the million. Those get code of their own, in which
/// the table's roles are resolved at compile time; the others share one copy.
const fn is_frequent(function: Function) -> bool {
    matches!(function.keep(), Keep::Newest)
        && function.signature().export.is_some()
        && matches!(
            function.class(),
            Class::Query | Class::Set | Class::Retain | Class::Release | Class::Launch
        )
}

/// Handles one call of the function in row `ROW`, and returns its result.
///
/// # Safety
/// `words` are the arguments of such a call.
#[inline(always)]
pub unsafe fn intercept<const ROW: usize>(route: Route, words: &[u64]) -> u64 {
    let function = const { Function::ALL[ROW] };
    // SAFETY: by this function's contract.
    let call = unsafe { RawCall::new(function, route, words) };
    if const { is_frequent(Function::ALL[ROW]) } {
        handle(
            call,
            #[inline(always)]
            |call| match route.known(function).filter(|_| !alter::is_active()) {
                // SAFETY: the address is this function's, and the words are the application's.
                Some(next) => unsafe { function.invoke(next, call.words()) },
                None => alter::forward(call),
            },
        )
    } else {
        handle_any(call)
    }
}

#[inline(never)]
fn handle_any(call: RawCall) -> u64 {
    handle(call, alter::forward)
}

#[inline(always)]
fn handle(call: RawCall, forward: impl Fn(RawCall) -> u64) -> u64 {
    let thread = Thread::current();
    // From inside another call: a driver's own, or the same one arriving again through the layer.
    if thread.inside.replace(true) {
        return call.pass_on();
    }
    let result = match thread.take_writer() {
        Some(writer) => {
            let result = record::call(writer, call, forward);
            thread.return_writer(writer);
            result
        }
        None => alter::forward(call),
    };
    thread.inside.set(false);
    result
}
