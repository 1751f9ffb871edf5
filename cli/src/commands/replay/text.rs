//! A replay's report for the terminal.

use std::fmt::Display;

use anstyle::Style;
use bstr::ByteSlice;
use clrr_replay::Replay;
use clrr_replay::report::{
    BuildFacts, BuildVerdict, CallVerdict, Conclusion, DeviceReport, Outcome, Report, Stepped,
    Verdict,
};
use clrr_source::{Build, Ending};

use super::results;
use crate::output::Printable;
use crate::present::error::CompilerError;
use crate::present::quote::{self, one_line, visible};
use crate::present::style::{BAD, COMMAND, FAINT, GOOD, NOTABLE, STRONG, paint};
use crate::present::table::Table;
use crate::present::words::{count, duration, list, shorten};

/// How many of each kind of thing are listed without `--verbose`.
const LISTED: usize = 5;
const TABLE_ROWS: usize = 30;

struct Page<'a> {
    replay: &'a Replay<'a>,
    report: &'a Report,
    is_verbose: bool,
    text: String,
}

pub fn describe(replay: &Replay, report: &Report, is_verbose: bool) -> String {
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

fn safe(text: impl Display) -> String {
    Printable(text.to_string().as_bytes()).to_string()
}

fn style_of(verdict: Verdict, carried_on: bool) -> Style {
    match verdict {
        _ if carried_on => FAINT,
        Verdict::CannotBeJudged => NOTABLE,
        _ if verdict.fails_here() => BAD,
        _ => GOOD,
    }
}

fn ending(outcome: &Outcome) -> String {
    let status = match outcome.ending {
        Ending::Signal(_) | Ending::Exit(_) if outcome.status == "crash" => {
            outcome.ending.to_string()
        }
        _ => outcome.status.clone(),
    };
    match &outcome.kernel {
        Some(kernel) => format!("{status} on creating the kernel {}", one_line(kernel)),
        None => status,
    }
}

/// `fails differently: A here, B in the recording`
fn verdict_text(
    verdict: Verdict,
    recorded: Option<&Outcome>,
    here: Option<&Outcome>,
    carried_on: bool,
) -> String {
    let detail = match (recorded.map(ending), here.map(ending)) {
        _ if verdict == Verdict::SameSuccess => String::new(),
        (Some(recorded), Some(here)) if recorded == here || verdict == Verdict::NewFailure => {
            format!(": {here}")
        }
        (Some(recorded), _) if verdict == Verdict::PassesHere => format!(": it was {recorded}"),
        (Some(recorded), Some(here)) => format!(": {here} here, {recorded} in the recording"),
        (Some(recorded), None) if recorded != "CL_SUCCESS" => format!(": it was {recorded}"),
        _ => String::new(),
    };
    let excuse = if carried_on {
        " (the application carried on, so this is no failure)"
    } else {
        ""
    };
    format!(
        "{}{detail}{excuse}",
        paint(style_of(verdict, carried_on), verdict)
    )
}

fn build_label(facts: &BuildFacts) -> String {
    let mut label = format!("call {} {}", facts.call, facts.function);
    if !facts.kernels.is_empty() {
        label += &format!(
            " ({})",
            shorten(&list(facts.kernels.iter().map(|it| one_line(it)), 1), 40)
        );
    }
    label + &times(facts.copies as u64)
}

fn times(number: u64) -> String {
    if number > 1 {
        format!(", {}", count(number, "time"))
    } else {
        String::new()
    }
}

impl Page<'_> {
    fn line(&mut self, indent: usize, text: impl Display) {
        for line in text.to_string().split('\n') {
            self.text += format!("{:indent$}{line}", "").trim_end();
            self.text.push('\n');
        }
    }

    fn most(&self, usually: usize) -> usize {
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

    fn is_alone(&self) -> bool {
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
    fn failure(&mut self, outcome: &Outcome, source: Option<&Build>) {
        let errors = CompilerError::all_in(&outcome.log, source);
        for error in errors.iter().take(if self.is_alone() { 3 } else { 1 }) {
            self.line(4, error.render().trim_end());
        }
        if errors.is_empty() || self.is_verbose {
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
            self.line(
                4,
                format!(
                    "no return after {:?}; --timeout changes that",
                    self.replay.timeout
                ),
            );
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
        if let Some(nan) = &device.first_nan {
            self.line(2, safe(results::first_nan(nan)));
        }
        if device.read_backs.total() > 0 {
            self.line(2, results::read_backs(&device.read_backs));
        }
        if device.issued > 0 && self.replay.call.is_none() {
            let left_out = (device.left_out > 0).then(|| format!(", {} left out", device.left_out));
            self.line(
                2,
                format!(
                    "{} replayed{}",
                    count(device.issued, "call"),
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

    /// A row for each device and a column for each build if that is narrower, else the reverse.
    fn table(&mut self) {
        let (builds, devices) = (&self.report.builds, &self.report.devices);
        let is_plain = |build: &usize| {
            devices
                .iter()
                .all(|it| it.builds[*build].verdict == Verdict::SameSuccess)
        };
        let mut shown: Vec<_> = (0..builds.len()).collect();
        shown.sort_by_key(is_plain);
        shown.truncate(self.most(TABLE_ROWS));
        let cell = |device: &DeviceReport, build: usize| {
            let verdict = device.builds[build].verdict;
            paint(style_of(verdict, builds[build].carried_on), verdict)
        };
        let label = |(position, device): (usize, &DeviceReport)| match shown.len() <= 3 {
            true => format!(
                "[{}] {}",
                position + 1,
                shorten(
                    &safe(format!(
                        "{} {}",
                        device.device.platform, device.device.driver_version
                    )),
                    44
                )
            ),
            false => format!("[{}]", position + 1),
        };
        let mut grid = vec![vec![String::new()]];
        grid[0].extend(
            devices
                .iter()
                .enumerate()
                .map(label)
                .map(|it| paint(STRONG, it)),
        );
        for &build in &shown {
            let cells = devices.iter().map(|device| cell(device, build));
            grid.push(
                [paint(STRONG, format!("build {}", builds[build].call))]
                    .into_iter()
                    .chain(cells)
                    .collect(),
            );
        }
        let overall = devices
            .iter()
            .map(|device| conclusion_text(device.conclusion));
        grid.push(
            [paint(STRONG, "whole trace")]
                .into_iter()
                .chain(overall)
                .collect(),
        );
        let mut table = Table::default();
        match shown.len() <= 3 {
            true => (0..=devices.len())
                .for_each(|column| table.row(grid.iter().map(|row| &row[column]))),
            false => grid.iter().for_each(|row| table.row(row)),
        }
        self.line(0, format!("\n{}", table.to_string().trim_end()));
        if builds.len() > shown.len() {
            self.line(
                0,
                format!(
                    "and {}; --verbose lists all",
                    count(builds.len() - shown.len(), "more build")
                ),
            );
        }
    }

    fn stepped(&mut self, stepped: &Stepped) {
        let [first, second] = stepped
            .devices
            .map(|position| format!("on [{}]", position + 1));
        let launches = format!("{} launches", stepped.launches);
        let text = match &stepped.parting {
            Some(parting) => results::parting(parting, [&first, &second]),
            None => format!(
                "No launch differs on equal inputs {first} and {second}, of {launches} compared"
            ),
        };
        self.line(0, format!("\n{}", safe(text)));
        if stepped.noisy > 0 {
            self.line(2, format!("{} of {launches} differ between two runs on one device too, and are not blamed", stepped.noisy));
        }
        stepped
            .incomplete
            .iter()
            .for_each(|why| self.line(2, format!("Not all were compared: {}", safe(why))));
    }

    fn conclusion(&mut self) {
        let (report, path) = (self.report, quote::path(self.replay.path));
        self.line(
            0,
            format!("\nResult: {}", conclusion_text(report.conclusion)),
        );
        let can_be_reduced = |device: &&DeviceReport| {
            let mut builds = device.builds.iter().zip(&report.builds);
            builds.any(|(it, facts)| it.verdict.fails_here() && !facts.carried_on)
                || !device.wrong_results.is_empty()
        };
        let parted = report.steps.iter().find(|it| it.parting.is_some());
        let parted = parted.map(|stepped| stepped.devices.map(|at| &report.devices[at]));
        // The device whose results are the recorded ones is taken as right.
        let sides = parted.map(|[a, b]| {
            if can_be_reduced(&a) && !can_be_reduced(&b) {
                [a, b]
            } else {
                [b, a]
            }
        });
        if let Some(device) = sides
            .map(|[bad, _]| bad)
            .or(report.devices.iter().find(can_be_reduced))
        {
            let is_default = self.is_alone() && report.recorded_on.as_ref() == Some(&device.device);

            let flag = |flag, device: &DeviceReport| {
                let is_nameable =
                    device.host.is_none() && std::path::Path::new(&device.icd).exists();
                is_nameable.then(|| format!(" {flag} {}", quote::shell(&device.icd)))
            };
            let good = sides.and_then(|[_, good]| flag("--good-icd", good));
            let drivers: String = flag("--icd", device)
                .filter(|_| !is_default)
                .into_iter()
                .chain(good)
                .collect();
            let folder = quote::path(&self.replay.path.with_extension("bisect"));
            let command = format!("clrr bisect {path} -o {folder}{drivers}");
            self.line(0, format!("Next: {}", paint(COMMAND, command)));
        }
        let has_launches = self
            .replay
            .trace
            .outline()
            .is_ok_and(|it| it.processes.iter().any(|it| it.has_launches()));
        if report.conclusion == Conclusion::NothingFails && !report.has_data && has_launches {
            self.line(
                0,
                "The trace has no data, so no result was compared. `clrr record --data` keeps it.",
            );
        }
    }
}

pub fn conclusion_text(conclusion: Conclusion) -> String {
    match conclusion {
        Conclusion::NothingFails => paint(GOOD, "nothing fails"),
        Conclusion::CannotBeJudged => paint(NOTABLE, "cannot be judged"),
        Conclusion::Fails => paint(BAD, "fails"),
    }
}
