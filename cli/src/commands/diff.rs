mod builds;
mod devices;
mod noise;
mod pairs;
mod report;
mod runs;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clrr_format::Trace;

use crate::present::json;
use crate::summary::Summary;
use crate::{files, output};
use report::Report;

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

/// One of the two traces.
struct Side<'a> {
    trace: &'a Trace,
    summary: Summary,
    noise: noise::Noise,
}

impl<'a> Side<'a> {
    fn of(trace: &'a Trace, path: &Path) -> Result<Self> {
        let summary =
            Summary::of(trace, path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Side {
            trace,
            summary,
            noise: noise::Noise::of(trace),
        })
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let traces = [
        files::open_trace(&arguments.a)?,
        files::open_trace(&arguments.b)?,
    ];
    let sides = [
        Side::of(&traces[0], &arguments.a)?,
        Side::of(&traces[1], &arguments.b)?,
    ];
    let mut sections = vec![runs::compare(&sides)?];
    sections.extend(builds::compare(&sides)?);
    sections.extend(devices::compare(&sides)?);
    sections.push(runs::compare_kernels(&sides)?);
    sections.push(runs::compare_calls(&sides)?);
    let report = Report::new(sides.map(|side| side.summary.trace), sections);
    match arguments.json {
        true => json::print(&report)?,
        false => output::print(report.render(arguments.verbose))?,
    }
    Ok(ExitCode::from(u8::from(
        arguments.exit_code && !report.same,
    )))
}
