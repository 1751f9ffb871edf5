//! A bug report that can be pasted into an issue tracker.
//!
//! Text from the trace stands only inside code, where nothing is markup, a link or a mention.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use askama::Template;
use clrr_format::Trace;

use super::summary_for_others;
use crate::output::Printable;
use crate::present::error::CompilerError;
use crate::present::quote::one_line;
use crate::present::words::{count, shorten};
use crate::summary::Summary;

/// Together these keep a report under the 65,536 characters that GitHub takes.
const LONGEST_SPAN: usize = 500;
const LONGEST_BLOCK: usize = 12_000;
const ROWS: usize = 8;

#[derive(Template)]
#[template(path = "report.md", escape = "none")]
struct Report<'a> {
    summary: &'a Summary,
}

pub fn write(trace: &Trace, path: &Path, out: &mut dyn Write) -> Result<()> {
    let summary = summary_for_others(trace, path)?;
    Ok(writeln!(
        out,
        "{}",
        Report { summary: &summary }.render()?.trim_end()
    )?)
}

/// More back-ticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max();
    "`".repeat(least.max(longest.unwrap_or(0) + 1))
}

fn code(text: impl AsRef<[u8]>) -> String {
    let text = shorten(&one_line(text.as_ref()), LONGEST_SPAN);
    let padding = if text.is_empty() || text.starts_with('`') || text.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{0}{padding}{text}{padding}{0}", fence(&text, 1))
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
    format!("{0}text\n{text}\n{0}", fence(&text, 3))
}

fn snippet(error: &CompilerError) -> String {
    anstream::adapter::strip_str(&error.render()).to_string()
}

/// Sentences that quote the trace, with each word that could be markup set as code.
fn prose(text: &str) -> String {
    let mut out = String::new();
    let text = shorten(&one_line(text.as_bytes()), 2 * LONGEST_SPAN);
    for word in text.split_inclusive(' ') {
        let (word, space) = word.split_at(word.trim_end().len());
        let bare = word.trim_end_matches(['.', ',', ';', ':']);
        let is_plain = |character: char| character.is_alphanumeric() || "-'".contains(character);
        let is_words = bare.trim_matches(['(', ')']).chars().all(is_plain);
        out += &if is_words { bare.into() } else { code(bare) };
        out.extend([&word[bare.len()..], space]);
    }
    out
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
    }
}
