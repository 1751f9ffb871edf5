//! Builds: their outcomes, options, sources and headers.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use clrr_format::api::Arg;
use clrr_format::{Result, StoredIncludes, Value};
use clrr_source::KERNEL_FILE;
use rustc_hash::FxHashSet;

use super::changes::Section;
use super::pairs::{key, pair_up};
use super::side::Side;
use crate::builds::input_of;
use crate::words::{list, size};
use crate::{JudgedBuild, quote};

/// As much of a build as can be compared without reading its texts.
struct Compared<'a> {
    side: &'a Side<'a>,
    build: &'a JudgedBuild<'a>,
    /// Its source, binary or IL.
    input: &'a Value,
    options: BString,
    includes: StoredIncludes,
    kernels: BTreeSet<BString>,
    outcome: String,
}

impl<'a> Compared<'a> {
    fn of(side: &'a Side<'a>, build: &'a JudgedBuild<'a>) -> Result<Self> {
        let trace = side.trace;
        let names = build
            .kernels
            .iter()
            .map(|call| trace.content(call.named(Arg::kernel_name)));
        let mut kernels = names.collect::<Result<BTreeSet<_>>>()?;
        kernels.retain(|name| !name.is_empty());
        Ok(Compared {
            side,
            input: input_of(build.creation).unwrap_or(&Value::Null),
            options: side.noise.remove_from(&build.options(trace)?),
            includes: trace
                .stored_includes(build.call.input_attachment())?
                .unwrap_or_default(),
            kernels,
            outcome: outcome_of(side, build),
            build,
        })
    }

    fn text(&self, value: &Value) -> Result<BString> {
        Ok(self
            .side
            .noise
            .remove_from(&self.side.trace.content(value)?))
    }

    fn headers(&self) -> Result<Vec<(BString, Value)>> {
        let on_disk = self.includes.headers.iter().map(|header| {
            (
                self.side.noise.remove_from(&header.path),
                Value::Blob(header.text.clone().into()),
            )
        });
        let names = self
            .side
            .trace
            .parts(self.build.call.named(Arg::header_names))?;
        let embedded = names.into_iter().zip(&self.build.header_creations);
        Ok(on_disk
            .chain(embedded.map(|(name, creation)| {
                (
                    name.unwrap_or_default(),
                    input_of(*creation).cloned().unwrap_or_default(),
                )
            }))
            .collect())
    }

    /// From the surest sign that two builds are the same build to the weakest.
    fn keys(&self) -> [Option<u64>; 7] {
        let (function, input, options) = (self.build.call.function, self.input, &self.options);
        let headers: Vec<_> = self
            .includes
            .headers
            .iter()
            .map(|header| &header.text)
            .collect();
        let kernels = Some(&self.kernels).filter(|kernels| !kernels.is_empty());
        [
            key((function, input, options, headers, &self.outcome)),
            key((function, input, options)),
            key((function, input)),
            kernels.and_then(|kernels| key((function, kernels, options))),
            kernels.and_then(|kernels| key((function, kernels))),
            key((function, options)),
            key(function),
        ]
    }

    fn made_from(&self) -> String {
        let function = self.build.creation.unwrap_or(self.build.call).function;
        let length = self
            .input
            .content_length()
            .map(|length| format!(", {}", size(length)));
        format!("{function}{}", length.unwrap_or_default())
    }

    fn title(&self, calls: &str) -> String {
        match list(self.kernels.iter().map(|name| quote::one_line(name)), 2) {
            kernels if kernels.is_empty() => format!("Build at {calls}"),
            kernels => format!("Build of {kernels} at {calls}"),
        }
    }
}

fn outcome_of(side: &Side, build: &JudgedBuild) -> String {
    let signature = build.signature(side.trace).filter(|_| !build.compiled());
    match signature.filter(|it| !it.error.is_empty()) {
        Some(signature) => format!("{}: {}", build.status_text(), signature.error),
        None => build.status_text(),
    }
}

fn distinct_builds<'a>(side: &'a Side<'a>) -> Result<Vec<Compared<'a>>> {
    let (builds, mut keys) = (side.trace.distinct_builds(), FxHashSet::default());
    let mut builds = builds
        .map(|build| Compared::of(side, build))
        .collect::<Result<Vec<_>>>()?;
    builds.retain(|build| keys.insert(build.keys()[0]));
    Ok(builds)
}

