//! Replays a trace on some devices, and judges what happens against the recording.

mod answers;
mod builds;
mod calls;
mod denied;
mod device;
mod intake;
mod run;
mod stepping;

use std::path::Path;
use std::thread;
use std::time::Duration;

use clrr_analysis::{Analysis, RecordedDevice};

use self::builds::Builds;
use crate::report::{Conclusion, DeviceReport, Report, Stepped};
use crate::{Edits, Error, Result, Target};

pub struct Replay<'a> {
    pub trace: &'a Analysis<'a>,
    /// Where `trace` was opened from.
    pub path: &'a Path,
    /// For one call. With none, each gets a minute, or more if the recording was slow too.
    pub timeout: Option<Duration>,
    /// The one call to judge.
    pub call: Option<u64>,
    /// The last call to issue.
    pub until: Option<u64>,
    pub edits: Edits,
    /// Relative, for every floating-point type.
    pub tolerance: Option<f64>,
    /// Step through the launches even if no read-back gives cause to.
    pub always_steps: bool,
    /// Hears the number of the call in flight now and then.
    pub on_progress: &'a (dyn Fn(&Target, u64) + Sync),
}

impl Replay<'_> {
    pub fn run(&self, targets: &[Target]) -> Result<Report> {
        let builds = Builds::of(self)?;
        let has_data = self.trace.has_data();
        // Kernels are timed, and would slow one another.
        let at_once = match has_data {
            true => 1,
            false => thread::available_parallelism().map_or(1, usize::from),
        };
        let mut devices = Vec::new();
        for batch in targets.chunks(at_once) {
            let reports =
                crate::target::each_at_once(batch, |target| device::judge(self, &builds, target));
            devices.extend(reports.into_iter().collect::<Result<Vec<_>>>()?);
        }
        let is_stepped = |other: &usize| {
            let has_cause = |it: &DeviceReport| {
                self.always_steps || targets.len() == 2 || !it.wrong_results.is_empty()
            };
            let pair = [&devices[0], &devices[*other]];
            has_data
                && self.call.is_none()
                && pair.iter().all(|it| it.can_be_stepped())
                && pair.into_iter().any(has_cause)
        };
        let mut steps = Vec::new();
        for other in (1..targets.len()).filter(is_stepped) {
            let sides = [0, other].map(|at| (&targets[at], &self.edits));
            steps.push(Stepped {
                devices: [0, other],
                ..self.step(sides)?.0
            });
        }
        let partings = steps
            .iter()
            .filter(|it| it.parting.is_some())
            .map(|_| Conclusion::Fails);
        let conclusion = devices.iter().map(|it| it.conclusion).chain(partings).max();
        Ok(Report {
            conclusion: conclusion.unwrap_or(Conclusion::CannotBeJudged),
            recorded_on: RecordedDevice::of(self.trace).map(|it| it.name()),
            has_data,
            builds: builds.into_facts(),
            devices,
            steps,
        })
    }

    fn last_call(&self) -> u64 {
        self.until
            .into_iter()
            .chain(self.call)
            .min()
            .unwrap_or(u64::MAX)
    }

    /// Whether the call is one that the user asked to have issued.
    fn reaches(&self, call: u64) -> bool {
        self.until.is_none_or(|until| call <= until)
    }
}

impl DeviceReport {
    fn can_be_stepped(&self) -> bool {
        self.error.is_none() && !self.kernel_times.is_empty()
    }
}

/// Sets apart an error that is one device's from one that is the trace's.
fn excuse(error: Error) -> Result<String> {
    match error {
        Error::Trace(_) => Err(error),
        _ => Ok(error.to_string()),
    }
}
