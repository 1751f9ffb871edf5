//! What a replay or a bisection found, for the top of the page.

pub struct Findings {
    /// `Replay` or `Bisection`.
    pub title: &'static str,
    pub verdict: String,
    pub tone: Tone,
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Notable,
    Plain,
}

pub enum Part {
    Heading(String),
    Paragraph(String),
    Code(String),
    Diff(String),
    /// The first row is the heading.
    Table(Vec<Vec<(String, Tone)>>),
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        match self {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Notable => "notable",
            Tone::Plain => "",
        }
    }

    pub(super) fn of_diff(line: &str) -> Tone {
        match line.as_bytes() {
            [b'+', ..] => Tone::Good,
            [b'-', ..] => Tone::Bad,
            _ => Tone::Plain,
        }
    }
}
