use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clrr_investigate::bisect::{Bisection, FIXED, REPORT, Request, Verdict};
use clrr_investigate::{Analysis, Choice, Investigation};
use clrr_report::bisection;
use clrr_report::render::markdown;

use crate::drivers::{DeviceFlags, seconds, tolerance};
use crate::files::{Draft, open_trace};
use crate::page::PageFile;
use crate::terminal::Terminal;
use crate::{interrupt, output};

/// Shrink a failing build to a few lines, and search for a fix
///
/// Writes DIR/report.md, DIR/minimal/ and, if a fix was found, DIR/fixed/. With several drivers,
/// works on the first that fails. Ctrl-C keeps the best result so far.
///
/// If every build succeeds and the trace has data, finds the first launch that goes wrong and the
/// options that this depends on, and writes that launch as DIR/launch.cltrace.
///
/// Exits 0 if the failure was reproduced and shrunk, 1 if it does not reproduce or comes and goes,
/// and 125 if it cannot be judged here.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace of a run that failed
    trace: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write over the results of an earlier run
    #[arg(short, long)]
    force: bool,
    /// Work on this build [default: the last that failed]
    #[arg(long, value_name = "N")]
    call: Option<u64>,
    /// The trace of a run that worked: find which difference from it causes the failure
    #[arg(long, value_name = "TRACE")]
    good: Option<PathBuf>,
    /// Keep the reproducer building on this driver, or take its results as right
    #[arg(long, value_name = "FILE")]
    good_icd: Option<PathBuf>,
    /// The same, for this device
    #[arg(long, value_name = "TEXT|INDEX")]
    good_device: Option<String>,
    /// Stop after this long, with the best result so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// For a wrong result, the relative error that floating-point results may have
    #[arg(long, value_name = "X", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// Builds to run at once [default: one for each core, up to 8]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Also write the trace's report, with these results, as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    devices: DeviceFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (path, trace) = (&arguments.trace, open_trace(&arguments.trace)?);
    let good_trace = arguments.good.as_deref().map(open_trace).transpose()?;
    let (trace, good_trace) = (
        &Analysis::of(&trace)?,
        good_trace.as_ref().map(Analysis::of).transpose()?,
    );
    let draft = Draft::folder(&arguments.output, arguments.force)?;
    // The folder is not there yet, so a page inside it goes into its draft.
    let inside = arguments
        .html
        .as_ref()
        .and_then(|path| path.strip_prefix(&arguments.output).ok());
    let page = inside
        .map(|name| draft.path().join(name))
        .or(arguments.html.clone());
    let page = PageFile::reserve(page.as_deref(), arguments.force, path)?;

    let terminal = Terminal::new("bisect", None);
    let investigation = Investigation {
        timeout: arguments.devices.timeout,
        tolerance: arguments.tolerance,
        observer: terminal.clone(),
        ..Investigation::new(trace, path)
    };
    let found = investigation.bisect(&Request {
        devices: &arguments.devices.choice(),
        good_device: arguments.good_choice().as_ref(),
        good_trace: good_trace.as_ref(),
        call: arguments.call,
        jobs: arguments.jobs.map(usize::from),
        budget: arguments.budget,
        interrupted: interrupt::first_asks_to_stop()?,
        folder: &draft.path(),
        final_folder: &arguments.output,
    })?;
    terminal.finish();

    let fixed = arguments.output.join(FIXED);
    if matches!(&found, Bisection::Reduced(it) if it.fix.is_none()) && fixed.exists() {
        output::note(format_args!("{} is from an earlier run", fixed.display()));
    }
    let document = bisection::document(&found);
    let has_report = !matches!(found, Bisection::Unreduced(_));
    if has_report {
        std::fs::write(draft.path().join(REPORT), markdown::render(&document))?;
    }
    page.write(trace, &document)?;
    if has_report || inside.is_some() {
        draft.finish()?;
    }
    output::result(&found, arguments.json, &document)?;
    Ok(ExitCode::from(match found.verdict() {
        Verdict::Reduced => 0,
        Verdict::NotReproduced | Verdict::Flaky => 1,
        Verdict::CannotBeJudged => 125,
    }))
}

impl Arguments {
    fn good_choice(&self) -> Option<Choice> {
        let mut choice = self.devices.choice();
        choice.drivers.icd = self.good_icd.iter().cloned().collect();
        choice.devices = self.good_device.iter().cloned().collect();
        choice.all = false;
        (self.good_icd.is_some() || self.good_device.is_some()).then_some(choice)
    }
}
