//! The report as one page that needs no network.
//!
//! The template escapes all text. Sources and calls travel as JSON, and the page's script draws
//! only the lines in view, as text nodes.

mod calls;
mod devices;
mod findings;
mod sources;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use askama::Template;
use bstr::ByteSlice;
use clrr_format::Trace;

use super::summary_for_others;
use crate::files::Draft;
use crate::output::Printable;
use crate::present::words::{count, shorten};
use crate::summary::Summary;
use calls::CallList;
use devices::DeviceTable;
pub use findings::{Findings, Part, Tone};
use sources::Sources;

/// The rows of the tables of builds and of errors.
const ROWS: usize = 200;
const LONGEST_TEXT: usize = 200_000;

#[derive(Template)]
#[template(path = "report/page.html")]
struct Page<'a> {
    summary: &'a Summary,
    findings: Option<&'a Findings>,
    sources: Sources,
    devices: DeviceTable,
    calls: CallList,
}

pub fn write(
    trace: &Trace,
    path: &Path,
    findings: Option<&Findings>,
    out: &mut dyn Write,
) -> Result<()> {
    let summary = summary_for_others(trace, path)?;
    let page = Page {
        summary: &summary,
        findings,
        sources: Sources::of(trace, &summary)?,
        devices: DeviceTable::of(trace.outline()?, trace.processes(), &summary),
        calls: CallList::of(trace)?,
    };
    Ok(page.write_into(out)?)
}

fn last_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn line_count(text: &[u8]) -> String {
    count(text.trim_ascii_end().lines().count(), "line")
}

/// The file that `--html` names, if it names one. It is checked before the long work starts.
pub struct PageFile<'a> {
    draft: Option<Draft>,
    trace: &'a Path,
}

impl<'a> PageFile<'a> {
    pub fn reserve(path: Option<&Path>, force: bool, trace: &'a Path) -> Result<Self> {
        let draft = path
            .map(|path| Draft::beside_trace(path, force, trace))
            .transpose()?;
        Ok(PageFile { draft, trace })
    }

    pub fn write(self, trace: &Trace, findings: impl FnOnce() -> Findings) -> Result<()> {
        let page = |out: &mut dyn Write| write(trace, self.trace, Some(&findings()), out);
        self.draft.map_or(Ok(()), |draft| draft.write(page))
    }
}

/// A page hides control characters as a terminal obeys them, so they are spelled out here too.
fn text(bytes: impl AsRef<[u8]>) -> String {
    shorten(&Printable(bytes.as_ref()).to_string(), LONGEST_TEXT)
}
