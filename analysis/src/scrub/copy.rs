//! Writes the scrubbed trace, one entry at a time.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use bstr::{BString, ByteSlice};
use clrr_format::api::Role;
use clrr_format::{
    Blob, Call, Composer, Entry, Error, Note, Noted, PieceId, Process, ProcessWriter, Result, Run,
    StoredHeader, StoredIncludes, Trace, Value, codec, limits,
};
use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Names;
use super::texts::{Content, Text};
use super::{Choices, Scrubbed};
use crate::Allowance;

/// Past this many, what was already scrubbed is forgotten, to bound the memory.
const REMEMBERED: usize = 1 << 14;

static UUID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?-u)[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}")
        .expect("the pattern is valid")
});

pub fn write(
    trace: &Trace,
    names: &Names,
    choices: &Choices,
    path: &Path,
    on_progress: &dyn Fn(u64),
) -> Result<Scrubbed> {
    let mut composer = Composer::create(path)?;
    let (mut scrubbed, mut allowance) = (Scrubbed::default(), Allowance::of(trace));
    let (mut done, mut copied) = (FxHashMap::default(), FxHashSet::default());
    for (position, process) in trace.processes().iter().enumerate() {
        let mut out = composer.process(&scrubbed_process(process, names, choices))?;
        let mut copier = Copier {
            trace,
            names,
            choices,
            copied: &mut copied,
            writer: out.writer.clone(),
            done: &mut done,
            allowance: &mut allowance,
            scrubbed: &mut scrubbed,
        };
        let mut entries = trace.entries_of(position)?;
        while let Some(entry) = entries.next_entry()? {
            match entry {
                Entry::Call(call) => {
                    out.add(Entry::Call(copier.call(call)?.as_ref().unwrap_or(call)))?;
                    if call.number % (1 << 16) == 0 {
                        on_progress(call.number);
                    }
                }
                Entry::Note(noted) => {
                    if let Some(note) = copier.note(&noted.note)? {
                        out.add(Entry::Note(&Noted { note, ..*noted }))?;
                    }
                }
                Entry::Gap(_) => out.add(entry)?,
            }
        }
        out.finish()?;
    }
    if let Some(stop) = trace.stop() {
        composer.file().mark_stopped(stop)?;
    }
    let run = trace.run().map(|run| Run {
        command: program_of(&run.command, names),
        exit: run.exit,
    });
    composer.finish(run.as_ref())?;
    Ok(scrubbed)
}

fn program_of(command: &[BString], names: &Names) -> Vec<BString> {
    // Some programs put their whole command line into their first word.
    let program = command.first().and_then(|word| word.split_str(" -").next());
    program
        .map(|program| names.replace(Text::Path, program))
        .into_iter()
        .collect()
}

fn scrubbed_process(process: &Process, names: &Names, choices: &Choices) -> Process {
    let variable = |(name, value): &(BString, BString)| {
        let value = UUID.replace_all(value, &b"00000000-0000-0000-0000-000000000000"[..]);
        (name.clone(), names.replace(Text::Path, &value))
    };
    Process {
        executable: names.replace(Text::Path, &process.executable),
        command: program_of(&process.command, names),
        working_directory: names.replace(Text::Path, &process.working_directory),
        environment: process.environment.iter().map(variable).collect(),
        has_data: process.has_data && choices.keep_data,
        ..process.clone()
    }
}

struct Copier<'a> {
    trace: &'a Trace,
    names: &'a Names,
    choices: &'a Choices,
    /// The pieces of data that the copy already holds.
    copied: &'a mut FxHashSet<PieceId>,
    writer: Arc<ProcessWriter>,
    done: &'a mut FxHashMap<(Content, Value), Value>,
    allowance: &'a mut Allowance,
    scrubbed: &'a mut Scrubbed,
}

fn has_content(value: &Value) -> bool {
    matches!(
        value,
        Value::Bytes(_) | Value::Blob(_) | Value::Parts(_) | Value::Later(_)
    )
}

