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
use calls::CallList;
use clrr_analysis::Analysis;
use clrr_analysis::quote::Printable;
use clrr_analysis::summary::Summary;
use clrr_analysis::words::{count, shorten};
use devices::DeviceTable;
use sources::Sources;

use super::summary_for_others;

pub use findings::{Findings, Part, Tone};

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
    trace: &Analysis,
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

/// A page hides control characters as a terminal obeys them, so they are spelled out here too.
fn text(bytes: impl AsRef<[u8]>) -> String {
    shorten(&Printable(bytes.as_ref()).to_string(), LONGEST_TEXT)
}
