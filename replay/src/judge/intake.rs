//! Turns what the passes on one device found into its report.

use std::cmp::Reverse;

use bstr::{BString, ByteSlice};
use clrr_format::Note;
use clrr_format::api::Class;
use rustc_hash::FxHashSet;

use super::answers::{describe, generated_text};
use super::builds::{AskedBuilds, BuildEnds};
use super::calls::{CallJudge, NOT_REACHED, unjudged};
use super::request::Replay;
use crate::confine::denial;
use crate::plan::{Death, Finding, PassEnd, Played, Status, Tally};
use crate::report::{CallEnd, Conclusion, DeviceReport, Fate, ReadBacks, Verdict};
use crate::{Error, Result, Target};

pub struct DeviceJudge<'a> {
    replay: &'a Replay<'a>,
    builds: &'a AskedBuilds<'a>,
    is_confined: bool,
    pub(super) report: DeviceReport,
    outcomes: BuildEnds,
    /// The queries whose answers are known to differ.
    differing: FxHashSet<u32>,
    generated: Option<Vec<BString>>,
}

impl<'a> DeviceJudge<'a> {
    pub fn new(replay: &'a Replay, builds: &'a AskedBuilds, target: &Target) -> Self {
        DeviceJudge {
            replay,
            builds,
            is_confined: !target.host.is_trusting,
            report: DeviceReport {
                device: target.name(),
                icd: target.driver.to_string(),
                host: (!target.host.is_local()).then(|| target.host.to_string()),
                issued: Some(0),
                ..DeviceReport::default()
            },
            outcomes: BuildEnds::new(),
            differing: FxHashSet::default(),
            generated: None,
        }
    }

    /// Takes in the first pass over a process, and returns the last call that it reached.
    /// Kernels ran without the application's data from the call `blind_from` on.
    pub fn take_first_pass(&mut self, pass: Played, blind_from: u64) -> Result<u64> {
        let (process, reached) = (pass.process, self.take(pass, blind_from)?);
        self.note_what_is_missing(process, reached);
        // A build whose kernels were not all reached is judged again.
        self.outcomes.retain(|&position, outcome| {
            let build = &self.builds.all[position];
            let is_cut_short = build.process == process
                && reached < self.replay.last_call()
                && build.kernels.iter().any(|it| it.number > reached);
            !(is_cut_short && outcome.as_ref().is_ok_and(CallEnd::is_success))
        });
        Ok(reached)
    }

    /// Takes in the pass on poisoned memory, which tells which `suspects` are the driver's fault.
    pub fn take_second_pass(&mut self, pass: Played, suspects: u64) {
        let (mut wrong, mut untouched) = (Vec::new(), None);
        for finding in pass.findings {
            match finding {
                Finding::Wrong(result) => wrong.push(result),
                Finding::Untouched(call, function) => _ = untouched.get_or_insert((call, function)),
                _ => {}
            }
        }
        if let Some((call, function)) = untouched {
            let reason = "no launch wrote any of it here, and the trace does not tell if one did in the recording";
            let verdict = unjudged(call, function, reason.into());
            self.report.calls.push(verdict);
        }
        let mut counts = match pass.end {
            PassEnd::Finished(tally) => tally.read_backs,
            PassEnd::Died(_) => {
                self.note("read-backs differ, but the run does not survive when unwritten memory holds other bytes, so it may depend on those".into());
                ReadBacks {
                    different: wrong.len() as u64,
                    ..ReadBacks::default()
                }
            }
        };
        counts.unjudged = suspects.saturating_sub(counts.total() - counts.unjudged);
        self.report.read_backs.add(counts);
        self.report.wrong_results.extend(wrong);
    }

    /// The positions of the distinct builds of a process that no pass has told of.
    pub(super) fn remaining_builds(&self, process: usize) -> Vec<usize> {
        let groups = self.builds.groups.iter().map(|group| &group.members);
        let untold = groups.filter(|it| !it.iter().any(|it| self.outcomes.contains_key(it)));
        let firsts = untold.map(|members| members[0]);
        firsts
            .filter(|&it| self.builds.all[it].process == process)
            .collect()
    }

