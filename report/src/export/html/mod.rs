//! The report as one page that needs no network.
//!
//! The template escapes all text. Sources and calls travel as JSON, and the page's script draws
//! only the lines in view, as text nodes.

mod calls;
mod devices;
mod sources;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use askama::Template;
use calls::CallList;
use clrr_analysis::Analysis;
use clrr_analysis::summary::Summary;
use devices::DeviceTable;
use sources::SourceView;

use crate::document::Document;
use crate::render::html::{ROWS, render, text};
use crate::summary;

#[derive(Template)]
#[template(path = "report/page.html")]
struct ReportPage<'a> {
    summary: &'a Summary,
    report: Document,
    findings: Option<&'a Document>,
    sources: SourceView,
    devices: DeviceTable,
    calls: CallList,
}

/// `findings`, such as those of a replay, go on top.
pub fn write(
    trace: &Analysis,
    path: &Path,
    findings: Option<&Document>,
    out: &mut dyn Write,
) -> Result<()> {
    let summary = summary::for_others(trace, path)?;
    let page = ReportPage {
        summary: &summary,
        report: summary::document(&summary),
        findings,
        sources: SourceView::of(trace, &summary),
        devices: DeviceTable::of(trace, &summary),
        calls: CallList::of(trace)?,
    };
    Ok(page.write_into(out)?)
}
