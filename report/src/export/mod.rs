//! A trace in forms that need no clrr.

pub mod c;
pub mod files;
pub mod html;
pub mod markdown;
pub mod perfetto;

use std::path::Path;

use anyhow::Result;
use clrr_analysis::summary::{Failure, Summary};
use clrr_analysis::words::{count, duration};
use clrr_analysis::{Analysis, Outcome};

/// A report's reader has the trace under its name alone, and should not learn where it was.
fn summary_for_others(trace: &Analysis, path: &Path) -> Result<Summary> {
    Ok(Summary::of(
        trace,
        path.file_name().map_or(path, Path::new),
    )?)
}

/// Where a failure was and what came of it, in a sentence that holds no text from the trace.
fn circumstances(summary: &Summary, failure: &Failure) -> String {
    let mut text = format!("Call {}", failure.call);
    if failure.count > 1 {
        text += &format!(", the first of {}", count(failure.count, "such failure"));
    }
    if summary.processes.len() > 1 {
        text += &format!(", in {}", summary.name_processes(&failure.processes));
    }
    text + match failure.bearing.outcome {
        Outcome::Fatal => "; the application got no further.",
        Outcome::InFlight => "; the recording ends inside it.",
        Outcome::CarriedOn => "; the application carried on.",
    }
}

fn other_failures(summary: &Summary) -> &[Failure] {
    &summary.failures[usize::from(summary.main_failure().is_some())..]
}

fn facts(summary: &Summary) -> Vec<String> {
    let builds: usize = summary.builds.iter().map(|build| build.count).sum();
    let mut facts = vec![
        summary.ending(),
        format!(
            "{} in {}",
            count(summary.calls, "call"),
            duration(summary.nanoseconds)
        ),
        count(builds, "build"),
    ];
    facts.extend(summary.mimicked.then(|| "under clrr mimic".into()));
    facts.extend((summary.processes.len() > 1).then(|| count(summary.processes.len(), "process")));
    facts.extend(
        summary
            .processes
            .first()
            .map(|process| process.system.clone()),
    );
    facts
}

fn left_out(summary: &Summary) -> Vec<String> {
    [summary.missing(), summary.damage.clone()].concat()
}

fn heading_without_failure(summary: &Summary) -> &'static str {
    match summary.failures.is_empty() {
        _ if summary.is_incomplete() => {
            "The trace is incomplete, and the part that it holds has no fatal failure"
        }
        true => "No OpenCL call failed",
        false => "No OpenCL call failed for good",
    }
}

fn next_commands(summary: &Summary) -> String {
    let width = summary
        .next
        .iter()
        .map(|step| step.command.chars().count())
        .max()
        .unwrap_or(0);
    let lines = summary
        .next
        .iter()
        .map(|step| format!("{:width$}  # {}\n", step.command, step.purpose));
    lines.collect()
}
