//! A replay's report for the terminal.

use std::fmt::Display;

use bstr::ByteSlice;
use clrr_analysis::CompilerError;
use clrr_analysis::quote::{one_line, visible};
use clrr_analysis::words::{count, duration, shorten};
use clrr_replay::report::{
    BuildFacts, BuildVerdict, CallEnd, CallVerdict, DeviceReport, ReplayReport, Verdict,
};
use clrr_source::{Build, Ending};
use rustc_hash::FxHashSet;

use super::wording::{build_label, safe, times, verdict_text};
use super::{Replay, results};
use crate::style::{FAINT, GOOD, NOTABLE, STRONG, paint};
use crate::table::Table;

/// How many of each kind of thing are listed without `--verbose`.
const LISTED: usize = 5;

pub struct Page<'a> {
    pub replay: &'a Replay<'a>,
    pub report: &'a ReplayReport,
    is_verbose: bool,
    text: String,
}

pub fn describe(replay: &Replay, report: &ReplayReport, is_verbose: bool) -> String {
    let mut page = Page {
        replay,
        report,
        is_verbose,
        text: String::new(),
    };
    if let Some(device) = &report.recorded_on {
        page.line(0, format!("Recorded on {}", safe(device)));
    }
    for (position, device) in report.devices.iter().enumerate() {
        page.device(position, device);
    }
    if report.devices.len() > 1 {
        page.table();
    }
    report
        .steps
        .iter()
        .for_each(|stepped| page.stepped(stepped));
    page.conclusion();
    page.text
}