    /// Takes in a pass over the remaining builds, of which at least one then no longer remains.
    pub fn take_builds_pass(&mut self, mut pass: Played) -> Result<()> {
        let (builds, mut remaining) = (self.builds, self.remaining_builds(pass.process));
        pass.findings
            .retain(|it| it.call().is_none_or(|call| builds.owner(call).is_some()));
        let fatal = match &pass.end {
            PassEnd::Died(death) => builds.owner(death.call),
            PassEnd::Finished(_) => None,
        };
        self.take(pass, u64::MAX)?;
        if !fatal.is_some_and(|it| remaining.contains(&it)) {
            remaining.retain(|it| !self.outcomes.contains_key(it));
            // One that needs a build which dies cannot hold up the others.
            remaining.truncate(fatal.map_or(usize::MAX, |_| 1));
            for position in remaining {
                self.outcomes.insert(position, Err(NOT_REACHED.into()));
            }
        }
        Ok(())
    }

    /// A worker has died while it ran each launch alone.
    pub(super) fn take_death_in_step(&mut self, process: usize, death: &Death) -> Result<()> {
        let call = self.calls(process).find(death.call)?;
        if call.is_some_and(|call| call.function.class() == Class::Launch) {
            self.report.fatal_launch = Some(death.call);
        }
        Ok(())
    }

