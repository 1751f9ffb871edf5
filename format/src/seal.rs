//! Sealing: compressing a finished trace and storing its outline. Also writing one from entries.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use rustc_hash::FxHashSet;
use tempfile::{NamedTempFile, TempPath};

use crate::layout::{self, ChunkHeader, FileHeader, HEADER, Holds};
use crate::read::Chunk;
use crate::write::{replace, write_at};
use crate::{
    Entry, Error, Need, Process, ProcessWriter, Result, Run, Stream, Trace, TraceFile, codec,
    limits,
};

/// A small trace is what gets attached to a report, and squeezing it takes no time.
const SMALL_TRACE: u64 = 4 << 20;
/// How much of a piece is tried, to see if compressing it is worth the time.
const SAMPLE: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sealed {
    Done,
    /// A process is still recording, so the trace stays as it is.
    StillWritten {
        pid: u32,
    },
}

/// Replaces the trace with a sealed copy. If that fails, the trace stays as it was.
///
/// The copy is made in `folder`, which is on the trace's file system. `is_running` tells whether a
/// process of the trace may still write to it.
pub fn seal(
    file: &TraceFile,
    folder: &Path,
    is_running: impl Fn(&Process) -> bool,
) -> Result<Sealed> {
    let mut locked = file.lock()?;
    let trace = Trace::from_file(locked.file.try_clone()?)?;
    if let Some(process) = trace.processes().iter().find(|process| is_running(process)) {
        return Ok(Sealed::StillWritten { pid: process.pid });
    }
    // A sealed copy would hide that anything is missing.
    if let Some(damage) = trace.found_damage.first() {
        return Err(Error::damaged(damage));
    }
    let path = file.path().canonicalize()?;
    replace(sealed_copy(&trace, &folder.join("sealed"))?, &path)?;
    locked.header.retired = true;
    locked.write_header()?;
    Ok(Sealed::Done)
}

fn temporary_beside(path: &Path) -> Result<NamedTempFile> {
    let path = std::path::absolute(path)?;
    Ok(tempfile::Builder::new()
        .prefix(".clrr-")
        .tempfile_in(path.parent().unwrap_or(&path))?)
}

