//! Standing between a driver and the application's callbacks.
//!
//! The calls in a callback are the application's, although a driver is further up the stack.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::*};

use clrr_format::Note;
use clrr_format::api::{Arg, CallbackKind, Function};

use super::builds::{self, BuildCallback};
use super::{data, pending};
use crate::call::callback::{Callback, call_application};
use crate::call::{RawCall, in_own_call};
use crate::state::Thread;
use crate::system::Pointer;

/// For Oclgrind, which passes no user data to a context's callback.
static LATEST_CONTEXT_FUNCTION: AtomicUsize = AtomicUsize::new(0);

/// Replaces the callback at `position` and the user data after it with the shim's.
pub fn substitute(
    call: RawCall,
    kind: CallbackKind,
    position: usize,
    words: &mut [u64],
) -> Option<&'static BuildCallback> {
    let application = Callback {
        function: call.size(position),
        user_data: call.size(position + 1),
    };
    // What a driver says to a context is wanted even if the application does not listen. Data
    // without a function is an error, which the driver must still see.
    if application.function == 0
        && (kind != CallbackKind::ContextMessage || application.user_data != 0)
    {
        return None;
    }
    let mut build = None;
    let boxed = || Box::into_raw(Box::new(application)) as usize;
    let (function, user_data) = match kind {
        CallbackKind::ContextMessage => {
            LATEST_CONTEXT_FUNCTION.store(application.function, Release);
            (context_message as *const (), boxed())
        }
        CallbackKind::BuildDone => {
            let callback = &*Box::leak(Box::new(BuildCallback {
                application,
                route: call.route,
                devices: call.objects(Arg::devices),
                is_link: call.function == Function::clLinkProgram,
                linked: OnceLock::new(),
                has_run: false.into(),
            }));
            build = Some(callback);
            (
                build_done as *const (),
                std::ptr::from_ref(callback) as usize,
            )
        }
        CallbackKind::EventReached => (event_reached as *const (), boxed()),
        CallbackKind::Destroyed => (destroyed as *const (), boxed()),
        CallbackKind::SvmFree => (svm_free as *const (), boxed()),
    };
    (words[position], words[position + 1]) = (function as u64, user_data as u64);
    build
}

extern "system" fn context_message(
    text: usize,
    details: usize,
    size: usize,
    callback: Option<&Callback>,
) {
    // The application would not have heard of a query that only the shim made.
    if in_own_call() {
        return;
    }
    let callback = callback.copied().unwrap_or_else(|| Callback {
        function: LATEST_CONTEXT_FUNCTION.load(Acquire),
        user_data: 0,
    });
    // SAFETY: the driver passes a C string.
    let message = unsafe { Pointer::new(text) }.text().unwrap_or_default();
    Thread::current().call_back(
        |writer| writer.note(Note::Message(writer.recorder.ordinary_content(message))),
        || callback.tell_context(text, details, size),
    );
}

extern "system" fn build_done(program: usize, callback: &BuildCallback) {
    callback.has_run.store(true, Release);
    Thread::current().call_back(
        |writer| {
            if callback.is_link && program != 0 {
                callback.linked_program(writer.recorder, program as u64);
            }
            builds::note_results(writer, callback.route, program as u64, &callback.devices);
        },
        || callback.application.tell_build_done(program),
    );
}

// A driver calls each of these once, so they take back the box that it was given.

extern "system" fn event_reached(event: usize, status: i32, callback: Box<Callback>) {
    let thread = Thread::current();
    let outer = thread.reached_event.replace(event as u64);
    thread.call_back(
        |writer| {
            writer.note(Note::EventReached {
                event: writer.recorder.handles.get(event as u64),
                status,
            });
            pending::collect_after_callback(writer, event as u64, status);
        },
        || call_application!(callback, event: usize, status: i32),
    );
    thread.reached_event.set(outer);
}

extern "system" fn destroyed(object: usize, callback: Box<Callback>) {
    Thread::current().call_back(
        data::after_memory_is_freed,
        || call_application!(callback, object: usize),
    );
}

extern "system" fn svm_free(queue: usize, count: u32, pointers: usize, callback: Box<Callback>) {
    Thread::current().call_back(
        data::after_memory_is_freed,
        || call_application!(callback, queue: usize, count: u32, pointers: usize),
    );
}
