use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clrr_analysis::Analysis;
use clrr_analysis::diff::{Side, compare};
use clrr_report::diff;

use crate::files::open_trace;
use crate::output;

/// Say what differs between two traces: results, options, sources, devices and their answers
///
/// Addresses, times, the order of threads and scratch paths are not differences.
#[derive(clap::Args)]
pub struct Arguments {
    /// The first trace, usually of the run that works
    #[arg(value_name = "GOOD")]
    a: PathBuf,
    /// The second trace
    #[arg(value_name = "BAD")]
    b: PathBuf,
    /// Shorten nothing
    #[arg(short, long)]
    verbose: bool,
    /// Exit 1 if the traces differ
    #[arg(long)]
    exit_code: bool,
    /// Print every difference as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (a, b) = (open_trace(&arguments.a)?, open_trace(&arguments.b)?);
    let analyse = |trace, path: &PathBuf| {
        Analysis::of(trace).with_context(|| format!("cannot read {}", path.display()))
    };
    let (a, b) = (analyse(&a, &arguments.a)?, analyse(&b, &arguments.b)?);
    let report = compare([Side::of(&a, &arguments.a)?, Side::of(&b, &arguments.b)?])?;
    let document = diff::document(&report, arguments.verbose);
    output::result(&report, arguments.json, &document)?;
    let is_failure = arguments.exit_code && !report.same;
    Ok(ExitCode::from(u8::from(is_failure)))
}
