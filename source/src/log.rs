//! Compiler logs, whose form differs with every driver.

use std::ops::Range;

use bstr::{BString, ByteSlice};
use serde::Serialize;

use crate::{Build, FileId, Resolver, lex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

const LABELS: [(&str, Severity); 7] = [
    ("fatal error", Severity::Error),
    ("catastrophic error", Severity::Error),
    ("error", Severity::Error),
    ("fatal", Severity::Error),
    ("warning", Severity::Warning),
    ("note", Severity::Note),
    ("remark", Severity::Note),
];

/// Lines that report an error with no label.
const UNLABELLED_ERRORS: [&str; 6] = [
    "Invalid build option",
    "Unrecognized build options",
    "Cannot find symbol",
    "Unresolved external reference",
    "Error in processing command line",
    "Symbols not found",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum File {
    /// The program's own source, whatever the driver calls it.
    Main,
    /// The path as the log has it.
    Header(BString),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    pub file: File,
    /// From 1.
    pub line: usize,
    /// In bytes, from 1. 0 if the log has none.
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    /// `None` for what a linker or an option parser says.
    pub place: Option<Place>,
    pub severity: Severity,
    pub message: BString,
}

/// A [`Place`] in the texts of a build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: FileId,
    /// In the file's text.
    pub offset: usize,
    /// The line that holds it, without its ending.
    pub line: Range<usize>,
}

/// The diagnostics in `log`, in order. Quoted source lines and chatter are left out.
pub fn parse(log: &[u8]) -> Vec<Diagnostic> {
    own_lines(log).filter_map(parse_line).collect()
}

/// The lines that are the compiler's own words, and not source that it quotes or marks.
pub(crate) fn own_lines(log: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_caret = |line: &[u8]| line.contains(&b'^') && line.iter().all(|b| b" \t^~|".contains(b));
    let mut lines = log.lines().map(<[u8]>::trim_ascii_end).peekable();
    // A diagnostic at the end of a file has a caret right under it, with no source between.
    let mut follows_diagnostic = false;
    std::iter::from_fn(move || {
        loop {
            let line = lines.next()?;
            let is_marked = follows_diagnostic && lines.peek().is_some_and(|next| is_caret(next));
            let is_own = !is_marked && !is_caret(line) && !line.starts_with(b" ");
            follows_diagnostic = is_own && split_at_label(line).is_some();
            if is_own {
                return Some(line);
            }
        }
    })
}

/// The diagnostics that are errors.
pub fn errors(log: &[u8]) -> Vec<Diagnostic> {
    let mut all = parse(log);
    all.retain(|diagnostic| diagnostic.severity == Severity::Error);
    all
}

/// What a message has in single quotes.
pub fn quoted(message: &[u8]) -> impl Iterator<Item = &[u8]> {
    message.split_str("'").skip(1).step_by(2)
}

fn parse_line(line: &[u8]) -> Option<Diagnostic> {
    let Some((before, severity, after)) = split_at_label(line) else {
        let start = UNLABELLED_ERRORS
            .iter()
            .find_map(|phrase| line.find(phrase))?;
        return Some(Diagnostic {
            place: None,
            severity: Severity::Error,
            message: line[start..].into(),
        });
    };
    let (place, message) = match before.trim_end_with(|c| c == ':' || c == ' ') {
        // PoCL puts the place after the label.
        b"" => match split_leading_place(after) {
            Some((place, message)) => (Some(place), message),
            None => (None, after),
        },
        before => (parse_place(before), after),
    };
    let message = message.into();
    Some(Diagnostic {
        place,
        severity,
        message,
    })
}

/// Finds the first label that is a word of its own and has a colon after it.
fn split_at_label(line: &[u8]) -> Option<(&[u8], Severity, &[u8])> {
    line.find_iter(":").find_map(|colon| {
        let head = line[..colon].trim_ascii_end();
        LABELS.iter().find_map(|&(label, severity)| {
            let (before, word) = head.split_at(head.len().checked_sub(label.len())?);
            let stands_alone = before.last().is_none_or(|byte| b" :".contains(byte));
            (stands_alone && word.eq_ignore_ascii_case(label.as_bytes()))
                .then(|| (before, severity, line[colon + 1..].trim_ascii_start()))
        })
    })
}

fn split_leading_place(text: &[u8]) -> Option<(Place, &[u8])> {
    if let Some((place, rest)) = text.split_once_str(" <Spelling=") {
        return Some((parse_place(place)?, rest.split_once_str(">: ")?.1));
    }
    text.find_iter(": ")
        .find_map(|at| Some((parse_place(&text[..at])?, &text[at + 2..])))
}

/// Reads `file:line:column`, `file:line` or `"file", line N`.
fn parse_place(text: &[u8]) -> Option<Place> {
    let number = |digits: &[u8]| digits.to_str().ok()?.parse::<usize>().ok();
    let split = |text| {
        let (rest, last) = <[u8]>::rsplit_once_str(text, ":")?;
        Some((rest, number(last)?))
    };
    let (name, line, column) = match text.rsplit_once_str("\", line ") {
        Some((name, line)) => (name.strip_prefix(b"\"")?, number(line)?, 0),
        None => {
            let (rest, last) = split(text)?;
            split(rest).map_or((rest, last, 0), |(name, line)| (name, line, last))
        }
    };
    let file = if is_main(name) {
        File::Main
    } else {
        File::Header(name.into())
    };
    (line > 0).then_some(Place { file, line, column })
}

fn is_main(path: &[u8]) -> bool {
    let name = crate::PathStyle::Windows.split(path).1;
    let is_temporary = |prefix: &str| name.starts_with(prefix.as_bytes()) && name.ends_with(b".cl");
    matches!(
        name,
        b"input.cl" | b"<kernel>" | b"<program source>" | b"<source>" | b"<stdin>"
    ) || matches!(name, b"program_source" | b"CompileSource" | b"")
        || path.iter().all(u8::is_ascii_digit)
        || ["tempfile", "OCL"].into_iter().any(is_temporary)
}

impl Build {
    /// Where `place` is. `None` if it is in one of the driver's own files, or past a file's end.
    pub fn locate(&self, place: &Place) -> Option<Location> {
        let file = match &place.file {
            File::Main => FileId::Main,
            File::Header(path) => self.file_named(path)?,
        };
        let line = lex::lines(&self.text(file)).nth(place.line.checked_sub(1)?)?;
        let offset = line.start + place.column.saturating_sub(1).min(line.len());
        Some(Location { file, offset, line })
    }

    /// Drivers copy embedded headers to folders of their own, so the end of a path may have to do.
    fn file_named(&self, path: &[u8]) -> Option<FileId> {
        let style = self.includes.style;
        Resolver::new(self).at(path).or_else(|| {
            self.files().skip(1).find(|&file| {
                let name = self.name(file);
                style.folder_holding(path, name).is_some()
                    || (!style.is_absolute(path) && style.folder_holding(name, path).is_some())
            })
        })
    }
}
