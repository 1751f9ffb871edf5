//! The recording of this process: what its threads share.

use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU32, Ordering::*};
use std::sync::{Arc, Mutex, Once, OnceLock};

use clrr_format::{ProcessWriter, Stop, TraceFile, Value};

use super::builds::Programs;
use super::clock::Clock;
use super::describe::Described;
use super::handles::Handles;
use super::{Thread, Writer, lock, process};
use crate::data::Data;
use crate::settings::SETTINGS;
use crate::system;

/// Set-up calls, and failures, may each keep one call for this many bytes of the bound.
const BYTES_PER_KEPT_CALL: u64 = 2048;

pub struct Recorder {
    pub handles: Handles,
    pub clock: Clock,
    pub output: Arc<ProcessWriter>,
    pub programs: Programs,
    pub described: Described,
    pub data: Data,
    /// Writers that no thread is using.
    pub idle: Mutex<Vec<&'static mut Writer>>,
    pub threads: AtomicU32,
    pub set_up_budget: Budget,
    pub failure_budget: Budget,
    stopped: AtomicBool,
}

/// How many more calls of some kind may be kept for good.
pub struct Budget(AtomicI64);

impl Budget {
    pub fn spend(&self) -> bool {
        self.0.load(Relaxed) > 0 && self.0.fetch_sub(1, Relaxed) > 0
    }
}

/// Null until the first call. A fork makes it null again, with every lock left behind.
static CURRENT: AtomicPtr<OnceLock<Option<Recorder>>> = AtomicPtr::new(std::ptr::null_mut());

fn current_cell() -> Option<&'static OnceLock<Option<Recorder>>> {
    // SAFETY: it is null or points to a leaked cell.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

extern "C" fn forget_parent() {
    CURRENT.store(std::ptr::null_mut(), Release);
    Thread::current().forget();
}

/// Gives the last chunks their checksums. Calls from later destructors open new ones.
#[dtor::dtor(unsafe)]
fn close_idle_writers() {
    if let Some(recorder) = current_cell().and_then(|cell| cell.get()?.as_ref())
        && let Ok(mut idle) = recorder.idle.try_lock()
    {
        idle.iter_mut().for_each(|writer| writer.close());
    }
}

impl Recorder {
    /// Starts the recording on first use. `None` if there is to be none, or it cannot start.
    pub fn get() -> Option<&'static Recorder> {
        let path = SETTINGS.trace.as_ref()?;
        if current_cell().is_none() {
            static WATCH_FORKS: Once = Once::new();
            WATCH_FORKS.call_once(|| system::on_fork(forget_parent));
            let _ = CURRENT.compare_exchange(
                std::ptr::null_mut(),
                Box::into_raw(Box::default()),
                AcqRel,
                Acquire,
            );
        }
        let start = || {
            let file = TraceFile::join(path).map_err(|error| report(&error)).ok()?;
            let file = if SETTINGS.no_mapping {
                file.without_mappings()
            } else {
                file
            };
            Recorder::start(file.clone())
                .map_err(|error| mark(&file, Stop::from(&error)))
                .ok()
        };
        current_cell()?.get_or_init(start).as_ref()
    }

    fn start(file: TraceFile) -> clrr_format::Result<Recorder> {
        let clock = Clock::start();
        let process = process::describe(&file, &clock);
        let budget = || Budget(((SETTINGS.max_size / BYTES_PER_KEPT_CALL) as i64).into());
        Ok(Recorder {
            handles: Handles::default(),
            clock,
            output: ProcessWriter::start(file, &process, SETTINGS.max_size)?,
            programs: Programs::default(),
            described: Described::default(),
            data: Data::default(),
            idle: Mutex::default(),
            threads: 0.into(),
            set_up_budget: budget(),
            failure_budget: budget(),
            stopped: false.into(),
        })
    }

    pub fn idle_writer(&'static self) -> &'static mut Writer {
        lock(&self.idle)
            .pop()
            .unwrap_or_else(|| Box::leak(Box::new(Writer::new(self))))
    }

    #[inline(always)]
    fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// Ends the recording for good. The application goes on.
    #[cold]
    fn stop(&self, why: Stop) {
        if !self.stopped.swap(true, Relaxed) {
            mark(self.output.file(), why);
        }
    }

    /// Runs something that writes to the trace, and stops the recording if it fails.
    #[inline(always)]
    pub fn attempt<T>(&self, write: impl FnOnce() -> clrr_format::Result<T>) -> Option<T> {
        if self.is_stopped() {
            return None;
        }
        write().map_err(|error| self.stop(Stop::from(&error))).ok()
    }

    /// The value that `store` gives for some content, or `Opaque` if it cannot be written.
    pub fn stored(
        &self,
        store: impl FnOnce(&ProcessWriter) -> clrr_format::Result<Value>,
    ) -> Value {
        self.attempt(|| store(&self.output))
            .unwrap_or(Value::Opaque)
    }

    pub fn content(&self, bytes: &[u8]) -> Value {
        self.stored(|output| output.store(bytes))
    }

    /// A panic in the shim ends the recording, and nothing more.
    pub fn stop_after_fault() {
        let _ =
            std::panic::catch_unwind(|| Recorder::get().map(|recorder| recorder.stop(Stop::Fault)));
    }
}

/// Leaves the reason in the trace, and gives it to the user unless `clrr record` will.
fn mark(file: &TraceFile, why: Stop) {
    if file.mark_stopped(why).is_err() || !SETTINGS.supervised {
        report(&why);
    }
}

fn report(why: &dyn std::fmt::Display) {
    let path = SETTINGS.trace.as_deref().unwrap_or("".as_ref()).display();
    let message = format!("clrr: cannot record to {path}: {why}. The application goes on.\n");
    let _ = std::io::stderr().write_all(message.as_bytes());
}
