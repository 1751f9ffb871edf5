//! Replays a trace on some devices, and judges what happens against the recording.
//!
//! The passes talk to workers. A [`DeviceJudge`] needs none: findings go in, and verdicts come out.

mod answers;
mod builds;
mod calls;
mod intake;
mod passes;
mod request;
mod session;
mod stepping;

use std::thread;

use clrr_analysis::RecordedDevice;

pub use self::builds::AskedBuilds;
pub use self::intake::DeviceJudge;
pub use self::request::Replay;
use crate::report::{Conclusion, DeviceReport, ReplayReport, Stepped};
use crate::threads::each_at_once;
use crate::{Result, Target};

impl Replay<'_> {
    pub fn run(&self, targets: &[Target]) -> Result<ReplayReport> {
        let builds = AskedBuilds::of(self)?;
        let has_data = self.trace.has_data();
        // Kernels are timed, and would slow one another.
        let at_once = match has_data {
            true => 1,
            false => thread::available_parallelism().map_or(1, usize::from),
        };
        let mut devices = Vec::new();
        for batch in targets.chunks(at_once) {
            let reports = each_at_once(batch, |target| passes::judge(self, &builds, target));
            devices.extend(reports.into_iter().collect::<Result<Vec<_>>>()?);
        }
        let is_stepped = |other: &usize| {
            let has_cause = |it: &DeviceReport| {
                self.always_steps || targets.len() == 2 || !it.wrong_results.is_empty()
            };
            let pair = [&devices[0], &devices[*other]];
            has_data
                && self.call.is_none()
                && pair
                    .iter()
                    .all(|it| it.error.is_none() && !it.kernel_times.is_empty())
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
        let diverges = steps.iter().any(|it| it.parting.is_some());
        let conclusions = devices.iter().map(|it| it.conclusion);
        let conclusion = conclusions
            .chain(diverges.then_some(Conclusion::Fails))
            .max();
        Ok(ReplayReport {
            conclusion: conclusion.unwrap_or(Conclusion::CannotBeJudged),
            recorded_on: RecordedDevice::of(self.trace).map(|it| it.name()),
            has_data,
            builds: builds.into_facts(),
            devices,
            steps,
        })
    }
}
