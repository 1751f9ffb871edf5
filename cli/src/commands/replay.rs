use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clrr_investigate::replayed::Conclusion;
use clrr_investigate::{Analysis, Edits, Error, Investigation, Scope, edits};
use clrr_report::replay::{self, Replayed};

use crate::drivers::{DeviceFlags, tolerance};
use crate::files::open_trace;
use crate::output;
use crate::page::PageFile;
use crate::terminal::Terminal;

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

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (path, trace) = (&arguments.trace, open_trace(&arguments.trace)?);
    let trace = &Analysis::of(&trace)?;
    let page = PageFile::reserve(arguments.html.as_deref(), arguments.force, path)?;
    let scope = Scope {
        call: arguments.call,
        until: arguments.until,
        edits: Edits {
            options: edits::with_options(trace, arguments.options.as_deref())?,
            builds: edits::from_folder(trace, arguments.sources.as_deref())?,
        },
        steps: arguments.step,
    };
    let terminal = Terminal::new("replay", scope.until.or(Some(trace.outline.calls())));
    let investigation = Investigation {
        timeout: arguments.devices.timeout,
        tolerance: arguments.tolerance,
        observer: terminal.clone(),
        ..Investigation::new(trace, path)
    };
    let targets = scope
        .check(trace)
        .and_then(|()| arguments.devices.choice().targets(trace, &*terminal));
    let report = match targets.and_then(|targets| investigation.replay(&targets, &scope)) {
        Err(Error::Unjudgeable(why)) => {
            output::note(why);
            return Ok(exit_code(Conclusion::CannotBeJudged));
        }
        report => report?,
    };
    terminal.finish();
    let document = replay::document(&Replayed {
        trace,
        path,
        scope: &scope,
        report: &report,
        is_verbose: arguments.verbose,
    });
    page.write(trace, &document)?;
    output::result(&report, arguments.json, &document)?;
    Ok(exit_code(report.conclusion))
}

fn exit_code(conclusion: Conclusion) -> ExitCode {
    ExitCode::from(match conclusion {
        Conclusion::NothingFails => 0,
        Conclusion::Fails => 1,
        Conclusion::CannotBeJudged => 125,
    })
}
