//! One thread's records, appended to a chunk that only it writes.
//!
//! A record counts once the chunk's `used` field covers it, and that is stored last. The chunk is
//! a shared mapping, so whatever has counted is in the file even if the process is killed next.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use memmap2::{MmapMut, MmapOptions};

use super::ProcessWriter;
use super::file::{KeptOpen, write_at};
use crate::api::Function;
use crate::codec::{self, Encoder, record_tag};
use crate::layout::{self, ChunkHeader, HEADER, Holds, StreamPlace};
use crate::{Error, Note, Result, limits};

/// Chunks start small, so that a thread with few calls costs little, and grow to the largest.
const SMALLEST_CHUNK: usize = 4096;
const LARGEST_CHUNK: usize = 1 << 20;
/// The first chunks of a stream are never overwritten, as they hold the end of the set-up.
const PERMANENT_CHUNKS: u32 = 3;
/// Room for a chunk's header and for the start of a record that moves into it.
const OVERHEAD: usize = HEADER + 32;

#[derive(Clone, Copy)]
struct Place {
    offset: u64,
    size: usize,
}

struct Chunk {
    place: Place,
    /// The header and the payload: the file's own pages, or a copy if `unmapped` is set.
    memory: MmapMut,
    unmapped: Option<KeptOpen>,
}

