//! A document that can be pasted into an issue tracker.
//!
//! Whatever could be markup, a link or a mention stands inside code.

use clrr_analysis::quote::{one_line, runs, ticks_around};
use clrr_analysis::words::shorten;

use super::screen::{Screen, WIDEST};
use super::snippet;
use crate::document::{Document, Field, Language, Limit, Markup, NodeKind, Passage, Phrase};

/// The characters that GitHub takes.
pub const LONGEST: usize = 65_536;
const LONGEST_TEXT: usize = 12_000;
/// Of a list or a table.
const ITEMS: Limit = Limit::of(8);

/// A document that is too long has each of its parts shortened, so that none is lost.
pub fn render(document: &Document) -> String {
    let mut markdown = Markdown { room: LONGEST_TEXT };
    loop {
        let text = markdown.document(document);
        if text.len() <= LONGEST {
            return text;
        }
        markdown.room /= 2;
    }
}

struct Markdown {
    /// The characters of any one text, and ten times the nodes of any one passage.
    room: usize,
}

impl Markdown {
    fn document(&self, document: &Document) -> String {
        let mut out = String::new();
        for panel in document.verdict_first().iter().take(self.room) {
            let label = panel.label;
            out += &match panel.heading().map(|heading| self.phrase(heading)) {
                Some(heading) if out.is_empty() => format!("## {label}: {heading}\n"),
                Some(heading) => format!("\n### {label}\n\n**{heading}**\n"),
                None => format!("\n### {label}\n"),
            };
            out += &self.passage(&panel.body);
        }
        out
    }

    fn passage(&self, passage: &Passage) -> String {
        let (nodes, limit) = (passage.nodes(), Limit::of(self.room / 10));
        let (mut out, mut was_field) = (String::new(), false);
        let plain = |lines| fenced(Language::Plain, lines);
        for node in nodes.iter().take(limit.most) {
            let mut under = self.passage(&node.under);
            let text = match &node.kind {
                NodeKind::Gap => continue,
                NodeKind::Line(text) if under.is_empty() => self.phrase(text),
                NodeKind::Line(text) => {
                    under = textwrap::indent(&under, "  ");
                    format!("- {}", self.phrase(text))
                }
                NodeKind::Heading(it) | NodeKind::Fold(it) => format!("### {}", self.phrase(it)),
                NodeKind::Field(field) => self.field(field),
                NodeKind::Code(code) => {
                    let lines = code.lines(Limit::NONE, self.room).into_iter();
                    fenced(code.language, lines.map(|(_, line)| line).collect())
                }
                NodeKind::Error(error) => plain(vec![snippet::render(error, WIDEST, false)]),
                NodeKind::Table(rows, _) => self.table(rows),
                NodeKind::Steps(steps) => plain(Screen::PLAIN.steps(steps, usize::MAX)),
            };
            let is_field = matches!(&node.kind, NodeKind::Field(it) if !it.label.is_empty());
            let gap = if is_field && was_field { "" } else { "\n" };
            out.extend([gap, &text, "\n", &under]);
            was_field = is_field;
        }
        let rest = limit.rest(nodes.len().saturating_sub(limit.most), "");
        out.extend(rest.map(|rest| format!("\n{}\n", self.phrase(&rest))));
        out
    }

    fn field(&self, Field { label, items, .. }: &Field) -> String {
        let rest = ITEMS.rest(items.len().saturating_sub(ITEMS.most), "");
        let shown = items.iter().take(ITEMS.most).chain(&rest);
        let item = |it| format!("\n  - {}", self.phrase(it));
        let value: String = match &items[..] {
            [only] => format!(" {}", self.phrase(only)),
            _ => shown.map(item).collect(),
        };
        match label.is_empty() {
            true => value.trim_start().into(),
            false => format!("- **{}:**{value}", self.phrase(label)),
        }
    }

    fn table(&self, rows: &[Vec<Phrase>]) -> String {
        let rest = ITEMS.rest(rows.len().saturating_sub(ITEMS.most + 1), "");
        let rest = rest.map(|rest| vec![rest]);
        // A table is split at each bar, even inside code, so a look-alike stands for it.
        let cell = |it| format!(" {} |", self.phrase(it).replace('|', "\u{2223}"));
        let mut lines = Vec::new();
        for row in rows.iter().take(ITEMS.most + 1).chain(&rest) {
            lines.push(format!("|{}", String::from_iter(row.iter().map(cell))));
            if lines.len() == 1 {
                lines.push(format!("|{}", "---|".repeat(row.len())));
            }
        }
        lines.join("\n")
    }

    fn phrase(&self, phrase: &Phrase) -> String {
        let mut parts = Vec::new();
        for fragment in phrase.fragments() {
            let text = shorten(&one_line(fragment.printable().as_bytes()), self.room);
            if let Markup::Code | Markup::Name = fragment.markup {
                parts.push(code(&text));
                continue;
            }
            for (run, is_code) in runs(&text) {
                match is_code {
                    true => parts.push(code(run)),
                    false => parts.extend(run.split_inclusive(' ').map(word)),
                }
            }
        }
        let mut out = String::new();
        for part in parts {
            // Two spans that touched would be read as the start of a longer one.
            if out.ends_with('`') && part.starts_with('`') {
                out.push(' ');
            }
            out += &part;
        }
        out
    }
}

fn fenced(language: Language, lines: Vec<String>) -> String {
    let language = match language {
        Language::Plain => "text",
        Language::C => "c",
        Language::Diff => "diff",
    };
    let text = lines.join("\n");
    format!("{0}{language}\n{text}\n{0}", ticks_around(&text, 3))
}

fn code(text: &str) -> String {
    let is_padded = text.is_empty() || text.starts_with('`') || text.ends_with('`');
    let padding = if is_padded { " " } else { "" };
    format!("{0}{padding}{text}{padding}{0}", ticks_around(text, 1))
}

/// A word and the punctuation after it.
fn word(text: &str) -> String {
    let bare = text.trim_end_matches(['.', ',', ';', ':', ' ']);
    let is_plain = |character: char| character.is_alphanumeric() || "-'".contains(character);
    // Hyphens alone would start a list or draw a rule.
    let is_piece =
        |piece: &str| piece.chars().all(is_plain) && piece.contains(char::is_alphanumeric);
    let is_word = bare.trim_matches(['(', ')']).split('_').all(is_piece);
    let is_number = bare
        .chars()
        .all(|character| character.is_ascii_digit() || ".,()".contains(character));
    if is_word || is_number {
        text.into()
    } else {
        code(bare) + &text[bare.len()..]
    }
}
