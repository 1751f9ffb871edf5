//! Finds the driver and the build that fail, or says why there are none.

use clrr_analysis::rules::{FailedBuild, LookAlike};
use clrr_analysis::{Analysis, words};
use clrr_bisect::{Halt, Oracle, Refusal};
use clrr_replay::DeviceName;
use clrr_source::{Job, Signature};
use serde::Serialize;

use super::suspects::Suspect;
use super::workers::Workers;
use crate::Result;

pub struct FailingBuild {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Reduced,
    NotReproduced,
    Flaky,
    CannotBeJudged,
}

#[derive(Serialize)]
pub struct Unreduced {
    pub verdict: Verdict,
    pub reason: String,
}

impl Unreduced {
    pub(super) fn unjudged(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::CannotBeJudged,
            reason: reason.into(),
        }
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

/// The first suspect that fails on the first device on which any does.
pub fn find(
    workers: &Workers,
    trace: &Analysis,
    suspects: &[Suspect],
) -> Result<Result<FailingBuild, Unreduced>> {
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
                return Ok(Ok(FailingBuild {
                    call: suspect.build.call.number,
                    function: suspect.build.call.function.name(),
                    recorded: suspect.build.signature(trace),
                    look_alike: FailedBuild::of(trace, suspect.build)?.look_alike(),
                    device: target.name(),
                    job,
                    passed,
                    oracle,
                }));
            }
        }
        passed.push(target.name());
    }
    let (first, passed) = (suspects[0].build, words::list(&passed, 8));
    let elsewhere = "Try another driver, with --icd FILE or --all-devices";
    let allowed_for = trace
        .distinct_builds()
        .find(|it| it.failed() && !it.matters() && it.is_from_source());
    let reason = match (first.call.number, allowed_for.map(|it| it.call.number)) {
        (call, _) if first.was_called_wrongly() => format!(
            "the program builds on {passed}. Call {call} was refused for its arguments, which `clrr show` prints"
        ),
        _ if first.failed() => format!("the failure does not reproduce on {passed}. {elsewhere}"),
        (_, Some(call)) => format!(
            "no build that matters fails on {passed}. The application allowed for the failure of call {call}, which --call {call} reduces"
        ),
        _ => format!("no build fails on {passed}. {elsewhere}"),
    };
    Ok(Err(Unreduced {
        verdict: Verdict::NotReproduced,
        reason,
    }))
}
