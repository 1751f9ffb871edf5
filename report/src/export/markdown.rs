//! A bug report that can be pasted into an issue tracker.
//!
//! Text from the trace stands only inside code, where nothing is markup, a link or a mention.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use askama::Template;
use clrr_analysis::quote::{Printable, one_line, runs, ticks_around};
use clrr_analysis::summary::Summary;
use clrr_analysis::words::{count, shorten};
use clrr_analysis::{Analysis, CompilerError};

use super::summary_for_others;
use crate::style::unpainted;

/// Together these keep a report under the 65,536 characters that GitHub takes.
const LONGEST_SPAN: usize = 500;
const LONGEST_BLOCK: usize = 12_000;
const ROWS: usize = 8;

#[derive(Template)]
#[template(path = "report.md", escape = "none")]
struct Report<'a> {
    summary: &'a Summary,
}

pub fn write(trace: &Analysis, path: &Path, out: &mut dyn Write) -> Result<()> {
    let summary = summary_for_others(trace, path)?;
    Ok(writeln!(
        out,
        "{}",
        Report { summary: &summary }.render()?.trim_end()
    )?)
}

fn code(text: impl AsRef<[u8]>) -> String {
    let text = shorten(&one_line(text.as_ref()), LONGEST_SPAN);
    let padding = if text.is_empty() || text.starts_with('`') || text.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{0}{padding}{text}{padding}{0}", ticks_around(&text, 1))
}

/// A table is split at each bar, even inside code, so a look-alike stands for it.
fn cell(text: impl AsRef<[u8]>) -> String {
    code(text).replace('|', "\u{2223}")
}

fn block(text: impl AsRef<[u8]>) -> String {
    let whole = Printable(text.as_ref().trim_ascii_end()).to_string();
    let mut text = shorten(&whole, LONGEST_BLOCK);
    if text != whole {
        text += &format!(
            "\n[the trace has all {}]",
            count(whole.lines().count(), "line")
        );
    }
    format!("{0}text\n{text}\n{0}", ticks_around(&text, 3))
}

fn snippet(error: &CompilerError) -> String {
    unpainted(&crate::snippet::render(error))
}

/// Sentences that quote the trace, with each word that could be markup set as code.
pub fn prose(text: impl AsRef<[u8]>) -> String {
    let text = shorten(&one_line(text.as_ref()), 2 * LONGEST_SPAN);
    let mut out = String::new();
    for (run, is_code) in runs(&text) {
        let parts = if is_code {
            vec![code(run)]
        } else {
            run.split_inclusive(' ').map(word).collect()
        };
        for part in parts {
            // Two spans that touched would be read as the start of a longer one.
            if out.ends_with('`') && part.starts_with('`') {
                out.push(' ');
            }
            out += &part;
        }
    }
    out
}

fn word(text: &str) -> String {
    let bare = text.trim_end_matches(['.', ',', ';', ':', ' ']);
    let is_plain = |character: char| character.is_alphanumeric() || "-'".contains(character);
    let mut pieces = bare.trim_matches(['(', ')']).split('_');
    let is_word = pieces.all(|piece| !piece.is_empty() && piece.chars().all(is_plain));
    let is_number = bare
        .chars()
        .all(|character| character.is_ascii_digit() || ".,()".contains(character));
    if is_word || is_number {
        text.into()
    } else {
        code(bare) + &text[bare.len()..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_its_code() {
        assert_eq!(code("`a``\n"), "``` `a``\\n ```");
        assert_eq!(block("```\n# x"), "````text\n```\n# x\n````");
        assert_eq!(
            prose("See <b>, @all or [a](b)."),
            "See `<b>`, `@all` or `[a](b)`."
        );
        assert_eq!(
            prose("`a b`<i> in 1,024.5 x86_64."),
            "`a b` `<i>` in 1,024.5 x86_64."
        );
    }
}