impl Chunk {
    /// Makes the records before `end` count. Those from `start` are new.
    #[inline(always)]
    fn commit(&mut self, start: usize, end: usize) -> Result<()> {
        let used = &mut self.memory[ChunkHeader::USED_AT..][..4];
        // SAFETY: chunks start at a multiple of 8, so the field is aligned, and `used` borrows it.
        unsafe { AtomicU32::from_ptr(used.as_mut_ptr().cast()) }
            .store(((end - HEADER) as u32).to_le(), Ordering::Release);
        if self.unmapped.is_some() {
            self.write_through(start, end)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn write_through(&mut self, start: usize, end: usize) -> Result<()> {
        let (offset, memory) = (self.place.offset, &self.memory);
        let records = (offset + start as u64, &memory[start..end]);
        self.unmapped.as_mut().map_or(Ok(()), |file| {
            file.write([records, (offset, &memory[..HEADER])])
        })
    }

    fn close(mut self, end: usize) -> Result<Place> {
        self.commit(end, end)?;
        let checksum = layout::checksum(&self.memory[HEADER..end]);
        self.memory[ChunkHeader::CHECKSUM_AT..HEADER].copy_from_slice(&checksum.to_le_bytes());
        self.write_through(end, end)?;
        Ok(self.place)
    }
}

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
    chunk: Option<Chunk>,
    end: usize,
    /// The time of the latest entry or note in this chunk; the next is stored as a difference.
    time: u64,
    latest: Latest,
    thread: u32,
    /// The place of the next chunk. Its count of calls runs on as they return.
    next: StreamPlace,
    /// Full chunks, oldest first, if this stream may overwrite them.
    reusable: Option<VecDeque<Place>>,
    process: Arc<ProcessWriter>,
}

impl Stream {
    pub(super) fn new(process: Arc<ProcessWriter>, rolls: bool) -> Stream {
        let stream = process.streams.fetch_add(1, Ordering::Relaxed);
        Stream {
            chunk: None,
            end: 0,
            time: 0,
            latest: Latest::default(),
            thread: 0,
            next: StreamPlace {
                process: process.id,
                stream,
                ..StreamPlace::default()
            },
            reusable: rolls.then(VecDeque::new),
            process,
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
        self.append(|time_before, out| {
            out.number(record_tag::NOTE);
            out.number(time - time_before);
            out.raw(&note);
        })?;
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
        chunk.commit(self.end, self.end)
    }

    /// Leaves a gap of `calls` calls.
    pub fn skip(&mut self, calls: u64) -> Result<()> {
        self.close()?;
        self.next.sequence += 1;
        self.next.calls_before = self.next.calls_before.saturating_add(calls);
        Ok(())
    }

    /// Gives the open chunk its checksum. Another record opens another.
    pub fn close(&mut self) -> Result<()> {
        let Some(chunk) = self.chunk.take() else {
            return Ok(());
        };
        let place = chunk.close(self.end)?;
        self.retire(place, self.next.sequence);
        Ok(())
    }

    fn retire(&mut self, place: Place, chunks_so_far: u32) {
        if let Some(reusable) = self
            .reusable
            .as_mut()
            .filter(|_| chunks_so_far > PERMANENT_CHUNKS)
        {
            reusable.push_back(place);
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
        chunk.commit(start, end).map(|()| None)
    }

    /// Keeps a call's entry in the same chunk as its return, which is `length` long.
    #[cold]
    fn carry_latest_over(&mut self, length: usize) -> Result<()> {
        let old = self
            .chunk
            .take()
            .ok_or_else(|| Error::damaged("a call returned that had not begun"))?;
        let (latest, time, chunks_so_far) = (self.latest, self.time, self.next.sequence);
        let arguments = &old.memory[latest.arguments..self.end];
        self.start_chunk(arguments.len() + length)?;
        self.enter(latest.function, time, |out| out.raw(arguments))?;
        self.retire(old.close(latest.start)?, chunks_so_far);
        Ok(())
    }

    #[cold]
    fn start_chunk(&mut self, length: usize) -> Result<()> {
        self.close()?;
        let needed = (length + OVERHEAD).next_multiple_of(SMALLEST_CHUNK);
        if needed > limits::CHUNK {
            return Err(Error::Limit(format!("a record of {length} bytes")));
        }
        let (file, place) = self.find_room(needed)?;
        let mut memory = if self.process.file.maps {
            // SAFETY: this range of the file is this stream's alone, and its space is reserved.
            unsafe {
                MmapOptions::new()
                    .offset(place.offset)
                    .len(place.size)
                    .map_mut(&file)?
            }
        } else {
            MmapMut::map_anon(place.size)?
        };
        // One call in place of a fault for each page. Older kernels refuse it, and take the faults.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::PopulateWrite);
        let header = ChunkHeader::empty(Holds::Records(self.next), place.size - HEADER);
        memory[..HEADER].copy_from_slice(&header.to_bytes(self.process.file.id()));
        self.chunk = Some(Chunk {
            place,
            memory,
            unmapped: (!self.process.file.maps).then(|| KeptOpen::new(&self.process.file)),
        });
        self.next.sequence += 1;
        (self.end, self.time) = (HEADER, 0);
        let thread = self.thread;
        self.try_append(|out| thread_record(out, thread)).map(drop)
    }

    /// The oldest chunk if the trace is full, else a new one.
    fn find_room(&mut self, needed: usize) -> Result<(File, Place)> {
        let process = &self.process;
        let largest = ((process.max_size / 64) as usize).clamp(SMALLEST_CHUNK, LARGEST_CHUNK);
        let wanted = (SMALLEST_CHUNK << (2 * self.next.sequence.min(4))).min(largest);
        let size = wanted.max(needed).next_multiple_of(SMALLEST_CHUNK);
        let header = |size| ChunkHeader::empty(Holds::Records(self.next), size - HEADER);
        // With two to spare, the newest full chunk outlives the start of the next.
        let reusable = self
            .reusable
            .as_mut()
            .filter(|full| full.len() >= 2 && !process.has_room_for(size as u64));
        if let Some(place) =
            reusable.and_then(|full| full.pop_front_if(|oldest| oldest.size >= needed))
        {
            let file = process.file.reopen()?;
            write_at(
                &file,
                place.offset,
                &header(place.size).to_bytes(process.file.id()),
            )?;
            return Ok((file, place));
        }
        let (file, offset) = process.file.allocate(|_| header(size))?;
        process
            .length
            .fetch_max(offset + size as u64, Ordering::Relaxed);
        if process.file.maps {
            // A store to a page that the disk has no room for would be a SIGBUS.
            super::system::reserve(&file, offset + HEADER as u64, size - HEADER)?;
        }
        Ok((file, Place { offset, size }))
    }
}

fn thread_record(out: &mut Encoder, thread: u32) {
    out.number(record_tag::THREAD);
    out.number(thread.into());
}
