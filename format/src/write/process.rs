//! One process's share of a trace: its description, its content and its streams.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clrr_source::{Header, Includes};
use rustc_hash::FxHashSet;

use super::{Stream, TraceFile};
use crate::layout::Holds;
use crate::{
    Blob, Parts, PieceId, Process, Result, StoredHeader, StoredIncludes, Value, codec, limits,
    piece_id,
};

/// Past this many the set starts again, to bound its memory. Sealing drops what is then repeated.
const REMEMBERED_PIECES: usize = 1 << 18;

pub struct ProcessWriter {
    pub(super) file: TraceFile,
    pub(super) id: u64,
    pub(super) max_size: u64,
    /// The file's length when this process last added to it.
    pub(super) length: AtomicU64,
    pub(super) streams: AtomicU32,
    stored: Mutex<FxHashSet<PieceId>>,
}

impl ProcessWriter {
    /// Adds `process` to a trace that should stay under `max_size` bytes.
    pub fn start(file: TraceFile, process: &Process, max_size: u64) -> Result<Arc<ProcessWriter>> {
        let id = file.append(Holds::Process, &codec::encode(process))?;
        Ok(Arc::new(ProcessWriter {
            file,
            id,
            max_size,
            length: id.into(),
            streams: 0.into(),
            stored: Mutex::default(),
        }))
    }

    pub fn file(&self) -> &TraceFile {
        &self.file
    }

    /// A stream whose every record stays.
    pub fn kept_stream(self: &Arc<Self>) -> Stream {
        Stream::new(self.clone(), false)
    }

    /// A stream that overwrites its oldest records once the trace is full.
    pub fn rolling_stream(self: &Arc<Self>) -> Stream {
        Stream::new(self.clone(), true)
    }

    /// Whether `more` bytes would leave a quarter of the bound for builds, failures and new threads.
    pub fn has_room_for(&self, more: u64) -> bool {
        self.length.load(Relaxed).saturating_add(more) <= self.max_size / 4 * 3
    }

    fn stored(&self) -> MutexGuard<'_, FxHashSet<PieceId>> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stores at most [`limits::PIECE`] bytes, unless this process has done so before.
    pub fn store_piece(&self, piece: &[u8]) -> Result<PieceId> {
        let id = piece_id(piece);
        if !self.stored().contains(&id) {
            let offset = self.file.append(|_| Holds::Piece(id), piece)?;
            self.length.fetch_max(offset + piece.len() as u64, Relaxed);
            let mut stored = self.stored();
            if stored.len() == REMEMBERED_PIECES {
                stored.clear();
            }
            stored.insert(id);
        }
        Ok(id)
    }

    /// Stores `runs` as if they were joined, without ever holding more than a piece of them.
    pub fn store_blob<'a>(&self, runs: impl IntoIterator<Item = &'a [u8]>) -> Result<Blob> {
        let mut blob = Blob::default();
        let mut partial = Vec::new();
        let mut runs = runs.into_iter().peekable();
        while let Some(mut run) = runs.next() {
            blob.length += run.len() as u64;
            while !run.is_empty() {
                let (head, tail) = run.split_at(run.len().min(limits::PIECE - partial.len()));
                run = tail;
                if partial.is_empty() && (head.len() == limits::PIECE || runs.peek().is_none()) {
                    blob.pieces.push(self.store_piece(head)?);
                    continue;
                }
                partial.extend_from_slice(head);
                if partial.len() == limits::PIECE {
                    blob.pieces.push(self.store_piece(&partial)?);
                    partial.clear();
                }
            }
        }
        if !partial.is_empty() {
            blob.pieces.push(self.store_piece(&partial)?);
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
        let writer = ProcessWriter::start(file.clone(), &Process::default(), u64::MAX).unwrap();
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
