mod edits;
mod overview;
mod page;
mod proof;
pub mod results;
mod text;
mod wording;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clrr_format::Trace;
use clrr_replay::report::Conclusion;
use clrr_replay::{Edits, Replay, Target};

use crate::drivers::{DeviceFlags, WHAT_TO_INSTALL, is_about_a_machine};
use crate::export::html::PageFile;
use crate::files::open_trace;
use crate::output;
use crate::present::json;
use crate::present::progress::progress;
use crate::present::quote::one_line;
use crate::present::value::Shown;

/// Re-issue a trace's calls on a driver here, and compare each with the recording
///
/// Exits as `git bisect run` expects: 0 if nothing fails here; 1 if a build fails, a call crashes
/// or hangs, a call that had succeeded fails, or recorded results differ; 125 if it cannot be
/// judged here.
#[derive(clap::Args)]
pub struct Arguments {
    /// The trace to replay
    trace: PathBuf,
    /// Judge this call only
    #[arg(long, value_name = "N")]
    call: Option<u64>,
    /// Stop after this call
    #[arg(long, value_name = "N")]
    until: Option<u64>,
    /// Build each source with these options in place of the recorded ones
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Option<std::ffi::OsString>,
    /// Build the sources in this edited `clrr export --as files`
    #[arg(long, value_name = "DIR")]
    sources: Option<PathBuf>,
    /// The relative error that floating-point results may have [default: 1e-4 for float, 1e-10
    /// for double, 1e-2 for half]
    #[arg(long, value_name = "X", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// Run launch by launch, even if no read-back gives cause to
    #[arg(long)]
    step: bool,
    /// List every build, call, answer and kernel, and whole logs
    #[arg(short, long)]
    verbose: bool,
    /// Also write the trace's report, with these results, as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write over that page if it exists
    #[arg(short, long, requires = "html")]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    devices: DeviceFlags,
}

pub fn tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or("give a number such as 1e-3, or 0 for equal results")
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let trace = open_trace(&arguments.trace)?;
    let calls = trace.outline()?.calls();
    for number in [arguments.call, arguments.until].into_iter().flatten() {
        ensure!(
            (1..=calls).contains(&number),
            "there is no call {number}: the trace has {calls}, which `clrr dump` lists"
        );
    }
    ensure!(
        arguments.call <= arguments.until.or(arguments.call),
        "--call lies after --until"
    );
    ensure!(
        !arguments.step || trace.processes().iter().any(|it| it.has_data),
        "--step needs a trace with data; record with `clrr record --data`"
    );
    let page = PageFile::reserve(arguments.html.as_deref(), arguments.force, &arguments.trace)?;
    let edits = Edits {
        options: edits::with_options(&trace, arguments.options.as_deref())?,
        builds: edits::from_folder(&trace, arguments.sources.as_deref())?,
    };
    if calls == 0 {
        output::note("the trace holds no OpenCL call, so there is nothing to replay");
        return Ok(exit_code(Conclusion::CannotBeJudged));
    }
    let targets = match arguments.devices.targets(&trace) {
        Ok(targets) if targets.is_empty() => return Ok(unjudged(WHAT_TO_INSTALL)),
        Err(error) if is_about_a_machine(&error) => return Ok(unjudged(error)),
        targets => targets?,
    };
    let bar = progress("replay", Some(arguments.until.unwrap_or(calls)));
    let on_progress = |target: &Target, call| {
        bar.set_position(call);
        bar.set_message(one_line(target.name().name.as_bytes()));
    };
    let replay = Replay {
        call: arguments.call,
        until: arguments.until,
        edits,
        tolerance: arguments.tolerance,
        always_steps: arguments.step,
        ..whole(&trace, &arguments.trace, &arguments.devices, &on_progress)
    };
    let mut report = replay.run(&targets)?;
    proof::prove_causes(&replay, &targets, &mut report)?;
    bar.finish_and_clear();
    page.write(&trace, || {
        page::findings(&replay, &report, arguments.verbose)
    })?;
    match arguments.json {
        true => json::print(&report),
        false => output::print(text::describe(&replay, &report, arguments.verbose)),
    }?;
    Ok(exit_code(report.conclusion))
}

/// A replay of all of a trace, as it was recorded.
pub fn whole<'a>(
    trace: &'a Trace,
    path: &'a Path,
    devices: &DeviceFlags,
    on_progress: &'a (dyn Fn(&Target, u64) + Sync),
) -> Replay<'a> {
    Replay {
        trace,
        path,
        timeout: devices.timeout,
        call: None,
        until: None,
        edits: Edits::default(),
        tolerance: None,
        always_steps: false,
        spell_answer: |query, bytes, pointer_size| {
            Shown::answer(query, bytes, pointer_size).to_string()
        },
        on_progress,
    }
}

fn unjudged(why: impl std::fmt::Display) -> ExitCode {
    output::note(why);
    exit_code(Conclusion::CannotBeJudged)
}

fn exit_code(conclusion: Conclusion) -> ExitCode {
    ExitCode::from(match conclusion {
        Conclusion::NothingFails => 0,
        Conclusion::Fails => 1,
        Conclusion::CannotBeJudged => 125,
    })
}
