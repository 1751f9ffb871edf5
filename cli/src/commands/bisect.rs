mod failure;
mod report;
mod sections;
mod suspects;
mod workers;
mod wrong_result;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clrr_bisect::{Control, Findings, Progress, Search};
use clrr_format::Trace;
use clrr_replay::Target;
use clrr_source::{Job, Steps};
use indicatif::ProgressBar;

use self::failure::Unreduced;
use self::report::Report;
use self::workers::Workers;
use self::wrong_result::{Hunt, WrongResult};
use crate::drivers::{DeviceFlags, WHAT_TO_INSTALL, is_about_a_machine, seconds};
use crate::export::html;
use crate::export::html::PageFile;
use crate::files::{Draft, open_trace};
use crate::output;
use crate::present::quote::ticks_around;
use crate::present::{json, progress, words};

const MINIMAL: &str = "minimal";
const FIXED: &str = "fixed";
const REPORT: &str = "report.md";
const LINK_OPTIONS: &str = "link-options";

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
    #[arg(long, value_name = "X", value_parser = super::replay::tolerance)]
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
    let trace = open_trace(&arguments.trace)?;
    let good_trace = arguments.good.as_deref().map(open_trace).transpose()?;
    let draft = Draft::folder(&arguments.output, arguments.force)?;
    // The folder is not there yet, so a page inside it goes into its draft.
    let inside = arguments
        .html
        .as_ref()
        .and_then(|path| path.strip_prefix(&arguments.output).ok());
    let page = inside
        .map(|name| draft.path().join(name))
        .or(arguments.html.clone());
    let page = PageFile::reserve(page.as_deref(), arguments.force, &arguments.trace)?;
    let report = match investigate(&arguments, &trace, good_trace.as_ref(), &draft.path())? {
        Ok(report) => report,
        Err(unreduced) => {
            if unreduced.leaves_results_to_blame()
                && let Some(wrong) = find_wrong_result(&arguments, &trace, &draft.path())?
            {
                return deliver_wrong_result(&arguments, &trace, &wrong, page, draft);
            }
            page.write(&trace, || unreduced.page())?;
            if inside.is_some() {
                draft.finish()?;
            }
            if arguments.json {
                json::print(&unreduced)?;
            } else {
                output::print(&unreduced)?;
            }
            return Ok(unreduced.exit_code());
        }
    };
    let fixed = arguments.output.join(FIXED);
    if report.fix.is_none() && fixed.exists() {
        output::note(format_args!("{} is from an earlier run", fixed.display()));
    }
    std::fs::write(draft.path().join(REPORT), sections::markdown(&report))?;
    page.write(&trace, || sections::page(&report))?;
    draft.finish()?;
    if arguments.json {
        json::print(&report)?;
    } else {
        output::print(sections::terminal(&report))?;
    }
    Ok(report.exit_code())
}

/// Writes the folders of the results under `folder`.
fn investigate(
    arguments: &Arguments,
    trace: &Trace,
    good_trace: Option<&Trace>,
    folder: &Path,
) -> Result<Result<Report, Unreduced>> {
    let started = Instant::now();
    let suspects = suspects::in_trace(trace, arguments.call)?;
    if suspects.is_empty() {
        return Ok(Err(Unreduced::unjudged(suspects::why_none(trace)?)));
    }
    let targets = match arguments.devices.targets(trace) {
        Err(error) if is_about_a_machine(&error) => {
            return Ok(Err(Unreduced::unjudged(error.to_string())));
        }
        targets => targets?,
    };
    if targets.is_empty() {
        return Ok(Err(Unreduced::unjudged(WHAT_TO_INSTALL)));
    }
    let good_target = good_target(arguments, trace)?;
    let bar = progress::progress("bisect", None);
    let workers = Workers {
        targets: &targets,
        environment: &trace.processes()[suspects[0].process].environment,
        jobs: arguments.jobs.map(usize::from),
        control: Control {
            timeout: arguments
                .devices
                .timeout
                .unwrap_or(suspects::patience(trace, &suspects)),
            ..control(arguments, started, bar.clone())?
        },
    };
    let mut failure = match failure::find(&workers, trace, &suspects)? {
        Ok(failure) => failure,
        Err(unreduced) => return Ok(Err(unreduced)),
    };
    let good_program = good_trace
        .map(|good| suspects::counterpart(good, &failure.job))
        .transpose()?;
    let mut good_driver = good_target.as_ref().map(|target| workers.single(target));
    let search = Search {
        oracle: &mut failure.oracle,
        good_driver: good_driver.as_mut(),
        good_program: good_program.as_ref(),
    };
    let findings = search.run(&failure.job);
    bar.finish_and_clear();
    let findings = match findings {
        Ok(findings) => findings,
        Err(refusal) => return Ok(Err(refusal.into())),
    };
    write_folders(&findings, folder)?;
    Ok(Ok(Report::new(
        arguments,
        &failure,
        findings,
        good_target,
        started.elapsed(),
    )))
}