fn sealed_copy(trace: &Trace, path: &Path) -> Result<NamedTempFile> {
    let copy = temporary_beside(path)?;
    let mut out = BufWriter::new(copy.as_file());
    out.write_all(&[0; HEADER])?;
    let level = if trace.size() <= SMALL_TRACE { 9 } else { 1 };
    let outline = std::thread::scope(|scope| {
        let outline = scope.spawn(|| trace.outline().map(codec::encode));
        copy_chunks(trace, level, &mut out)?;
        outline
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    // Without an outline the trace is as good, and only slower to summarise.
    if outline.len() <= limits::CHUNK {
        let header = ChunkHeader::filled(Holds::Outline, &outline);
        out.write_all(&packed(header, outline, level, trace.file.header.id)?)?;
    }
    out.flush()?;
    drop(out);
    let header = FileHeader {
        sealed_length: copy.as_file().metadata()?.len(),
        retired: false,
        stop: trace.stop(),
        past_bound: 0,
        ..trace.file.header
    };
    write_at(copy.as_file(), 0, &header.to_bytes())?;
    Ok(copy)
}

/// Compresses on several threads, and writes in order.
fn copy_chunks(trace: &Trace, level: i32, out: &mut BufWriter<&File>) -> Result<()> {
    let mut seen = FxHashSet::default();
    let is_wanted = |chunk: &&Chunk| match chunk.header.holds {
        Holds::Piece(id) => seen.insert(id),
        holds => !matches!(holds, Holds::Outline | Holds::Surroundings(_)),
    };
    let chunks: &[&Chunk] = &trace.chunks.iter().filter(is_wanted).collect::<Vec<_>>();
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(8);
    let repack = |chunk: &Chunk| {
        let stored = trace
            .file
            .stored(chunk)?
            .ok_or_else(|| Error::damaged("it changed while it was being sealed"))?;
        packed(chunk.header, stored, level, trace.file.header.id)
    };
    std::thread::scope(|scope| {
        let start = |first| {
            let (sender, receiver) = sync_channel(2);
            scope.spawn(move || {
                chunks
                    .iter()
                    .skip(first)
                    .step_by(threads)
                    .all(|chunk| sender.send(repack(chunk)).is_ok())
            });
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(start).collect();
        receivers
            .iter()
            .cycle()
            .take(chunks.len())
            .flat_map(|receiver| receiver.recv())
            .try_for_each(|bytes| Ok(out.write_all(&bytes?)?))
    })
}

/// The chunk with its header, as small as it is worth making it.
fn packed(
    mut header: ChunkHeader,
    mut stored: Vec<u8>,
    level: i32,
    trace_id: u64,
) -> Result<Vec<u8>> {
    let is_dense = |bytes: &[u8]| -> Result<bool> {
        let Some(sample) = bytes
            .get(bytes.len() / 2..)
            .and_then(|rest| rest.get(..SAMPLE))
        else {
            return Ok(false);
        };
        Ok(matches!(header.holds, Holds::Piece(_))
            && zstd::bulk::compress(sample, level)?.len() > SAMPLE / 5 * 4)
    };
    if header.expanded == 0 {
        let compressed = if is_dense(&stored)? {
            None
        } else {
            Some(zstd::bulk::compress(&stored, level)?)
        };
        // Records that shrink further would be refused as a decompression bomb.
        let is_allowed = |length: usize| {
            matches!(header.holds, Holds::Piece(_))
                || stored.len() as u64 <= length as u64 * limits::EXPANSION
        };
        match compressed
            .filter(|compressed| compressed.len() < stored.len() && is_allowed(compressed.len()))
        {
            Some(compressed) => {
                (header.expanded, header.checksum) =
                    (stored.len() as u32, layout::checksum(&compressed));
                stored = compressed;
            }
            None => header = ChunkHeader::filled(header.holds, &stored),
        }
    }
    (header.capacity, header.used) = (stored.len() as u32, stored.len() as u32);
    Ok([&header.to_bytes(trace_id)[..], &stored].concat())
}

/// Writes a new sealed trace. Nothing appears at its path until [`Composer::finish`].
pub struct Composer {
    file: TraceFile,
    path: PathBuf,
    _draft: TempPath,
}

impl Composer {
    pub fn create(path: &Path) -> Result<Composer> {
        let draft = temporary_beside(path)?.into_temp_path();
        Ok(Composer {
            file: TraceFile::join(&draft)?,
            path: path.into(),
            _draft: draft,
        })
    }

    pub fn process(&mut self, process: &Process) -> Result<ProcessComposer> {
        let writer = ProcessWriter::start(self.file.clone(), process, u64::MAX);
        Ok(ProcessComposer {
            stream: writer.kept_stream(),
            writer,
            latest: None,
        })
    }

    /// The unsealed file, for marking it as its original was.
    pub fn file(&self) -> &TraceFile {
        &self.file
    }

    /// Replaces whatever is at the path.
    pub fn finish(self, run: Option<&Run>) -> Result<()> {
        run.map(|run| self.file.add_run(run)).transpose()?;
        let copy = sealed_copy(&Trace::open(self.file.path())?, &self.path)?;
        Ok(replace(copy, &self.path)?)
    }
}

pub struct ProcessComposer {
    /// Stores the content that the entries refer to.
    pub writer: Arc<ProcessWriter>,
    stream: Stream,
    latest: Option<u64>,
}

impl ProcessComposer {
    /// Entries keep their order, whatever their times. A call has every value that its row asks for.
    pub fn add(&mut self, entry: Entry) -> Result<()> {
        match entry {
            Entry::Call(call) => {
                let time = self.place(call.thread, call.time)?;
                self.stream.enter(call.function, time, |out| {
                    call.args.iter().for_each(|value| out.value(value))
                })?;
                let Some(status) = call.status else {
                    return Ok(());
                };
                self.stream
                    .leave(time.saturating_add(call.duration), status, |out| {
                        call.outputs.iter().for_each(|value| out.value(value))
                    })
            }
            Entry::Note(noted) => {
                let time = self.place(noted.thread, noted.time)?;
                self.stream.note(time, &noted.note)
            }
            Entry::Gap(gap) => {
                self.stream.skip(gap.calls.unwrap_or(0));
                Ok(())
            }
        }
    }

    fn place(&mut self, thread: u32, time: u64) -> Result<u64> {
        self.stream.set_thread(thread)?;
        Ok(*self.latest.insert(
            self.latest
                .map_or(time, |latest| time.max(latest.saturating_add(1))),
        ))
    }

    pub fn finish(mut self) -> Result<()> {
        self.stream.close();
        self.writer.catch_up(Need::SetUp, []);
        let shortfall = self.writer.shortfall();
        shortfall.map_or(Ok(()), |it| Err(Error::Unwritten(it.why)))
    }
}
