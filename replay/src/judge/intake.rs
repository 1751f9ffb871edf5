//! Turns what the passes on one device found into its report.

use bstr::BString;
use clrr_format::Note;
use clrr_source::Ending;

use super::Replay;
use super::answers::{Answered, generated_text};
use super::builds::{Builds, Outcomes, kernel_name};
use super::calls::Calls;
use super::run::End;
use crate::plan::{Finding, Status, Tally};
use crate::protocol::Death;
use crate::report::{Conclusion, DeviceReport, KernelTime, Outcome, Verdict};
use crate::{Result, Target};

pub struct Judge<'a> {
    pub replay: &'a Replay<'a>,
    pub builds: &'a Builds<'a>,
    pub report: DeviceReport,
    pub outcomes: Outcomes,
    pub generated: Option<Vec<BString>>,
}

impl From<Death> for Outcome {
    fn from(death: Death) -> Outcome {
        Outcome {
            stderr: death.stderr,
            ..Outcome::new(death.ending)
        }
    }
}

impl Judge<'_> {
    /// Takes in what a pass found, and returns the last call that it reached.
    pub fn take(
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
        self.report.issued = None;
        let is_about_another_call = self.replay.call.is_some() && self.builds.groups.is_empty();
        if let Some(position) = self
            .builds
            .owner(reached)
            .filter(|_| !is_about_another_call)
        {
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
                let answer = answered.describe(generated);
                if self
                    .report
                    .answers
                    .iter()
                    .all(|it| it.query != answer.query)
                {
                    self.report.answers.push(answer);
                }
            }
            (Finding::HostNan(nan), _) => _ = self.report.host_nan.get_or_insert(nan),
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
        report.issued = report.issued.map(|issued| issued + tally.issued);
        report.left_out += tally.left_out;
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

    pub fn note_what_is_missing(&mut self, calls: &Calls, reached: u64) {
        for noted in &calls.outline.notes {
            if let Note::Omitted(what) = &noted.note {
                self.note(format!("the recording leaves something out: {what}"));
            }
        }
        if let Some(stop) = self.replay.trace.stop() {
            self.note(format!("some of the run was not recorded, as {stop}"));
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
                .filter(|it| calls.trace.course(calls.process).of_failed(it).matters);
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

    pub fn note(&mut self, note: String) {
        if !self.report.notes.contains(&note) {
            self.report.notes.push(note);
        }
    }

    pub fn conclude(self, target: &Target) -> DeviceReport {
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
        let is_incomplete = self.replay.trace.stop().is_some() && self.replay.call.is_none()
            || report.error.is_some()
            || !report.gaps.is_empty()
            || report.read_backs.unjudged > 0;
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

impl KernelTime {
    fn add(&mut self, other: &KernelTime) {
        let sum = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
        self.launches += other.launches;
        self.nanoseconds = sum(self.nanoseconds, other.nanoseconds);
        self.recorded_nanoseconds = sum(self.recorded_nanoseconds, other.recorded_nanoseconds);
    }
}
