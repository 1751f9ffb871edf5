//! The file that all the processes of a run append chunks to.

use std::fs::{File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::system;
use crate::layout::{ChunkHeader, FileHeader, HEADER, Holds};
use crate::{Error, Result, Run, Stop, codec};

/// Machines that share a file cache it by pages, so no two may write the same one.
const NETWORK_ALIGNMENT: u64 = 4096;

/// For a larger write, Linux caches the file in large runs of pages. A virtual machine tends to
/// have given those back to its host, and getting them again is several times slower than the write.
const LARGEST_WRITE: usize = 64 << 10;

/// A trace that can be appended to. It holds no descriptor, as an application may close any.
#[derive(Clone, Debug)]
pub struct TraceFile {
    path: PathBuf,
    id: u64,
    pub(super) maps: bool,
}

/// The file, open and locked against every other thread and process.
pub(crate) struct Locked {
    pub file: File,
    pub header: FileHeader,
}

impl Locked {
    pub fn write_header(&self) -> io::Result<()> {
        write_at(&self.file, 0, &self.header.to_bytes())
    }
}

impl Drop for Locked {
    /// Closing would not do: a mapping or a forked child keeps the lock alive.
    fn drop(&mut self) {
        let _ = system::unlock(&self.file);
    }
}

impl TraceFile {
    /// Makes a new, empty trace. It fails if `path` exists.
    pub fn create(path: &Path) -> Result<TraceFile> {
        system::open_private(path, OpenOptions::new().create_new(true))?;
        TraceFile::join(path)
    }

    /// Opens the trace at `path` for appending, and makes it if there is none.
    pub fn join(path: &Path) -> Result<TraceFile> {
        let path = std::path::absolute(path)?;
        let file = system::open_private(&path, OpenOptions::new().create(true))?;
        let id = lock(&path)?.header.id;
        Ok(TraceFile {
            path,
            id,
            maps: system::is_safe_to_map(&file),
        })
    }

    /// Writes each record with a system call, as on a network file system.
    pub fn without_mappings(self) -> TraceFile {
        TraceFile {
            maps: false,
            ..self
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn add_run(&self, run: &Run) -> Result<()> {
        self.append(|_| Holds::Run, &codec::encode(run)).map(drop)
    }

    /// Says that the recording ended early. This needs no more room on the disk.
    pub fn mark_stopped(&self, stop: Stop) -> Result<()> {
        let mut locked = self.lock()?;
        locked.header.stop.get_or_insert(stop);
        Ok(locked.write_header()?)
    }

    pub(crate) fn lock(&self) -> Result<Locked> {
        let locked = lock(&self.path)?;
        if locked.header.id == self.id {
            Ok(locked)
        } else {
            Err(Error::Replaced)
        }
    }

    /// Opens the file again, for a chunk that it already has.
    pub(super) fn reopen(&self) -> Result<File> {
        Ok(self.lock()?.file.try_clone()?)
    }

    /// Adds an empty chunk whose header may depend on its offset, and returns that offset.
    pub(super) fn allocate(&self, header: impl FnOnce(u64) -> ChunkHeader) -> Result<(File, u64)> {
        let locked = self.lock()?;
        let alignment = if self.maps { 8 } else { NETWORK_ALIGNMENT };
        let offset = locked.file.metadata()?.len().next_multiple_of(alignment);
        let header = header(offset);
        let end = offset + HEADER as u64 + u64::from(header.capacity);
        system::check_size_limit(end)?;
        // In this order, a death in between leaves zeroes, which the reader passes over.
        locked.file.set_len(end)?;
        write_at(&locked.file, offset, &header.to_bytes(self.id))?;
        Ok((locked.file.try_clone()?, offset))
    }

    /// Adds a chunk that holds all of `payload`, and returns its offset.
    pub(super) fn append(&self, holds: impl Fn(u64) -> Holds, payload: &[u8]) -> Result<u64> {
        let (file, offset) =
            self.allocate(|offset| ChunkHeader::empty(holds(offset), payload.len()))?;
        write_at(&file, offset + HEADER as u64, payload)?;
        write_at(
            &file,
            offset,
            &ChunkHeader::filled(holds(offset), payload).to_bytes(self.id),
        )?;
        Ok(offset)
    }
}

/// The file, kept open between records. An application may close the descriptor meanwhile, and open
/// a file of its own under the same number. The position in the file tells the two apart.
pub(super) struct KeptOpen {
    trace: TraceFile,
    file_and_position: Option<(File, u64)>,
}

impl KeptOpen {
    pub fn new(trace: &TraceFile) -> KeptOpen {
        KeptOpen {
            trace: trace.clone(),
            file_and_position: None,
        }
    }

    /// Writes each piece at its offset, in order.
    pub fn write(&mut self, pieces: [(u64, &[u8]); 2]) -> Result<()> {
        let file = match self.file_and_position.take() {
            Some((file, position))
                if (&file).stream_position().is_ok_and(|now| now == position) =>
            {
                file
            }
            lost => {
                std::mem::forget(lost);
                self.trace.reopen()?
            }
        };
        let mut position = 0;
        for (offset, bytes) in pieces {
            write_at(&file, offset, bytes)?;
            position = offset + bytes.len() as u64;
        }
        self.file_and_position = Some((file, position));
        Ok(())
    }
}

fn lock(path: &Path) -> Result<Locked> {
    let mut met_retired = false;
    loop {
        let file = system::open_private(path, &mut OpenOptions::new())?;
        match system::lock(&file) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            outcome => outcome?,
        }
        let mut locked = Locked {
            file,
            header: FileHeader::default(),
        };
        let mut start = Vec::with_capacity(HEADER);
        (&locked.file).take(HEADER as u64).read_to_end(&mut start)?;
        if start.is_empty() {
            system::check_size_limit(HEADER as u64)?;
            locked.header.id = RandomState::new().hash_one(std::process::id());
            locked.write_header()?;
            return Ok(locked);
        }
        locked.header = FileHeader::parse(&start)?;
        // A retired file lost its name while this waited. One seen twice has a second name.
        if !locked.header.retired || std::mem::replace(&mut met_retired, true) {
            return Ok(locked);
        }
    }
}

pub(crate) fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    bytes
        .chunks(LARGEST_WRITE)
        .try_for_each(|part| file.write_all(part))
}
