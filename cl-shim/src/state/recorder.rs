//! The recording of this process: what its threads share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, Ordering::Relaxed};

use clrr_format::{ProcessWriter, Stop, TraceFile, Value, limits};

use super::clock::Clock;
use super::data::Data;
use super::described::Described;
use super::facts::Facts;
use super::handles::Handles;
use super::process;
use super::programs::Programs;
use crate::settings::SETTINGS;

/// Set-up calls, and failures, may each keep one call for this many bytes of the bound.
const BYTES_PER_KEPT_CALL: u64 = 2048;

pub struct Recorder {
    pub trace_id: u64,
    pub handles: Handles,
    pub facts: Facts,
    pub clock: Clock,
    pub output: Arc<ProcessWriter>,
    pub programs: Programs,
    pub described: Described,
    pub data: Data,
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

impl Recorder {
    pub(super) fn start(file: TraceFile) -> Recorder {
        let clock = Clock::start();
        let process = process::describe(&file, &clock);
        let budget = || Budget(((SETTINGS.max_size / BYTES_PER_KEPT_CALL) as i64).into());
        Recorder {
            trace_id: file.id(),
            handles: Handles::default(),
            facts: Facts::default(),
            clock,
            output: ProcessWriter::start(file, &process, SETTINGS.max_size),
            programs: Programs::default(),
            described: Described::default(),
            data: Data::default(),
            threads: 0.into(),
            set_up_budget: budget(),
            failure_budget: budget(),
            stopped: false.into(),
        }
    }

    /// Ends the recording for good. The application goes on.
    #[cold]
    pub(super) fn stop(&self, why: Stop) {
        if !self.stopped.swap(true, Relaxed) {
            self.output.lose(why);
        }
    }

    /// Runs something that writes to the trace, and stops the recording if it fails.
    #[inline(always)]
    pub fn attempt<T>(&self, write: impl FnOnce() -> clrr_format::Result<T>) -> Option<T> {
        if self.stopped.load(Relaxed) {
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
}
