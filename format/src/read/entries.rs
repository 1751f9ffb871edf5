//! The streams of each process, merged by time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::LazyLock;

use super::chunks::{Chunk, ChunkFile};
use super::footprint::{Budget, Footprint};
use crate::api::Function;
use crate::codec::{Decoder, record_tag};
use crate::layout::StreamPlace;
use crate::{Call, Entry, Error, Gap, Noted, Result, limits};

/// What a shorter record decodes to is too little to count.
const LONG_RECORD: usize = 64;

/// Each function with the number of values in its entry and in its return.
static VALUE_COUNTS: LazyLock<Vec<(Function, usize, usize)>> = LazyLock::new(|| {
    let counts = |&function: &Function| {
        let outputs = function
            .params()
            .iter()
            .filter(|param| param.role.has_output())
            .count();
        let extras =
            usize::from(function.has_result()) + usize::from(function.has_output_attachment());
        (
            function,
            function.params().len() + usize::from(function.has_input_attachment()),
            outputs + extras,
        )
    };
    Function::ALL.iter().map(counts).collect()
});

/// The chunks of one stream, in order.
pub(super) type StreamChunks = Vec<(StreamPlace, Chunk)>;

/// Where a trace's records are.
#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    pub file: &'a ChunkFile,
    /// The streams of each process.
    pub streams: &'a [Vec<StreamChunks>],
    pub is_damaged: bool,
}

/// What a cursor stands on. A call is kept apart, so that its vectors are used again.
enum Current {
    Call,
    Note(Noted),
    Gap(Gap),
}

struct Cursor<'a> {
    chunks: &'a [(StreamPlace, Chunk)],
    payload: Vec<u8>,
    position: usize,
    next_sequence: u32,
    calls_read: u64,
    /// Whether records were lost to damage since the last entry.
    lost: bool,
    thread: u32,
    time: u64,
    /// What the times in the open chunk are differences from.
    base_time: u64,
    current: Current,
    call: Call,
    /// What `current` and `call` have taken from the budget.
    spent: usize,
}

impl<'a> Cursor<'a> {
    fn new(chunks: &'a [(StreamPlace, Chunk)]) -> Self {
        Cursor {
            chunks,
            payload: Vec::new(),
            position: 0,
            next_sequence: 0,
            calls_read: 0,
            lost: false,
            thread: 0,
            time: 0,
            base_time: 0,
            current: Current::Call,
            call: Call::default(),
            spent: 0,
        }
    }

    /// Moves to the next entry; false at the end of the stream.
    #[inline]
    fn advance(&mut self, records: Records, budget: &mut Budget) -> Result<bool> {
        loop {
            if self.position < self.payload.len() {
                let start = self.position;
                let decoded = self.decode();
                if self.spent > 0 || decoded.is_err() || self.position - start > LONG_RECORD {
                    self.count_memory(budget)?;
                }
                match decoded {
                    Ok(true) => return Ok(true),
                    Ok(false) => {}
                    Err(_) => (self.position, self.lost) = (self.payload.len(), true),
                }
            } else if let Some(gap) = self.open_next_chunk(records)? {
                self.current = Current::Gap(gap);
                return Ok(true);
            } else if self.payload.is_empty() {
                return Ok(false);
            }
        }
    }

    #[cold]
    fn count_memory(&mut self, budget: &mut Budget) -> Result<()> {
        let values = self.call.args.iter().chain(&self.call.outputs);
        let mut owned = values.map(Footprint::owned).sum();
        if let Current::Note(noted) = &self.current {
            owned += noted.owned();
        }
        budget.give_back(std::mem::replace(&mut self.spent, owned));
        budget.spend(owned)
    }

    /// Opens the next readable chunk, if there is one, and returns the gap before it.
    #[cold]
    fn open_next_chunk(&mut self, records: Records) -> Result<Option<Gap>> {
        (self.payload, self.position, self.base_time) = (Vec::new(), 0, 0);
        while let Some((place, chunk)) = self.chunks.split_off_first() {
            match records.file.payload(chunk) {
                Ok(Some(payload)) if !payload.is_empty() => self.payload = payload,
                Ok(_) => continue,
                Err(Error::Damaged(_)) => {
                    self.lost = true;
                    continue;
                }
                Err(error) => return Err(error),
            }
            let lost = std::mem::take(&mut self.lost);
            let is_gap = lost || place.sequence != self.next_sequence;
            let calls = Some(place.calls_before.saturating_sub(self.calls_read));
            (self.next_sequence, self.calls_read) =
                (place.sequence.wrapping_add(1), place.calls_before);
            return Ok(is_gap.then_some(Gap {
                after: 0,
                calls,
                damaged: lost || records.is_damaged,
            }));
        }
        Ok(std::mem::take(&mut self.lost).then_some(Gap {
            after: 0,
            calls: None,
            damaged: true,
        }))
    }

