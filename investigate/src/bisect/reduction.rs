//! A failing build, shrunk.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::{BString, ByteSlice};
use clrr_analysis::CompilerError;
use clrr_analysis::rules::LookAlike;
use clrr_bisect::{Difference, Findings, Halt};
use clrr_replay::{DeviceName, Target};
use clrr_source::fix::Remedy;
use clrr_source::{Ending, Job, Signature};
use serde::Serialize;

use super::failing::{FailingBuild, Verdict};
use super::request::{FIXED, MINIMAL, REPORT};

#[derive(Serialize)]
pub struct Reduction {
    verdict: Verdict,
    pub call: u64,
    pub function: &'static str,
    pub kernel: Option<BString>,
    pub device: DeviceName,
    pub passed_on: Vec<DeviceName>,
    pub good_device: Option<DeviceName>,
    pub signature: Signature,
    pub recorded_signature: Option<Signature>,
    pub error: Option<CompilerError>,
    pub original: Size,
    pub needed_options: Vec<BString>,
    pub differences: Vec<Difference>,
    pub fix: Option<Fixed>,
    /// It may be the header that is missed here too, but no build with it could be tried.
    pub look_alike: Option<LookAlike>,
    pub minimal: Minimal,
    pub builds: usize,
    pub seconds: f64,
    /// Why the search ended early.
    pub stopped: Option<String>,
    pub lost_workers: Vec<String>,
    pub report: BString,
    #[serde(skip)]
    /// How far it got: not at all if it was stopped at once, or lost its workers.
    pub reached: Verdict,
}

#[derive(Serialize)]
pub struct Size {
    pub bytes: usize,
    pub files: usize,
}

#[derive(Serialize)]
pub struct Fixed {
    pub steps: Vec<Remedy>,
    /// Why it may change what the program computes.
    pub risks: Vec<&'static str>,
    pub diff: BString,
    pub folder: BString,
}

#[derive(Serialize)]
pub struct Minimal {
    #[serde(flatten)]
    pub size: Size,
    /// One for each unit.
    pub sources: Vec<BString>,
    /// Those of each unit, then those of a link.
    pub options: Vec<BString>,
    pub log: BString,
    pub stderr: BString,
    pub other_errors: usize,
    /// Whether it failed again in a new process, as it was written.
    pub confirmed: bool,
    pub folder: BString,
}

impl Size {
    fn of(job: &Job) -> Self {
        Self {
            bytes: job.size(),
            files: job.units.iter().map(|unit| unit.files().count()).sum(),
        }
    }
}

impl Reduction {
    pub(super) fn new(
        folder: &Path,
        failure: &FailingBuild,
        findings: Findings,
        good: Option<Target>,
        elapsed: Duration,
    ) -> Self {
        let path = |name| bytes_of(folder.join(name));
        let (job, minimal) = (&failure.job, findings.minimal.portable());
        let reached = match findings.halted {
            Some(Halt::WorkersLost(_)) => Verdict::CannotBeJudged,
            Some(_) if findings.minimal == *job => Verdict::NotReproduced,
            None if findings.signature.ending == Ending::Hang && minimal == job.portable() => {
                Verdict::NotReproduced
            }
            _ => Verdict::Reduced,
        };
        Self {
            verdict: Verdict::Reduced,
            call: failure.call,
            function: failure.function,
            kernel: job.kernel.clone(),
            device: failure.device.clone(),
            passed_on: failure.passed.clone(),
            good_device: good.map(|target| target.name()),
            signature: findings.signature,
            recorded_signature: failure.recorded.clone(),
            error: CompilerError::all_in(&findings.outcome.log, job.units.first())
                .into_iter()
                .next(),
            original: Size::of(job),
            needed_options: findings.needed_options,
            differences: findings.differences,
            fix: findings.fix.map(|fix| Fixed {
                diff: clrr_bisect::diff(job, &fix.program),
                steps: fix.steps,
                risks: fix.risks,
                folder: path(FIXED),
            }),
            look_alike: (failure.look_alike.clone())
                .filter(|it| findings.outcome.log.contains_str(&it.header)),
            minimal: Minimal {
                size: Size::of(&minimal),
                sources: minimal.units.iter().map(|unit| unit.source()).collect(),
                options: minimal.option_strings().into_iter().cloned().collect(),
                log: findings.minimal_outcome.log.clone(),
                stderr: findings.minimal_outcome.stderr.clone(),
                other_errors: findings.other_errors,
                confirmed: findings.confirmed,
                folder: path(MINIMAL),
            },
            builds: failure.oracle.builds(),
            seconds: elapsed.as_secs_f64(),
            stopped: findings.halted.map(|halt| halt.to_string()),
            lost_workers: failure.oracle.lost_workers().into(),
            report: path(REPORT),
            reached,
        }
    }
}

fn bytes_of(path: PathBuf) -> BString {
    path.into_os_string().into_encoded_bytes().into()
}
