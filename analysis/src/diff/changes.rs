//! The differences between two traces.

use std::time::Duration;

use bstr::{BString, ByteSlice};
use serde::Serialize;
use similar::TextDiff;

/// After this long, a comparison of two texts settles for a longer patch.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Serialize)]
pub struct Comparison {
    pub a: BString,
    pub b: BString,
    pub same: bool,
    pub sections: Vec<Section>,
}

#[derive(Serialize)]
pub struct Section {
    /// `run`, `build`, `device`, `kernels` or `calls`.
    pub kind: &'static str,
    /// Safe for a terminal.
    pub title: String,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub what: BString,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Detail {
    /// `None` where a trace has no such thing.
    Values {
        a: Option<BString>,
        b: Option<BString>,
    },
    Options {
        a: BString,
        b: BString,
    },
    Text {
        patch: BString,
    },
}

impl Section {
    pub fn new(kind: &'static str, title: impl Into<String>) -> Section {
        Section {
            kind,
            title: title.into(),
            changes: Vec::new(),
        }
    }

    fn add(&mut self, what: impl Into<BString>, detail: Detail) {
        self.changes.push(Change {
            what: what.into(),
            detail,
        });
    }

    /// Each of these adds a change if the two differ.
    pub fn values(&mut self, what: impl Into<BString>, values: [Option<impl Into<BString>>; 2]) {
        let [a, b] = values.map(|value| value.map(Into::into));
        if a != b {
            self.add(what, Detail::Values { a, b });
        }
    }

    pub fn options(&mut self, [a, b]: [BString; 2]) {
        if a != b {
            self.add("options", Detail::Options { a, b });
        }
    }

    pub fn texts(&mut self, what: impl Into<BString>, [a, b]: [BString; 2]) {
        if a == b {
            return;
        }
        if a.lines().eq(b.lines()) {
            let endings = |text: BString| {
                format!(
                    "{} CRLF, {} LF",
                    text.find_iter("\r\n").count(),
                    text.find_iter("\n").count() - text.find_iter("\r\n").count()
                )
            };
            return self.values(
                [&what.into()[..], b", line endings"].concat(),
                [a, b].map(endings).map(Some),
            );
        }
        let mut patch = Vec::new();
        let diff = TextDiff::configure()
            .timeout(PATIENCE)
            .diff_lines(a.as_slice(), b.as_slice());
        diff.unified_diff()
            .context_radius(2)
            .to_writer(&mut patch)
            .expect("a vector takes any bytes");
        self.add(
            what,
            Detail::Text {
                patch: patch.into(),
            },
        );
    }
}

impl Comparison {
    pub fn new([a, b]: [BString; 2], mut sections: Vec<Section>) -> Comparison {
        sections.retain(|section| !section.changes.is_empty());
        Comparison {
            a,
            b,
            same: sections.is_empty(),
            sections,
        }
    }
}
