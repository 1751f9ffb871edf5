//! The fixed-size headers of the file and of its chunks. `docs/format.md` draws them.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{Error, PieceId, Result, Stop, VERSION};

pub(crate) const HEADER: usize = 64;
pub(crate) const CHUNK_MAGIC: [u8; 4] = *b"\xC1CHK";
/// The line ending shows when a transfer has treated the file as text.
const FILE_MAGIC: [u8; 8] = *b"\x89CLRR\r\n\x1A";

fn field<const N: usize>(header: &[u8; HEADER], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| header[offset + index])
}

fn u32_at(header: &[u8; HEADER], offset: usize) -> u32 {
    u32::from_le_bytes(field(header, offset))
}

fn u64_at(header: &[u8; HEADER], offset: usize) -> u64 {
    u64::from_le_bytes(field(header, offset))
}

fn put(header: &mut [u8; HEADER], offset: usize, bytes: &[u8]) {
    header[offset..offset + bytes.len()].copy_from_slice(bytes);
}

impl Stop {
    pub(crate) fn to_byte(stop: Option<Stop>) -> u8 {
        stop.map_or(0, |stop| stop as u8)
    }

    fn from_byte(byte: u8) -> Option<Stop> {
        use Stop::*;
        let all = [
            DiskFull,
            FileTooLarge,
            Unwritable,
            Fault,
            NoDescriptors,
            Bound,
        ];
        all.into_iter().find(|stop| *stop as u8 == byte)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FileHeader {
    /// Random. It seeds the chunks' checks, so a chunk inside stored data is not taken for one.
    pub id: u64,
    /// Where the sealed part ends; 0 if there is none. Late processes append after it.
    pub sealed_length: u64,
    /// Set once a sealed copy has taken this file's name.
    pub retired: bool,
    pub stop: Option<Stop>,
    /// How many processes have added themselves.
    pub processes: u32,
    /// How many of the file's bytes do not count towards the bound on its size.
    pub past_bound: u64,
}

impl FileHeader {
    pub fn to_bytes(self) -> [u8; HEADER] {
        let mut header = [0; HEADER];
        put(&mut header, 0, &FILE_MAGIC);
        put(&mut header, 8, &VERSION.to_le_bytes());
        put(
            &mut header,
            12,
            &[self.retired.into(), Stop::to_byte(self.stop)],
        );
        put(&mut header, 16, &self.id.to_le_bytes());
        put(&mut header, 24, &self.sealed_length.to_le_bytes());
        put(&mut header, 32, &self.past_bound.to_le_bytes());
        put(&mut header, 40, &self.processes.to_le_bytes());
        let check = xxh3_64(&header[..56]);
        put(&mut header, 56, &check.to_le_bytes());
        header
    }

    /// `start` is the file's first [`HEADER`] bytes, or all that it has.
    pub fn parse(start: &[u8]) -> Result<FileHeader> {
        if start.is_empty() {
            return Err(Error::Empty);
        }
        if !start
            .iter()
            .zip(FILE_MAGIC)
            .all(|(found, wanted)| *found == wanted)
        {
            return Err(Error::Foreign);
        }
        let header = start.first_chunk().ok_or(Error::TruncatedHeader)?;
        if u32_at(header, 8) > VERSION {
            return Err(Error::Newer(u32_at(header, 8)));
        }
        if xxh3_64(&header[..56]) != u64_at(header, 56) {
            return Err(Error::damaged("its header fails its checksum"));
        }
        Ok(FileHeader {
            id: u64_at(header, 16),
            sealed_length: u64_at(header, 24),
            retired: header[12] != 0,
            stop: Stop::from_byte(header[13]),
            past_bound: u64_at(header, 32),
            processes: u32_at(header, 40),
        })
    }
}

/// One chunk's place in one stream of records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StreamPlace {
    pub process: u64,
    pub stream: u32,
    pub sequence: u32,
    pub calls_before: u64,
}

impl StreamPlace {
    /// Set in the number of a stream that holds only ordinary calls.
    pub const ROLLS: u32 = 1 << 31;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    Records(StreamPlace),
    Piece(PieceId),
    Process(u64),
    Run,
    #[cfg(feature = "read")]
    Outline,
    Surroundings(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChunkHeader {
    pub holds: Holds,
    /// The bytes that follow the header, used or not.
    pub capacity: u32,
    /// The length once decompressed; 0 if the payload is not compressed.
    pub expanded: u32,
    /// Rewritten as the chunk fills, so outside the header's own check.
    pub used: u32,
    /// Why the file lacks some of a process's records. Sealing moves it to the file's header.
    #[cfg(feature = "read")]
    pub stop: Option<Stop>,
    /// Of the used bytes; 0 while the chunk is open.
    pub checksum: u64,
}

impl ChunkHeader {
    pub const USED_AT: usize = 48;
    pub const STOP_AT: usize = 52;
    pub const CHECKSUM_AT: usize = 56;

    pub fn empty(holds: Holds, capacity: usize) -> ChunkHeader {
        ChunkHeader {
            holds,
            capacity: capacity as u32,
            expanded: 0,
            used: 0,
            #[cfg(feature = "read")]
            stop: None,
            checksum: 0,
        }
    }

    pub fn filled(holds: Holds, payload: &[u8]) -> ChunkHeader {
        let checksum = match holds {
            // Its id is a hash already, and data is too large to hash twice.
            Holds::Piece(id) => checksum(&id),
            _ => checksum(payload),
        };
        ChunkHeader {
            used: payload.len() as u32,
            checksum,
            ..ChunkHeader::empty(holds, payload.len())
        }
    }

    pub fn to_bytes(self, trace_id: u64) -> [u8; HEADER] {
        let mut header = [0; HEADER];
        put(&mut header, 0, &CHUNK_MAGIC);
        header[4] = match self.holds {
            Holds::Records(place) => {
                put(&mut header, 16, &place.process.to_le_bytes());
                put(&mut header, 24, &place.stream.to_le_bytes());
                put(&mut header, 28, &place.sequence.to_le_bytes());
                put(&mut header, 32, &place.calls_before.to_le_bytes());
                1
            }
            Holds::Piece(id) => {
                put(&mut header, 16, &id);
                2
            }
            Holds::Process(process) => {
                put(&mut header, 16, &process.to_le_bytes());
                3
            }
            Holds::Run => 4,
            #[cfg(feature = "read")]
            Holds::Outline => 5,
            Holds::Surroundings(process) => {
                put(&mut header, 16, &process.to_le_bytes());
                6
            }
        };
        put(&mut header, 8, &self.capacity.to_le_bytes());
        put(&mut header, 12, &self.expanded.to_le_bytes());
        let check = xxh3_64_with_seed(&header[..40], trace_id);
        put(&mut header, 40, &check.to_le_bytes());
        put(&mut header, Self::USED_AT, &self.used.to_le_bytes());
        put(&mut header, Self::CHECKSUM_AT, &self.checksum.to_le_bytes());
        header
    }
}

#[cfg(feature = "read")]
impl ChunkHeader {
    pub fn parse(header: &[u8; HEADER], trace_id: u64) -> Option<ChunkHeader> {
        if !header.starts_with(&CHUNK_MAGIC)
            || xxh3_64_with_seed(&header[..40], trace_id) != u64_at(header, 40)
        {
            return None;
        }
        let holds = match header[4] {
            1 => Holds::Records(StreamPlace {
                process: u64_at(header, 16),
                stream: u32_at(header, 24),
                sequence: u32_at(header, 28),
                calls_before: u64_at(header, 32),
            }),
            2 => Holds::Piece(field(header, 16)),
            3 => Holds::Process(u64_at(header, 16)),
            4 => Holds::Run,
            5 => Holds::Outline,
            6 => Holds::Surroundings(u64_at(header, 16)),
            _ => return None,
        };
        let chunk = ChunkHeader {
            holds,
            capacity: u32_at(header, 8),
            expanded: u32_at(header, 12),
            used: u32_at(header, Self::USED_AT),
            stop: Stop::from_byte(header[Self::STOP_AT])
                .filter(|_| matches!(holds, Holds::Process(_))),
            checksum: u64_at(header, Self::CHECKSUM_AT),
        };
        // Otherwise each use of one byte of content could cost the reading of a whole piece.
        let has_shrunk = chunk.expanded == 0 || chunk.used < chunk.expanded;
        let is_sound = has_shrunk && chunk.used <= chunk.capacity;
        (is_sound && u32_at(header, Self::STOP_AT) == Stop::to_byte(chunk.stop).into())
            .then_some(chunk)
    }

    /// The length of the payload once decompressed.
    pub fn length(&self) -> usize {
        self.used.max(self.expanded) as usize
    }

    pub fn is_within_limits(&self) -> bool {
        self.length()
            <= if matches!(self.holds, Holds::Piece(_)) {
                crate::limits::PIECE
            } else {
                crate::limits::CHUNK
            }
    }

    /// Whether the stored bytes are those that the header was made for.
    pub fn matches(&self, stored: &[u8]) -> bool {
        match self.holds {
            Holds::Piece(id) if self.expanded == 0 => {
                crate::piece_id(stored) == id && self.checksum == checksum(&id)
            }
            _ => self.checksum == checksum(stored),
        }
    }
}

/// Never 0, which marks an open chunk.
pub(crate) fn checksum(payload: &[u8]) -> u64 {
    xxh3_64(payload) | 1
}
