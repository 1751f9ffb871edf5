use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use bstr::BString;
use clrr_analysis::scrub::{Choices, Scrubbed, scrub};
use clrr_analysis::{quote, words};
use clrr_report::progress::progress;
use clrr_report::{json, output};

use crate::files;
use crate::files::Draft;

/// Copy a trace without personal names, data and command-line arguments
///
/// Home folders, user names and host names are replaced in paths, options, sources and logs.
/// Spaces, quotes and non-ASCII letters in a path stay, so that a failure still reproduces.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to copy
    trace: PathBuf,
    /// Where to write the copy
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also replace this word, such as a project's or a machine's name. Can be repeated
    #[arg(long = "name", value_name = "WORD")]
    names: Vec<OsString>,
    /// Keep program binaries, although they may hold paths that cannot be replaced
    #[arg(long)]
    keep_binaries: bool,
    /// Keep the contents of buffers, images and SVM unchanged, so that replay can compare results
    #[arg(long)]
    keep_data: bool,
    /// Write over OUT if it exists
    #[arg(short, long)]
    force: bool,
    /// Print what was done as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let trace = files::open_trace(&arguments.trace)?;
    let draft = Draft::file(&arguments.output, arguments.force)?;
    let choices = Choices {
        names: arguments.names,
        keep_binaries: arguments.keep_binaries,
        keep_data: arguments.keep_data,
    };
    let bar = progress("scrubbing", Some(trace.outline()?.calls()));
    let scrubbed = scrub(&trace, &choices, &draft.path(), &|call| {
        bar.set_position(call)
    })
    .with_context(|| format!("cannot scrub {}", arguments.trace.display()))?;
    drop((trace, bar));
    draft.finish()?;
    if arguments.json {
        json::print(&scrubbed)?;
    } else {
        output::print(report(&scrubbed, &arguments.output)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn report(scrubbed: &Scrubbed, path: &Path) -> Result<String> {
    let path = quote::path(path);
    let mut out = format!("Wrote {path}.\n");
    for replaced in &scrubbed.names {
        let (name, alias) = (
            quote::one_line(&replaced.name),
            quote::one_line(&replaced.alias),
        );
        write!(out, "  Replaced \"{name}\" with \"{alias}\"")?;
        out += match replaced.stays_in_code {
            true => {
                " in folders only: the code or the driver uses that word too, and there it stays.\n"
            }
            false => ".\n",
        };
    }
    if scrubbed.names.is_empty() {
        out += "  Found no home folder, user name or host name. Add other words with --name.\n";
    }
    out += "  Dropped command-line arguments and device UUIDs";
    if scrubbed.data_bytes_dropped > 0 {
        write!(
            out,
            ", and {} of data",
            words::size(scrubbed.data_bytes_dropped)
        )?;
    }
    out += ".\n";
    if scrubbed.data_bytes_dropped > 0 {
        out += "  Without data, replay compares no results: --keep-data keeps it.\n";
    }
    if scrubbed.unread_files_dropped > 0 {
        let files = words::count(scrubbed.unread_files_dropped, "file");
        writeln!(
            out,
            "  Dropped the text of {files} that no build could read."
        )?;
    }
    if scrubbed.binaries_dropped > 0 {
        let binaries = words::count(scrubbed.binaries_dropped, "program binary");
        writeln!(
            out,
            "  Dropped {binaries}, as paths inside one cannot be replaced. Their builds no longer replay:"
        )?;
        out += "  record with --no-binaries, or scrub with --keep-binaries.\n";
    }
    if scrubbed.binaries_kept > 0 {
        let binaries = words::count(scrubbed.binaries_kept, "program binary");
        writeln!(out, "  Kept {binaries} unchanged, which may hold paths.")?;
    }
    if !scrubbed.changed_builds.is_empty() {
        let calls = words::ranges(&scrubbed.changed_builds);
        writeln!(
            out,
            "  Builds now find other headers than before, and may end differently: call {calls}."
        )?;
    }
    if scrubbed.data_kept {
        out += "The data stays in the copy: all contents of buffers, images and SVM, with any names in them.\n";
    }
    if !scrubbed.names_in_data.is_empty() {
        let cite = |name: &BString| format!("\"{}\"", quote::one_line(name));
        let names = words::list(scrubbed.names_in_data.iter().map(cite), 8);
        writeln!(
            out,
            "  It holds {names}, which cannot be replaced there without changing results."
        )?;
    }
    out += "The copy still holds sources, headers, options, logs and kernel arguments.\n";
    writeln!(
        out,
        "To read them before you share it: clrr export {path} --as files -o DIR"
    )?;
    Ok(out)
}
