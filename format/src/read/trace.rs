//! An open trace.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;

use bstr::BString;
use clrr_source::{Header, Includes};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::chunks::{Chunk, ChunkFile};
use super::entries::{Records, StreamChunks};
use super::footprint::{Budget, Footprint};
use super::{Damage, Entries, Outline, ProcessOutline};
use crate::layout::{Holds, StreamPlace};
use crate::{
    Blob, Error, PieceId, Process, Result, Run, Stop, StoredHeader, StoredIncludes, Surroundings,
    Value, codec, limits,
};

/// How much [`Trace::damage`] reads. Data past it is checked when it is used.
const CHECKED_AT_ONCE: u64 = 256 << 20;

pub struct Trace {
    pub(crate) file: ChunkFile,
    pub(crate) chunks: Vec<Chunk>,
    processes: Vec<Process>,
    /// What the chunks of each process call it.
    process_ids: Vec<u64>,
    /// The streams of each process.
    streams: Vec<Vec<StreamChunks>>,
    pieces: FxHashMap<PieceId, Chunk>,
    run: Option<Run>,
    pub(crate) found_damage: Vec<Damage>,
    damage: OnceLock<Vec<Damage>>,
    /// The length of all records, decompressed.
    expanded: u64,
    outline: OnceLock<Outline>,
}

impl Trace {
    /// Reads the chunks' headers and nothing else, so it is quick for a trace of any length.
    pub fn open(path: &Path) -> Result<Trace> {
        Trace::from_file(File::open(path)?)
    }

    pub fn from_file(file: File) -> Result<Trace> {
        let file = ChunkFile::new(file)?;
        let (chunks, found_damage) = file.scan()?;
        let records = chunks
            .iter()
            .filter(|chunk| !matches!(chunk.header.holds, Holds::Piece(_)));
        let expanded: u64 = records.map(|chunk| chunk.header.length() as u64).sum();
        if expanded > file.length.saturating_mul(limits::EXPANSION) + limits::CHUNK as u64 {
            return Err(Error::Limit(format!(
                "its {} bytes claim to expand to {expanded}",
                file.length
            )));
        }
        let mut processes: BTreeMap<u64, (Process, BTreeMap<u32, StreamChunks>)> = BTreeMap::new();
        let (mut pieces, mut run) = (FxHashMap::default(), None);
        let mut budget = Budget::new(limits::HELD, "processes");
        for chunk in &chunks {
            match chunk.header.holds {
                Holds::Records(place) => {
                    processes
                        .entry(place.process)
                        .or_default()
                        .1
                        .entry(place.stream)
                        .or_default()
                        .push((place, *chunk));
                }
                Holds::Piece(id) => _ = pieces.entry(id).or_insert(*chunk),
                Holds::Process(id) => {
                    let process: Process = decoded(&file, chunk).unwrap_or_default();
                    budget.spend(process.footprint())?;
                    processes.entry(id).or_default().0 = process;
                }
                Holds::Run => run = decoded(&file, chunk),
                Holds::Outline | Holds::Surroundings(_) => {}
            }
        }
        let streams = processes.values().map(|(_, streams)| streams.len());
        if streams.fold(processes.len(), usize::max) > limits::STREAMS {
            let limit = limits::STREAMS;
            return Err(Error::Limit(format!(
                "more than {limit} processes or streams"
            )));
        }
        let in_order = |mut stream: StreamChunks| {
            stream.sort_by_key(|(place, _)| *place);
            stream
        };
        let process_ids = processes.keys().copied().collect();
        let (processes, streams) = processes
            .into_values()
            .map(|(process, streams)| (process, streams.into_values().map(in_order).collect()))
            .unzip();
        Ok(Trace {
            file,
            chunks,
            processes,
            process_ids,
            streams,
            pieces,
            run,
            found_damage,
            damage: OnceLock::new(),
            expanded,
            outline: OnceLock::new(),
        })
    }

    /// In the order in which they first called OpenCL.
    pub fn processes(&self) -> &[Process] {
        &self.processes
    }

    /// `None` unless `clrr record` saw the command end.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// Why some of the run is not in the trace, if the recorder could not write it all.
    pub fn stop(&self) -> Option<Stop> {
        let of_a_process = || self.chunks.iter().find_map(|chunk| chunk.header.stop);
        self.file.header.stop.or_else(of_a_process)
    }