fn find_wrong_result(
    arguments: &Arguments,
    trace: &Trace,
    folder: &Path,
) -> Result<Option<WrongResult>> {
    if !trace.processes().iter().any(|process| process.has_data) {
        return Ok(None);
    }
    let (targets, good) = (
        arguments.devices.targets(trace)?,
        good_target(arguments, trace)?,
    );
    let bar = progress::progress("bisect", None);
    let hunt = Hunt {
        devices: &arguments.devices,
        tolerance: arguments.tolerance,
        control: &control(arguments, Instant::now(), bar.clone())?,
        on_progress: &|_, call| bar.set_message(format!("comparing launches, at call {call}")),
    };
    // A list of drivers is in order, as of their versions: the first is taken as right.
    let sides = match (&good, &targets[..]) {
        (None, [first, .., last]) => [Some(last), Some(first)],
        _ => [targets.first(), good.as_ref()],
    };
    let found = hunt.run(trace, &arguments.trace, sides, folder, &arguments.output)?;
    if found.is_none() {
        bar.finish_and_clear();
        output::note(match sides[1] {
            Some(_) => "no launch differs between the two devices",
            None => {
                "no launch makes a NaN or depends on a -cl option; name a device that computes right with --good-icd"
            }
        });
    }
    Ok(found)
}

fn deliver_wrong_result(
    arguments: &Arguments,
    trace: &Trace,
    wrong: &WrongResult,
    page: PageFile,
    draft: Draft,
) -> Result<ExitCode> {
    let text = output::Printable(wrong.describe().as_bytes()).to_string();
    let markdown = format!(
        "# A wrong result, reduced to one launch\n\n{0}\n{text}{0}\n",
        ticks_around(&text, 3)
    );
    std::fs::write(draft.path().join(REPORT), markdown)?;
    page.write(trace, || html::Findings {
        title: "Bisection",
        verdict: "A wrong result, reduced to one launch".into(),
        tone: html::Tone::Bad,
        parts: vec![html::Part::Code(text.clone())],
    })?;
    draft.finish()?;
    match arguments.json {
        true => json::print(wrong)?,
        false => output::print(text)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn good_target(arguments: &Arguments, trace: &Trace) -> Result<Option<Target>> {
    if arguments.good_icd.is_none() && arguments.good_device.is_none() {
        return Ok(None);
    }
    let mut flags = arguments.devices.clone();
    flags.all_devices = false;
    flags.drivers.icd = arguments.good_icd.iter().cloned().collect();
    flags.device = arguments.good_device.iter().cloned().collect();
    match flags.targets(trace)?.into_iter().next() {
        Some(target) => Ok(Some(target)),
        None => {
            bail!("the good driver has no device here; `clrr devices` lists those that there are")
        }
    }
}

fn control(arguments: &Arguments, started: Instant, bar: ProgressBar) -> Result<Control> {
    let interrupted = crate::interrupt::first_asks_to_stop()?;
    let on_progress = move |Progress {
                                activity,
                                builds,
                                bytes,
                            }| {
        let (builds, size) = (words::count(builds, "build"), words::size(bytes as u64));
        bar.set_message(format!("{builds}, {size}: {activity}"));
    };
    Ok(Control {
        timeout: arguments
            .devices
            .timeout
            .unwrap_or(clrr_replay::USUAL_TIMEOUT),
        deadline: arguments
            .budget
            .and_then(|budget| started.checked_add(budget)),
        interrupted,
        on_progress: Arc::new(on_progress),
    })
}

fn write_folders(findings: &Findings, folder: &Path) -> Result<()> {
    write_job(&findings.minimal, &folder.join(MINIMAL))?;
    findings
        .fix
        .iter()
        .try_for_each(|fix| write_job(&fix.program, &folder.join(FIXED)))
}

/// Each unit of a link has a folder of its own, unless it is the only one.
fn write_job(job: &Job, folder: &Path) -> Result<()> {
    match job.units.as_slice() {
        [only] => only.write_folder(folder)?,
        units => {
            for (number, unit) in (1..).zip(units) {
                unit.write_folder(&folder.join(format!("unit-{number}")))?;
            }
        }
    }
    if let Steps::Link(options) = &job.steps {
        std::fs::write(folder.join(LINK_OPTIONS), options)
            .context("cannot write the link's options")?;
    }
    Ok(())
}
