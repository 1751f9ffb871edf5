//! The body of a panel: lines, fields, code and tables, each of which can have more under it.

use bstr::{BString, ByteSlice};
use clrr_analysis::CompilerError;
use clrr_analysis::quote::Printable;
use clrr_analysis::words::shorten;

use super::limit::Limit;
use super::phrase::{Phrase, Tone};

#[derive(Default)]
pub struct Passage(Vec<DocumentNode>);

pub struct DocumentNode {
    pub kind: NodeKind,
    pub under: Passage,
}

pub enum NodeKind {
    Line(Phrase),
    Heading(Phrase),
    /// The heading of details that a screen has no room for. They must hold no finding of their own.
    Fold(Phrase),
    Field(Field),
    Code(CodeBlock),
    Error(CompilerError),
    /// Rows, of which the first is the heading, and the columns that hold numbers.
    Table(Vec<Vec<Phrase>>, Vec<usize>),
    /// Commands to try next, each with its purpose.
    Steps(Vec<(Phrase, Phrase)>),
    /// An empty line, where nothing else sets things apart.
    Gap,
}

pub struct Field {
    /// If empty, it goes on from what is above it.
    pub label: Phrase,
    pub items: Vec<Phrase>,
    /// The items that a screen shows, and the lines of each on the widest screen.
    pub limit: Limit,
    pub lines: usize,
}

pub struct CodeBlock {
    pub language: Language,
    text: BString,
    /// The lines that a screen shows.
    pub limit: Limit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Plain,
    C,
    Diff,
}

impl Passage {
    pub fn nodes(&self) -> &[DocumentNode] {
        &self.0
    }

    /// Returns what is under the new node.
    pub fn add(&mut self, kind: NodeKind) -> &mut Passage {
        let under = Passage::default();
        &mut self.0.push_mut(DocumentNode { kind, under }).under
    }

    pub fn line(&mut self, text: impl Into<Phrase>) -> &mut Passage {
        self.add(NodeKind::Line(text.into()))
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = impl Into<Phrase>>) {
        lines.into_iter().for_each(|line| _ = self.line(line));
    }

    pub fn heading(&mut self, text: impl Into<Phrase>) -> &mut Passage {
        self.add(NodeKind::Heading(text.into()))
    }

    pub fn fold(&mut self, text: impl Into<Phrase>) -> &mut Passage {
        self.add(NodeKind::Fold(text.into()))
    }

    pub fn field(&mut self, label: impl Into<Phrase>, text: impl Into<Phrase>, lines: usize) {
        self.list(label, [text], Limit::NONE, lines);
    }

    /// A field of several items, or nothing if there are none.
    pub fn list(
        &mut self,
        label: impl Into<Phrase>,
        items: impl IntoIterator<Item = impl Into<Phrase>>,
        limit: Limit,
        lines: usize,
    ) {
        let field = Field {
            label: label.into(),
            items: items.into_iter().map(Into::into).collect(),
            limit,
            lines,
        };
        if field.items.iter().any(|item| !item.is_empty()) {
            self.add(NodeKind::Field(field));
        }
    }

    pub fn code(&mut self, language: Language, text: impl AsRef<[u8]>, limit: Limit) {
        self.add(NodeKind::Code(CodeBlock {
            language,
            text: text.as_ref().trim_ascii_end().into(),
            limit,
        }));
    }

    /// `numbers` are the columns that hold numbers.
    pub fn table(
        &mut self,
        heading: impl IntoIterator<Item = impl Into<Phrase>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Phrase>>>,
        numbers: impl IntoIterator<Item = usize>,
    ) {
        let heading = heading.into_iter().map(|it| Tone::Strong.on(it));
        let mut all = vec![Vec::from_iter(heading)];
        for row in rows {
            all.push(row.into_iter().map(Into::into).collect());
        }
        self.add(NodeKind::Table(all, numbers.into_iter().collect()));
    }

    /// Calls `add` for the first items, and says how many more there are.
    pub fn first<T>(&mut self, items: &[T], limit: Limit, noun: &str, add: impl Fn(&mut Self, &T)) {
        items.iter().take(limit.most).for_each(|it| add(self, it));
        self.lines(limit.rest(items.len().saturating_sub(limit.most), noun));
    }
}

impl CodeBlock {
    /// The first lines, printable and of `room` characters in all, and a line about the rest.
    pub fn lines(&self, limit: Limit, mut room: usize) -> Vec<(Tone, String)> {
        let mut lines = Vec::new();
        for line in self.text.lines().take(limit.most) {
            let tone = match (self.language, line) {
                (Language::Diff, [b'+', ..]) => Tone::Good,
                (Language::Diff, [b'-', ..]) => Tone::Removed,
                (Language::Diff, _) => Tone::Faint,
                _ => Tone::Plain,
            };
            let line = shorten(&Printable(line).to_string(), room);
            room = room.saturating_sub(line.len() + 1);
            lines.push((tone, line));
            if room == 0 {
                break;
            }
        }
        let rest = limit.rest(self.text.lines().count() - lines.len(), "line");
        let rest = rest.iter().flat_map(Phrase::fragments);
        lines.extend(rest.map(|it| (it.tone, format!("… {}", it.printable()))));
        lines
    }
}
