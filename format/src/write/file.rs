//! The file that all the processes of a run append chunks to.

use std::fs::{File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use super::system::{self, write_at};
use crate::layout::{ChunkHeader, FileHeader, HEADER, Holds};
use crate::{Error, Result, Run, Stop, codec};

/// Machines that share a file cache it by pages, so no two may write the same one.
const NETWORK_ALIGNMENT: u64 = 4096;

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
    pub length: u64,
    alignment: u64,
}

impl Locked {
    pub fn write_header(&self) -> io::Result<()> {
        write_at(&self.file, 0, &self.header.to_bytes())
    }

    /// Where the next chunk will start.
    pub fn next_offset(&self) -> u64 {
        self.length.next_multiple_of(self.alignment)
    }

    /// Adds an empty chunk, and gives its offset to `fill`. If that fails, the file is as it was.
    pub fn add<T>(
        &mut self,
        header: ChunkHeader,
        fill: impl FnOnce(&File, u64) -> io::Result<T>,
    ) -> io::Result<T> {
        let offset = self.next_offset();
        let end = offset + HEADER as u64 + u64::from(header.capacity);
        system::check_size_limit(end)?;
        // In this order, a death in between leaves zeroes, which the reader passes over.
        self.file.set_len(end)?;
        let filled = write_at(&self.file, offset, &header.to_bytes(self.header.id))
            .and_then(|()| fill(&self.file, offset));
        match filled {
            Ok(_) => self.length = end,
            Err(_) => _ = self.file.set_len(self.length),
        }
        filled
    }

    /// Adds a chunk that holds all of `payload`, and returns its offset.
    pub fn append(&mut self, holds: Holds, payload: &[u8]) -> io::Result<u64> {
        let filled = ChunkHeader::filled(holds, payload).to_bytes(self.header.id);
        self.add(ChunkHeader::empty(holds, payload.len()), |file, offset| {
            write_at(file, offset + HEADER as u64, payload)?;
            write_at(file, offset, &filled).map(|()| offset)
        })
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
        TraceFile::open(path).inspect_err(|_| _ = std::fs::remove_file(path))
    }

    /// Opens the trace at `path` for appending, and makes it if there is none.
    pub fn join(path: &Path) -> Result<TraceFile> {
        system::open_private(path, OpenOptions::new().create(true))?;
        TraceFile::open(path)
    }

    /// Opens the trace that has this id. Another that has since taken its name is not joined.
    pub fn join_only(path: &Path, id: u64) -> Result<TraceFile> {
        Some(TraceFile::open(path)?)
            .filter(|file| file.id == id)
            .ok_or(Error::Replaced)
    }

    fn open(path: &Path) -> Result<TraceFile> {
        let path = std::path::absolute(path)?;
        let locked = lock(&path)?;
        Ok(TraceFile {
            path,
            id: locked.header.id,
            maps: system::is_safe_to_map(&locked.file),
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
        self.lock()?.append(Holds::Run, &codec::encode(run))?;
        Ok(())
    }

    /// Says that some of the run is not in the trace. This needs no more room on the disk.
    pub fn mark_stopped(&self, stop: Stop) -> Result<()> {
        let mut locked = self.lock()?;
        if locked.header.stop.is_none() {
            locked.header.stop = Some(stop);
            locked.write_header()?;
        }
        Ok(())
    }

    pub(crate) fn lock(&self) -> Result<Locked> {
        let mut locked = lock(&self.path)?;
        if !self.maps {
            locked.alignment = NETWORK_ALIGNMENT;
        }
        if locked.header.id == self.id {
            Ok(locked)
        } else {
            Err(Error::Replaced)
        }
    }
}

/// The file, kept open between records. An application may close the descriptor meanwhile, and open
/// a file of its own under the same number. The position in the file tells the two apart.
#[derive(Default)]
pub(super) struct KeptOpen(Option<(File, u64)>);

impl KeptOpen {
    /// Writes each piece at its offset, in order.
    pub fn write(&mut self, trace: &TraceFile, pieces: &[(u64, &[u8])]) -> Result<()> {
        let mut file = match self.0.take() {
            Some((file, position))
                if (&file).stream_position().is_ok_and(|now| now == position) =>
            {
                file
            }
            lost => {
                std::mem::forget(lost);
                trace.lock()?.file.try_clone()?
            }
        };
        let write = |&(offset, bytes): &(u64, &[u8])| {
            write_at(&file, offset, bytes).map(|()| offset + bytes.len() as u64)
        };
        let end = pieces.iter().try_fold(0, |_, piece| write(piece));
        let position = end.as_ref().copied().or_else(|_| file.stream_position())?;
        self.0 = Some((file, position));
        Ok(end.map(drop)?)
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
            length: HEADER as u64,
            alignment: 8,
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
        locked.length = locked.file.metadata()?.len();
        // A retired file lost its name while this waited. One seen twice has a second name.
        if !locked.header.retired || std::mem::replace(&mut met_retired, true) {
            return Ok(locked);
        }
    }
}
