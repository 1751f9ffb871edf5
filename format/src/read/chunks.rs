//! Finding the chunks of a file, and getting their payloads.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::Mutex;

use crate::layout::{CHUNK_MAGIC, ChunkHeader, FileHeader, HEADER};
use crate::{Error, Result, lock};

const SEARCH_WINDOW: usize = 1 << 16;

/// A part of the file that could not be read. The rest still can.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("the file is truncated: it ends at byte {length}, and {missing} more should follow")]
    Truncated { length: u64, missing: u64 },
    #[error("bytes {start} to {end} are damaged, and what they held is left out")]
    Unreadable { start: u64, end: u64 },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    pub offset: u64,
    pub header: ChunkHeader,
}

impl Chunk {
    pub fn end(&self) -> u64 {
        self.offset + HEADER as u64 + u64::from(self.header.capacity)
    }

    pub fn damage(&self) -> Damage {
        Damage::Unreadable {
            start: self.offset,
            end: self.end(),
        }
    }
}

pub(crate) struct ChunkFile {
    file: Mutex<File>,
    pub header: FileHeader,
    pub length: u64,
}

impl ChunkFile {
    pub fn new(file: File) -> Result<ChunkFile> {
        let length = file.metadata()?.len();
        let mut chunks = ChunkFile {
            file: Mutex::new(file),
            header: FileHeader::default(),
            length,
        };
        chunks.header = FileHeader::parse(&chunks.read(0, HEADER)?)?;
        Ok(chunks)
    }

    /// Up to `length` bytes; fewer at the end of the file.
    fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::with_capacity(length);
        (&mut *file).take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn header_in(&self, bytes: &[u8]) -> Option<ChunkHeader> {
        ChunkHeader::parse(bytes.first_chunk()?, self.header.id)
    }

    /// Every chunk that holds something, in the file's order, and what lies between them.
    pub fn scan(&self) -> Result<(Vec<Chunk>, Vec<Damage>)> {
        let (mut chunks, mut damage) = (Vec::new(), Vec::new());
        let mut offset = HEADER as u64;
        let mut promised = self.header.sealed_length;
        while offset < self.length {
            let (found, is_padding) = self.find_chunk(offset)?;
            let start = found.map_or(self.length, |chunk| chunk.offset);
            if start > offset && (!is_padding || self.is_sealed_at(offset)) {
                damage.push(Damage::Unreadable {
                    start: offset,
                    end: start,
                });
            }
            let Some(chunk) = found else { break };
            if !chunk.header.is_within_limits() {
                return Err(Error::Limit(format!(
                    "a chunk of {} bytes",
                    chunk.header.length()
                )));
            }
            offset = chunk.end();
            promised = promised.max(offset);
            if chunk.header.used > 0 {
                chunks.push(chunk);
            } else if chunk.header.checksum != 0 {
                damage.push(chunk.damage());
            }
        }
        if promised > self.length {
            damage.push(Damage::Truncated {
                length: self.length,
                missing: promised - self.length,
            });
        }
        Ok((chunks, damage))
    }

    /// The first chunk from `offset` on, and whether only zeroes come before it.
    fn find_chunk(&self, mut offset: u64) -> Result<(Option<Chunk>, bool)> {
        let mut is_padding = true;
        let mut window = 2 * HEADER;
        while offset < self.length {
            let bytes = self.read(offset, window + HEADER)?;
            let found = memchr::memmem::find_iter(&bytes, &CHUNK_MAGIC)
                .find_map(|at| Some((at, self.header_in(&bytes[at..])?)));
            let passed = found.map_or(window.min(bytes.len()), |(at, _)| at);
            is_padding &= bytes[..passed].iter().all(|byte| *byte == 0);
            if let Some((at, header)) = found {
                let offset = offset + at as u64;
                return Ok((
                    (offset < self.length).then_some(Chunk { offset, header }),
                    is_padding,
                ));
            }
            offset += window as u64;
            window = (window * 8).min(SEARCH_WINDOW);
        }
        Ok((None, is_padding))
    }

    pub fn is_sealed_at(&self, offset: u64) -> bool {
        offset < self.header.sealed_length
    }

    /// The bytes as stored, checked. `None` if a running writer has since reused the chunk.
    pub fn stored(&self, chunk: &Chunk) -> Result<Option<Vec<u8>>> {
        let stored = self.read(chunk.offset + HEADER as u64, chunk.header.used as usize)?;
        let is_sealed = self.is_sealed_at(chunk.offset);
        if !is_sealed {
            let now = self.header_in(&self.read(chunk.offset, HEADER)?);
            if now.is_some_and(|now| now.holds != chunk.header.holds) {
                return Ok(None);
            }
        }
        let is_open = chunk.header.checksum == 0 && chunk.header.expanded == 0 && !is_sealed;
        let is_whole = stored.len() == chunk.header.used as usize
            && !(is_sealed && chunk.header.stop.is_some());
        if is_whole && (is_open || chunk.header.matches(&stored)) {
            Ok(Some(stored))
        } else {
            Err(Error::damaged(chunk.damage()))
        }
    }

    pub fn payload(&self, chunk: &Chunk) -> Result<Option<Vec<u8>>> {
        let Some(stored) = self.stored(chunk)? else {
            return Ok(None);
        };
        match chunk.header.expanded as usize {
            0 => Ok(Some(stored)),
            length => zstd::bulk::decompress(&stored, length)
                .map(Some)
                .map_err(|_| Error::damaged(chunk.damage())),
        }
    }
}
