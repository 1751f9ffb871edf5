//! What scrubbing did to a trace, and what the copy still holds.

use std::path::Path;

use clrr_analysis::quote::{self, one_line};
use clrr_analysis::scrub::Scrubbed;
use clrr_analysis::words::{count, list, ranges, size};

use crate::document::{Document, Passage, code, name, phrase};

pub fn document(scrubbed: &Scrubbed, copy: &Path) -> Document {
    let (mut document, path) = (Document::default(), quote::path(copy));
    let out = document.plain_panel("Scrubbed");
    changes(out.line(phrase!("Wrote {}.", code(&path))), scrubbed);
    if scrubbed.data_kept {
        let out = out.line("The data stays in the copy: all contents of buffers, images and SVM, with any names in them.");
        let names = scrubbed.names_in_data.iter();
        let names = list(names.map(|it| format!("\"{}\"", one_line(it))), 8);
        if !names.is_empty() {
            out.line(format!(
                "It holds {names}, which cannot be replaced there without changing results."
            ));
        }
    }
    out.line("The copy still holds sources, headers, options, logs and kernel arguments.");
    let command = code(format!("clrr export {path} --as files -o DIR"));
    out.line(phrase!("To read them before you share it: {}", command));
    document
}

fn changes(out: &mut Passage, scrubbed: &Scrubbed) {
    for replaced in &scrubbed.names {
        let extent = match replaced.stays_in_code {
            true => {
                " in folders only: the code or the driver uses that word too, and there it stays"
            }
            false => "",
        };
        let [old, new] = [&replaced.name, &replaced.alias].map(name);
        out.line(phrase!("Replaced \"{}\" with \"{}\"{}.", old, new, extent));
    }
    if scrubbed.names.is_empty() {
        out.line("Found no home folder, user name or host name. Add other words with --name.");
    }
    let dropped = "Dropped command-line arguments and device UUIDs";
    if scrubbed.data_bytes_dropped > 0 {
        let data = size(scrubbed.data_bytes_dropped);
        out.line(format!("{dropped}, and {data} of data."));
        out.line("Without data, replay compares no results: --keep-data keeps it.");
    } else {
        out.line(format!("{dropped}."));
    }
    if scrubbed.unread_files_dropped > 0 {
        let files = count(scrubbed.unread_files_dropped, "file");
        out.line(format!(
            "Dropped the text of {files} that no build could read."
        ));
    }
    if scrubbed.binaries_dropped > 0 {
        let binaries = count(scrubbed.binaries_dropped, "program binary");
        out.line(format!("Dropped {binaries}, as paths inside one cannot be replaced. Their builds no longer replay:"));
        out.line("record with --no-binaries, or scrub with --keep-binaries.");
    }
    if scrubbed.binaries_kept > 0 {
        let binaries = count(scrubbed.binaries_kept, "program binary");
        out.line(format!("Kept {binaries} unchanged, which may hold paths."));
    }
    if !scrubbed.changed_builds.is_empty() {
        let calls = ranges(&scrubbed.changed_builds);
        out.line(format!(
            "Builds now find other headers than before, and may end differently: call {calls}."
        ));
    }
}
