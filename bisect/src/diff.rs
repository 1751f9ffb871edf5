//! A fix as a unified diff.

use bstr::{BString, ByteSlice};
use clrr_source::options::Options;
use clrr_source::{Build, FileId, Job};

/// A unified diff to `changed`, which has the same units and files.
pub fn diff(job: &Job, changed: &Job) -> BString {
    let mut diff = BString::default();
    for (old, new) in job
        .option_strings()
        .into_iter()
        .zip(changed.option_strings())
    {
        diff.extend(unified(b"options", &one_per_line(old), &one_per_line(new)));
    }
    for (old, new) in job.units.iter().zip(&changed.units) {
        for file in old.files() {
            let (before, after) = (shown(old, file), shown(new, file));
            diff.extend(unified(old.name(file), &before, &after));
        }
    }
    diff
}

fn shown(build: &Build, file: FileId) -> Vec<u8> {
    let mut text = build.text(file).into_owned();
    if !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    text
}

/// White space other than a single space is shown, on a line of its own.
fn one_per_line(options: &[u8]) -> Vec<u8> {
    let options = Options::parse(options);
    let unusual =
        |space: &BString| (space != " " && !space.is_empty()).then(|| format!("{space:?}").into());
    let items = options.items.iter();
    let lines = items.flat_map(|item| [unusual(&item.before), Some(item.text.clone())]);
    let lines = lines.chain([unusual(&options.trailing)]).flatten();
    lines
        .flat_map(|line| [line.as_bytes(), b"\n"].concat())
        .collect()
}

fn unified(name: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    if old == new {
        return Vec::new();
    }
    let mut text = bstr::concat([b"--- ", name, b"\n+++ ", name, b"\n"]);
    let diff = similar::TextDiff::from_lines(old, new);
    let written = diff.unified_diff().context_radius(2).to_writer(&mut text);
    written.expect("writing to memory cannot fail");
    text
}
