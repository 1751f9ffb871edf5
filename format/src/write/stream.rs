//! One thread's records, appended to a chunk that only it writes.

use std::sync::Arc;

use super::backlog::SharedBacklog;
use super::bound::Need;
use super::chunk::OpenChunk;
use super::room::Request;
use crate::api::Function;
use crate::codec::{self, Encoder, record_tag};
use crate::layout::{HEADER, StreamPlace};
use crate::{Error, Note, Result, limits};

/// Chunks start small, so that a thread with few calls costs little, and grow to the largest.
/// Both follow the bound, within these ranges.
const FIRST_CHUNK: (u64, u64) = (1 << 10, 4 << 10);
const LARGEST_CHUNK: (u64, u64) = (4 << 10, 1 << 20);
/// Room for a chunk's header and for the start of a record that moves into it.
const OVERHEAD: usize = HEADER + 32;

/// The latest call, in case it has to move to another chunk.
#[derive(Clone, Copy, Default)]
struct Latest {
    function: Function,
    start: usize,
    /// What follows this is the same wherever the call is.
    arguments: usize,
    time_before: u64,
}

pub struct Stream {
    chunk: Option<OpenChunk>,
    end: usize,
    /// The time of the latest entry or note in this chunk; the next is stored as a difference.
    time: u64,
    latest: Latest,
    thread: u32,
    /// The place of the next chunk. Its count of calls runs on as they return.
    next: StreamPlace,
    max_size: u64,
    backlog: Arc<SharedBacklog>,
}

impl Stream {
    pub(super) fn new(backlog: Arc<SharedBacklog>, stream: u32, max_size: u64) -> Stream {
        Stream {
            chunk: None,
            end: 0,
            time: 0,
            latest: Latest::default(),
            thread: 0,
            next: StreamPlace {
                stream,
                ..StreamPlace::default()
            },
            max_size,
            backlog,
        }
    }

    /// Says which thread the records from here on belong to.
    pub fn set_thread(&mut self, thread: u32) -> Result<()> {
        if std::mem::replace(&mut self.thread, thread) != thread && self.chunk.is_some() {
            self.append(|_, out| thread_record(out, thread))?;
        }
        Ok(())
    }

    /// Records the start of a call. `arguments` may run more than once. Time must not go back.
    #[inline(always)]
    pub fn enter(
        &mut self,
        function: Function,
        time: u64,
        arguments: impl Fn(&mut Encoder),
    ) -> Result<()> {
        let mut latest = Latest::default();
        self.append(
            #[inline(always)]
            |time_before, out| {
                let start = out.position();
                out.number(record_tag::ENTER + function as u64);
                out.number(time - time_before);
                latest = Latest {
                    function,
                    start,
                    arguments: out.position(),
                    time_before,
                };
                arguments(out);
            },
        )?;
        (self.latest, self.time) = (latest, time);
        Ok(())
    }

    /// Records the return of the call that was entered last. `outputs` may run more than once.
    #[inline(always)]
    pub fn leave(&mut self, time: u64, status: i32, outputs: impl Fn(&mut Encoder)) -> Result<()> {
        let duration = time.saturating_sub(self.time);
        while let Some(length) = self.try_append(
            #[inline(always)]
            |out| {
                out.number(record_tag::LEAVE);
                out.number(duration);
                out.status(status);
                outputs(out);
            },
        )? {
            self.carry_latest_over(length)?;
        }
        self.next.calls_before += 1;
        Ok(())
    }

    /// Records a note. It cannot come between a call's entry and its return.
    pub fn note(&mut self, time: u64, note: &Note) -> Result<()> {
        let note = codec::encode(note);
        self.append(|time_before, out| note_record(out, time - time_before, &note))?;
        self.time = time;
        Ok(())
    }

    /// Moves the call that has just returned to `other`.
    ///
    /// It is in both for a moment. The reader knows it by its thread and time, and yields it once.
    pub fn move_latest_to(&mut self, other: &mut Stream) -> Result<()> {
        let Some(chunk) = &mut self.chunk else {
            return Ok(());
        };
        let latest = self.latest;
        other.enter(latest.function, self.time, |out| {
            out.raw(&chunk.memory[latest.arguments..self.end])
        })?;
        other.next.calls_before += 1;
        self.next.calls_before -= 1;
        (self.end, self.time) = (latest.start, latest.time_before);
        chunk.commit(&self.backlog, self.end, self.end);
        Ok(())
    }