    /// Those of each process that has them. Sealing drops them.
    pub fn surroundings(&self) -> FxHashMap<usize, Surroundings> {
        let of_chunk = |chunk: &Chunk| match chunk.header.holds {
            Holds::Surroundings(id) => Some((
                self.process_ids.binary_search(&id).ok()?,
                decoded(&self.file, chunk)?,
            )),
            _ => None,
        };
        self.chunks.iter().filter_map(of_chunk).collect()
    }

    /// The id of a process, and a number that none of its streams has or, if it still runs, will have.
    pub(crate) fn unused_stream(&self, process: usize) -> (u64, u32) {
        let streams = self.streams[process].len() as u32;
        (self.process_ids[process], StreamPlace::ROLLS - 1 - streams)
    }

    /// When the first process began to call OpenCL, as [`Process::started`] counts; 0 if none did.
    pub fn started(&self) -> u64 {
        self.processes()
            .iter()
            .map(|process| process.started)
            .min()
            .unwrap_or(0)
    }

    /// Random, and the same for a trace and its sealed copy.
    pub fn id(&self) -> u64 {
        self.file.header.id
    }

    pub fn size(&self) -> u64 {
        self.file.length
    }

    /// Whether all of it is compressed and has checksums.
    pub fn is_sealed(&self) -> bool {
        self.file.header.sealed_length >= self.file.length
    }

    /// What is wrong with the file. Tell the user: everything else here works around it.
    pub fn damage(&self) -> Vec<Damage> {
        self.damage.get_or_init(|| self.check_chunks()).clone()
    }

    fn check_chunks(&self) -> Vec<Damage> {
        let is_checked = |chunk: &&Chunk| {
            chunk.end() <= self.file.length
                && (chunk.offset < CHECKED_AT_ONCE
                    || !matches!(chunk.header.holds, Holds::Piece(_)))
        };
        let failing = self
            .chunks
            .iter()
            .filter(is_checked)
            .filter(|chunk| self.file.stored(chunk).is_err());
        self.found_damage
            .iter()
            .cloned()
            .chain(failing.map(Chunk::damage))
            .collect()
    }

