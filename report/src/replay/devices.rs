//! What a replay found on each device.

use clrr_analysis::CompilerError;
use clrr_analysis::quote::{one_line, visible};
use clrr_analysis::words::{count, duration, list, shorten};
use clrr_replay::report::{BuildFacts, BuildVerdict, CallEnd, CallVerdict, DeviceReport, Verdict};
use clrr_source::{Build, Ending};
use rustc_hash::FxHashSet;

use super::replayed::Replayed;
use super::results;
use super::wording::{explained, times, verdict};
use crate::document::{Language, NodeKind, Passage, Phrase, Tone, call, code, name, phrase};

/// How many of each kind of thing are listed without `--verbose`.
const LISTED: usize = 5;

impl Replayed<'_> {
    pub(super) fn devices(&self, out: &mut Passage) {
        if let Some(device) = &self.report.recorded_on {
            out.line(phrase!("Recorded on {}", name(device.to_string())));
        }
        for (device, number) in self.report.devices.iter().zip(1..) {
            let label = Tone::Strong.on(name(match &device.host {
                Some(host) => format!("{} on {host}", device.device),
                None => device.device.to_string(),
            }));
            if self.is_alone() {
                let out = out.line(phrase!("Replayed on {}", label));
                out.add(NodeKind::Gap);
                self.device(out, device);
            } else {
                self.device(out.heading(phrase!("[{}] {}", number, label)), device);
            }
        }
    }

    fn options(&self, options: &[u8], usually: usize) -> Phrase {
        code(shorten(&visible(options), self.limit(usually).most))
    }

    fn device(&self, out: &mut Passage, device: &DeviceReport) {
        let listed = self.limit(LISTED);
        if let Some(error) = &device.error {
            let unjudged = verdict(Verdict::CannotBeJudged, false);
            out.line(phrase!("{}: {}", unjudged, error));
        }
        let builds = self.report.builds.iter().zip(&device.builds);
        let builds = builds.filter(|(_, it)| device.error.is_none() || it.here.is_some());
        let (mut builds, plain): (Vec<_>, Vec<_>) =
            builds.partition(|(_, it)| self.is_verbose || it.verdict != Verdict::SameSuccess);
        builds.sort_by_key(|(facts, it)| (facts.carried_on, !it.verdict.fails_here()));
        out.first(&builds, listed, "build", |out, it| self.build(out, *it));
        if !plain.is_empty() {
            let success = verdict(Verdict::SameSuccess, false);
            out.line(phrase!("{}: {}", count(plain.len(), "build"), success));
        }
        let mut calls: Vec<_> = device.calls.iter().collect();
        calls.sort_by_key(|it| (it.carried_on, !it.verdict.fails_here()));
        out.first(&calls, listed, "call", |out, it| self.call(out, it));
        self.data(out, device);
        self.effort(out, device);
        self.answers(out, device);
        out.lines(device.notes.iter().map(|note| format!("Note: {note}.")));
    }

    fn build(&self, out: &mut Passage, (facts, it): (&BuildFacts, &BuildVerdict)) {
        let mut label = phrase!("{} {}", call(facts.call), &facts.function);
        if !facts.kernels.is_empty() {
            let kernels = list(facts.kernels.iter().map(|it| one_line(it)), 1);
            label += phrase!(" ({})", name(shorten(&kernels, 40)));
        }
        let here = it.here.as_ref();
        let verdict = explained(it.verdict, Some(&facts.recorded), here, facts.carried_on);
        label += times(facts.copies as u64);
        let out = out.line(phrase!("{}: {}", label, verdict));
        out.lines(&it.reason);
        let is_told = self.is_verbose || !facts.carried_on;
        let Some(here) = here.filter(|here| is_told && !here.is_success()) else {
            return;
        };
        let edited = self.scope.edits.builds.get(&facts.call);
        let options = self.scope.edits.options.get(&facts.call);
        let options = options.unwrap_or(edited.map_or(&facts.options, |it| &it.options));
        if self.is_alone() && !options.is_empty() {
            out.line(phrase!("options: {}", self.options(options, 600)));
        }
        let build = self.trace.build_at(facts.call);
        let recorded = || self.trace.load_build(build?).ok()?;
        self.failure(out, here, edited.cloned().or_else(recorded).as_ref());
        for cause in &it.proved_causes {
            let fixed = self.options(&cause.fixed_options, 200);
            let label = Tone::Strong.on("Proved cause:");
            let out = out.line(phrase!("{} {}", label, &cause.claim));
            out.line(phrase!("it builds here with: {}", fixed));
        }
        if it.verdict == Verdict::FailsDifferently
            && let Some(error) = CompilerError::all_in(&facts.recorded.log, None).first()
        {
            out.line(phrase!("in the recording: {}", name(&error.message)));
        }
    }

    /// What the driver said.
    fn failure(&self, out: &mut Passage, outcome: &CallEnd, source: Option<&Build>) {
        let mut errors = CompilerError::all_in(&outcome.log, source);
        // A header that is included twice has each of its errors twice.
        let mut seen = FxHashSet::default();
        errors.retain(|error| seen.insert((error.place(), error.message.clone())));
        for error in errors.iter().take(if self.is_alone() { 2 } else { 1 }) {
            out.add(NodeKind::Error(error.clone()));
        }
        let is_placed = errors.iter().any(|error| error.place().is_some());
        let (log, stderr) = (outcome.log.trim_ascii(), outcome.stderr.trim_ascii());
        for (label, said) in [("log:", log), ("the driver printed:", stderr)] {
            if (self.is_verbose || !is_placed) && !said.is_empty() {
                out.line(label);
                out.code(Language::Plain, said, self.limit(12));
            }
        }
        if outcome.ending == Ending::Hang {
            out.line("it did not return in time; --timeout sets the limit");
        }
    }

    fn call(&self, out: &mut Passage, it: &CallVerdict) {
        let mut label = phrase!("{} {}", call(it.call), &it.function);
        if let Some(query) = &it.query {
            label += format!("({query})");
        }
        let here = it.here.as_ref();
        let verdict = explained(it.verdict, it.recorded.as_ref(), here, it.carried_on);
        let out = out.line(phrase!("{}{}: {}", label, times(it.count), verdict));
        if it.carried_on && !self.is_verbose {
            return;
        }
        if let Some(device) = &it.device {
            out.line(phrase!("recorded for {}", name(device.to_string())));
        }
        out.lines(&it.reason);
        here.inspect(|here| self.failure(out, here, None));
    }

    fn data(&self, out: &mut Passage, device: &DeviceReport) {
        if let Some(launch) = device.fatal_launch {
            out.line(format!(
                "When each launch is run alone, it is that of call {launch} that does not survive."
            ));
        }
        for wrong in device.wrong_results.iter().take(self.limit(2).most) {
            results::wrong_result(out, wrong);
        }
        if let Some(parting) = &device.unrepeatable {
            results::unrepeatable(out, parting);
        }
        if let Some(nan) = &device.host_nan {
            results::host_nan(out, nan);
        }
        if let Some(nan) = &device.first_nan {
            results::first_nan(out, nan);
        }
        results::read_backs(out, &device.read_backs);
    }

    fn effort(&self, mut out: &mut Passage, device: &DeviceReport) {
        if let (Some(issued @ 1..), None) = (device.issued, self.scope.call) {
            out = out.line(match (count(issued, "call"), device.left_out) {
                (calls, 0) => format!("{calls} replayed"),
                (calls, left_out) => format!("{calls} replayed, {left_out} left out"),
            });
        }
        let times = device.kernel_times.iter().take(self.limit(LISTED).most);
        let rows = times.map(|time| {
            let [recorded, here] = [time.recorded_nanoseconds, time.nanoseconds]
                .map(|it| it.map_or("-".into(), duration).into());
            let kernel = name(shorten(&one_line(&time.kernel), 60));
            [kernel, time.launches.into(), recorded, here]
        });
        if !device.kernel_times.is_empty() {
            out.table(["kernel", "launches", "recorded", "here"], rows, 1..4);
        }
    }

    fn answers(&self, out: &mut Passage, device: &DeviceReport) {
        let answers = &device.answers;
        let used = answers.iter().filter(|it| it.used_in.is_some()).count();
        let usually = if self.is_alone() { LISTED } else { used };
        let shown = self.limit(usually.min(LISTED)).most;
        let hint = match answers.len() {
            0 => return,
            all if all > shown => "; --verbose lists all",
            _ => "",
        };
        let total = count(answers.len(), "answer");
        let out = out.line(format!("{total} unlike the recorded{hint}"));
        let spell = |text: &str| match text {
            "" => "-".into(),
            text => name(shorten(text, self.limit(50).most)),
        };
        for answer in answers.iter().take(shown) {
            let (here, there) = (spell(&answer.here), spell(&answer.recorded));
            let mut line = phrase!("{}: {} here, {} there", &answer.query, here, there);
            if let Some(text) = answer.used_in.as_ref().map(|it| shorten(&one_line(it), 60)) {
                line += phrase!("; seems to be used in {}", code(text));
            }
            out.line(line);
        }
    }
}
