//! What ran, how it ended, and what its calls came to.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use clrr_format::api::{Arg, Class, Function};
use clrr_format::{Call, Entry, Note, Result, Trace, Value};
use rustc_hash::FxHashMap;

use super::changes::Section;
use super::pairs::key;
use super::side::Side;
use crate::calls::Calls;
use crate::summary::Failure;
use crate::values::enum_text;
use crate::words::count;
use crate::{exit_text, quote};

pub fn compare(sides: &[Side; 2]) -> Result<Section> {
    let sides = sides.each_ref();
    let mut section = Section::new("run", "Run");
    section.values(
        "command",
        sides.map(|side| {
            Some(quote::command(
                side.summary
                    .command
                    .iter()
                    .map(|word| side.noise.remove_from(word)),
            ))
        }),
    );
    // One that `clrr record` did not see to its end says nothing either way.
    if sides.iter().all(|side| side.summary.exit.is_some()) {
        section.values("ending", sides.map(|side| side.summary.exit.map(exit_text)));
    }
    section.values(
        "system",
        sides.map(|side| {
            side.summary
                .processes
                .first()
                .map(|process| process.system.clone())
        }),
    );
    section.values(
        "processes",
        sides.map(|side| Some(side.summary.processes.len().to_string())),
    );
    for (name, values) in side_by_side(sides.map(variables)) {
        section.values(
            name,
            values.map(|values| values.map(|values| bstr::join(", ", values))),
        );
    }
    for (failure, found) in side_by_side(sides.map(failures)) {
        if found.contains(&None) {
            section.values(
                "failed call",
                found.map(|found| found.map(|()| failure.as_str())),
            );
        }
    }
    if sides
        .iter()
        .all(|side| side.summary.contents.data && side.summary.gaps.is_empty())
    {
        let read = [read_backs(sides[0].trace)?, read_backs(sides[1].trace)?];
        let only = |side: usize| {
            let calls = read[side]
                .iter()
                .filter(|(content, _)| !read[1 - side].contains_key(content))
                .map(|(_, call)| *call);
            Some(format!(
                "{}, the first by call {}",
                count(calls.clone().count(), "result"),
                calls.min()?
            ))
        };
        // Equal wording must not hide different data.
        let [a, b] = [only(0), only(1)];
        section.values("data read back only in the first", [a, None]);
        section.values("data read back only in the second", [None, b]);
    }
    Ok(section)
}

/// How often each function that does work was called. Queries and waits depend on timing.
pub fn compare_calls(sides: &[Side; 2]) -> Result<Section> {
    let mut section = Section::new("calls", "Number of calls");
    if sides.iter().any(|side| !side.summary.gaps.is_empty()) {
        return Ok(section);
    }
    let mut counts: [BTreeMap<_, u64>; 2] = Default::default();
    for (counts, side) in counts.iter_mut().zip(sides) {
        let functions = side
            .trace
            .outline()?
            .processes
            .iter()
            .flat_map(|process| &process.functions);
        for (function, stats) in functions.filter(|(function, _)| {
            !matches!(
                function.class(),
                Class::Query | Class::Wait | Class::Retain | Class::Release
            )
        }) {
            let count = counts.entry(function.name()).or_default();
            *count = count.saturating_add(stats.calls);
        }
    }
    for (function, calls) in side_by_side(counts) {
        section.values(
            function,
            calls.map(|calls| Some(calls.unwrap_or(0).to_string())),
        );
    }
    Ok(section)
}

/// What the driver answered about kernels that both runs have, such as their work-group sizes.
pub fn compare_kernels(sides: &[Side; 2]) -> Result<Section> {
    let mut section = Section::new("kernels", "Answers about kernels");
    let answers = [
        kernel_answers(sides[0].trace)?,
        kernel_answers(sides[1].trace)?,
    ];
    for (question, answers) in side_by_side(answers) {
        if !answers.contains(&None) {
            section.values(
                question,
                answers.map(|answers| answers.map(|answers| bstr::join(", ", answers))),
            );
        }
    }
    Ok(section)
}

/// Applications ask these while they set up, so little of a long trace is read.
fn kernel_answers(trace: &Trace) -> Result<BTreeMap<BString, BTreeSet<String>>> {
    const ASKED: Function = Function::clGetKernelWorkGroupInfo;
    let mut answers: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (process, outline) in trace.outline()?.processes.iter().enumerate() {
        let mut left = outline.functions.get(&ASKED).map_or(0, |stats| stats.calls);
        let (calls, mut entries) = (Calls::of(trace, process), trace.entries_of(process)?);
        while left > 0
            && let Some(entry) = entries.next_entry()?
        {
            let Entry::Call(
                call @ Call {
                    function: ASKED, ..
                },
            ) = entry
            else {
                continue;
            };
            left -= 1;
            let (kernel, answer) = (
                calls.kernel_name(call.arg(0).handle()),
                call.named_output(Arg::value),
            );
            if let (Some(kernel), Some(query), Value::Bytes(_)) = (kernel, call.query(), answer) {
                let question = format!("{} of {kernel}", enum_text(query.into()));
                answers
                    .entry(question.into())
                    .or_default()
                    .insert(calls.answer(query, answer).to_string());
            }
        }
    }
    Ok(answers)
}

fn side_by_side<K: Ord, V>(maps: [BTreeMap<K, V>; 2]) -> BTreeMap<K, [Option<V>; 2]> {
    let mut joined = BTreeMap::new();
    for (side, map) in maps.into_iter().enumerate() {
        for (key, value) in map {
            joined.entry(key).or_insert([None, None])[side] = Some(value);
        }
    }
    joined
}

/// Each variable, with the values that it had in any process.
fn variables(side: &Side) -> BTreeMap<BString, BTreeSet<BString>> {
    let mut variables: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (name, value) in side
        .summary
        .processes
        .iter()
        .flat_map(|process| &process.environment)
    {
        variables
            .entry(name.clone())
            .or_default()
            .insert(side.noise.remove_from(value));
    }
    variables
}

/// Failures other than of builds. Whether a waiting thread is caught in a call at exit is chance.
fn failures(side: &Side) -> BTreeMap<String, ()> {
    let failures = side
        .summary
        .failures
        .iter()
        .filter(|failure| failure.made_from.is_none());
    let failures = failures.filter(|failure| failure.status.is_some() || failure.bearing.matters);
    let text = |failure: &Failure| match failure.bearing.matters {
        true => failure.headline(),
        false => failure.headline() + ", which the application allowed for",
    };
    failures.map(|failure| (text(failure), ())).collect()
}

/// A hash of each content that came back from a device, and the first call by which it had.
fn read_backs(trace: &Trace) -> Result<FxHashMap<Option<u64>, u64>> {
    let mut contents = FxHashMap::default();
    let mut add = |value: &Value, call| {
        if value.content_length().is_some() {
            contents.entry(key(value)).or_insert(call);
        }
    };
    let mut entries = trace.entries();
    while let Some(entry) = entries.next_entry()? {
        match entry {
            Entry::Call(call) if matches!(call.function.class(), Class::Enqueue | Class::Map) => {
                let read = call
                    .function
                    .params()
                    .iter()
                    .position(|param| param.role.is_read_back());
                add(
                    read.map_or(call.output_attachment(), |position| call.output(position)),
                    call.number,
                );
            }
            Entry::Note(noted) => {
                if let Note::Data {
                    is_input: false,
                    bytes,
                    ..
                } = &noted.note
                {
                    add(bytes, noted.after);
                }
            }
            _ => {}
        }
    }
    Ok(contents)
}
