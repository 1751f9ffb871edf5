//! The recording of this process: what its threads share.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU32, Ordering::*};
use std::sync::{Arc, Mutex, Once, OnceLock};

use clrr_format::{
    Error, Need, ProcessWriter, Stop, TraceFile, Value, limits, with_own_descriptors,
};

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
    pub trace_id: u64,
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

/// How far the recording of this process has got with starting.
#[derive(Default)]
struct Start {
    /// `None` inside if it never can.
    recorder: OnceLock<Option<Recorder>>,
    /// Why calls have been missed so far.
    obstacle: Mutex<Option<Stop>>,
}

/// Null until the first call. A fork makes it null again, with every lock left behind.
static CURRENT: AtomicPtr<Start> = AtomicPtr::new(std::ptr::null_mut());

fn current_start() -> Option<&'static Start> {
    // SAFETY: it is null or points to a leaked value.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

extern "C" fn forget_parent() {
    CURRENT.store(std::ptr::null_mut(), Release);
    Thread::current().forget();
}

/// Gives the last chunks their checksums. Calls from later destructors open new ones.
#[dtor::dtor(unsafe)]
fn finish() {
    let Some(start) = current_start() else { return };
    let _ = std::panic::catch_unwind(|| match start.recorder.get() {
        Some(recorder) => recorder.iter().for_each(Recorder::finish),
        None => {
            let obstacle = start.obstacle.try_lock().ok().and_then(|it| *it);
            let mark = |why| join().and_then(|file| file.mark_stopped(why));
            obstacle
                .filter(|why| mark(*why).is_err())
                .inspect(|why| report(why));
        }
    });
}

fn trace_path() -> &'static Path {
    SETTINGS.trace.as_deref().unwrap_or("".as_ref())
}

fn join() -> clrr_format::Result<TraceFile> {
    let file = match SETTINGS.trace_id {
        Some(id) => TraceFile::join_only(trace_path(), id)?,
        None => TraceFile::join(trace_path())?,
    };
    Ok(match SETTINGS.no_mapping {
        true => file.without_mappings(),
        false => file,
    })
}

impl Start {
    /// A shortage may pass, so each call tries again.
    #[cold]
    fn attempt(&self) -> Option<&Recorder> {
        let mut obstacle = lock(&self.obstacle);
        if let Some(recorder) = self.recorder.get() {
            return recorder.as_ref();
        }
        let start = || join().map(Recorder::start);
        let started = start().or_else(|error| match Stop::from(&error) {
            Stop::NoDescriptors => with_own_descriptors(start).unwrap_or(Err(error)),
            _ => Err(error),
        });
        let recorder = match started {
            Ok(recorder) => Some(recorder),
            Err(error) if [Stop::NoDescriptors, Stop::DiskFull].contains(&(&error).into()) => {
                *obstacle = Some((&error).into());
                return None;
            }
            // `clrr record` says so.
            Err(Error::Replaced) => None,
            Err(error) => {
                report(&error);
                None
            }
        };
        if let (Some(recorder), Some(why)) = (&recorder, *obstacle) {
            recorder.output.lose(why);
        }
        self.recorder.get_or_init(|| recorder).as_ref()
    }
}

impl Recorder {
    /// Starts the recording on first use. `None` if there is to be none, or it cannot start.
    pub fn get() -> Option<&'static Recorder> {
        SETTINGS.trace.as_ref()?;
        if current_start().is_none() {
            static WATCH_FORKS: Once = Once::new();
            WATCH_FORKS.call_once(|| system::on_fork(forget_parent));
            let _ = CURRENT.compare_exchange(
                std::ptr::null_mut(),
                Box::into_raw(Box::default()),
                AcqRel,
                Acquire,
            );
        }
        let start = current_start()?;
        let started = start.recorder.get();
        started.map_or_else(|| start.attempt(), Option::as_ref)
    }

    fn start(file: TraceFile) -> Recorder {
        let clock = Clock::start();
        let process = process::describe(&file, &clock);
        let budget = || Budget(((SETTINGS.max_size / BYTES_PER_KEPT_CALL) as i64).into());
        Recorder {
            trace_id: file.id(),
            handles: Handles::default(),
            clock,
            output: ProcessWriter::start(file, &process, SETTINGS.max_size),
            programs: Programs::default(),
            described: Described::default(),
            data: Data::default(),
            idle: Mutex::default(),
            threads: 0.into(),
            set_up_budget: budget(),
            failure_budget: budget(),
            stopped: false.into(),
        }
    }

    /// Tells the user of a loss, unless the trace does and `clrr record` will.
    fn finish(&self) {
        // Windows has ended the other threads by now, whatever they held.
        if cfg!(windows) && self.output.is_busy() {
            return;
        }
        if let Ok(mut idle) = self.idle.try_lock() {
            idle.iter_mut().for_each(|writer| writer.close());
        }
        if self.output.is_behind() {
            self.output.catch_up(Need::SetUp, []);
        }
        if let Some(shortfall) = self.output.shortfall()
            && !(shortfall.is_marked && (SETTINGS.supervised || shortfall.why == Stop::Bound))
        {
            report(&shortfall.why);
        }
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
            self.output.lose(why);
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
        store(&self.output).unwrap_or_else(|error| {
            self.output.lose(Stop::from(&error));
            Value::Opaque
        })
    }

    pub fn content(&self, bytes: &[u8]) -> Value {
        self.stored(|output| output.store(bytes))
    }

    /// For content of which a run can make any amount, and which so gives way near the bound.
    pub fn ordinary_content(&self, bytes: &[u8]) -> Value {
        match bytes.len() {
            ..=limits::INLINE => Value::Bytes(bytes.into()),
            length => self.stored(|it| Ok(Value::Blob(it.store_data(length, [bytes])?.into()))),
        }
    }

    /// A panic in the shim ends the recording, and nothing more.
    pub fn stop_after_fault() {
        let _ =
            std::panic::catch_unwind(|| Recorder::get().map(|recorder| recorder.stop(Stop::Fault)));
    }
}

fn report(why: &dyn std::fmt::Display) {
    let path = trace_path().display();
    let message = format!(
        "clrr: cannot record all calls to {path}: {why}. The application is not affected.
"
    );
    let _ = std::io::stderr().write_all(message.as_bytes());
}
