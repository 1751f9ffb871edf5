//! Starting and finishing the recording of this process.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicPtr, Ordering::*};
use std::sync::{Mutex, Once, OnceLock};

use clrr_format::{Error, Need, Stop, TraceFile, lock, with_own_descriptors};

use super::Recorder;
use super::writer::IdleWriters;
use crate::settings::SETTINGS;
use crate::system;

/// How far the recording of this process has got with starting.
#[derive(Default)]
struct Start {
    /// `None` inside if it never can.
    recorder: OnceLock<Option<Recorder>>,
    /// Why calls have been missed so far.
    obstacle: Mutex<Option<Stop>>,
    idle: IdleWriters,
}

/// Null until the first call. A fork makes it null again, with every lock left behind.
static CURRENT: AtomicPtr<Start> = AtomicPtr::new(std::ptr::null_mut());

fn current_start() -> Option<&'static Start> {
    // SAFETY: it is null or points to a leaked value.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

extern "C" fn forget_parent() {
    CURRENT.store(std::ptr::null_mut(), Release);
}

/// Gives the last chunks their checksums. Calls from later destructors open new ones.
#[dtor::dtor(unsafe)]
fn finish() {
    let Some(start) = current_start() else { return };
    let _ = std::panic::catch_unwind(|| match start.recorder.get() {
        Some(recorder) => recorder.iter().for_each(|recorder| start.finish(recorder)),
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

    /// Tells the user of a loss, unless the trace does and `clrr record` will.
    fn finish(&self, recorder: &Recorder) {
        let output = &recorder.output;
        // Windows has ended the other threads by now, whatever they held.
        if cfg!(windows) && output.is_busy() {
            return;
        }
        if let Ok(mut idle) = self.idle.try_lock() {
            idle.iter_mut().for_each(|writer| writer.close());
        }
        if output.is_behind() {
            output.catch_up(Need::SetUp, []);
        }
        if let Some(shortfall) = output.shortfall()
            && !(shortfall.is_marked && (SETTINGS.supervised || shortfall.why == Stop::Bound))
        {
            report(&shortfall.why);
        }
    }
}

/// Starts the recording on first use. `None` if there is to be none, or it cannot start.
pub(super) fn recording() -> Option<(&'static Recorder, &'static IdleWriters)> {
    SETTINGS.trace.as_ref()?;
    if current_start().is_none() {
        static WATCH_FORKS: Once = Once::new();
        WATCH_FORKS.call_once(|| system::on_fork(forget_parent));
        let new = Box::into_raw(Box::default());
        let _ = CURRENT.compare_exchange(std::ptr::null_mut(), new, AcqRel, Acquire);
    }
    let start = current_start()?;
    let started = start.recorder.get();
    let recorder = started.map_or_else(|| start.attempt(), Option::as_ref)?;
    Some((recorder, &start.idle))
}

pub fn current_recorder() -> Option<&'static Recorder> {
    Some(recording()?.0)
}

/// A panic in the shim ends the recording, and nothing more.
pub fn stop_after_fault() {
    let _ = std::panic::catch_unwind(|| current_recorder().map(|it| it.stop(Stop::Fault)));
}

fn report(why: &dyn std::fmt::Display) {
    let path = trace_path().display();
    let message = format!(
        "clrr: cannot record all calls to {path}: {why}. The application is not affected.\n"
    );
    let _ = std::io::stderr().write_all(message.as_bytes());
}
