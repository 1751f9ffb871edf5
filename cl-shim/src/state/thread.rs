//! What each thread has to itself.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

use super::{Writer, start};
use crate::system;

/// It has no destructor, so it still works for calls made while the thread or process ends.
pub struct Thread {
    /// Whether a call is under way, so that any other is the driver's and not the application's.
    pub inside: Cell<bool>,
    /// Whether a driver has called the application back, through the shim.
    in_callback: Cell<bool>,
    /// Taken for the length of each call. A callback meanwhile gets another.
    writer: Cell<Option<&'static mut Writer>>,
    number: Cell<u32>,
    /// The event that a driver is calling back about, perhaps with its lock held; else 0.
    pub reached_event: Cell<u64>,
}

struct AtThreadExit;

impl Drop for AtThreadExit {
    fn drop(&mut self) {
        Thread::current().replace_writer(None);
    }
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            inside: Cell::new(false),
            in_callback: Cell::new(false),
            writer: Cell::new(None),
            number: Cell::new(0),
            reached_event: Cell::new(0),
        }
    };
    static AT_THREAD_EXIT: AtThreadExit = const { AtThreadExit };
}

/// In the child of a fork: the writer's chunk is still the parent's.
extern "C" fn forget_parent() {
    Thread::current().writer.set(None);
    Thread::current().number.set(0);
}

impl Thread {
    #[inline(always)]
    pub fn current() -> &'static Thread {
        // SAFETY: it lives as long as the thread, and not being `Sync`, cannot be sent to another.
        unsafe { &*THREAD.with(std::ptr::from_ref) }
    }

    /// Its number in the trace, from 1.
    pub fn number(&self) -> u32 {
        self.number.get()
    }

    /// `None` if nothing is being recorded, or a call comes from a driver's own thread.
    #[inline(always)]
    pub fn take_writer(&self) -> Option<&'static mut Writer> {
        self.writer.take().or_else(|| self.find_writer())
    }

    #[cold]
    fn find_writer(&self) -> Option<&'static mut Writer> {
        let (recorder, idle) = start::recording()?;
        if !self.in_callback.get() && recorder.described.is_called_by_a_driver() {
            return None;
        }
        if self.number.get() == 0 {
            static WATCH_FORKS: Once = Once::new();
            WATCH_FORKS.call_once(|| system::on_fork(forget_parent));
            self.number.set(recorder.threads.fetch_add(1, Relaxed) + 1);
            let _ = AT_THREAD_EXIT.try_with(|_| {});
        }
        let writer = Writer::take(recorder, idle);
        writer.set_thread(self.number.get());
        Some(writer)
    }

    #[inline(always)]
    pub fn return_writer(&self, writer: &'static mut Writer) {
        self.writer.set(Some(writer));
    }

    fn replace_writer(&self, writer: Option<&'static mut Writer>) {
        if let Some(old) = self.writer.replace(writer) {
            old.retire();
        }
    }

    /// Runs the shim's part of a callback, then the application's, whose calls are its own again.
    pub fn call_back(&self, shim: impl FnOnce(&mut Writer), application: impl FnOnce()) {
        let (was_inside, was_in_callback) =
            (self.inside.replace(true), self.in_callback.replace(true));
        let own_writer = self.writer.take();
        let noted = catch_unwind(AssertUnwindSafe(|| {
            if let Some(writer) = self.take_writer() {
                shim(writer);
                writer.write_notes();
                self.return_writer(writer);
            }
        }));
        noted.unwrap_or_else(|_| start::stop_after_fault());
        self.inside.set(false);
        application();
        // A driver's thread must not keep a writer, or its own calls would be recorded.
        self.replace_writer(own_writer);
        self.inside.set(was_inside);
        self.in_callback.set(was_in_callback);
    }
}
