//! A compiler's error, shown against the recorded source.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use bstr::BString;
use clrr_source::log::{self, Diagnostic, File};
use clrr_source::{Build, KERNEL_FILE, lex};
use serde::Serialize;

use super::quote::one_line;
use super::words::shorten;
use crate::output::{self, Printable};

/// The errors of one log that are looked up in the source.
const MOST_ERRORS: usize = 20;
/// What is kept of a long line on each side of the error. A source may be one line of megabytes.
const MOST_CONTEXT: usize = 400;
const LONGEST_MESSAGE: usize = 400;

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

    /// A few lines in colour, with no newline at the end.
    pub fn render(&self) -> String {
        let message = shorten(&one_line(&self.message), LONGEST_MESSAGE);
        let mut group = Group::with_title(Level::ERROR.primary_title(message));
        let (mut place, mut snippet) = (self.place(), None);
        if let Some(excerpt) = &self.excerpt {
            let [before, token, after] = [&excerpt.before, &excerpt.token, &excerpt.after]
                .map(|part| Printable(part).to_string());
            // The renderer counts the column itself, which is wrong in a shortened or escaped line.
            let counts_right = before.chars().count() + 1 == self.column.max(1);
            let file = self
                .file
                .as_ref()
                .filter(|_| counts_right)
                .map(|file| one_line(file));
            place.take_if(|_| counts_right);
            let span = before.len()..before.len() + token.len();
            let source = Snippet::source([before, token, after].concat())
                .line_start(self.line)
                .path(file);
            snippet = Some(source.annotation(AnnotationKind::Primary.span(span)));
        }
        group = group.elements(place.map(Origin::path)).elements(snippet);
        Renderer::styled()
            .term_width(output::width())
            .render(&[group])
    }
}
