//! The sources that the page shows, with the compiler's remarks in their places.

use bstr::ByteSlice;
use clrr_analysis::quote::{Printable, one_line};
use clrr_analysis::summary::Summary;
use clrr_analysis::words::{count, shorten, size};
use clrr_analysis::{Analysis, Origin};
use clrr_source::log::{self, Severity};
use clrr_source::{Build, lex};
use rustc_hash::FxHashMap;
use serde::Serialize;

const BUILDS: usize = 100;
const BYTES: usize = 8_000_000;
const MARKS: usize = 200;
const LONGEST_MESSAGE: usize = 400;

#[derive(Default, Serialize)]
pub struct SourceView {
    /// Each once, however many builds read it.
    texts: Vec<String>,
    pub builds: Vec<ShownBuild>,
    /// Says which builds are left out, if any are.
    #[serde(skip)]
    pub cap: Option<String>,
}

#[derive(Serialize)]
pub struct ShownBuild {
    pub call: u64,
    failed: bool,
    files: Vec<ShownFile>,
}

#[derive(Serialize)]
struct ShownFile {
    name: String,
    text: usize,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
struct Mark {
    /// From 0.
    line: usize,
    /// The UTF-16 units of the shown line that the compiler points to.
    span: [usize; 2],
    severity: &'static str,
    message: String,
}

impl SourceView {
    pub fn of(trace: &Analysis, summary: &Summary) -> SourceView {
        let main = summary.main_failure().map(|failure| failure.call);
        let mut listed: Vec<_> = summary.builds.iter().collect();
        listed.retain(|build| build.made_from == Origin::Source);
        listed.sort_by_key(|build| (Some(build.call) != main, !build.failed));

        let (mut sources, mut positions, mut bytes) =
            (SourceView::default(), FxHashMap::default(), 0);
        let first = listed.iter().take(BUILDS);
        for recorded in first.filter_map(|build| trace.build_at(build.call)) {
            let Ok(Some(build)) = trace.load_build(recorded) else {
                continue;
            };
            let texts = build.files().map(|file| build.text(file));
            let new = texts.filter(|text| !positions.contains_key(&text[..]));
            bytes += new.map(|text| text.len()).sum::<usize>();
            if bytes > BYTES {
                break;
            }
            let result = recorded.telling_result();
            let log = result.and_then(|result| trace.content(result.log).ok());
            let mut marks = marks(&build, &log.unwrap_or_default());
            let files = build.files().map(|file| {
                let known = positions.entry(build.text(file).into_owned());
                let text = *known.or_insert_with_key(|text| {
                    let lines = Vec::from_iter(lex::lines(text).map(|line| shown(&text[line])));
                    sources.texts.push(lines.join("\n"));
                    sources.texts.len() - 1
                });
                ShownFile {
                    name: one_line(build.name(file)),
                    text,
                    marks: marks.remove(&file).unwrap_or_default(),
                }
            });
            let files = files.collect();
            sources.builds.push(ShownBuild {
                call: recorded.call.number,
                failed: recorded.failed(),
                files,
            });
        }
        sources.cap = (sources.builds.len() < listed.len()).then(|| {
            format!(
                "This page has the sources of {} of {}, failed ones first, and stops at {BUILDS} builds or {}. clrr export --as files writes them all.",
                sources.builds.len(), count(listed.len(), "build"), size(BYTES as u64)
            )
        });
        sources
    }
}

fn shown(line: &[u8]) -> String {
    Printable(line.trim_end_with(|character| character == '\n' || character == '\r')).to_string()
}

fn marks(build: &Build, log: &[u8]) -> FxHashMap<clrr_source::FileId, Vec<Mark>> {
    let mut diagnostics = log::parse(log);
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
    let mut marks: FxHashMap<_, Vec<Mark>> = FxHashMap::default();
    for diagnostic in diagnostics.iter().take(MARKS) {
        let place = diagnostic.place.as_ref();
        let Some(location) = place.and_then(|place| build.locate(place)) else {
            continue;
        };
        let text = build.text(location.file);
        let mut tokens = lex::tokens(&text[location.offset..location.line.end]);
        let token = tokens.next().map_or(0, |token| token.raw.len());
        let units = |end| {
            shown(&text[location.line.start..end])
                .encode_utf16()
                .count()
        };
        let lines = lex::lines(&text).take_while(|line| line.start <= location.offset);
        marks.entry(location.file).or_default().push(Mark {
            line: lines.count().saturating_sub(1),
            span: [units(location.offset), units(location.offset + token)],
            severity: match diagnostic.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Note => "note",
            },
            message: shorten(&one_line(&diagnostic.message), LONGEST_MESSAGE),
        });
    }
    marks
}
