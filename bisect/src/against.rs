//! Which of the differences between a good and a bad program causes the failure.

use std::ops::Range;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use clrr_source::edit::{self, Edit};
use clrr_source::fix::Fix;
use clrr_source::options::Options;
use clrr_source::{Build, Built, FileId, Header, Job, Resolver, lex};
use similar::{Algorithm, DiffTag};

use crate::ddmin::{Start, Step};
use crate::same_failure::SameFailure;
use crate::{Halt, Oracle, Predicate, Reducer};

/// One place where the two programs differ.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Difference {
    /// `options`, or a file and line of the bad program.
    pub place: BString,
    #[serde(skip)]
    pub is_in_options: bool,
    pub good: BString,
    pub bad: BString,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Options(usize),
    File(usize, FileId),
}

/// An edit of the bad program that undoes one difference.
struct Undo {
    part: Part,
    edit: Edit,
    difference: Difference,
}

pub(crate) struct Culprits {
    pub differences: Vec<Difference>,
    /// The bad program with only those undone. It has not been built.
    pub fix: Fix,
}

pub(crate) fn find_culprits(
    oracle: &mut Oracle,
    bad: &Job,
    outcome: &Arc<Built>,
    good: &Job,
) -> Result<Culprits, Halt> {
    let steps: Vec<_> = undos(bad, good).into_iter().map(Step::new).collect();
    let mut reducer = Reducer::new(SameFailure::new(oracle, bad, outcome.clone()), bad);
    reducer.predicate.announce("differences");
    let harmless = reducer.search(&steps, Start::Together, |chosen| {
        Some(undo(bad, good, chosen))
    })?;
    let mut culprits: Vec<&Undo> = steps.iter().map(|step| &step.change).collect();
    culprits.retain(|undo| !harmless.iter().any(|other| std::ptr::eq(*undo, *other)));
    Ok(Culprits {
        differences: culprits
            .iter()
            .map(|undo| undo.difference.clone())
            .collect(),
        fix: Fix::new(
            "what differs from the good run",
            "undo those differences",
            undo(bad, good, &culprits),
        ),
    })
}

fn undo(bad: &Job, good: &Job, chosen: &[&Undo]) -> Job {
    let edits = |part: Part| -> Vec<Edit> {
        chosen
            .iter()
            .filter(|undo| undo.part == part)
            .map(|undo| undo.edit.clone())
            .collect()
    };
    let mut program = bad.clone();
    for (slot, options) in bad.option_strings().into_iter().enumerate() {
        let mut text = edit::apply(&spaced(options), &edits(Part::Options(slot)));
        if text.starts_with(b" ") {
            text.remove(0);
        }
        program = program.with_options(slot, &Options::parse(&text));
    }
    for (index, (unit, good)) in program.units.iter_mut().zip(&good.units).enumerate() {
        for file in unit.files() {
            unit.edit(file, &edits(Part::File(index, file)));
        }
        add_headers_of(good, unit);
    }
    program
}

/// The good run may have had its headers elsewhere. Either path then leads to the same text, so that
/// a folder's name and a header's content stay separate differences.
fn add_headers_of(good: &Build, unit: &mut Build) {
    let resolver = Resolver::new(unit);
    let absent = good
        .files()
        .filter(|file| matches!(file, FileId::Header(_)));
    let absent = absent.filter(|&file| resolver.at(good.name(file)).is_none());
    let copy = |file| Header {
        path: good.name(file).into(),
        text: counterpart(good, file, unit)
            .map_or(good.text(file), |own| unit.text(own))
            .into_owned()
            .into(),
    };
    let copies: Vec<Header> = absent.map(copy).collect();
    let own = unit.includes.headers.len();
    unit.includes.headers.extend(copies);
    let reached = unit.reachable().headers;
    let unreached = |header: &mut Header| !reached.iter().any(|one| one.path == header.path);
    unit.includes
        .headers
        .extract_if(own.., unreached)
        .for_each(drop);
}

/// The file of `other` whose path ends most like that of `file`.
fn counterpart(build: &Build, file: FileId, other: &Build) -> Option<FileId> {
    if file == FileId::Main {
        return Some(file);
    }
    let name = build.name(file);
    let likeness = |candidate: FileId| {
        let (ours, theirs) = (name.rsplit(|b| b"/\\".contains(b)), other.name(candidate));
        ours.zip(theirs.rsplit(|b| b"/\\".contains(b)))
            .take_while(|(a, b)| a == b)
            .count()
    };
    other
        .files()
        .skip(1)
        .filter(|&candidate| likeness(candidate) > 0)
        .max_by_key(|&candidate| likeness(candidate))
}

