//! Finds the driver and the build that fail, or says why there are none.

use std::fmt;
use std::process::ExitCode;

use anyhow::Result;
use clrr_bisect::{Halt, Oracle, Refusal};
use clrr_format::{RecordedBuild, Trace};
use clrr_replay::DeviceName;
use clrr_source::{Ending, Job, Signature};
use serde::Serialize;

use super::suspects::Suspect;
use super::workers::Workers;
use crate::causes::{FailedBuild, LookAlike};
use crate::export::html::{Findings, Part, Tone};
use crate::output::Printable;
use crate::present::words;

pub const CANNOT_BE_JUDGED: u8 = 125;

pub struct Failure {
    pub call: u64,
    pub function: &'static str,
    pub job: Job,
    /// How the build ended when it was recorded, if it returned.
    pub recorded: Option<Signature>,
    pub look_alike: Option<LookAlike>,
    pub device: DeviceName,
    /// The devices before it in the list, on which nothing fails.
    pub passed: Vec<DeviceName>,
    pub oracle: Oracle,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Reduced,
    NotReproduced,
    Flaky,
    CannotBeJudged,
}

#[derive(Serialize)]
pub struct Unreduced {
    verdict: Verdict,
    reason: String,
}

impl Unreduced {
    pub fn unjudged(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::CannotBeJudged,
            reason: reason.into(),
        }
    }

    /// Whether no build fails, so that what is wrong may be what a kernel computes.
    pub fn leaves_results_to_blame(&self) -> bool {
        self.verdict == Verdict::NotReproduced
    }

    pub fn page(&self) -> Findings {
        Findings {
            title: "Bisection",
            verdict: "Nothing was reduced".into(),
            tone: Tone::Notable,
            parts: vec![Part::Code(self.to_string())],
        }
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(if self.verdict == Verdict::CannotBeJudged {
            CANNOT_BE_JUDGED
        } else {
            1
        })
    }
}

impl From<Refusal> for Unreduced {
    fn from(refusal: Refusal) -> Self {
        let (verdict, advice) = match refusal {
            Refusal::Builds => (Verdict::NotReproduced, ""),
            Refusal::Flaky(..) => (Verdict::Flaky, ". Reducing it would give a false result"),
            Refusal::FailsOnGoodDriver(_) => (Verdict::CannotBeJudged, ". Name another, or none"),
            Refusal::GoodProgramFails(_) => (
                Verdict::CannotBeJudged,
                ". The driver differs, not the program: run without --good",
            ),
            Refusal::Halted(Halt::OutOfTime) => (Verdict::CannotBeJudged, ". Raise --budget"),
            Refusal::Halted(_) => (Verdict::CannotBeJudged, ""),
        };
        let reason = format!("{refusal}{advice}");
        Self { verdict, reason }
    }
}

impl fmt::Display for Unreduced {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "Nothing was reduced: {}.",
            Printable(self.reason.as_bytes())
        )
    }
}

/// The first suspect that fails on the first device on which any does.
pub fn find(
    workers: &Workers,
    trace: &Trace,
    suspects: &[Suspect],
) -> Result<Result<Failure, Unreduced>> {
    let mut passed = Vec::new();
    for target in workers.targets {
        if passed.contains(&target.name()) {
            continue;
        }
        let mut oracle = workers.pool(target);
        for suspect in suspects {
            for job in suspect.jobs(trace)? {
                // A failure that was recorded gets a second chance, in case it comes and goes.
                let tries = if suspect.build.failed() { 2 } else { 1 };
                match oracle.fails_within(&job, tries) {
                    Ok(false) => continue,
                    Ok(true) => {}
                    Err(halt) => return Ok(Err(Refusal::from(halt).into())),
                }
                return Ok(Ok(Failure {
                    call: suspect.build.call.number,
                    function: suspect.build.call.function.name(),
                    recorded: recorded_signature(trace, &suspect.build)?,
                    look_alike: FailedBuild::of(trace, &suspect.build)?.look_alike(),
                    device: target.name(),
                    job,
                    passed,
                    oracle,
                }));
            }
        }
        passed.push(target.name());
    }
    let what = if suspects[0].build.failed() {
        "the failure does not reproduce"
    } else {
        "no build fails"
    };
    let reason = format!(
        "{what} on {}. Try another driver, with --icd FILE or --all-devices",
        words::list(&passed, 8)
    );
    Ok(Err(Unreduced {
        verdict: Verdict::NotReproduced,
        reason,
    }))
}

fn recorded_signature(trace: &Trace, build: &RecordedBuild) -> Result<Option<Signature>> {
    let log = build
        .telling_result()
        .map(|result| trace.content(result.log))
        .transpose()?;
    let status = build.failed_kernel().unwrap_or(build.call).status;
    Ok(status.map(|status| Signature::new(Ending::Status(status), &log.unwrap_or_default(), b"")))
}