    fn records(&self) -> Records<'_> {
        Records {
            file: &self.file,
            streams: &self.streams,
            is_damaged: !self.found_damage.is_empty(),
        }
    }

    /// Every call, note and gap, process by process.
    pub fn entries(&self) -> Entries<'_> {
        Entries::new(self.records(), 0..self.processes.len(), 0)
    }

    pub fn entries_of(&self, process: usize) -> Result<Entries<'_>> {
        let calls_before = if process == 0 {
            0
        } else {
            self.outline()?.processes[process].calls_before
        };
        Ok(Entries::new(
            self.records(),
            process..process + 1,
            calls_before,
        ))
    }

    /// What stands out in the trace. A sealed one has it stored; any other is read through once.
    pub fn outline(&self) -> Result<&Outline> {
        if let Some(outline) = self.outline.get() {
            return Ok(outline);
        }
        // A stored outline speaks of the sealed part alone, and numbers the calls of an intact one.
        let stored = self
            .chunks
            .last()
            .filter(|chunk| chunk.header.holds == Holds::Outline && self.damage().is_empty());
        let outline = match stored.and_then(|chunk| decoded::<Outline>(&self.file, chunk)) {
            Some(outline) if outline.fits(self.processes.len(), self.expanded) => outline,
            _ => Outline::of(self.records())?,
        };
        outline.check_texts(Budget::for_texts(self.size()))?;
        Ok(self.outline.get_or_init(|| outline))
    }

    /// The outline of one process without its ordinary calls, and so with other numbers for the
    /// rest. That is quick even before the trace is sealed.
    pub fn set_up_of(&self, process: usize) -> Result<ProcessOutline> {
        let entries =
            Entries::new(self.records(), process..process + 1, 0).without_ordinary_calls();
        ProcessOutline::of(entries, &mut 0, &mut Outline::budget())
    }

    /// The content of a value in pieces, for data of any size. A value with no content has none.
    pub fn pieces<'a>(
        &'a self,
        value: &'a Value,
    ) -> impl Iterator<Item = Result<Cow<'a, [u8]>>> + 'a {
        let (inline, blob) = match value {
            Value::Bytes(bytes) => (Some(Ok(Cow::from(&bytes[..]))), None),
            Value::Blob(blob) => (None, Some(&**blob)),
            Value::Parts(parts) => (None, Some(&parts.joined)),
            _ => (None, None),
        };
        inline.into_iter().chain(
            blob.into_iter()
                .flat_map(|blob| self.blob_pieces(blob).map(|piece| piece.map(Cow::from))),
        )
    }

    /// Every piece but the last is [`limits::PIECE`] long, and together they have the blob's length.
    fn blob_pieces<'a>(&'a self, blob: &'a Blob) -> impl Iterator<Item = Result<Vec<u8>>> + 'a {
        let piece_length = limits::PIECE as u64;
        (0..blob.length.div_ceil(piece_length)).map(move |index| {
            let chunk = blob
                .pieces
                .get(index as usize)
                .and_then(|id| self.pieces.get(id));
            let piece = chunk
                .map(|chunk| self.file.payload(chunk))
                .transpose()?
                .flatten();
            let length = (blob.length - index * piece_length).min(piece_length);
            piece
                .filter(|piece| piece.len() as u64 == length)
                .ok_or_else(|| Error::damaged("stored content is missing"))
        })
    }

    /// The whole content of a value, up to [`limits::TEXT`]. Empty for a value that has none.
    pub fn content(&self, value: &Value) -> Result<BString> {
        check_text_length(value.content_length().unwrap_or(0))?;
        self.pieces(value)
            .try_fold(BString::default(), |mut content, piece| {
                content.extend_from_slice(&piece?);
                Ok(content)
            })
    }

    /// The entries of an array of strings or binaries; `None` for a null one.
    pub fn parts(&self, value: &Value) -> Result<Vec<Option<BString>>> {
        let Value::Parts(parts) = value else {
            return Ok(Vec::new());
        };
        let joined = self.content(value)?;
        let mut rest = &joined[..];
        let mut take = |length| {
            rest.split_off(..length as usize)
                .map(BString::from)
                .ok_or_else(|| Error::damaged("a string is longer than its array"))
        };
        parts
            .lengths
            .iter()
            .map(|length| length.map(&mut take).transpose())
            .collect()
    }

    /// The input attachment of a build, without the headers' texts. `None` unless it is of source.
    pub fn stored_includes(&self, attachment: &Value) -> Result<Option<StoredIncludes>> {
        match attachment.content_length() {
            Some(length) if length > limits::CHUNK as u64 => {
                Err(Error::Limit(format!("a list of headers of {length} bytes")))
            }
            Some(_) => codec::decode(&self.content(attachment)?).map(Some),
            None => Ok(None),
        }
    }

    pub fn includes(&self, stored: StoredIncludes) -> Result<Includes> {
        Ok(Includes {
            style: stored.style,
            working_directory: stored.working_directory,
            headers: self.headers(&stored.headers)?,
            missing: stored.missing,
            limits: stored.limits,
        })
    }

    pub fn headers(&self, stored: &[StoredHeader]) -> Result<Vec<Header>> {
        check_text_length(
            stored
                .iter()
                .fold(0, |sum, header| header.text.length.saturating_add(sum)),
        )?;
        let load = |header: &StoredHeader| {
            Ok(Header {
                path: header.path.clone(),
                text: self.content(&Value::Blob(header.text.clone().into()))?,
            })
        };
        stored.iter().map(load).collect()
    }
}

pub(super) fn check_text_length(length: u64) -> Result<()> {
    match length > limits::TEXT as u64 {
        true => Err(Error::Limit(format!(
            "{length} bytes of text, where {} are allowed",
            limits::TEXT
        ))),
        false => Ok(()),
    }
}

/// `None` for a damaged chunk, which [`Trace::damage`] reports.
fn decoded<T: DeserializeOwned>(file: &ChunkFile, chunk: &Chunk) -> Option<T> {
    codec::decode(&file.payload(chunk).ok()??).ok()
}
