//! The differences between two traces, in words.

use std::fmt::Write;

use bstr::{BString, ByteSlice};
use clrr_analysis::diff::{Change, Comparison, Detail, Section};
use clrr_analysis::quote;
use clrr_analysis::quote::Printable;
use clrr_analysis::words::{count, shorten};
use clrr_source::options::Options;
use similar::{Algorithm, capture_diff_slices, group_diff_ops};

use crate::output;
use crate::style::{ADDED, FAINT, REMOVED, STRONG, paint};

// What is printed without `--verbose`.
const SECTIONS: usize = 12;
const CHANGES: usize = 12;
const PATCH_LINES: usize = 40;

pub fn render(comparison: &Comparison, full: bool) -> String {
    if comparison.same {
        return "No difference.\n".into();
    }
    let mut printer = Printer {
        text: String::new(),
        full,
    };
    printer.signed("", "- ", &quote::one_line(&comparison.a));
    printer.signed("", "+ ", &quote::one_line(&comparison.b));
    for alike in comparison.sections.chunk_by(|a, b| a.kind == b.kind) {
        printer.some_of(
            alike,
            SECTIONS,
            &format!("more {}", alike[0].kind),
            Printer::section,
        );
    }
    printer.text
}

struct Printer {
    text: String,
    full: bool,
}

impl Printer {
    fn some_of<T>(&mut self, items: &[T], most: usize, noun: &str, print: impl Fn(&mut Self, &T)) {
        let shown = if self.full {
            items.len()
        } else {
            items.len().min(most)
        };
        items[..shown].iter().for_each(|item| print(self, item));
        if shown < items.len() {
            let rest = format!(
                "  … and {}, which --verbose shows",
                count(items.len() - shown, noun)
            );
            _ = writeln!(self.text, "{}", paint(FAINT, rest));
        }
    }

    fn section(&mut self, section: &Section) {
        _ = writeln!(self.text, "\n{}", paint(STRONG, &section.title));
        self.some_of(
            &section.changes,
            CHANGES,
            "more difference",
            Printer::change,
        );
    }

    fn change(&mut self, change: &Change) {
        let what = quote::one_line(&change.what);
        let values = match &change.detail {
            Detail::Values { a, b } => {
                [a, b].map(|value| value.as_ref().map(|value| quote::one_line(value)))
            }
            Detail::Options { a, b } if self.full => {
                [a, b].map(|options| Some(quote::visible(options)))
            }
            Detail::Options { a, b } => changed_options([a, b]).map(Some),
            Detail::Text { patch } => {
                _ = writeln!(self.text, "  {what}");
                let lines: Vec<&[u8]> = patch
                    .split_str("\n")
                    .filter(|line| !line.is_empty())
                    .collect();
                return self.some_of(&lines, PATCH_LINES, "more line", |printer, line| {
                    let (sign, rest) = line.split_at(1);
                    printer.signed(
                        "    ",
                        &Printable(sign).to_string(),
                        &Printable(rest).to_string(),
                    );
                });
            }
        };
        if let [Some(a), Some(b)] = &values
            && what.len() + a.len() + b.len() + 10 < output::width()
            && !matches!(change.detail, Detail::Options { .. })
        {
            _ = writeln!(
                self.text,
                "  {what}: {} → {}",
                paint(REMOVED, a),
                paint(ADDED, b)
            );
            return;
        }
        _ = writeln!(self.text, "  {what}");
        for (sign, value) in ["- ", "+ "].into_iter().zip(values) {
            value.inspect(|value| self.signed("    ", sign, value));
        }
    }

    fn signed(&mut self, indent: &str, sign: &str, text: &str) {
        let style = match sign.trim() {
            "-" => REMOVED,
            "+" => ADDED,
            _ => FAINT,
        };
        let text = shorten(
            text,
            if self.full {
                usize::MAX
            } else {
                3 * output::width()
            },
        );
        _ = writeln!(
            self.text,
            "{indent}{}",
            paint(style, format_args!("{sign}{text}"))
        );
    }
}

/// Each side's options where they differ, with one option on each side for context.
fn changed_options(options: [&BString; 2]) -> [String; 2] {
    let items = options.map(|options| {
        let Options { items, trailing } = Options::parse(options);
        let mut items: Vec<Vec<u8>> = items
            .iter()
            .map(|item| [&item.before[..], &item.text].concat())
            .collect();
        items.extend((!trailing.is_empty()).then(|| trailing.into()));
        items
    });
    let groups = group_diff_ops(
        capture_diff_slices(Algorithm::Myers, &items[0], &items[1]),
        1,
    );
    [0, 1].map(|side| {
        let (mut text, mut done) = (Vec::new(), 0);
        for range in groups
            .iter()
            .flatten()
            .map(|step| [step.old_range(), step.new_range()][side].clone())
            .filter(|range| !range.is_empty())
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