pub fn compare(sides: &[Side; 2]) -> Result<Vec<Section>> {
    let mut pairs = pair_up(
        [distinct_builds(&sides[0])?, distinct_builds(&sides[1])?],
        Compared::keys,
    );
    pairs.sort_by_key(|pair| {
        !pair
            .iter()
            .flatten()
            .any(|compared| compared.build.matters())
    });
    let (mut sections, mut unpaired) = (
        Vec::new(),
        Section::new("build", "Builds in only one of the traces"),
    );
    for pair in &pairs {
        if let [Some(a), Some(b)] = pair {
            sections.push(compare_pair([a, b])?);
        } else if let Some(only) = pair.iter().flatten().next() {
            let describe = |only: &Compared| format!("{}: {}", only.made_from(), only.outcome);
            let title = only.title(&format!("call {}", only.build.call.number));
            unpaired.values(
                title,
                pair.each_ref().map(|side| side.as_ref().map(describe)),
            );
        }
    }
    sections.push(unpaired);
    Ok(sections)
}

fn compare_pair(pair @ [a, b]: [&Compared; 2]) -> Result<Section> {
    let title = if a.kernels.is_empty() { b } else { a }.title(&match pair
        .map(|side| side.build.call.number)
    {
        [a, b] if a == b => format!("call {a}"),
        [a, b] => format!("calls {a} and {b}"),
    });
    let mut section = Section::new("build", title);
    section.values("result", pair.map(|side| Some(side.outcome.as_str())));
    section.options(pair.map(|side| side.options.clone()));
    if a.build.is_from_source() && b.build.is_from_source() {
        compare_texts(
            &mut section,
            KERNEL_FILE.into(),
            [(a, a.input), (b, b.input)],
        )?;
        compare_headers(&mut section, pair)?;
    } else if a.input != b.input {
        let describe = |side: &Compared| {
            Some(format!(
                "{}, hash {:08x}",
                side.made_from(),
                key(side.input)? as u32
            ))
        };
        section.values("program", pair.map(describe));
    }
    if a.outcome != b.outcome && section.changes.len() == 1 {
        // With nothing else to explain it, even a scratch path may.
        let options = |side: &Compared| side.build.options(side.side.trace);
        section.options([options(a)?, options(b)?]);
    }
    Ok(section)
}

fn compare_texts(
    section: &mut Section,
    name: BString,
    [a, b]: [(&Compared, &Value); 2],
) -> Result<()> {
    if a.1 != b.1 {
        section.texts(name, [a.0.text(a.1)?, b.0.text(b.1)?]);
    }
    Ok(())
}

fn compare_headers(section: &mut Section, pair @ [a, b]: [&Compared; 2]) -> Result<()> {
    let file_name = |path: &BString| {
        path.rsplit(|byte| b"/\\".contains(byte))
            .next()
            .map(<[u8]>::to_vec)
    };
    let keys = |(path, text): &(BString, Value)| {
        [
            key(path),
            key((file_name(path), text)),
            key(file_name(path)),
        ]
    };
    let mut only = [Vec::new(), Vec::new()];
    for headers in pair_up([a.headers()?, b.headers()?], keys) {
        match headers {
            [Some((path, old)), Some((_, new))] => {
                compare_texts(section, path, [(a, &old), (b, &new)])?
            }
            unpaired => only
                .iter_mut()
                .zip(unpaired)
                .for_each(|(only, header)| only.extend(header.map(|(path, _)| path))),
        }
    }
    let joined = |paths: Vec<BString>| (!paths.is_empty()).then(|| bstr::join(", ", paths));
    section.values("headers found in one run only", only.map(joined));
    let missing = pair.map(|side| {
        side.includes
            .missing
            .iter()
            .map(|name| side.side.noise.remove_from(name))
            .collect::<BTreeSet<_>>()
    });
    if missing[0] != missing[1] {
        let only = [0, 1].map(|side| {
            missing[side]
                .difference(&missing[1 - side])
                .cloned()
                .collect()
        });
        section.values("headers not found", only.map(joined));
        section.values(
            "working directory",
            pair.map(|side| Some(side.includes.working_directory.as_bstr())),
        );
    }
    Ok(())
}
