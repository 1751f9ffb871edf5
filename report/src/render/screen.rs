//! A document as text for a terminal.

use anstyle::{AnsiColor, Reset, Style};
use clrr_analysis::words::shorten;
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use super::snippet;
use crate::document::{
    CodeBlock, Document, Field, Fragment, NodeKind, Opening, Passage, Phrase, Tone, phrase,
};

pub const WIDEST: usize = 120;
pub const NARROWEST: usize = 60;
/// The width of the column of labels.
const MARGIN: usize = 14;
const FINDING_LINES: usize = 3;
/// Of a line of code, unless all of the code is asked for.
const LONGEST_LINE: usize = 400;

#[derive(Clone, Copy)]
pub struct Screen {
    /// It is taken to be from [`NARROWEST`] to [`WIDEST`].
    pub width: usize,
    pub is_coloured: bool,
}

pub(crate) fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Strong => Style::new().bold(),
        Tone::Faint => Style::new().dimmed(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
        Tone::Notable => AnsiColor::Yellow.on_default().bold(),
        Tone::Accent => AnsiColor::Cyan.on_default(),
        Tone::Removed => AnsiColor::Red.on_default(),
    }
}

fn gap(out: &mut String) {
    if !out.is_empty() && !out.ends_with("\n\n") {
        out.push('\n');
    }
}

impl Screen {
    pub const PLAIN: Screen = Screen {
        width: WIDEST,
        is_coloured: false,
    };

    pub fn render(mut self, document: &Document) -> String {
        self.width = self.width.clamp(NARROWEST, WIDEST);
        let mut out = String::new();
        for panel in document.panels() {
            gap(&mut out);
            if let Opening::Finding(finding) = &panel.opening {
                let lines = self.wrap(finding, FINDING_LINES);
                out += &(self.labelled(panel.tone.on(panel.label), lines).join("\n") + "\n");
            }
            self.passage(&mut out, &panel.body, 0);
        }
        out
    }

    fn passage(self, out: &mut String, passage: &Passage, indent: usize) {
        let room = self.width - MARGIN;
        for node in passage.nodes() {
            if let NodeKind::Heading(_) | NodeKind::Gap = node.kind {
                gap(out);
            }
            let lines = match &node.kind {
                NodeKind::Fold(_) | NodeKind::Gap => continue,
                NodeKind::Line(text) | NodeKind::Heading(text) => vec![self.phrase(text)],
                NodeKind::Field(field) => self.field(field),
                NodeKind::Code(code) => self.code(code),
                NodeKind::Error(it) => vec![snippet::render(it, self.width, self.is_coloured)],
                NodeKind::Table(rows, numbers) => self.table(rows, numbers),
                NodeKind::Steps(steps) => self.labelled("Next".into(), self.steps(steps, room)),
            };
            for line in lines.iter().flat_map(|it| it.split('\n')) {
                // White space at the end of code can be the fault.
                let is_code = matches!(node.kind, NodeKind::Code(_)) && !line.trim().is_empty();
                let line = format!("{:indent$}{line}", "");
                out.extend([if is_code { &line } else { line.trim_end() }, "\n"]);
            }
            self.passage(out, &node.under, indent + 2);
        }
    }

    fn paint(self, tone: Tone, text: &str) -> String {
        match self.is_coloured {
            true => format!("{0}{text}{0:#}", style(tone)),
            false => text.into(),
        }
    }

    fn phrase(self, phrase: &Phrase) -> String {
        let paint = |it: &Fragment| self.paint(it.tone, &it.printable());
        phrase.fragments().iter().map(paint).collect()
    }

    /// As much as `most` of the widest lines hold, so that a narrow terminal loses none of it.
    fn wrap(self, phrase: &Phrase, most: usize) -> Vec<String> {
        let (text, room) = (self.phrase(phrase), self.width - MARGIN);
        if display_width(&text) < room && !text.contains('\n') {
            return vec![text];
        }
        let most = (most.max(1) * (WIDEST - MARGIN)).div_ceil(room);
        let options = Options::new(room - 2).word_splitter(WordSplitter::NoHyphenation);
        let wrapped = textwrap::wrap(&text, options).into_iter();
        let mut lines: Vec<String> = wrapped.map(String::from).collect();
        if lines.len() > most {
            // Code loses its middle: options end with their folders, and a call with its status.
            let tail = if phrase.is_code() { most / 2 } else { 0 };
            lines.drain(most - tail..lines.len() - tail);
            let reset = self.is_coloured.then(|| Reset.to_string());
            lines[most - tail - 1] += &format!(" …{}", reset.unwrap_or_default());
        }
        lines
    }

    fn labelled(self, label: Phrase, lines: Vec<String>) -> Vec<String> {
        let mut label = self.phrase(&Tone::Strong.on(label));
        let line = |line| {
            let padding = MARGIN.saturating_sub(display_width(&label)).max(1);
            format!("{}{:padding$}{line}", std::mem::take(&mut label), "")
        };
        lines.into_iter().map(line).collect()
    }

    fn field(self, field: &Field) -> Vec<String> {
        let (items, most) = (&field.items, field.limit.most);
        // The line about the rest takes the place of an item.
        let most = most.saturating_sub(usize::from(items.len() > most));
        let shown = items.len().min(most);
        let rest = field.limit.rest(items.len() - shown, "");
        let lines = items[..shown].iter().chain(&rest);
        let lines = lines.flat_map(|item| self.wrap(item, field.lines));
        self.labelled(field.label.clone(), lines.collect())
    }

    fn code(self, code: &CodeBlock) -> Vec<String> {
        let is_whole = code.limit.most == usize::MAX;
        let longest = if is_whole { usize::MAX } else { LONGEST_LINE };
        let line = |(tone, it): (_, String)| self.paint(tone, &shorten(&it, longest));
        let lines = code.lines(code.limit, usize::MAX).into_iter();
        lines.map(|it| format!("  {}", line(it))).collect()
    }

    fn table(self, rows: &[Vec<Phrase>], numbers: &[usize]) -> Vec<String> {
        let mut lines = vec![String::new(); rows.len()];
        for column in 0..rows.iter().map(Vec::len).max().unwrap_or(0) {
            let cell = |row: &Vec<Phrase>| row.get(column).map(|it| self.phrase(it));
            let cells = Vec::from_iter(rows.iter().map(|row| cell(row).unwrap_or_default()));
            let width = cells.iter().map(|it| display_width(it)).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(&cells) {
                let padding = &" ".repeat(width - display_width(cell));
                let gap = if column == 0 { "" } else { "  " };
                match numbers.contains(&column) {
                    true => line.extend([gap, padding, cell]),
                    false => line.extend([gap, cell, padding]),
                }
            }
        }
        lines.iter().map(|line| line.trim_end().into()).collect()
    }

    /// Commands are never cut, so their purposes give way.
    pub(super) fn steps(self, steps: &[(Phrase, Phrase)], room: usize) -> Vec<String> {
        let mut rows = Vec::new();
        for (command, purpose) in steps.iter().cloned() {
            let comment = Tone::Faint.on(phrase!("# {}", purpose));
            rows.push(vec![Tone::Accent.on(command), comment]);
        }
        let lines = self.table(&rows, &[]);
        match lines.iter().all(|it| display_width(it) <= room) {
            true => lines,
            false => rows.iter().map(|row| self.phrase(&row[0])).collect(),
        }
    }
}
