//! One process's share of a trace: its description, its content and its streams.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use clrr_source::{Header, Includes};
use rustc_hash::FxHashSet;

use super::backlog::{Backlog, SharedBacklog, Waiting};
use super::bound::Need;
use super::room::Room;
use super::{Stream, TraceFile};
use crate::layout::{Holds, StreamPlace};
use crate::{
    Blob, Error, Parts, PieceId, Process, Result, Stop, StoredHeader, StoredIncludes, Surroundings,
    Value, codec, limits, lock, piece_id,
};

/// Past this many the set starts again, to bound its memory. Sealing drops what is then repeated.
const REMEMBERED_PIECES: usize = 1 << 18;

/// What the file cannot take is held in memory, so writing fails only when that is full too.
pub struct ProcessWriter {
    max_size: u64,
    streams: AtomicU32,
    backlog: Arc<SharedBacklog>,
    stored: Mutex<FxHashSet<PieceId>>,
}

/// The trace lacks some of what a process has recorded.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall {
    pub why: Stop,
    /// Whether the trace says so.
    pub is_marked: bool,
}

impl ProcessWriter {
    /// Adds `process` to a trace that should stay under `max_size` bytes.
    pub fn start(file: TraceFile, process: &Process, max_size: u64) -> Arc<ProcessWriter> {
        let room = Room::new(file, codec::encode(process), max_size);
        let writer = ProcessWriter {
            max_size,
            streams: 0.into(),
            backlog: Arc::new(SharedBacklog {
                mutex: Backlog::new(room).into(),
                is_behind: false.into(),
            }),
            stored: Mutex::default(),
        };
        writer.catch_up(Need::SetUp, []);
        Arc::new(writer)
    }

    /// Whether [`ProcessWriter::catch_up`] has anything to do.
    #[inline(always)]
    pub fn is_behind(&self) -> bool {
        self.backlog.is_behind.load(Relaxed)
    }

    /// Tries again to write what is held in memory, and the open chunks of these streams.
    pub fn catch_up<const COUNT: usize>(&self, need: Need, streams: [&mut Stream; COUNT]) {
        if lock(&self.backlog.mutex).is_due(need) {
            self.backlog.with(|backlog| backlog.write(need));
            streams.into_iter().for_each(|it| it.catch_up(need));
        }
    }

    /// Has the trace say for good that it lacks something.
    pub fn lose(&self, why: Stop) {
        self.backlog.with(|backlog| backlog.lose(why));
    }

    pub fn shortfall(&self) -> Option<Shortfall> {
        self.backlog.with(|backlog| {
            Some(Shortfall {
                why: backlog.shortfall()?,
                is_marked: backlog.update_mark(),
            })
        })
    }

    /// Whether another thread is writing, or was when it was ended.
    pub fn is_busy(&self) -> bool {
        self.backlog.mutex.try_lock().is_err()
    }

    /// They are of use only to `clrr record`, so nothing is lost if there is no room.
    pub fn store_surroundings(&self, surroundings: &Surroundings) {
        let payload = codec::encode(surroundings);
        let append = |it: &mut Backlog| it.room.append(Holds::Surroundings, &payload, Need::SetUp);
        let _ = self.backlog.with(append);
    }

    /// A stream whose every record stays.
    pub fn kept_stream(&self) -> Stream {
        self.stream(0)
    }

    /// A stream that overwrites its oldest records once the trace is full.
    pub fn rolling_stream(&self) -> Stream {
        self.stream(StreamPlace::ROLLS)
    }

    fn stream(&self, flags: u32) -> Stream {
        let number = self.streams.fetch_add(1, Relaxed) | flags;
        Stream::new(self.backlog.clone(), number, self.max_size)
    }

    /// Stores at most [`limits::PIECE`] bytes, unless this process has done so before.
    fn store_piece(&self, piece: &[u8], need: Need) -> Result<PieceId> {
        let id = piece_id(piece);
        if lock(&self.stored).contains(&id) {
            return Ok(id);
        }
        self.backlog.with(|backlog| {
            match backlog.room.append(|_| Holds::Piece(id), piece, need) {
                Ok(()) => Ok(()),
                Err(error @ Error::Unwritten(_)) if need == Need::Ordinary => Err(error),
                Err(error) => {
                    backlog.refuse(&error);
                    backlog.hold(Waiting::Piece(id, need), piece)
                }
            }
        })?;
        let mut stored = lock(&self.stored);
        if stored.len() == REMEMBERED_PIECES {
            stored.clear();
        }
        stored.insert(id);
        Ok(id)
    }

