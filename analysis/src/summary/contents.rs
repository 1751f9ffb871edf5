//! What a trace holds, for whoever is about to publish it, and what it leaves out.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use clrr_format::api::{Arg, Function, Kind, Returns};
use clrr_format::{Call, Note, Outline, StoredIncludes, Trace, Value};
use clrr_source::PathStyle;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::JudgedBuild;
use crate::quote::one_line;
use crate::words::{count, list, size};

#[derive(Default, Serialize)]
pub struct Contents {
    pub sources: usize,
    pub source_bytes: u64,
    /// The paths of the headers whose texts it holds.
    pub headers: BTreeSet<BString>,
    /// Program binaries and IL.
    pub binaries: usize,
    /// The names of the variables whose values it holds.
    pub variables: BTreeSet<BString>,
    /// How often the application set a kernel's argument. Values passed directly are held.
    pub kernel_arguments: u64,
    /// Whether it holds the contents of buffers, images and SVM.
    pub data: bool,
}

fn landmarks(outline: &Outline) -> impl Iterator<Item = &Call> {
    outline
        .processes
        .iter()
        .flat_map(|process| &process.landmarks)
}

fn notes(outline: &Outline) -> impl Iterator<Item = &Note> {
    outline
        .processes
        .iter()
        .flat_map(|process| &process.notes)
        .map(|noted| &noted.note)
}

fn included(trace: &Trace, builds: &[JudgedBuild]) -> impl Iterator<Item = StoredIncludes> {
    let attachments: FxHashSet<&Value> = builds
        .iter()
        .map(|build| build.call.input_attachment())
        .collect();
    attachments
        .into_iter()
        .filter_map(|attachment| trace.stored_includes(attachment).ok()?)
}

impl Contents {
    pub(super) fn of(trace: &Trace, outline: &Outline, builds: &[JudgedBuild]) -> Contents {
        let programs = |names: &[Arg]| -> FxHashSet<&Value> {
            let creations = landmarks(outline)
                .filter(|call| call.function.returns() == Returns::New(Kind::Program));
            let values = creations.flat_map(|call| names.iter().map(|name| call.named(*name)));
            values
                .filter(|value| value.content_length().is_some())
                .collect()
        };
        let sources = programs(&[Arg::strings]);
        let misplaced = notes(outline).flat_map(|note| match note {
            Note::Misplaced { headers, .. } => headers.clone(),
            _ => Vec::new(),
        });
        let variables = trace
            .processes()
            .iter()
            .flat_map(|process| &process.environment);
        let settings = outline
            .processes
            .iter()
            .filter_map(|process| process.functions.get(&Function::clSetKernelArg));
        Contents {
            sources: sources.len(),
            source_bytes: sources
                .iter()
                .filter_map(|source| source.content_length())
                .fold(0, u64::saturating_add),
            headers: included(trace, builds)
                .flat_map(|includes| includes.headers)
                .chain(misplaced)
                .map(|header| header.path)
                .collect(),
            binaries: programs(&[Arg::binaries, Arg::il]).len(),
            variables: variables.map(|(name, _)| name.clone()).collect(),
            kernel_arguments: settings
                .map(|stats| stats.calls)
                .fold(0, u64::saturating_add),
            data: trace.processes().iter().any(|process| process.has_data),
        }
    }

    /// The headers as `a.h and b.h in /x; c.h in /y`.
    pub fn headers_by_folder(&self) -> String {
        let mut folders: BTreeMap<&[u8], Vec<String>> = BTreeMap::new();
        for (folder, name) in self.split_headers() {
            folders.entry(folder).or_default().push(one_line(name));
        }
        let group =
            |(folder, names)| format!("{} in {}", list(names, usize::MAX), one_line(folder));
        Vec::from_iter(folders.into_iter().map(group)).join("; ")
    }

    pub fn header_names(&self) -> Vec<String> {
        self.split_headers()
            .map(|(_, name)| one_line(name))
            .collect()
    }

    fn split_headers(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        // This style takes either slash.
        self.headers
            .iter()
            .map(|path| PathStyle::Windows.split(path))
    }

    pub fn about_data(&self) -> &'static str {
        match self.data {
            true => "also the contents of buffers, images and SVM",
            false => "no buffer, image or SVM data",
        }
    }

    pub fn besides_data(&self) -> String {
        let held = [
            (self.sources > 0).then(|| {
                format!(
                    "{} ({})",
                    count(self.sources, "source"),
                    size(self.source_bytes)
                )
            }),
            (!self.headers.is_empty()).then(|| count(self.headers.len(), "header")),
            (self.binaries > 0).then(|| count(self.binaries, "program binary")),
            Some("the command line".into()),
            Some("paths".into()),
            (!self.variables.is_empty()).then(|| count(self.variables.len(), "OpenCL variable")),
            (self.kernel_arguments > 0).then(|| "kernel arguments".into()),
        ];
        list(held.into_iter().flatten(), usize::MAX)
    }
}

pub(super) fn unrecorded_functions(trace: &Trace, outline: &Outline) -> Vec<BString> {
    let is_unmarked = |call: &&Call| {
        call.function.returns() == Returns::Address && *call.result() == Value::Opaque
    };
    let names = landmarks(outline)
        .filter(is_unmarked)
        .filter_map(|call| trace.content(call.named(Arg::func_name)).ok());
    let mut names: BTreeSet<BString> = names.collect();
    for known in &Function::ALL[..=Function::LAST_OF_FORMAT_1 as usize] {
        names.remove(known.name().as_bytes());
    }
    names.into_iter().collect()
}

pub(super) fn omitted(trace: &Trace, outline: &Outline, builds: &[JudgedBuild]) -> Vec<String> {
    let texts = notes(outline).filter_map(|note| match note {
        Note::Omitted(text) => Some(one_line(text.as_bytes())),
        _ => None,
    });
    let limits = included(trace, builds).flat_map(|includes| includes.limits);
    let texts = texts
        .chain(limits.map(|why| format!("perhaps some headers: {}", one_line(why.as_bytes()))));
    texts.collect::<BTreeSet<_>>().into_iter().collect()
}
