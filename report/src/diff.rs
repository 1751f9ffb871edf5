//! The differences between two traces.

use bstr::{BString, ByteSlice};
use clrr_analysis::diff::{Change, Comparison, Detail};
use clrr_analysis::quote::{self, one_line};
use clrr_source::options::Options;
use similar::{Algorithm, capture_diff_slices, group_diff_ops};

use crate::document::{Document, Language, Limit, Passage, Tone, name, phrase};

// What is told without `--verbose`.
const SECTIONS_OR_CHANGES: usize = 12;
const PATCH_LINES: usize = 40;
/// A name and two values that are longer together get a line each.
const ONE_LINE: usize = 110;

pub fn document(comparison: &Comparison, is_verbose: bool) -> Document {
    let mut document = Document::default();
    let out = document.plain_panel("Comparison");
    if comparison.same {
        out.line("No difference.");
        return document;
    }
    out.line(Tone::Removed.on(phrase!("- {}", name(&comparison.a))));
    out.line(Tone::Good.on(phrase!("+ {}", name(&comparison.b))));
    let limit = Limit::unless_verbose(is_verbose, SECTIONS_OR_CHANGES);
    let tell = |out: &mut Passage, it: &Change| change(out, it, is_verbose);
    for alike in comparison.sections.chunk_by(|a, b| a.kind == b.kind) {
        out.first(alike, limit, alike[0].kind, |out, section| {
            let out = out.heading(Tone::Strong.on(&section.title));
            out.first(&section.changes, limit, "difference", tell);
        });
    }
    document
}

fn change(out: &mut Passage, Change { what, detail }: &Change, is_verbose: bool) {
    let signed = |values: [Option<String>; 2]| {
        let lines = ["-", "+"].into_iter().zip(values);
        let lines = lines.filter_map(|(sign, value)| Some(format!("{sign} {}\n", value?)));
        String::from_iter(lines).into_bytes()
    };
    let patch = match detail {
        Detail::Values { a, b } => match [a, b].map(|it| it.as_ref().map(|it| one_line(it))) {
            [Some(a), Some(b)] if what.len() + a.len() + b.len() < ONE_LINE => {
                let (a, b) = (Tone::Removed.on(name(a)), Tone::Good.on(name(b)));
                out.line(phrase!("{}: {} → {}", name(what), a, b));
                return;
            }
            values => signed(values),
        },
        Detail::Options { a, b } if is_verbose => signed([a, b].map(|it| Some(quote::visible(it)))),
        Detail::Options { a, b } => signed(changed_options([a, b]).map(Some)),
        // The end of a line can be the difference.
        Detail::Text { patch } => patch.replace("\r", "\\r"),
    };
    out.line(name(what));
    let limit = Limit::unless_verbose(is_verbose, PATCH_LINES);
    out.code(Language::Diff, patch, limit);
}

/// Each side's options where they differ, with one option on each side for context.
fn changed_options(options: [&BString; 2]) -> [String; 2] {
    let items = options.map(|options| {
        let Options { items, trailing } = Options::parse(options);
        let spaced = items.iter().map(|it| [&it.before[..], &it.text].concat());
        let mut items: Vec<Vec<u8>> = spaced.collect();
        items.extend((!trailing.is_empty()).then(|| trailing.into()));
        items
    });
    let steps = capture_diff_slices(Algorithm::Myers, &items[0], &items[1]);
    let steps = group_diff_ops(steps, 1).concat();
    [0, 1].map(|side| {
        let (mut text, mut done) = (Vec::new(), 0);
        let ranges = steps.iter().map(|it| [it.old_range(), it.new_range()]);
        for range in ranges
            .map(|it| it[side].clone())
            .filter(|it| !it.is_empty())
        {
            if range.start > done {
                text.extend_from_slice(if done == 0 { "…" } else { " …" }.as_bytes());
            }
            done = range.end;
            text.extend(items[side][range].concat());
        }
        if done < items[side].len() {
            text.extend_from_slice(" …".as_bytes());
        }
        if text.is_empty() {
            "(none)".into()
        } else {
            quote::visible(&text)
        }
    })
}
