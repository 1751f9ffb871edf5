//! The chunk that a stream is filling.
//!
//! A record counts once the chunk's `used` field covers it, and that is stored last. The chunk is
//! a shared mapping, so whatever has counted is in the file even if the process is killed next.

use std::sync::atomic::{AtomicU32, Ordering};

use memmap2::MmapMut;

use super::backlog::{Backlog, SharedBacklog, Waiting};
use super::bound::Need;
use super::room::{Place, Request};
use crate::Result;
use crate::layout::{self, ChunkHeader, HEADER};

#[derive(Clone, Copy)]
enum Home {
    /// The memory is the file's own pages.
    Mapped(Place),
    /// The memory is a copy, and each record is written as it counts.
    Written(Place),
    /// Such a write has failed.
    Behind(Place),
    /// The file had no place for it.
    Memory,
}

pub(super) struct OpenChunk {
    /// The header and the payload.
    pub memory: MmapMut,
    home: Home,
    request: Request,
}

impl OpenChunk {
    pub fn open(shared: &SharedBacklog, request: Request) -> Result<OpenChunk> {
        shared.with(
            |backlog| match Self::place(backlog, request, Need::Ordinary) {
                Some(chunk) => Ok(chunk),
                None => {
                    let memory = MmapMut::map_anon(request.needed)?;
                    backlog.open_chunks += 1;
                    Ok(OpenChunk {
                        memory,
                        home: Home::Memory,
                        request,
                    })
                }
            },
        )
    }

    fn place(backlog: &mut Backlog, request: Request, need: Need) -> Option<OpenChunk> {
        backlog.attempt(|room| {
            let (place, header, mapped) = room.place(request, need)?;
            let (home, mut memory) = match mapped {
                Some(memory) => (Home::Mapped(place), memory),
                None => (Home::Written(place), MmapMut::map_anon(place.size)?),
            };
            // One call in place of a fault for each page. Older kernels refuse it, and take the faults.
            #[cfg(target_os = "linux")]
            let _ = memory.advise(memmap2::Advice::PopulateWrite);
            memory[..HEADER].copy_from_slice(&header);
            Ok(OpenChunk {
                memory,
                home,
                request,
            })
        })
    }

    /// Makes the records before `end` count. Those from `start` are new.
    #[inline(always)]
    pub fn commit(&mut self, shared: &SharedBacklog, start: usize, end: usize) {
        let used = &mut self.memory[ChunkHeader::USED_AT..][..4];
        // SAFETY: chunks start at a multiple of 8, so the field is aligned, and `used` borrows it.
        unsafe { AtomicU32::from_ptr(used.as_mut_ptr().cast()) }
            .store(((end - HEADER) as u32).to_le(), Ordering::Release);
        if let Home::Written(place) = self.home {
            self.write_through(shared, place, start, end);
        }
    }

    #[cold]
    fn write_through(&mut self, shared: &SharedBacklog, place: Place, start: usize, end: usize) {
        shared.with(|backlog| {
            if !self.write(backlog, place, start, end) {
                backlog.open_chunks += 1;
                self.home = Home::Behind(place);
            }
        });
    }

    fn write(&self, backlog: &mut Backlog, place: Place, start: usize, end: usize) -> bool {
        let chunk = &self.memory[..end];
        backlog
            .attempt(|room| room.write_records(place, chunk, start))
            .is_some()
    }

    /// Tries again to get the records before `end` into the file.
    pub fn catch_up(&mut self, shared: &SharedBacklog, end: usize, need: Need) {
        match self.home {
            Home::Mapped(_) | Home::Written(_) => {}
            Home::Behind(place) => shared.with(|backlog| {
                if self.write(backlog, place, HEADER, end) {
                    backlog.open_chunks -= 1;
                    self.home = Home::Written(place);
                }
            }),
            Home::Memory => {
                let place = |backlog: &mut _| Self::place(backlog, self.request, need);
                if let Some(mut placed) = shared.with(place) {
                    placed.memory[HEADER..end].copy_from_slice(&self.memory[HEADER..end]);
                    placed.commit(shared, HEADER, end);
                    shared.with(|backlog| backlog.open_chunks -= 1);
                    *self = placed;
                }
            }
        }
    }

    /// Gives it its checksum. Only one that has a successor may be overwritten, as the reader
    /// learns of a gap from the chunk after it.
    pub fn close(mut self, shared: &SharedBacklog, end: usize, has_successor: bool) {
        self.commit(shared, end, end);
        let checksum = layout::checksum(&self.memory[HEADER..end]);
        self.memory[ChunkHeader::CHECKSUM_AT..HEADER].copy_from_slice(&checksum.to_le_bytes());
        self.commit(shared, end, end);
        let Request { key, rolls, .. } = self.request;
        shared.with(|backlog| {
            let (waiting, start) = match self.home {
                Home::Mapped(place) | Home::Written(place) => {
                    if rolls && has_successor {
                        backlog.room.retire(place, key.sequence);
                    }
                    return;
                }
                Home::Behind(place) => (Waiting::Rewrite(place), 0),
                Home::Memory => (Waiting::Records { key, rolls }, HEADER),
            };
            backlog.open_chunks -= 1;
            // If it cannot be held, the backlog has noted the loss.
            let _ = backlog.hold(waiting, &self.memory[start..end]);
        });
    }
}