    fn calls(&self, process: usize) -> CallJudge<'a> {
        CallJudge::of(self.replay.trace, process)
    }

    fn take(&mut self, pass: Played, blind_from: u64) -> Result<u64> {
        let (calls, first_verdict) = (self.calls(pass.process), self.report.calls.len());
        for finding in pass.findings {
            match finding.call().and_then(|call| self.builds.owner(call)) {
                Some(position) => self.take_of_build(position, finding),
                None => self.take_of_call(pass.process, finding, blind_from),
            }
        }
        match pass.end {
            PassEnd::Finished(tally) => {
                self.take_tally(tally, first_verdict);
                Ok(calls.outline.gaps.first().map_or(u64::MAX, |gap| gap.after))
            }
            PassEnd::Died(death) => self.take_death(&calls, death),
        }
    }

    fn take_death(&mut self, calls: &CallJudge, death: Death) -> Result<u64> {
        let (ending, call, mut here) = (death.ending, death.call, CallEnd::new(death.ending));
        here.stderr = death.stderr;
        self.report.issued = None;
        let is_about_another_call = self.replay.call.is_some() && self.builds.groups.is_empty();
        if let Some(position) = self.builds.owner(call).filter(|_| !is_about_another_call) {
            self.end_build(position, call, here);
        } else if let Some(fatal) = calls.find(call)? {
            let mut verdict = calls.died_in(&fatal, here);
            if let Some(asked) = self.replay.call.filter(|&asked| asked != call) {
                verdict.verdict = Verdict::CannotBeJudged;
                verdict.reason = Some(format!("the driver does not get past it to call {asked}"));
            }
            // A worker may die just after the call has returned, and a call has one verdict.
            self.report
                .calls
                .retain(|it| it.call != call || it.count > 1);
            self.report.calls.push(verdict);
        } else {
            let said = here.stderr;
            let why = format!("the worker ended before its first call: {ending}\n{said}");
            return Err(Error::Driver(why));
        }
        Ok(call)
    }

    fn end_build(&mut self, position: usize, call: u64, mut outcome: CallEnd) {
        outcome.kernel = self.builds.kernel_at(self.replay.trace, position, call);
        self.outcomes.insert(position, Ok(outcome));
    }

    /// The finding is about a build, the creation of its program, or that of one of its kernels.
    fn take_of_build(&mut self, position: usize, finding: Finding) {
        let known = self.outcomes.get(&position);
        let is_well_so_far = known.is_none_or(|it| it.as_ref().is_ok_and(CallEnd::is_success));
        match finding {
            Finding::Built { call, built } => {
                let mut outcome = CallEnd::new(built.ending);
                (outcome.log, outcome.stderr) = (built.log, built.stderr);
                self.end_build(position, call, outcome);
            }
            Finding::Unjudged(.., reason)
            | Finding::Status(Status {
                reason: Some(reason),
                ..
            }) => {
                self.outcomes.entry(position).or_insert(Err(reason));
            }
            Finding::Status(status) if is_well_so_far => {
                if let Some(here) = status.here.filter(|&here| here != 0) {
                    self.end_build(position, status.call, CallEnd::returned(here));
                }
            }
            _ => {}
        }
    }

    fn take_of_call(&mut self, process: usize, finding: Finding, blind_from: u64) {
        let (calls, verdicts) = (self.calls(process), &mut self.report.calls);
        match finding {
            Finding::Status(status) => {
                let here = status.here.map(CallEnd::returned);
                verdicts.push(calls.judge(&status, here, status.call > blind_from));
            }
            Finding::Unjudged(call, function, reason) => {
                verdicts.push(unjudged(call, function, reason))
            }
            Finding::Answer(answer) if self.differing.insert(answer.query) => {
                let generate = || generated_text(self.replay, self.builds);
                let generated = self.generated.get_or_insert_with(generate);
                let pointer_size = self.replay.trace.processes()[process].pointer_size;
                let difference = describe(&answer, pointer_size, generated);
                self.report.answers.push(difference);
            }
            Finding::HostNan(nan) => _ = self.report.host_nan.get_or_insert(nan),
            Finding::Adapted(what) => self.note(what),
            _ => {}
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
        let times = &mut report.kernel_times;
        for time in tally.kernel_times {
            match times.iter_mut().find(|it| it.kernel == time.kernel) {
                Some(known) => known.add(&time),
                None => times.push(time),
            }
        }
    }

    fn note_what_is_missing(&mut self, process: usize, reached: u64) {
        let (trace, course) = (self.replay.trace, self.replay.trace.course(process));
        let outline = course.outline;
        for noted in &outline.notes {
            if let Note::Omitted(what) = &noted.note {
                self.note(format!("the recording leaves something out: {what}"));
            }
        }
        if let Some(stop) = trace.stop() {
            self.note(format!("some of the run was not recorded, as {stop}"));
        }
        let gap = outline.gaps.first().filter(|gap| gap.after == reached);
        let Some(gap) = gap.filter(|_| reached < self.replay.last_call()) else {
            return;
        };
        let failed = outline.failures.iter();
        let hides_a_failure = failed
            .filter(|it| course.of_failed(it).matters)
            .map(|it| (it.last, &it.first))
            .chain(outline.unfinished.iter().map(|it| (it.number, it)))
            .any(|(last, call)| last > reached && self.builds.owner(call.number).is_none());
        let has_data = trace.processes()[process].has_data;
        if has_data || hides_a_failure || gap.damaged || self.replay.call.is_some() {
            self.report.gaps.push(reached);
        }
        self.note(format!("the trace has a gap after call {reached}, so of the later calls only builds were replayed"));
    }

    pub(super) fn note(&mut self, note: String) {
        if !self.report.notes.contains(&note) {
            self.report.notes.push(note);
        }
    }

    /// `error` is why the passes could not be finished.
    pub fn conclude(self, error: Option<String>) -> DeviceReport {
        let (mut report, groups) = (self.report, &self.builds.groups);
        report.error = error;
        report.builds = groups.iter().map(|it| it.verdict(&self.outcomes)).collect();
        if self.is_confined {
            for (it, group) in report.builds.iter_mut().zip(groups) {
                if let Some(why) = why_denied(it.verdict, &it.here, &group.facts.recorded.log) {
                    (it.verdict, it.reason) = (Verdict::CannotBeJudged, Some(why));
                }
            }
            for it in &mut report.calls {
                if let Some(why) = why_denied(it.verdict, &it.here, b"") {
                    (it.verdict, it.reason) = (Verdict::CannotBeJudged, Some(why));
                }
            }
        }
        report.answers.sort_by_key(|it| it.used_in.is_none());
        report
            .kernel_times
            .sort_by_key(|it| Reverse(it.nanoseconds));
        let has_returned = |it: &CallEnd| matches!(it.status, Fate::Returned(_));
        let builds = report.builds.iter().zip(groups).map(|(it, group)| {
            let is_intended = group.facts.carried_on && it.here.as_ref().is_none_or(has_returned);
            it.verdict.conclusion(is_intended)
        });
        let calls = report.calls.iter();
        let calls = calls.map(|it| it.verdict.conclusion(it.carried_on));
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

/// Why a failure here is no verdict on the driver, if confinement may have caused it.
fn why_denied(verdict: Verdict, here: &Option<CallEnd>, recorded_log: &[u8]) -> Option<String> {
    let here = here.as_ref().filter(|_| verdict.fails_here())?;
    let was_recorded = |words: &str| recorded_log.contains_str(words);
    denial([&here.log, &here.stderr], was_recorded)
}
