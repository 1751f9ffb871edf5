//! The commands to try next.

use std::path::Path;

use clrr_format::api::Function;
use serde::Serialize;

use super::builds::cached_programs;
use super::failures::Failure;
use crate::{Analysis, Origin, Outcome, RunEnd, quote};

#[derive(Serialize)]
pub struct Step {
    /// Ready for a shell. `COMMAND` stands for the application: a stranger's trace is not trusted
    /// to say what should be run.
    pub command: String,
    pub purpose: &'static str,
}

pub(super) fn steps(trace: &Analysis, main: Option<&Failure>, path: &Path) -> Vec<Step> {
    let name = quote::path(path);
    let step = |command, purpose| Step { command, purpose };
    let replay = step(
        format!("clrr replay {name} --all-devices"),
        "try each driver here",
    );
    let from_source = step(
        "clrr record --no-binaries -- COMMAND".into(),
        "record builds from source, which replay anywhere",
    );
    let dump_to = |call: u64| {
        let first = call.saturating_sub(20).max(1);
        step(
            format!("clrr dump {name} --range {first}-{call}"),
            "see the calls that led to it",
        )
    };
    let is_binary = |failure: &Failure| {
        failure.made_from == Some(Origin::Binary)
            || failure.function == Function::clCreateProgramWithBinary
    };
    let mut steps = match main {
        _ if trace.outline.calls() == 0 => Vec::new(),
        Some(failure) if failure.function == Function::clGetPlatformIDs => vec![step(
            "clrr devices".into(),
            "list the drivers, on the machine where it failed",
        )],
        Some(failure) if is_binary(failure) => {
            return vec![from_source];
        }
        Some(Failure {
            made_from: Some(Origin::Source | Origin::Programs),
            call,
            ..
        }) if trace
            .build_at(*call)
            .is_some_and(|it| !it.was_called_wrongly()) =>
        {
            let mut bisect = format!("clrr bisect {name} -o {}", bisect_folder(path));
            // By itself, bisect takes the last.
            let last = trace.distinct_builds().filter(|it| it.matters()).last();
            if last.is_some_and(|it| it.call.number != *call) {
                bisect += &format!(" --call {call}");
            }
            vec![step(bisect, "shrink it, and find a fix"), replay]
        }
        Some(failure)
            if failure.bearing.outcome == Outcome::Fatal
                && failure.function.name().starts_with("clGet") =>
        {
            vec![
                step(
                    format!("clrr mimic {name} -- COMMAND"),
                    "run the application against these devices",
                ),
                replay,
            ]
        }
        Some(failure) => vec![dump_to(failure.call), replay],
        None if !matches!(trace.end, RunEnd::Well | RunEnd::Unknown) && !trace.has_data() => {
            vec![
                step(
                    "clrr record --data -- COMMAND".into(),
                    "record the data too, so that replay can check results",
                ),
                replay,
            ]
        }
        None => vec![replay],
    };
    // A failed build from source stands alone; anything else may need the cached programs.
    let is_build = |failure: &Failure| failure.made_from.is_some();
    if cached_programs(&trace.builds) > 0 && !main.is_some_and(is_build) {
        steps.insert(0, from_source);
    }
    steps
}

/// The folder to suggest for `clrr bisect`, as a shell word.
pub fn bisect_folder(trace: &Path) -> String {
    let stem = Path::new(trace.file_stem().unwrap_or_default());
    quote::path(&stem.with_added_extension("bisect"))
}