    /// Leaves a gap of `calls` calls.
    pub fn skip(&mut self, calls: u64) {
        self.close();
        self.next.sequence += 1;
        self.next.calls_before = self.next.calls_before.saturating_add(calls);
    }

    /// Gives the open chunk its checksum. Another record opens another.
    pub fn close(&mut self) {
        if let Some(chunk) = self.chunk.take() {
            chunk.close(&self.backlog, self.end, false);
        }
    }

    /// Tries again to get the open chunk into the file, if it is not there.
    pub fn catch_up(&mut self, need: Need) {
        if let Some(chunk) = &mut self.chunk {
            chunk.catch_up(&self.backlog, self.end, need);
        }
    }

    #[inline(always)]
    fn append(&mut self, mut record: impl FnMut(u64, &mut Encoder)) -> Result<()> {
        loop {
            let time = self.time;
            match self.try_append(
                #[inline(always)]
                |out| record(time, out),
            )? {
                None => return Ok(()),
                Some(length) => self.start_chunk(length)?,
            }
        }
    }

    /// Returns the record's length if it does not fit.
    #[inline(always)]
    fn try_append(&mut self, record: impl FnOnce(&mut Encoder)) -> Result<Option<usize>> {
        let Some(chunk) = &mut self.chunk else {
            return Ok(Some(0));
        };
        let start = self.end;
        let mut out = Encoder::new(&mut chunk.memory, start);
        record(&mut out);
        let end = out.position();
        if end > chunk.memory.len() {
            return Ok(Some(end - start));
        }
        self.end = end;
        chunk.commit(&self.backlog, start, end);
        Ok(None)
    }

    /// Keeps a call's entry in the same chunk as its return, which is `length` long.
    #[cold]
    fn carry_latest_over(&mut self, length: usize) -> Result<()> {
        let old = self
            .chunk
            .take()
            .ok_or_else(|| Error::damaged("a call returned that had not begun"))?;
        let (latest, time) = (self.latest, self.time);
        let arguments = &old.memory[latest.arguments..self.end];
        self.start_chunk(arguments.len() + length)?;
        self.enter(latest.function, time, |out| out.raw(arguments))?;
        old.close(&self.backlog, latest.start, true);
        Ok(())
    }

    #[cold]
    fn start_chunk(&mut self, length: usize) -> Result<()> {
        let bound = self.max_size;
        let first = (bound / 2048).next_power_of_two();
        let first = first.clamp(FIRST_CHUNK.0, FIRST_CHUNK.1) as usize;
        let largest = (bound / 64).clamp(LARGEST_CHUNK.0, LARGEST_CHUNK.1) as usize;
        let needed = (length + OVERHEAD).next_multiple_of(first);
        if needed > limits::CHUNK {
            return Err(Error::Limit(format!("a record of {length} bytes")));
        }
        if let Some(full) = self.chunk.take() {
            full.close(&self.backlog, self.end, true);
        }
        let wanted = (first << (2 * self.next.sequence.min(5))).min(largest);
        let request = Request {
            key: self.next,
            rolls: self.next.stream & StreamPlace::ROLLS != 0,
            needed,
            wanted: wanted.max(needed).next_multiple_of(first),
        };
        self.chunk = Some(OpenChunk::open(&self.backlog, request)?);
        self.next.sequence += 1;
        (self.end, self.time) = (HEADER, 0);
        let thread = self.thread;
        self.try_append(|out| thread_record(out, thread)).map(drop)
    }
}

pub(super) fn thread_record(out: &mut Encoder, thread: u32) {
    out.number(record_tag::THREAD);
    out.number(thread.into());
}

pub(super) fn note_record(out: &mut Encoder, delay: u64, note: &[u8]) {
    out.number(record_tag::NOTE);
    out.number(delay);
    out.raw(note);
}
