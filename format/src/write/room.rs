//! Where one process's chunks go in the file.

use std::collections::VecDeque;
use std::fs::File;
use std::io;

use memmap2::{MmapMut, MmapOptions};

use super::bound::{Bound, Need};
use super::file::{KeptOpen, Locked};
use super::{TraceFile, system};
use crate::layout::{ChunkHeader, HEADER, Holds, StreamPlace};
use crate::{Error, Result, Stop};

/// A stream's first chunks are not overwritten, as they hold the end of the set-up.
const PERMANENT_CHUNKS: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub offset: u64,
    pub size: usize,
}

/// A stream's wish for its next chunk. Sizes count the header.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub key: StreamPlace,
    /// Whether newer records may overwrite it.
    pub rolls: bool,
    pub needed: usize,
    pub wanted: usize,
}

/// The chunk that describes the process. It comes before any of its records.
enum Enrolment {
    Unwritten(Vec<u8>),
    Written {
        id: u64,
        offset: u64,
        /// Its header, which can then be marked with no descriptor and no room.
        mapped: Option<MmapMut>,
    },
}

pub(super) struct Room {
    pub file: TraceFile,
    pub bound: Bound,
    /// How much of the bound was in use when this process last looked.
    pub used: u64,
    enrolment: Enrolment,
    /// Full chunks of all threads that may be overwritten, oldest first.
    reusable: VecDeque<Place>,
    permanent_bytes: u64,
    kept_open: KeptOpen,
}

const FULL: Error = Error::Unwritten(Stop::Bound);

impl Room {
    pub fn new(file: TraceFile, description: Vec<u8>, size: u64) -> Room {
        Room {
            file,
            bound: Bound {
                size,
                is_early: false,
            },
            used: 0,
            enrolment: Enrolment::Unwritten(description),
            reusable: VecDeque::new(),
            permanent_bytes: 0,
            kept_open: KeptOpen::default(),
        }
    }

    pub fn is_enrolled(&self) -> bool {
        matches!(self.enrolment, Enrolment::Written { .. })
    }

    /// Locks the file, adds the process to it if it is not there yet, and returns its id too.
    pub fn enter(&mut self, need: Need) -> Result<(Locked, u64)> {
        let mut locked = self.file.lock()?;
        self.used = locked.length.saturating_sub(locked.header.past_bound);
        let description = match &self.enrolment {
            Enrolment::Written { id, .. } => return Ok((locked, *id)),
            Enrolment::Unwritten(description) => description,
        };
        let bound = self.bound.for_next_process(&locked).ok_or(FULL)?;
        if !bound.admit(&mut locked, description.len(), need.max(Need::SetUp))? {
            return Err(FULL);
        }
        locked.header.processes += 1;
        locked.write_header()?;
        // In version 1 an id is an offset, and a process that joins such a trace comes after them.
        let id = u64::from(locked.header.processes) << 40;
        let offset = locked.append(Holds::Process(id), description)?;
        let place = Place {
            offset,
            size: HEADER,
        };
        let mapped = self.map(&locked.file, place).ok().flatten();
        (self.bound, self.enrolment) = (bound, Enrolment::Written { id, offset, mapped });
        Ok((locked, id))
    }

    /// Adds a whole chunk. `holds` is given the process's id.
    pub fn append(
        &mut self,
        holds: impl Fn(u64) -> Holds,
        payload: &[u8],
        need: Need,
    ) -> Result<()> {
        let (mut locked, id) = self.enter(need)?;
        if !self
            .bound
            .admit(&mut locked, HEADER + payload.len(), need)?
        {
            return Err(FULL);
        }
        locked.append(holds(id), payload)?;
        Ok(())
    }

    /// A place for an open chunk, its header there, and its pages unless the file is not mapped.
    pub fn place(
        &mut self,
        request: Request,
        need: Need,
    ) -> Result<(Place, [u8; HEADER], Option<MmapMut>)> {
        let (mut locked, process) = self.enter(need)?;
        let holds = Holds::Records(StreamPlace {
            process,
            ..request.key
        });
        let header = |size: usize| ChunkHeader::empty(holds, size - HEADER);
        let (bound, id) = (self.bound, self.file.id());
        let size = if !request.rolls {
            match bound.has_room(&locked, request.wanted, Need::SetUp) {
                true => request.wanted,
                false if bound.admit(&mut locked, request.needed, need.max(Need::SetUp))? => {
                    request.needed
                }
                false => return Err(FULL),
            }
        } else if bound.has_room(&locked, request.wanted, Need::Ordinary) {
            request.wanted
        } else {
            let share = match need {
                Need::Failure => need,
                _ => Need::Newest,
            };
            let may_grow = bound.has_room(&locked, request.needed, share);
            // With two to spare, the newest full chunk outlives the start of the next.
            let oldest = self
                .reusable
                .iter()
                .position(|it| it.size >= request.needed);
            match oldest.filter(|_| self.reusable.len() >= 2 || !may_grow) {
                Some(index) => {
                    let place = self.reusable[index];
                    let header = header(place.size).to_bytes(id);
                    let mapped = self.map(&locked.file, place)?;
                    system::write_at(&locked.file, place.offset, &header)?;
                    self.reusable.remove(index);
                    return Ok((place, header, mapped));
                }
                None if may_grow => request.needed,
                None => return Err(FULL),
            }
        };
        Ok(locked.add(header(size), |file, offset| {
            if self.file.maps {
                // A store to a page that the disk has no room for would be a SIGBUS.
                system::reserve(file, offset + HEADER as u64, size - HEADER)?;
            }
            let place = Place { offset, size };
            Ok((place, header(size).to_bytes(id), self.map(file, place)?))
        })?)
    }

    fn map(&self, file: &File, place: Place) -> io::Result<Option<MmapMut>> {
        let mut options = MmapOptions::new();
        options.offset(place.offset).len(place.size);
        // SAFETY: this range of the file is this process's alone, and its space is reserved.
        let map = || unsafe { options.map_mut(file) };
        self.file.maps.then(map).transpose()
    }

    /// Lets newer records overwrite a full chunk, unless it is among its stream's first.
    pub fn retire(&mut self, place: Place, sequence: u32) {
        if sequence < PERMANENT_CHUNKS && self.permanent_bytes < self.bound.size / 16 {
            self.permanent_bytes += place.size as u64;
        } else {
            self.reusable.push_back(place);
        }
    }

    /// Writes a chunk that has a place from `start` on, and then its header, which makes that count.
    pub fn write_records(&mut self, place: Place, chunk: &[u8], start: usize) -> Result<()> {
        let records = (place.offset + start as u64, &chunk[start..]);
        let pieces = [records, (place.offset, &chunk[..HEADER])];
        self.kept_open.write(&self.file, &pieces)
    }

    /// Says in the file why it lacks some of this process's records, or that it has them all.
    pub fn mark(&mut self, stop: Option<Stop>) -> Result<()> {
        let byte = Stop::to_byte(stop);
        match &mut self.enrolment {
            Enrolment::Written {
                mapped: Some(header),
                ..
            } => header[ChunkHeader::STOP_AT] = byte,
            &mut Enrolment::Written { offset, .. } => self.kept_open.write(
                &self.file,
                &[(offset + ChunkHeader::STOP_AT as u64, &[byte])],
            )?,
            Enrolment::Unwritten(_) => stop.map_or(Ok(()), |it| self.file.mark_stopped(it))?,
        }
        Ok(())
    }
}
