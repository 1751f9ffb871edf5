//! Which passes over a trace it takes to judge one device.

use std::hash::Hash;

use clrr_source::Ending;
use rustc_hash::FxHashSet;

use super::builds::AskedBuilds;
use super::intake::DeviceJudge;
use super::request::Replay;
use super::session::Session;
use super::stepping::alone;
use crate::plan::{Finding, PassEnd, PassKind, PlayPlan, Played, could_be_from_a_kernel};
use crate::report::DeviceReport;
use crate::{Error, Result, Target};

pub fn judge(replay: &Replay, builds: &AskedBuilds, target: &Target) -> Result<DeviceReport> {
    let mut judge = DeviceJudge::new(replay, builds, target);
    let mut passes = Passes {
        replay,
        builds,
        judge: &mut judge,
    };
    let played = Session::open(replay, target).and_then(|mut session| passes.play(&mut session));
    Ok(judge.conclude(played.err().map(Error::of_one_device).transpose()?))
}

struct Passes<'a, 'j> {
    replay: &'a Replay<'a>,
    builds: &'a AskedBuilds<'a>,
    judge: &'j mut DeviceJudge<'a>,
}

impl Passes<'_, '_> {
    fn play(&mut self, session: &mut Session) -> Result<()> {
        let (replay, outline) = (self.replay, self.replay.trace.outline);
        let is_about_a_build = replay.call.is_some() && !self.builds.groups.is_empty();
        let (mut seen, mut alike) = (FxHashSet::default(), 0);
        for (process, part) in outline.processes.iter().enumerate() {
            let is_its_own = |call| outline.process_of(call) == Some(process);
            if !replay.call.is_none_or(is_its_own) || !replay.reaches(part.calls_before + 1) {
                continue;
            }
            if self.likeness(process).is_some_and(|it| !seen.insert(it)) {
                alike += 1;
            } else if !is_about_a_build {
                self.play_process(session, process)?;
            }
            self.play_remaining_builds(session, process)?;
        }
        if alike > 0 {
            self.judge.note(format!("{alike} of the processes made the same builds and kinds of call as an earlier one, and were not replayed again"));
        }
        Ok(())
    }

    /// Equal for the ranks of a job that can show nothing different. With data, any can.
    fn likeness(&self, process: usize) -> Option<impl Hash + Eq + use<>> {
        let outline = &self.replay.trace.outline.processes[process];
        let own = self.builds.of_process(process);
        let builds: Vec<_> = own.map(|build| build.identity()).collect();
        let failed = outline.failures.iter().map(|it| &it.first);
        let failed: Vec<_> = failed
            .chain(&outline.unfinished)
            .map(|call| (call.function, call.status, call.query()))
            .collect();
        let functions: Vec<_> = outline.functions.keys().copied().collect();
        let has_data = self.replay.trace.processes()[process].has_data;
        (!builds.is_empty() && !has_data).then_some((builds, failed, functions))
    }

    fn play_process(&mut self, session: &mut Session, process: usize) -> Result<()> {
        let mut plan = session.plan(process, PassKind::First, &self.replay.edits);
        let mut pass = session.play(&plan)?;
        let blind_launch = pass.findings.iter().find_map(Finding::blind_launch);
        if let Some(launch) = blind_launch
            && let Some(trouble) = trouble_after(launch, &pass)
        {
            self.judge.note(format!(
                "kernels ran without the application's data and {trouble}, which proves nothing; the calls were replayed again without launches"
            ));
            plan.launches_end = launch;
            pass = session.play(&plan)?;
        }
        let suspects: Vec<_> = pass.findings.iter().filter_map(Finding::suspect).collect();
        let has_nan = pass.findings.iter().any(|it| matches!(it, Finding::Nan));
        let has_died = matches!(pass.end, PassEnd::Died(_));
        let judge = &mut *self.judge;
        let reached = judge.take_first_pass(pass, blind_launch.unwrap_or(u64::MAX))?;
        if let Some(&until) = suspects.iter().max() {
            let mut second = plan.clone();
            (second.pass, second.until) = (PassKind::Second, until);
            judge.take_second_pass(session.play(&second)?, suspects.len() as u64);
        }
        let reruns = judge.report.read_backs.noisy > 0 || self.replay.always_steps;
        if (has_nan || has_died || reruns) && self.is_worth_stepping(process, reached) {
            plan.pass = PassKind::Step { reruns };
            self.step_alone(session, &plan, has_died)?;
        }
        Ok(())
    }

    fn is_worth_stepping(&self, process: usize, reached: u64) -> bool {
        let (trace, report) = (self.replay.trace, &self.judge.report);
        let mut kernels = self.builds.of_process(process).flat_map(|it| &it.kernels);
        trace.processes()[process].has_data
            && report.first_nan.is_none()
            && report.unrepeatable.is_none()
            && self.replay.call.is_none()
            && trace.outline.processes[process].has_launches()
            && kernels.any(|it| it.number < reached)
    }

    /// Finds the launches that make a NaN, that are not repeatable, and that a worker dies in.
    fn step_alone(&mut self, session: &mut Session, plan: &PlayPlan, has_died: bool) -> Result<()> {
        let found = alone(session, plan, has_died)?;
        self.judge.report.unrepeatable = found.unrepeatable.map(|(divergence, _)| divergence);
        self.judge.report.first_nan = found.nan.map(|(nan, _)| nan);
        let take = |death| self.judge.take_death_in_step(plan.process, &death);
        found.death.map_or(Ok(()), take)
    }

    /// The builds after a crash or a gap, each distinct one once.
    fn play_remaining_builds(&mut self, session: &mut Session, process: usize) -> Result<()> {
        while let remaining @ [_, ..] = &self.judge.remaining_builds(process)[..] {
            let wanted = remaining.iter().map(|&it| self.builds.all[it].call.number);
            let mut plan = session.plan(
                process,
                PassKind::Builds(wanted.collect()),
                &self.replay.edits,
            );
            plan.until = self.replay.until.unwrap_or(u64::MAX);
            self.judge.take_builds_pass(session.play(&plan)?)?;
        }
        Ok(())
    }
}

/// What went wrong after `launch` that a kernel on made-up data could have caused.
fn trouble_after(launch: u64, pass: &Played) -> Option<String> {
    if let PassEnd::Died(death) = &pass.end {
        let what = match death.ending {
            Ending::Hang => "the driver took too long",
            _ => "the driver crashed",
        };
        return Some(format!("{what} at call {}", death.call));
    }
    pass.findings.iter().find_map(|finding| {
        let (call, ending) = match finding {
            Finding::Status(status) => (status.call, Ending::Status(status.here?)),
            Finding::Built { call, built } => (*call, built.ending),
            _ => return None,
        };
        let is_suspect = matches!(ending, Ending::Status(it) if could_be_from_a_kernel(it));
        (call > launch && is_suspect).then(|| format!("call {call} failed"))
    })
}