impl Copier<'_> {
    /// `None` for a call that stays as it is, as nearly all do.
    fn call(&mut self, call: &Call) -> Result<Option<Call>> {
        let mut copy = None;
        for (position, value) in call
            .args
            .iter()
            .enumerate()
            .filter(|(_, value)| has_content(value))
        {
            if let Some(new) = self.value(Content::of_argument(call, position), value)? {
                set_argument(copy.get_or_insert_with(|| call.clone()), position, new);
            }
        }
        for (position, value) in call
            .outputs
            .iter()
            .enumerate()
            .filter(|(_, value)| has_content(value))
        {
            if let Some(new) = self.value(Content::of_output(call), value)? {
                copy.get_or_insert_with(|| call.clone()).outputs[position] = new;
            }
        }
        Ok(copy)
    }

    /// `None` for a value that stays as it is.
    fn value(&mut self, content: Content, value: &Value) -> Result<Option<Value>> {
        let length = value.content_length().unwrap_or(0);
        match (content, value) {
            _ if !has_content(value) => return Ok(None),
            (Content::Harmless, Value::Bytes(_)) => return Ok(None),
            (Content::Data | Content::Pattern, _) | (_, Value::Later(_))
                if self.choices.keep_data =>
            {
                return Ok((!self.copy_data(value)?).then_some(Value::Opaque));
            }
            (Content::Data | Content::Pattern, _) | (_, Value::Later(_)) => {
                self.scrubbed.data_bytes_dropped =
                    self.scrubbed.data_bytes_dropped.saturating_add(length);
                // As a recording without data has them.
                return Ok(Some(if content == Content::Pattern {
                    Value::Opaque
                } else {
                    Value::Null
                }));
            }
            _ => {}
        }
        let key = (content, value.clone());
        if let Some(new) = self.done.get(&key) {
            return Ok(Some(new.clone()));
        }
        self.allowance.take(length)?;
        let new = match self.rewrite(content, value) {
            Err(Error::Damaged(_)) => Value::Opaque,
            new => new?,
        };
        if self.done.len() == REMEMBERED {
            self.done.clear();
        }
        self.done.insert(key, new.clone());
        Ok(Some(new))
    }

    /// False if some of it is damaged. Content is stored under its hash, so the value stays.
    /// Each distinct piece is read once, however large the data and however often it is sent.
    fn copy_data(&mut self, value: &Value) -> Result<bool> {
        let blob = match value {
            Value::Blob(blob) => blob,
            Value::Parts(parts) => &parts.joined,
            Value::Bytes(bytes) => {
                self.scrubbed
                    .names_in_data
                    .extend(self.names.in_data(bytes));
                return Ok(true);
            }
            _ => return Ok(true),
        };
        for (start, id) in (0..blob.length).step_by(limits::PIECE).zip(&blob.pieces) {
            if self.copied.contains(id) {
                continue;
            }
            let piece = Blob {
                length: (blob.length - start).min(limits::PIECE as u64),
                pieces: vec![*id],
            };
            let bytes = match self.trace.content(&Value::Blob(piece.into())) {
                Err(Error::Damaged(_)) => return Ok(false),
                bytes => bytes?,
            };
            self.scrubbed
                .names_in_data
                .extend(self.names.in_data(&bytes));
            self.writer.store_blob([&bytes[..]])?;
            self.copied.insert(*id);
        }
        Ok(true)
    }

    fn rewrite(&mut self, content: Content, value: &Value) -> Result<Value> {
        let mut bytes = self.trace.content(value)?;
        let edits = match content {
            Content::Text(kind) => self.names.edits(kind, &bytes),
            Content::Includes => return self.includes(value),
            Content::Binary | Content::Intermediate => {
                let is_clean = content == Content::Intermediate
                    && self.names.edits(Text::Prose, &bytes).is_empty();
                if !is_clean && !self.choices.keep_binaries {
                    self.scrubbed.binaries_dropped += 1;
                    return Ok(Value::Opaque);
                }
                self.scrubbed.binaries_kept += u64::from(!is_clean);
                Vec::new()
            }
            Content::Serial => {
                bytes.fill(0);
                Vec::new()
            }
            Content::Data | Content::Pattern | Content::Harmless => Vec::new(),
        };
        let Value::Parts(_) = value else {
            return self.writer.store(&clrr_source::edit::apply(&bytes, &edits));
        };
        // A name may be split across strings, so they are edited as the one text that they are.
        let parts = self.trace.parts(value)?;
        let mut build = clrr_source::Build {
            strings: parts.iter().flatten().cloned().collect(),
            ..Default::default()
        };
        if content == Content::Text(Text::Prose) {
            build
                .strings
                .iter_mut()
                .for_each(|name| *name = self.names.replace(Text::Prose, name));
        } else {
            build.edit(clrr_source::FileId::Main, &edits);
        }
        let mut strings = build.strings.iter().map(|string| &string[..]);
        let parts: Vec<_> = parts
            .iter()
            .map(|part| part.as_ref().map(|_| strings.next().unwrap_or_default()))
            .collect();
        self.writer.store_parts(&parts)
    }

    fn includes(&mut self, value: &Value) -> Result<Value> {
        let old = self.trace.stored_includes(value)?.unwrap_or_default();
        let new = StoredIncludes {
            style: old.style,
            working_directory: self.names.replace(Text::Path, &old.working_directory),
            headers: self.headers(&old.headers)?,
            missing: old
                .missing
                .iter()
                .map(|name| self.names.replace(Text::Prose, name))
                .collect(),
            limits: old.limits.iter().map(|limit| self.words(limit)).collect(),
        };
        self.writer.store(&codec::encode(&new))
    }

    fn headers(&mut self, headers: &[StoredHeader]) -> Result<Vec<StoredHeader>> {
        let mut copies = Vec::new();
        for header in headers {
            let old = Value::Blob(header.text.clone().into());
            let text = match self.value(Content::Text(Text::Source), &old)? {
                Some(Value::Blob(blob)) => *blob,
                Some(Value::Bytes(bytes)) => self.writer.store_blob([&bytes[..]])?,
                // Damaged, and so it stays: a length, and no content.
                _ => Blob {
                    length: header.text.length,
                    pieces: Vec::new(),
                },
            };
            copies.push(StoredHeader {
                path: self.names.replace(Text::Prose, &header.path),
                text,
            });
        }
        Ok(copies)
    }

    fn words(&self, text: &str) -> String {
        self.names.replace(Text::Prose, text.as_bytes()).to_string()
    }

    fn note(&mut self, note: &Note) -> Result<Option<Note>> {
        let mut note = note.clone();
        match &mut note {
            Note::Data { bytes, .. } => match self.value(Content::Data, bytes)? {
                _ if !self.choices.keep_data => return Ok(None),
                Some(new) => *bytes = new,
                None => {}
            },
            Note::Built { log: text, .. } | Note::Message(text) => {
                if let Some(new) = self.value(Content::Text(Text::Prose), text)? {
                    *text = new;
                }
            }
            Note::Described(_) | Note::PartlyDescribed(_) | Note::Mimicked(_) => {
                for reply in note
                    .descriptions_mut()
                    .iter_mut()
                    .flat_map(|it| &mut it.replies)
                {
                    match (Content::of_answer(reply.query), &mut reply.answer) {
                        (Content::Text(kind), Ok(answer)) => {
                            *answer = self.names.replace(kind, answer)
                        }
                        (Content::Serial, Ok(answer)) => answer.fill(0),
                        _ => {}
                    }
                }
            }
            // No build could have read these, so only their names stay.
            Note::Misplaced { program, headers } => {
                self.scrubbed.unread_files_dropped += headers.len() as u64;
                return self.note(&Note::LookAlikes {
                    program: *program,
                    paths: headers.drain(..).map(|header| header.path).collect(),
                });
            }
            Note::LookAlikes { paths, .. } => paths
                .iter_mut()
                .for_each(|path| *path = self.names.replace(Text::Path, path)),
            Note::Omitted(text) => *text = self.words(text),
            Note::KernelName { name, .. } => *name = self.names.replace(Text::Name, name),
            Note::EventReached { .. } | Note::KernelTime { .. } | Note::CopiedBuild { .. } => {}
        }
        Ok(Some(note))
    }
}

/// Keeps the lengths that the application gave in step with its strings.
fn set_argument(call: &mut Call, position: usize, new: Value) {
    let role = call.function.params().get(position).map(|param| param.role);
    if let (Some(Role::Strings(_, Some(lengths))), Value::Parts(parts)) = (role, &new)
        && let Some(Value::List(given)) = call.args.get_mut(lengths)
    {
        let pairs = given
            .iter_mut()
            .zip(&parts.lengths)
            .filter(|(given, _)| **given != 0);
        pairs.for_each(|(given, length)| *given = length.unwrap_or(*given));
    }
    call.args[position] = new;
}
