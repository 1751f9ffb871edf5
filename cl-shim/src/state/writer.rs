//! One thread's two streams: what must stay, and what may give way to newer calls.

use std::sync::Mutex;

use clrr_format::api::{Function, Keep};
use clrr_format::codec::Encoder;
use clrr_format::{Need, Note, Stream, lock};

use super::Recorder;

/// Those that no thread is using.
pub type IdleWriters = Mutex<Vec<&'static mut Writer>>;

pub struct Writer {
    pub recorder: &'static Recorder,
    /// New platforms and devices, to be described before the call under way returns. After that,
    /// the application may release a sub-device.
    pub undescribed: Vec<u64>,
    idle: &'static IdleWriters,
    rolling: Stream,
    kept: Stream,
    /// Whether the call under way is in `kept`.
    is_kept: bool,
    /// How much the call under way matters, should the file be short of room.
    need: Need,
    time: u64,
    /// Notes wait here while a call is under way, as none may come between its two records.
    notes: Vec<Note>,
}

impl Writer {
    /// An idle one, or else a new one.
    pub fn take(recorder: &'static Recorder, idle: &'static IdleWriters) -> &'static mut Writer {
        let new = || Writer {
            recorder,
            undescribed: Vec::new(),
            idle,
            rolling: recorder.output.rolling_stream(),
            kept: recorder.output.kept_stream(),
            is_kept: false,
            need: Need::Ordinary,
            time: 0,
            notes: Vec::new(),
        };
        lock(idle).pop().unwrap_or_else(|| Box::leak(new().into()))
    }

    pub fn retire(&'static mut self) {
        lock(self.idle).push(self);
    }

    pub fn set_thread(&mut self, thread: u32) {
        self.recorder.attempt(|| {
            self.rolling
                .set_thread(thread)
                .and(self.kept.set_thread(thread))
        });
    }

    pub fn close(&mut self) {
        self.kept.close();
        self.rolling.close();
    }

    /// That of the entry of the call under way.
    pub fn latest_time(&self) -> u64 {
        self.time
    }

    /// Gets what only memory holds into the file, if that now takes it.
    #[inline(always)]
    fn catch_up(&mut self) {
        if self.recorder.output.is_behind() {
            self.catch_up_now();
        }
    }

    #[cold]
    fn catch_up_now(&mut self) {
        let streams = [&mut self.kept, &mut self.rolling];
        self.recorder.output.catch_up(self.need, streams);
    }

    #[inline(always)]
    fn stream(&mut self, is_kept: bool) -> &mut Stream {
        match is_kept {
            true => &mut self.kept,
            false => &mut self.rolling,
        }
    }

    /// No two records get the same time, as that is what orders the two streams.
    #[inline(always)]
    fn next_time(&mut self) -> u64 {
        self.time = self.recorder.clock.ticks().max(self.time + 1);
        self.time
    }

    #[inline(always)]
    pub fn enter(&mut self, function: Function, arguments: impl Fn(&mut Encoder)) {
        self.need = match function.keep() {
            Keep::Always => Need::Build,
            Keep::SetUp if self.recorder.set_up_budget.spend() => Need::SetUp,
            Keep::SetUp | Keep::Newest => Need::Ordinary,
        };
        self.is_kept = self.need != Need::Ordinary;
        let time = self.next_time();
        let (recorder, stream) = (self.recorder, self.stream(self.is_kept));
        recorder.attempt(
            #[inline(always)]
            || stream.enter(function, time, arguments),
        );
        self.catch_up();
    }

    #[inline(always)]
    pub fn leave(&mut self, time: u64, status: i32, outputs: impl Fn(&mut Encoder)) {
        let (recorder, stream) = (self.recorder, self.stream(self.is_kept));
        recorder.attempt(
            #[inline(always)]
            || stream.leave(time, status, outputs),
        );
        if status != 0 {
            self.keep_failure();
        }
    }

    #[cold]
    fn keep_failure(&mut self) {
        if !self.is_kept && self.recorder.failure_budget.spend() {
            self.is_kept = true;
            self.recorder
                .attempt(|| self.rolling.move_latest_to(&mut self.kept));
        }
        if self.is_kept {
            self.need = Need::Failure;
        }
    }

    /// Queues a note for [`Writer::write_notes`].
    pub fn note(&mut self, note: Note) {
        self.notes.push(note);
    }

    #[inline(always)]
    pub fn write_notes(&mut self) {
        if !self.notes.is_empty() {
            self.write_queued_notes();
        }
        self.catch_up();
    }

    #[inline(never)]
    fn write_queued_notes(&mut self) {
        let mut notes = std::mem::take(&mut self.notes);
        for note in notes.drain(..) {
            let is_kept = match note {
                Note::EventReached { .. } | Note::KernelTime { .. } | Note::Data { .. } => false,
                Note::Message(_) | Note::KernelName { .. } => self.recorder.set_up_budget.spend(),
                _ => true,
            };
            // A build with a callback ends outside its call.
            self.need = self.need.max(match note {
                Note::Built { status: 0, .. } => Need::Build,
                Note::Built { .. } => Need::Failure,
                _ => Need::Ordinary,
            });
            let time = self.next_time();
            let (recorder, stream) = (self.recorder, self.stream(is_kept));
            recorder.attempt(|| stream.note(time, &note));
        }
        self.notes = notes;
    }
}
