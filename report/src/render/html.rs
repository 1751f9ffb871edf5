//! A document as a part of the page, whose style sheet and script it counts on.
//!
//! The templates escape all text.

use std::fmt::Display;

use askama::Template;
use clrr_analysis::quote::{Printable, runs};
use clrr_analysis::words::shorten;

use crate::document::{
    Document, DocumentNode, Fragment, Limit, Markup, NodeKind, Panel, Passage, Tone,
};

/// Of a list or a table.
pub(crate) const ROWS: Limit = Limit::of(200);
const LONGEST_TEXT: usize = 200_000;

#[derive(Template)]
#[template(path = "report/document.html")]
struct DocumentHtml<'a> {
    panels: Vec<&'a Panel>,
}

#[derive(Template)]
#[template(path = "report/passage.html")]
struct PassageHtml<'a> {
    nodes: &'a [DocumentNode],
}

pub fn render(document: &Document) -> impl Display {
    let panels = document.verdict_first();
    DocumentHtml { panels }
}

fn passage(passage: &Passage) -> PassageHtml<'_> {
    let nodes = passage.nodes();
    PassageHtml { nodes }
}

fn class(tone: &Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Strong => "strong",
        Tone::Faint => "faint",
        Tone::Good => "good",
        Tone::Bad | Tone::Removed => "bad",
        Tone::Notable => "notable",
        Tone::Accent => "accent",
    }
}

/// Those that a table draws as a tag.
fn is_verdict(tone: &Tone) -> bool {
    matches!(tone, Tone::Good | Tone::Bad | Tone::Notable)
}

/// Each with whether it is code.
fn pieces(fragment: &Fragment) -> Vec<(String, bool)> {
    let text = shorten(&fragment.printable(), LONGEST_TEXT);
    match fragment.markup {
        Markup::Words => runs(&text).map(|(run, it)| (run.into(), it)).collect(),
        markup => vec![(text, markup == Markup::Code)],
    }
}

/// A page hides control characters as a terminal obeys them, so they are spelled out here too.
pub(crate) fn text(bytes: impl AsRef<[u8]>) -> String {
    shorten(&Printable(bytes.as_ref()).to_string(), LONGEST_TEXT)
}

fn last_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