    /// Stores `runs` as if they were joined, without ever holding more than a piece of them.
    pub fn store_blob<'a>(&self, runs: impl IntoIterator<Item = &'a [u8]>) -> Result<Blob> {
        self.store_runs(runs, Need::Build)
    }

    /// Like [`ProcessWriter::store_blob`], for `length` bytes that give way near the bound.
    pub fn store_data<'a>(
        &self,
        length: usize,
        runs: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<Blob> {
        let fits = |room: &Room| room.used + length as u64 <= room.bound.share(Need::Ordinary);
        if !fits(&lock(&self.backlog.mutex).room) {
            return Err(Error::Unwritten(Stop::Bound));
        }
        self.store_runs(runs, Need::Ordinary)
    }

    fn store_runs<'a>(&self, runs: impl IntoIterator<Item = &'a [u8]>, need: Need) -> Result<Blob> {
        let mut blob = Blob::default();
        let mut partial = Vec::new();
        let mut runs = runs.into_iter().peekable();
        while let Some(mut run) = runs.next() {
            blob.length += run.len() as u64;
            while !run.is_empty() {
                let (head, tail) = run.split_at(run.len().min(limits::PIECE - partial.len()));
                run = tail;
                if partial.is_empty() && (head.len() == limits::PIECE || runs.peek().is_none()) {
                    blob.pieces.push(self.store_piece(head, need)?);
                    continue;
                }
                partial.extend_from_slice(head);
                if partial.len() == limits::PIECE {
                    blob.pieces.push(self.store_piece(&partial, need)?);
                    partial.clear();
                }
            }
        }
        if !partial.is_empty() {
            blob.pieces.push(self.store_piece(&partial, need)?);
        }
        Ok(blob)
    }

    /// The value that stands for `bytes`: themselves if they are few, else a blob.
    pub fn store(&self, bytes: &[u8]) -> Result<Value> {
        Ok(match bytes.len() {
            ..=limits::INLINE => Value::Bytes(bytes.into()),
            _ => Value::Blob(self.store_blob([bytes])?.into()),
        })
    }

    pub fn store_parts(&self, parts: &[Option<&[u8]>]) -> Result<Value> {
        let lengths = parts
            .iter()
            .map(|part| part.map(|bytes| bytes.len() as u64))
            .collect();
        let joined = self.store_blob(parts.iter().flatten().copied())?;
        Ok(Value::Parts(Parts { lengths, joined }.into()))
    }

    pub fn store_headers(&self, headers: &[Header]) -> Result<Vec<StoredHeader>> {
        let store = |header: &Header| {
            Ok(StoredHeader {
                path: header.path.clone(),
                text: self.store_blob([&header.text[..]])?,
            })
        };
        headers.iter().map(store).collect()
    }

    /// The input attachment of a source build.
    pub fn store_includes(&self, includes: &Includes) -> Result<Value> {
        self.store(&codec::encode(&StoredIncludes {
            style: includes.style,
            working_directory: includes.working_directory.clone(),
            headers: self.store_headers(&includes.headers)?,
            missing: includes.missing.clone(),
            limits: includes.limits.clone(),
        }))
    }
}

#[cfg(all(test, feature = "read"))]
mod tests {
    use super::*;
    use crate::Trace;

    #[test]
    fn long_content_comes_back_whole_however_its_runs_are_cut() {
        let folder = tempfile::tempdir().unwrap();
        let file = TraceFile::create(&folder.path().join("trace")).unwrap();
        let writer = ProcessWriter::start(file.clone(), &Process::default(), u64::MAX);
        let words = 0..(3 * limits::PIECE + 20) as u32 / 4;
        let content: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        for cut in [0, 5, limits::PIECE, content.len() - 5] {
            let blob = writer
                .store_blob([&content[..cut], &content[cut..]])
                .unwrap();
            let stored = Trace::open(file.path())
                .unwrap()
                .content(&Value::Blob(blob.into()));
            assert!(stored.unwrap() == content, "cut at {cut}");
        }
    }
}