    /// Decodes one record, and says whether it is an entry.
    #[inline]
    fn decode(&mut self) -> Result<bool> {
        let mut decoder = Decoder::new(&self.payload[self.position..]);
        let (tag, number) = (decoder.number()?, decoder.number()?);
        if tag == record_tag::THREAD {
            self.thread = number as u32;
        } else {
            self.time = self.base_time.saturating_add(number);
            self.base_time = self.time;
        }
        match tag {
            record_tag::THREAD => {}
            record_tag::LEAVE => return Err(Error::damaged("a return without a call")),
            record_tag::NOTE => {
                self.current = Current::Note(Noted {
                    after: 0,
                    thread: self.thread,
                    time: self.time,
                    note: decoder.item()?,
                })
            }
            _ => {
                let row = VALUE_COUNTS.get((tag - record_tag::ENTER) as usize);
                let &(function, args, outputs) =
                    row.ok_or_else(|| Error::damaged("an unknown function"))?;
                let call = &mut self.call;
                (call.function, call.thread, call.time) = (function, self.thread, self.time);
                decoder.values(args, &mut call.args)?;
                if decoder.take_leave() {
                    (call.duration, call.status) = (decoder.number()?, Some(decoder.status()?));
                    decoder.values(outputs, &mut call.outputs)?;
                    self.calls_read = self.calls_read.saturating_add(1);
                } else {
                    (call.duration, call.status) = (0, None);
                    call.outputs.clear();
                }
                self.current = Current::Call;
            }
        }
        self.position = self.payload.len() - decoder.remaining();
        Ok(tag != record_tag::THREAD)
    }
}

fn open_chunks_budget() -> Budget {
    Budget::new(limits::OPEN_CHUNKS, "streams of calls")
}

/// Yields borrowed entries, so it is no `Iterator`: loop on [`Entries::next_entry`].
pub struct Entries<'a> {
    records: Records<'a>,
    processes: Range<usize>,
    process: usize,
    cursors: Vec<Cursor<'a>>,
    /// The cursors other than `yielded`, by time.
    waiting: BinaryHeap<Reverse<(u64, usize)>>,
    yielded: Option<usize>,
    /// The thread and time of the latest call, by which a copy of it is known.
    latest: Option<(u32, u64)>,
    calls: u64,
    budget: Budget,
    /// Streams whose numbers have one of these bits are passed over.
    skipped: u32,
}

impl<'a> Entries<'a> {
    pub(super) fn new(records: Records<'a>, processes: Range<usize>, calls_before: u64) -> Self {
        Entries {
            records,
            processes,
            process: 0,
            cursors: Vec::new(),
            waiting: BinaryHeap::new(),
            yielded: None,
            latest: None,
            calls: calls_before,
            budget: open_chunks_budget(),
            skipped: 0,
        }
    }

    pub(super) fn without_ordinary_calls(self) -> Self {
        Entries {
            skipped: StreamPlace::ROLLS,
            ..self
        }
    }

    #[inline]
    pub fn next_entry(&mut self) -> Result<Option<Entry<'_>>> {
        Ok(self.next_with_process()?.map(|(_, entry)| entry))
    }

    /// The next entry, and the position of its process in [`crate::Trace::processes`].
    #[inline]
    pub fn next_with_process(&mut self) -> Result<Option<(usize, Entry<'_>)>> {
        let index = loop {
            let Some(index) = self.earliest()? else {
                return Ok(None);
            };
            self.yielded = Some(index);
            if !self.is_copy(index) {
                break index;
            }
        };
        let cursor = &mut self.cursors[index];
        let entry = match &mut cursor.current {
            Current::Call => {
                self.calls += 1;
                cursor.call.number = self.calls;
                Entry::Call(&cursor.call)
            }
            Current::Note(noted) => {
                noted.after = self.calls;
                Entry::Note(noted)
            }
            Current::Gap(gap) => {
                gap.after = self.calls;
                Entry::Gap(gap)
            }
        };
        Ok(Some((self.process, entry)))
    }

    /// A writer that dies while it moves a call leaves it in two places.
    #[inline]
    fn is_copy(&mut self, index: usize) -> bool {
        let cursor = &self.cursors[index];
        let identity = Some((cursor.thread, cursor.time));
        matches!(cursor.current, Current::Call)
            && std::mem::replace(&mut self.latest, identity) == identity
    }

    #[inline]
    fn earliest(&mut self) -> Result<Option<usize>> {
        if let Some(index) = self.yielded.take()
            && self.cursors[index].advance(self.records, &mut self.budget)?
        {
            let key = (self.cursors[index].time, index);
            return Ok(Some(match self.waiting.peek_mut() {
                Some(mut other) if other.0 < key => std::mem::replace(&mut other.0, key).1,
                _ => index,
            }));
        }
        while self.waiting.is_empty() {
            let Some(process) = self.processes.next() else {
                return Ok(None);
            };
            self.open_process(process)?;
        }
        Ok(self.waiting.pop().map(|Reverse((_, index))| index))
    }

    #[cold]
    fn open_process(&mut self, process: usize) -> Result<()> {
        let streams = &self.records.streams[process];
        let largest = |stream: &Vec<(_, Chunk)>| {
            stream
                .iter()
                .map(|(_, chunk)| chunk.header.length())
                .max()
                .unwrap_or(0)
        };
        self.budget = open_chunks_budget();
        self.budget.spend(streams.iter().map(largest).sum())?;
        let is_read =
            |stream: &&StreamChunks| stream.iter().all(|it| it.0.stream & self.skipped == 0);
        self.cursors = streams
            .iter()
            .filter(is_read)
            .map(|stream| Cursor::new(stream))
            .collect();
        (self.process, self.latest) = (process, None);
        for (index, cursor) in self.cursors.iter_mut().enumerate() {
            if cursor.advance(self.records, &mut self.budget)? {
                self.waiting.push(Reverse((cursor.time, index)));
            }
        }
        Ok(())
    }
}
