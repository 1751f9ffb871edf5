//! All the passes over a trace that it takes to judge one device.

use std::collections::BTreeSet;

use bstr::BString;
use clrr_format::Note;
use clrr_format::api::Class;
use clrr_source::Ending;
use rustc_hash::FxHashSet;

use super::answers::{Answered, generated_text};
use super::builds::{Builds, Outcomes, kernel_name};
use super::calls::{Calls, NOT_REACHED};
use super::run::{End, Session};
use super::stepping::{Alone, alone};
use super::{Replay, excuse};
use crate::plan::{Finding, Pass, Plan, Status, Tally, could_be_from_a_kernel};
use crate::protocol::Death;
use crate::report::{Conclusion, DeviceReport, KernelTime, Outcome, Verdict};
use crate::{Result, Target};

struct Judge<'a> {
    replay: &'a Replay<'a>,
    builds: &'a Builds<'a>,
    report: DeviceReport,
    outcomes: Outcomes,
    generated: Option<Vec<BString>>,
}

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

impl From<Death> for Outcome {
    fn from(death: Death) -> Outcome {
        Outcome {
            stderr: death.stderr,
            ..Outcome::new(death.ending)
        }
    }
}

impl<'a> Judge<'a> {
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
            self.judge_suspects(session, &plan, suspects.len() as u64)?;
        }
        let has_data = self.replay.trace.processes()[calls.process].has_data;
        let has_cause = has_nan || has_died || self.replay.always_steps;
        if has_data
            && has_cause
            && self.report.first_nan.is_none()
            && self.replay.call.is_none()
            && self.has_launched(calls, reached)
        {
            let plan = Plan {
                pass: Pass::Step,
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

    /// Finds the first NaN, and the launch that a worker dies in.
    fn step_alone(
        &mut self,
        session: &mut Session,
        plan: &Plan,
        calls: &Calls,
        has_died: bool,
    ) -> Result<()> {
        let Alone { nan, death, .. } = alone(session, plan, has_died)?;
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
    fn judge_suspects(&mut self, session: &mut Session, plan: &Plan, suspects: u64) -> Result<()> {
        let end = session.play(plan)?;
        let wrong = session
            .findings
            .drain(..)
            .filter_map(|finding| match finding {
                Finding::Wrong(wrong) => Some(wrong),
                _ => None,
            });
        let wrong: Vec<_> = wrong.collect();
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
            let is_stuck = matches!(&end, End::Died(_));
            let death = matches!(&end, End::Died(death) if self.builds.owner(death.call).is_some_and(|it| remaining.contains(&it)));
            self.take(calls, findings, end, u64::MAX)?;
            if !death {
                // One that needs a build which dies cannot hold up the others.
                let unreached = remaining
                    .into_iter()
                    .filter(|it| !self.outcomes.contains_key(it));
                let unreached: Vec<_> = unreached
                    .take(if is_stuck { 1 } else { usize::MAX })
                    .collect();
                self.outcomes.extend(
                    unreached
                        .into_iter()
                        .map(|it| (it, Err(NOT_REACHED.into()))),
                );
            }
        }
    }

    /// Takes in what a pass found, and returns the last call that it reached.
    fn take(
        &mut self,
        calls: &Calls,
        findings: Vec<Finding>,
        end: End,
        blind_from: u64,
    ) -> Result<u64> {
        let first_verdict = self.report.calls.len();
        for finding in findings {
            self.take_finding(calls, finding, blind_from);
        }
        let death = match end {
            End::Finished(tally) => {
                self.take_tally(tally, first_verdict);
                return Ok(calls.outline.gaps.first().map_or(u64::MAX, |gap| gap.after));
            }
            End::Died(death) => death,
        };
        let reached = death.call;
        if let Some(position) = self.builds.owner(reached) {
            let kernel = self.builds.all[position]
                .kernels
                .iter()
                .find(|it| it.number == reached);
            let kernel = kernel.map(|call| kernel_name(self.replay.trace, call));
            self.outcomes.insert(
                position,
                Ok(Outcome {
                    kernel,
                    ..death.into()
                }),
            );
        } else if let Some(call) = calls.find(reached)? {
            let mut verdict = calls.died_in(&call, death.into());
            if let Some(asked) = self.replay.call.filter(|&asked| asked != reached) {
                verdict.verdict = Verdict::CannotBeJudged;
                verdict.reason = Some(format!("the driver does not get past it to call {asked}"));
            }
            self.report.calls.push(verdict);
        } else {
            let (ending, said) = (death.ending, death.stderr);
            return Err(crate::Error::Refused(format!(
                "the worker ended before its first call: {ending}\n{said}"
            )));
        }
        Ok(reached)
    }

    fn take_finding(&mut self, calls: &Calls, finding: Finding, blind_from: u64) {
        let owner = finding.call().and_then(|call| self.builds.owner(call));
        match (finding, owner) {
            (Finding::Built { outcome, .. }, Some(position)) => {
                _ = self.outcomes.insert(position, Ok(outcome))
            }
            (Finding::Unjudged { reason, .. }, Some(position)) => {
                _ = self.outcomes.entry(position).or_insert(Err(reason))
            }
            (Finding::Status(status), Some(position)) => self.take_build_status(position, &status),
            (Finding::Status(status), None) => {
                let here = status
                    .here
                    .map(|status| Outcome::new(Ending::Status(status)));
                self.report
                    .calls
                    .push(calls.judge(&status, here, status.call > blind_from));
            }
            (
                Finding::Unjudged {
                    call,
                    function,
                    reason,
                },
                None,
            ) => self
                .report
                .calls
                .push(calls.unjudged(call, function, reason)),
            (
                Finding::Answer {
                    query,
                    recorded,
                    here,
                },
                _,
            ) => {
                let pointer_size = self.replay.trace.processes()[calls.process].pointer_size;
                let generated = self
                    .generated
                    .get_or_insert_with(|| generated_text(self.replay, self.builds));
                let answered = Answered {
                    query,
                    recorded: &recorded,
                    here: &here,
                    pointer_size,
                };
                let answer = answered.describe(self.replay, generated);
                if self
                    .report
                    .answers
                    .iter()
                    .all(|it| it.query != answer.query)
                {
                    self.report.answers.push(answer);
                }
            }
            (Finding::Adapted(what), _) => self.note(what),
            _ => {}
        }
    }

    /// The creation of a build's program or of one of its kernels has failed, here or there.
    fn take_build_status(&mut self, position: usize, status: &Status) {
        if let Some(reason) = &status.reason {
            self.outcomes.entry(position).or_insert(Err(reason.clone()));
        }
        let Some(here) = status.here.filter(|&here| here != 0) else {
            return;
        };
        let kernel = self.builds.all[position]
            .kernels
            .iter()
            .find(|it| it.number == status.call);
        if self
            .outcomes
            .get(&position)
            .is_none_or(|it| it.as_ref().is_ok_and(Outcome::is_success))
        {
            let kernel = kernel.map(|call| kernel_name(self.replay.trace, call));
            self.outcomes.insert(
                position,
                Ok(Outcome {
                    kernel,
                    ..Outcome::new(Ending::Status(here))
                }),
            );
        }
    }

    fn take_tally(&mut self, tally: Tally, first_verdict: usize) {
        for verdict in &mut self.report.calls[first_verdict..] {
            verdict.count = tally.repeats.get(&verdict.call).copied().unwrap_or(1);
        }
        if let Some(call) = tally.launches_ended {
            self.note(format!("to save time, launches from call {call} on were left out: without the application's data they can show little"));
        }
        let report = &mut self.report;
        (report.issued, report.left_out) = (
            report.issued + tally.issued,
            report.left_out + tally.left_out,
        );
        report.read_backs.add(tally.read_backs);
        for time in tally.kernel_times {
            match report
                .kernel_times
                .iter_mut()
                .find(|it| it.kernel == time.kernel)
            {
                Some(known) => known.add(&time),
                None => report.kernel_times.push(time),
            }
        }
    }

    fn note_what_is_missing(&mut self, calls: &Calls, reached: u64) {
        for noted in &calls.outline.notes {
            if let Note::Omitted(what) = &noted.note {
                self.note(format!("the recording leaves something out: {what}"));
            }
        }
        let gap = calls
            .outline
            .gaps
            .first()
            .filter(|gap| gap.after == reached && reached < self.replay.last_call());
        if let Some(gap) = gap {
            let why = format!(
                "the trace has a gap after call {}, so of the later calls only builds were replayed",
                gap.after
            );
            let has_data = self.replay.trace.processes()[calls.process].has_data;
            let failed = calls
                .outline
                .failures
                .iter()
                .filter(|it| !super::calls::carried_on(calls.trace, calls.outline, it.last));
            let mut failed = failed
                .map(|it| (it.last, &it.first))
                .chain(calls.outline.unfinished.iter().map(|it| (it.number, it)));
            let hides_a_failure = failed
                .any(|(last, call)| last > reached && self.builds.owner(call.number).is_none());
            if has_data || hides_a_failure || gap.damaged || self.replay.call.is_some() {
                self.report.gaps.push(gap.after);
            }
            self.note(why);
        }
    }

    fn note(&mut self, note: String) {
        if !self.report.notes.contains(&note) {
            self.report.notes.push(note);
        }
    }

    fn conclude(self, target: &Target) -> DeviceReport {
        let mut report = self.report;
        report.builds = self
            .builds
            .groups
            .iter()
            .map(|it| it.verdict(&self.outcomes))
            .collect();
        if !target.host.is_trusting {
            super::denied::excuse(&mut report, &self.builds.groups);
        }
        report
            .answers
            .sort_by_key(|answer| answer.used_in.is_none());
        report
            .kernel_times
            .sort_by_key(|time| std::cmp::Reverse(time.nanoseconds));
        let builds = report.builds.iter().zip(&self.builds.groups);
        let builds = builds.map(|(it, group)| {
            it.verdict
                .conclusion(group.facts.carried_on && !has_died(&it.here))
        });
        let calls = report
            .calls
            .iter()
            .map(|it| it.verdict.conclusion(it.carried_on));
        let is_incomplete =
            report.error.is_some() || !report.gaps.is_empty() || report.read_backs.unjudged > 0;
        let others = [
            is_incomplete.then_some(Conclusion::CannotBeJudged),
            (report.read_backs.different > 0).then_some(Conclusion::Fails),
        ];
        let all = builds.chain(calls).chain(others.into_iter().flatten());
        report.conclusion = all.max().unwrap_or(Conclusion::NothingFails);
        report
    }
}

fn has_died(outcome: &Option<Outcome>) -> bool {
    outcome
        .as_ref()
        .is_some_and(|it| !matches!(it.ending, Ending::Status(_)))
}

/// What went wrong after `launch` that a kernel on made-up data could have caused.
fn upset(findings: &[Finding], end: &End, launch: u64) -> Option<String> {
    if let End::Died(death) = end {
        let what = if death.ending == Ending::Hang {
            "took too long"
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

impl KernelTime {
    fn add(&mut self, other: &KernelTime) {
        let sum = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
        self.launches += other.launches;
        self.nanoseconds = sum(self.nanoseconds, other.nanoseconds);
        self.recorded_nanoseconds = sum(self.recorded_nanoseconds, other.recorded_nanoseconds);
    }
}
