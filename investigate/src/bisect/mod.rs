//! Shrinking a failure, and searching for a fix.

mod failing;
mod reduction;
mod request;
mod suspects;
mod workers;
mod wrong_result;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use clrr_bisect::{Control, Search};
use clrr_replay::{Target, USUAL_TIMEOUT};
use clrr_source::{Job, Steps};
use serde::Serialize;

use self::workers::Workers;
use self::wrong_result::LaunchSearch;
use crate::{Error, Investigation, Progress, Result};

pub use self::failing::{Unreduced, Verdict};
pub use self::reduction::{Fixed, Minimal, Reduction, Size};
pub use self::request::{FIXED, LAUNCH, MINIMAL, REPORT, Request};
pub use self::wrong_result::{Dependence, Symptom, WrongResult};

const LINK_OPTIONS: &str = "link-options";

/// What bisect found. This is also its JSON.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Bisection {
    Reduced(Box<Reduction>),
    WrongResult(Box<WrongResult>),
    Unreduced(Unreduced),
}

impl Bisection {
    /// How far it got.
    pub fn verdict(&self) -> Verdict {
        match self {
            Bisection::Reduced(reduction) => reduction.reached,
            Bisection::WrongResult(_) => Verdict::Reduced,
            Bisection::Unreduced(unreduced) => unreduced.verdict,
        }
    }
}

impl Investigation<'_> {
    /// Shrinks a build that fails. If none does and the trace has data, finds the first launch
    /// that goes wrong.
    pub fn bisect(&self, request: &Request) -> Result<Bisection> {
        match self.try_to_bisect(request) {
            Err(Error::Unjudgeable(why)) => Ok(Bisection::Unreduced(Unreduced::unjudged(why))),
            result => result,
        }
    }

    fn try_to_bisect(&self, request: &Request) -> Result<Bisection> {
        let (trace, observer, started) = (self.trace, &*self.observer, Instant::now());
        let suspects = suspects::in_trace(trace, request.call)?;
        let targets = request.devices.targets(trace, observer)?;
        let good = request.good_device.map(|it| it.targets(trace, observer));
        let good = match good.transpose() {
            Err(Error::Unjudgeable(why)) => {
                return Err(Error::Request(format!(
                    "the good driver cannot be used: {why}"
                )));
            }
            good => good?.and_then(|targets| targets.into_iter().next()),
        };
        let shared = self.observer.clone();
        let control = Control {
            timeout: self
                .timeout
                .unwrap_or(USUAL_TIMEOUT.max(suspects::patience(trace, &suspects))),
            deadline: request.budget.and_then(|it| started.checked_add(it)),
            interrupted: request.interrupted.clone(),
            on_progress: Arc::new(move |progress| shared.progress(Progress::Searching(progress))),
        };
        let workers = Workers {
            targets: &targets,
            environment: &trace.processes()[suspects[0].build.process].environment,
            jobs: request.jobs,
            control,
        };
        let mut failing = match failing::find(&workers, trace, &suspects)? {
            Ok(failing) => failing,
            Err(unreduced) if unreduced.verdict == Verdict::NotReproduced && trace.has_data() => {
                let wrong = self.find_wrong_result(request, &workers, good.as_ref())?;
                return Ok(wrong.map_or(Bisection::Unreduced(unreduced), |it| {
                    Bisection::WrongResult(it.into())
                }));
            }
            Err(unreduced) => return Ok(Bisection::Unreduced(unreduced)),
        };
        let counterpart = |good| suspects::counterpart(good, &failing.job);
        let good_program = request.good_trace.map(counterpart).transpose()?;
        let mut good_driver = good.as_ref().map(|target| workers.single(target));
        let search = Search {
            oracle: &mut failing.oracle,
            propose: &clrr_analysis::rules::repairs,
            good_driver: good_driver.as_mut(),
            good_program: good_program.as_ref(),
        };
        let findings = match search.run(&failing.job) {
            Ok(findings) => findings,
            Err(refusal) => return Ok(Bisection::Unreduced(refusal.into())),
        };
        write_job(&findings.minimal, &request.folder.join(MINIMAL))?;
        if let Some(fix) = &findings.fix {
            write_job(&fix.program, &request.folder.join(FIXED))?;
        }
        let reduction = Reduction::new(
            request.final_folder,
            &failing,
            findings,
            good,
            started.elapsed(),
        );
        Ok(Bisection::Reduced(reduction.into()))
    }

    fn find_wrong_result(
        &self,
        request: &Request,
        workers: &Workers,
        good: Option<&Target>,
    ) -> Result<Option<WrongResult>> {
        // A list of drivers is in order, as of their versions: the first is taken as right.
        let (bad, good) = match (good, workers.targets) {
            (None, [first, .., last]) => (last, Some(first)),
            (good, targets) => (&targets[0], good),
        };
        let search = LaunchSearch {
            investigation: self,
            control: &workers.control,
        };
        let found = search.run(bad, good, request)?;
        if found.is_none() {
            self.observer.note(match good {
                Some(_) => "no launch differs between the two devices",
                None => "no launch makes a NaN or depends on a -cl option; name a device that computes right with --good-icd",
            });
        }
        Ok(found)
    }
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
        std::fs::write(folder.join(LINK_OPTIONS), options)?;
    }
    Ok(())
}