/// With a space before the first option, every option is alike.
fn spaced(options: &[u8]) -> Vec<u8> {
    if options.is_empty() {
        Vec::new()
    } else {
        [b" ", options].concat()
    }
}

/// Each option with one space before it, and any more white space apart from it.
fn option_pieces(options: &[u8]) -> Vec<BString> {
    let options = Options::parse(&spaced(options));
    let pieces = options.items.iter().flat_map(|item| {
        let (extra, last) = item.before.split_at(item.before.len().saturating_sub(1));
        [extra.into(), [last, &item.text].concat().into()]
    });
    pieces
        .chain([options.trailing.clone()])
        .filter(|piece: &BString| !piece.is_empty())
        .collect()
}

fn undos(bad: &Job, good: &Job) -> Vec<Undo> {
    let mut undos = Vec::new();
    let mut add = |part: Part, text: &[u8], edits: Vec<Edit>, place: &dyn Fn(usize) -> BString| {
        undos.extend(edits.into_iter().map(|edit| {
            let difference = Difference {
                place: place(edit.range.start),
                is_in_options: matches!(part, Part::Options(_)),
                good: edit.text.clone(),
                bad: text[edit.range.clone()].into(),
            };
            Undo {
                part,
                edit,
                difference,
            }
        }));
    };
    for (slot, (ours, theirs)) in bad
        .option_strings()
        .into_iter()
        .zip(good.option_strings())
        .enumerate()
    {
        let edits = option_edits(&option_pieces(ours), &option_pieces(theirs));
        add(Part::Options(slot), &spaced(ours), edits, &|_| {
            "options".into()
        });
    }
    for (index, (ours, theirs)) in bad.units.iter().zip(&good.units).enumerate() {
        for file in ours.files() {
            let Some(other) = counterpart(ours, file, theirs) else {
                continue;
            };
            let text = ours.text(file);
            let place = |at| format!("{}:{}", ours.name(file), lex::line_of(&text, at)).into();
            add(
                Part::File(index, file),
                &text,
                line_edits(&text, &theirs.text(other)),
                &place,
            );
        }
    }
    undos
}

/// The runs of `bad` that differ, each with the run that `good` has there.
fn differing(bad: &[BString], good: &[BString]) -> Vec<(Range<usize>, Range<usize>)> {
    let operations = similar::capture_diff_slices(Algorithm::Patience, bad, good);
    let operations = operations.iter().map(similar::DiffOp::as_tag_tuple);
    operations
        .filter(|(tag, ..)| *tag != DiffTag::Equal)
        .map(|(_, ours, theirs)| (ours, theirs))
        .collect()
}

fn offsets(pieces: &[BString]) -> Vec<usize> {
    let ends = pieces.iter().scan(0, |end, piece| {
        *end += piece.len();
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// Neighbouring lines are separate differences when both sides have as many.
fn line_edits(bad: &[u8], good: &[u8]) -> Vec<Edit> {
    let lines =
        |text: &[u8]| -> Vec<BString> { text.lines_with_terminator().map(BString::from).collect() };
    let (bad, good) = (lines(bad), lines(good));
    let at = offsets(&bad);
    let mut edits = Vec::new();
    for (ours, theirs) in differing(&bad, &good) {
        if ours.len() == theirs.len() {
            edits.extend(
                ours.zip(theirs).map(|(line, other)| {
                    Edit::replace(at[line]..at[line + 1], good[other].clone())
                }),
            );
        } else {
            edits.push(Edit::replace(
                at[ours.start]..at[ours.end],
                bstr::concat(&good[theirs]),
            ));
        }
    }
    edits
}

/// Each option is a difference of its own, paired with one that sets the same thing.
fn option_edits(bad: &[BString], good: &[BString]) -> Vec<Edit> {
    let subject = |piece: &BString| match Options::parse(piece).items.first() {
        Some(item) if item.include_folder().is_some() => b"-I".to_vec(),
        _ => piece.split_str("=").next().unwrap_or_default().to_vec(),
    };
    let at = offsets(bad);
    let mut edits = Vec::new();
    for (ours, theirs) in differing(bad, good) {
        let mut others = good[theirs].to_vec();
        for index in ours.clone() {
            let paired = others
                .iter()
                .position(|other| subject(other) == subject(&bad[index]));
            let text = paired
                .map(|position| others.remove(position))
                .unwrap_or_default();
            edits.push(Edit::replace(at[index]..at[index + 1], text));
        }
        edits.extend(
            others
                .into_iter()
                .map(|other| Edit::insert(at[ours.end], other)),
        );
    }
    edits
}
