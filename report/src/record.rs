//! What a recording that has just ended holds.

use std::path::Path;

use anyhow::Result;
use clrr_analysis::summary::cached_programs;
use clrr_analysis::words::{count, size};
use clrr_analysis::{Analysis, quote};
use clrr_format::Sealed;

use crate::document::{Document, code, name, phrase};

/// One line, as it follows the application's own output.
pub fn document(trace: &Analysis, path: &Path, sealed: &Result<Sealed>) -> Document {
    let (calls, file) = (
        count(trace.outline.calls(), "call"),
        name(path.display().to_string()),
    );
    let mut line = phrase!("recorded {} in {} ({})", calls, file, size(trace.size()));
    line += match (trace.stop(), sealed) {
        (Some(stop), _) => format!(". Some of the run was not recorded, as {stop}"),
        (None, Ok(Sealed::Done)) => String::new(),
        (None, Ok(Sealed::StillWritten { pid })) => format!(
            ". Process {pid} is still recording; `clrr seal` compresses the trace once it has ended"
        ),
        (None, Err(error)) => format!(". It is whole, but could not be compressed: {error:#}"),
    };
    let gaps = trace.outline.processes.iter().flat_map(|it| &it.gaps);
    if let dropped @ 1.. = gaps.filter_map(|gap| gap.calls).sum::<u64>() {
        let calls = count(dropped, "older call");
        line += format!(". {calls} gave way to keep it under --max-size");
    }
    if let cached @ 1.. = cached_programs(&trace.builds) {
        let programs = count(cached, "cached program");
        line += format!(
            ". It lacks the source of {programs}; to replay on other devices, record with --no-binaries"
        );
    }
    let next = code(format!("clrr show {}", quote::path(path)));
    let mut document = Document::default();
    let out = document.plain_panel("Recorded");
    out.line(phrase!("{}. Next: {}", line, next));
    document
}