impl Page<'_> {
    pub fn line(&mut self, indent: usize, text: impl Display) {
        for line in text.to_string().split('\n') {
            self.text += format!("{:indent$}{line}", "").trim_end();
            self.text.push('\n');
        }
    }

    pub fn most(&self, usually: usize) -> usize {
        if self.is_verbose { usize::MAX } else { usually }
    }

    fn each<T>(&mut self, items: Vec<T>, noun: &str, mut show: impl FnMut(&mut Self, T)) {
        let rest = items.len().saturating_sub(self.most(LISTED));
        items
            .into_iter()
            .take(self.most(LISTED))
            .for_each(|item| show(self, item));
        if rest > 0 {
            self.line(
                2,
                paint(
                    FAINT,
                    format!(
                        "and {}; --verbose lists all",
                        count(rest, &format!("more {noun}"))
                    ),
                ),
            );
        }
    }

    pub fn is_alone(&self) -> bool {
        self.report.devices.len() == 1
    }

    fn device(&mut self, position: usize, device: &DeviceReport) {
        let place = device
            .host
            .as_ref()
            .map(|host| format!(" on {host}"))
            .unwrap_or_default();
        let name = paint(STRONG, safe(format!("{}{place}", device.device)));
        match self.is_alone() {
            true => self.line(0, format!("Replayed on {name}\n")),
            false => self.line(0, format!("\n[{}] {name}", position + 1)),
        }
        if let Some(error) = &device.error {
            self.line(
                2,
                format!(
                    "{}: {}",
                    paint(NOTABLE, Verdict::CannotBeJudged),
                    safe(error)
                ),
            );
        }
        let builds = self.report.builds.iter().zip(&device.builds);
        let builds = builds.filter(|(_, it)| device.error.is_none() || it.here.is_some());
        let (mut builds, plain): (Vec<_>, Vec<_>) =
            builds.partition(|(_, it)| self.is_verbose || it.verdict != Verdict::SameSuccess);
        builds.sort_by_key(|(facts, it)| (facts.carried_on, !it.verdict.fails_here()));
        self.each(builds, "build", |page, (facts, verdict)| {
            page.build(facts, verdict)
        });
        if !plain.is_empty() {
            self.line(
                2,
                format!(
                    "{}: {}",
                    count(plain.len(), "build"),
                    paint(GOOD, Verdict::SameSuccess)
                ),
            );
        }
        let mut calls: Vec<_> = device.calls.iter().collect();
        calls.sort_by_key(|it| (it.carried_on, !it.verdict.fails_here()));
        self.each(calls, "call", Self::call);
        self.data(device);
        self.answers(device);
        for note in &device.notes {
            self.line(2, format!("Note: {}.", safe(note)));
        }
    }

    fn build(&mut self, facts: &BuildFacts, verdict: &BuildVerdict) {
        let text = verdict_text(
            verdict.verdict,
            Some(&facts.recorded),
            verdict.here.as_ref(),
            facts.carried_on,
        );
        self.line(2, format!("{}: {text}", build_label(facts)));
        verdict
            .reason
            .iter()
            .for_each(|reason| self.line(4, safe(reason)));
        let Some(here) = verdict.here.as_ref().filter(|here| !here.is_success()) else {
            return;
        };
        if facts.carried_on && !self.is_verbose {
            return;
        }
        let edited = self.replay.edits.builds.get(&facts.call);
        let options = self
            .replay
            .edits
            .options
            .get(&facts.call)
            .or(edited.map(|it| &it.options));
        let options = options.unwrap_or(&facts.options);
        if self.is_alone() && !options.is_empty() {
            self.line(
                4,
                format!("options: {}", shorten(&visible(options), self.most(600))),
            );
        }
        self.failure(
            here,
            edited
                .cloned()
                .or_else(|| self.source_of(facts.call))
                .as_ref(),
        );
        for cause in &verdict.proved_causes {
            self.line(
                4,
                format!("{} {}", paint(STRONG, "Proved cause:"), cause.claim),
            );
            self.line(
                6,
                format!(
                    "it builds here with: {}",
                    shorten(&visible(&cause.fixed_options), self.most(200))
                ),
            );
        }
        if verdict.verdict == Verdict::FailsDifferently
            && let Some(error) = CompilerError::all_in(&facts.recorded.log, None).first()
        {
            self.line(4, format!("in the recording: {}", one_line(&error.message)));
        }
    }

    fn source_of(&self, call: u64) -> Option<Build> {
        let builds = self.replay.trace.builds().ok()?;
        let build = builds.iter().find(|build| build.call.number == call)?;
        self.replay.trace.load_build(build).ok()?
    }

    /// What the driver said.
    fn failure(&mut self, outcome: &CallEnd, source: Option<&Build>) {
        let mut errors = CompilerError::all_in(&outcome.log, source);
        // A header that is included twice has each of its errors twice.
        let mut seen = FxHashSet::default();
        errors.retain(|error| seen.insert((error.place(), error.message.clone())));
        for error in errors.iter().take(if self.is_alone() { 2 } else { 1 }) {
            self.line(4, crate::snippet::render(error).trim_end());
        }
        if errors.iter().all(|error| error.place().is_none()) || self.is_verbose {
            for (name, said) in [
                ("log", &outcome.log),
                ("the driver printed", &outcome.stderr),
            ] {
                let lines: Vec<_> = said.trim_ascii().lines().collect();
                if !lines.is_empty() {
                    self.line(4, format!("{name}:"));
                }
                for line in lines.iter().take(self.most(12)) {
                    self.line(6, shorten(&one_line(line), self.most(300)));
                }
            }
        }
        if outcome.ending == Ending::Hang {
            self.line(4, "it did not return in time; --timeout sets the limit");
        }
    }

    fn call(&mut self, call: &CallVerdict) {
        let query = call
            .query
            .as_ref()
            .map(|query| format!("({query})"))
            .unwrap_or_default();
        let text = verdict_text(
            call.verdict,
            call.recorded.as_ref(),
            call.here.as_ref(),
            call.carried_on,
        );
        self.line(
            2,
            format!(
                "call {} {}{query}{}: {text}",
                call.call,
                call.function,
                times(call.count)
            ),
        );
        if call.carried_on && !self.is_verbose {
            return;
        }
        call.device
            .iter()
            .for_each(|device| self.line(4, format!("recorded for {}", safe(device))));
        call.reason
            .iter()
            .for_each(|reason| self.line(4, safe(reason)));
        call.here.iter().for_each(|here| self.failure(here, None));
    }

    fn data(&mut self, device: &DeviceReport) {
        if let Some(launch) = device.fatal_launch {
            self.line(2, format!("When each launch is run alone, it is that of call {launch} that does not survive."));
        }
        for wrong in device.wrong_results.iter().take(self.most(2)) {
            self.line(2, safe(results::wrong_result(wrong)));
        }
        if let Some(parting) = &device.unrepeatable {
            self.line(2, safe(results::unrepeatable(parting)));
        }
        if let Some(nan) = &device.host_nan {
            self.line(2, safe(results::host_nan(nan)));
        }
        if let Some(nan) = &device.first_nan {
            self.line(2, safe(results::first_nan(nan)));
        }
        if device.read_backs.total() > 0 {
            self.line(2, results::read_backs(&device.read_backs));
        }
        if let (Some(issued @ 1..), None) = (device.issued, self.replay.call) {
            let left_out = (device.left_out > 0).then(|| format!(", {} left out", device.left_out));
            self.line(
                2,
                format!(
                    "{} replayed{}",
                    count(issued, "call"),
                    left_out.unwrap_or_default()
                ),
            );
        }
        if device.kernel_times.is_empty() {
            return;
        }
        let mut table =
            Table::with_heading(["kernel", "launches", "recorded", "here"]).align_right(1..4);
        for time in device.kernel_times.iter().take(self.most(LISTED)) {
            let [recorded, here] = [time.recorded_nanoseconds, time.nanoseconds]
                .map(|it| it.map_or("-".into(), duration));
            table.row([
                shorten(&one_line(&time.kernel), 60),
                time.launches.to_string(),
                recorded,
                here,
            ]);
        }
        self.line(4, table.to_string().trim_end());
    }

    fn answers(&mut self, device: &DeviceReport) {
        let answers = &device.answers;
        if answers.is_empty() {
            return;
        }
        let used = answers
            .iter()
            .filter(|answer| answer.used_in.is_some())
            .count();
        let shown = self.most(if self.is_alone() {
            LISTED
        } else {
            used.min(LISTED)
        });
        let hint = if answers.len() > shown {
            "; --verbose lists all"
        } else {
            ""
        };
        self.line(
            2,
            format!(
                "{} unlike the recorded{hint}",
                count(answers.len(), "answer")
            ),
        );
        for answer in answers.iter().take(shown) {
            let spell = |text: &str| {
                if text.is_empty() {
                    "-".into()
                } else {
                    safe(shorten(text, self.most(50)))
                }
            };
            let used = answer
                .used_in
                .as_ref()
                .map(|text| format!("; seems to be used in {}", shorten(&one_line(text), 60)));
            let (recorded, here) = (spell(&answer.recorded), spell(&answer.here));
            self.line(
                4,
                format!(
                    "{}: {here} here, {recorded} there{}",
                    answer.query,
                    used.unwrap_or_default()
                ),
            );
        }
    }
}
