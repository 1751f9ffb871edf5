//! All the passes over a trace that it takes to judge one device.

use std::collections::BTreeSet;

use clrr_format::api::Class;
use clrr_source::Ending;
use rustc_hash::FxHashSet;

use super::builds::{Builds, Outcomes};
use super::calls::{Calls, NOT_REACHED};
use super::intake::Judge;
use super::run::{End, Session};
use super::stepping::{Alone, alone};
use super::{Replay, excuse};
use crate::plan::{Finding, Pass, Plan, Status, could_be_from_a_kernel};
use crate::report::{DeviceReport, Outcome};
use crate::{Result, Target};

pub fn judge(replay: &Replay, builds: &Builds, target: &Target) -> Result<DeviceReport> {
    let mut judge = Judge {
        replay,
        builds,
        report: DeviceReport::empty(target),
        outcomes: Outcomes::new(),
        generated: None,
    };
    let played = Session::open(replay, target).and_then(|mut session| judge.play(&mut session));
    judge.report.error = played.err().map(excuse).transpose()?;
    Ok(judge.conclude(target))
}

impl Judge<'_> {
    fn play(&mut self, session: &mut Session) -> Result<()> {
        let (replay, outline) = (self.replay, self.replay.trace.outline()?);
        let is_about_a_build = replay.call.is_some() && !self.builds.groups.is_empty();
        let (mut seen, mut alike) = (FxHashSet::default(), 0);
        for (process, part) in outline.processes.iter().enumerate() {
            let is_asked = replay
                .call
                .is_none_or(|call| outline.process_of(call) == Some(process));
            if !is_asked || !replay.reaches(part.calls_before + 1) {
                continue;
            }
            let calls = Calls {
                trace: replay.trace,
                process,
                outline: part,
            };
            if self
                .likeness(&calls)
                .is_some_and(|likeness| !seen.insert(likeness))
            {
                alike += 1;
            } else if !is_about_a_build {
                self.play_process(session, &calls)?;
            }
            self.play_remaining_builds(session, &calls)?;
        }
        if alike > 0 {
            self.note(format!("{alike} of the processes made the same builds and kinds of call as an earlier one, and were not replayed again"));
        }
        Ok(())
    }

    /// Equal for the ranks of a job that can show nothing different. With data, any can.
    fn likeness(&self, calls: &Calls) -> Option<impl std::hash::Hash + Eq + use<>> {
        let own = self
            .builds
            .all
            .iter()
            .filter(|it| it.process == calls.process);
        let builds: Vec<_> = own.map(|build| build.identity()).collect();
        let failed = calls
            .outline
            .failures
            .iter()
            .map(|it| &it.first)
            .chain(&calls.outline.unfinished);
        let failed: Vec<_> = failed
            .map(|call| (call.function, call.status, call.query()))
            .collect();
        let functions: Vec<_> = calls.outline.functions.keys().copied().collect();
        let has_data = self.replay.trace.processes()[calls.process].has_data;
        (!builds.is_empty() && !has_data).then_some((builds, failed, functions))
    }

    fn play_process(&mut self, session: &mut Session, calls: &Calls) -> Result<()> {
        let mut plan = session.plan(calls.process, Pass::First, &self.replay.edits)?;
        let mut end = session.play(&plan)?;
        if let Some(launch) = session.blind_launch()
            && let Some(upset) = upset(&session.findings, &end, launch)
        {
            self.note(format!(
                "kernels ran without the application's data and {upset}, which proves nothing; the calls were replayed again without launches"
            ));
            plan.launches_end = launch;
            end = session.play(&plan)?;
        }
        let blind_from = session.blind_launch().unwrap_or(plan.launches_end);
        let findings = std::mem::take(&mut session.findings);
        let suspects: Vec<_> = findings.iter().filter_map(Finding::suspect).collect();
        let has_nan = findings.iter().any(|it| matches!(it, Finding::Nan));
        let has_died = matches!(end, End::Died(_));
        let reached = self.take(calls, findings, end, blind_from)?;
        self.note_what_is_missing(calls, reached);
        if let Some(&last) = suspects.iter().max() {
            let plan = Plan {
                pass: Pass::Second,
                until: last,
                ..plan.clone()
            };
            self.judge_suspects(session, &plan, calls, suspects.len() as u64)?;
        }
        let has_data = self.replay.trace.processes()[calls.process].has_data;
        let reruns = self.report.read_backs.noisy > 0 || self.replay.always_steps;
        let has_cause = has_nan || has_died || reruns;
        if has_data
            && has_cause
            && self.report.first_nan.is_none()
            && self.report.unrepeatable.is_none()
            && self.replay.call.is_none()
            && self.has_launched(calls, reached)
        {
            let plan = Plan {
                pass: Pass::Step { reruns },
                ..plan
            };
            self.step_alone(session, &plan, calls, has_died)?;
        }
        // A build whose kernels were not all reached is judged again.
        let builds = self.builds;
        self.outcomes.retain(|&position, outcome| {
            let build = &builds.all[position];
            let is_cut_short = build.process == calls.process
                && build.kernels.iter().any(|it| it.number > reached);
            !(is_cut_short
                && reached < self.replay.last_call()
                && outcome.as_ref().is_ok_and(Outcome::is_success))
        });
        Ok(())
    }

    fn has_launched(&self, calls: &Calls, reached: u64) -> bool {
        let mut builds = self
            .builds
            .all
            .iter()
            .filter(|it| it.process == calls.process);
        calls.outline.has_launches()
            && builds.any(|build| build.kernels.iter().any(|it| it.number < reached))
    }

    /// Finds the launches that make a NaN, that are not repeatable, and that a worker dies in.
    fn step_alone(
        &mut self,
        session: &mut Session,
        plan: &Plan,
        calls: &Calls,
        has_died: bool,
    ) -> Result<()> {
        let Alone {
            nan,
            unrepeatable,
            death,
            ..
        } = alone(session, plan, has_died)?;
        self.report.unrepeatable = unrepeatable.map(|(parting, _)| parting);
        self.report.first_nan = nan.map(|(nan, _)| nan);
        let call = death
            .map(|death| calls.find(death.call))
            .transpose()?
            .flatten();
        if let Some(launch) = call.filter(|call| call.function.class() == Class::Launch) {
            self.report.fatal_launch = Some(launch.number);
        }
        Ok(())
    }

    /// A second run, on poisoned memory, tells which differences are the driver's.
    fn judge_suspects(
        &mut self,
        session: &mut Session,
        plan: &Plan,
        calls: &Calls,
        suspects: u64,
    ) -> Result<()> {
        let end = session.play(plan)?;
        let (mut wrong, mut untouched) = (Vec::new(), None);
        for finding in session.findings.drain(..) {
            match finding {
                Finding::Wrong(result) => wrong.push(result),
                Finding::Untouched(call, function) => _ = untouched.get_or_insert((call, function)),
                _ => {}
            }
        }
        let reason = "no launch wrote any of it here, and the trace does not tell if one did in the recording";
        self.report.calls.extend(
            untouched.map(|(call, function)| calls.unjudged(call, function, reason.into())),
        );
        let mut counts = match end {
            End::Finished(tally) => tally.read_backs,
            End::Died(_) => {
                self.note("read-backs differ, but the run does not survive when unwritten memory holds other bytes, so it may depend on those".into());
                crate::report::ReadBacks {
                    different: wrong.len() as u64,
                    ..Default::default()
                }
            }
        };
        counts.unjudged = suspects.saturating_sub(counts.total() - counts.unjudged);
        self.report.read_backs.add(counts);
        self.report.wrong_results.extend(wrong);
        Ok(())
    }

    /// The builds after a crash or a gap, each distinct one once.
    fn play_remaining_builds(&mut self, session: &mut Session, calls: &Calls) -> Result<()> {
        loop {
            let groups = self
                .builds
                .groups
                .iter()
                .filter(|it| !it.members.iter().any(|it| self.outcomes.contains_key(it)));
            let remaining = groups
                .map(|group| group.members[0])
                .filter(|&it| self.builds.all[it].process == calls.process);
            let remaining: Vec<_> = remaining.collect();
            if remaining.is_empty() {
                return Ok(());
            }
            let wanted: BTreeSet<_> = remaining
                .iter()
                .map(|&it| self.builds.all[it].call.number)
                .collect();
            let mut plan = session.plan(calls.process, Pass::Builds(wanted), &self.replay.edits)?;
            plan.until = self.replay.until.unwrap_or(u64::MAX);
            let end = session.play(&plan)?;
            let mut findings = std::mem::take(&mut session.findings);
            findings.retain(|it| {
                it.call()
                    .is_none_or(|call| self.builds.owner(call).is_some())
            });

            let fatal = match &end {
                End::Died(death) => self.builds.owner(death.call),
                End::Finished(_) => None,
            };
            self.take(calls, findings, end, u64::MAX)?;
            if !fatal.is_some_and(|it| remaining.contains(&it)) {
                // One that needs a build which dies cannot hold up the others.
                let unreached = remaining
                    .into_iter()
                    .filter(|it| !self.outcomes.contains_key(it));
                let unreached: Vec<_> = unreached
                    .take(if fatal.is_some() { 1 } else { usize::MAX })
                    .collect();
                self.outcomes.extend(
                    unreached
                        .into_iter()
                        .map(|it| (it, Err(NOT_REACHED.into()))),
                );
            }
        }
    }
}

/// What went wrong after `launch` that a kernel on made-up data could have caused.
fn upset(findings: &[Finding], end: &End, launch: u64) -> Option<String> {
    if let End::Died(death) = end {
        let what = if death.ending == Ending::Hang {
            "the driver took too long"
        } else {
            "the driver crashed"
        };
        return Some(format!("{what} at call {}", death.call));
    }
    findings.iter().find_map(|finding| {
        let (call, status) = match finding {
            Finding::Status(Status {
                call,
                here: Some(here),
                ..
            }) => (*call, *here),
            Finding::Built {
                call,
                outcome:
                    Outcome {
                        ending: Ending::Status(here),
                        ..
                    },
            } => (*call, *here),
            _ => return None,
        };
        (call > launch && could_be_from_a_kernel(status)).then(|| format!("call {call} failed"))
    })
}
