//! A compiler's error, shown against the recorded source.

use bstr::BString;
use clrr_source::log::{self, Diagnostic, File};
use clrr_source::{Build, KERNEL_FILE, lex};
use serde::Serialize;

use super::quote::one_line;

/// The errors of one log that are looked up in the source.
const MOST_ERRORS: usize = 20;
/// What is kept of a long line on each side of the error. A source may be one line of megabytes.
const MOST_CONTEXT: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CompilerError {
    pub message: BString,
    /// The recorded path of a header, or `kernel.cl` for the program's own source.
    pub file: Option<BString>,
    /// From 1; 0 when the log has none.
    pub line: usize,
    pub column: usize,
    pub excerpt: Option<Excerpt>,
}

/// A line of the source, split around the token that the error points to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Excerpt {
    pub before: BString,
    pub token: BString,
    pub after: BString,
}

impl CompilerError {
    /// The first errors of a log whose paths are those of the recording.
    pub fn all_in(log: &[u8], build: Option<&Build>) -> Vec<CompilerError> {
        let errors = log::errors(log).into_iter().take(MOST_ERRORS);
        errors
            .map(|error| CompilerError::new(error, build))
            .collect()
    }

    fn new(Diagnostic { place, message, .. }: Diagnostic, build: Option<&Build>) -> Self {
        let (line, column) = place
            .as_ref()
            .map_or((0, 0), |place| (place.line, place.column));
        let located = build.zip(place.as_ref()).and_then(|(build, place)| {
            let location = build.locate(place)?;
            let text = build.text(location.file);
            let (before, rest) =
                text[location.line.clone()].split_at(location.offset - location.line.start);
            let rest = &rest[..rest.len().min(MOST_CONTEXT)];
            let length = lex::tokens(rest).next().map_or(0, |token| token.raw.len());
            let excerpt = Excerpt {
                before: before[before.len().saturating_sub(MOST_CONTEXT)..].into(),
                token: rest[..length].into(),
                after: rest[length..].into(),
            };
            Some((build.name(location.file).to_owned(), excerpt))
        });
        let (file, excerpt) = located.unzip();
        let file = file.or(place.map(|place| match place.file {
            File::Main => KERNEL_FILE.into(),
            File::Header(path) => path,
        }));
        CompilerError {
            message,
            file,
            line,
            column,
            excerpt,
        }
    }

    /// `file:line:column`, if the error has a place.
    pub fn place(&self) -> Option<String> {
        let file = one_line(self.file.as_ref()?);
        Some(match self.column {
            0 => format!("{file}:{}", self.line),
            column => format!("{file}:{}:{column}", self.line),
        })
    }
}
