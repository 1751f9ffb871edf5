//! The summary on one screen. Every part has a bound on its lines, whatever the trace holds.

use anstyle::Style;
use bstr::ByteSlice;
use clrr_analysis::rules::Cause;
use clrr_analysis::summary::{BuildDetail, Failure, Step, Summary};
use clrr_analysis::words::{count, duration, list, ranges, shorten};
use clrr_analysis::{Outcome, quote};
use clrr_format::Exit;
use indicatif::HumanCount;
use textwrap::{Options, WordSplitter};

use crate::output;
use crate::style::{BAD, COMMAND, FAINT, GOOD, NOTABLE, STRONG, paint};
use crate::table::Table;

/// The width of the column of labels.
const MARGIN: usize = 14;
const WIDEST: usize = output::WIDEST - MARGIN;
const DEVICES: usize = 4;
const OTHER_FAILURES: usize = 3;
const CAUSES: usize = 2;
const OPTION_LINES: usize = 4;
const LOG_LINES: usize = 4;
const HEADER_LINES: usize = 4;

pub fn render(summary: &Summary) -> String {
    let mut screen = Screen {
        summary,
        text: String::new(),
        width: output::width() - MARGIN,
    };
    screen.run();
    screen.devices();
    screen.builds();
    screen.text.push('\n');
    match summary.main_failure() {
        Some(failure) => screen.failure(failure),
        None => screen.no_failure(),
    }
    screen.other_failures();
    screen.caveats();
    screen.text.push('\n');
    screen.next();
    screen.wrapped(STRONG, "Contains", &summary.contents.besides_data(), 2);
    screen.lines(STRONG, "", [summary.contents.about_data()]);
    screen.headers();
    screen.text
}

struct Screen<'a> {
    summary: &'a Summary,
    text: String,
    /// What is left beside the labels.
    width: usize,
}

impl Screen<'_> {
    /// Lines as they are, with the label beside the first.
    fn lines(
        &mut self,
        style: Style,
        mut label: &str,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        for line in lines {
            let label = paint(
                style,
                format_args!("{:MARGIN$}", std::mem::take(&mut label)),
            );
            self.text.extend([&label, line.as_ref(), "\n"]);
        }
    }

    /// Plain text in at most `most` lines.
    fn wrap(&self, text: &str, most: usize) -> Vec<String> {
        let text = shorten(text, (most + 1) * self.width);
        let options = Options::new(self.width - 2).word_splitter(WordSplitter::NoHyphenation);
        let mut lines: Vec<String> = textwrap::wrap(&text, options)
            .into_iter()
            .map(String::from)
            .collect();
        if lines.len() > most {
            lines.truncate(most);
            lines[most - 1].push_str(" …");
        }
        lines
    }

    /// As much text as `most` of the widest lines hold, so that a narrow terminal loses none of it.
    fn prose(&self, text: &str, most: usize) -> Vec<String> {
        self.wrap(text, (most * WIDEST).div_ceil(self.width))
    }

    fn wrapped(&mut self, style: Style, label: &str, text: &str, most: usize) {
        self.lines(style, label, self.prose(text, most));
    }

    /// One line for each of the first items, and one for the rest.
    fn few(&mut self, style: Style, label: &str, items: Vec<String>, most: usize) {
        let shown = if items.len() > most { most - 1 } else { most };
        let mut lines: Vec<String> = items
            .iter()
            .take(shown)
            .flat_map(|item| match item.chars().count() < self.width {
                true => vec![item.clone()],
                false => self.prose(item, 1),
            })
            .collect();
        if items.len() > shown {
            lines.push(paint(
                FAINT,
                format_args!("and {} more, which --json lists", items.len() - shown),
            ));
        }
        self.lines(style, label, lines);
    }

    /// With their folders if there is room, and else as many names as fit.
    fn headers(&mut self) {
        let contents = &self.summary.contents;
        let names = contents.header_names();
        let most = names.len().min(HEADER_LINES * WIDEST / 4);
        let shortened = (1..=most).rev().map(|shown| match shown == names.len() {
            true => list(&names, shown),
            false => format!("{}, which --json lists", list(&names, shown)),
        });
        let room = (HEADER_LINES * WIDEST).div_ceil(self.width);
        let mut forms = std::iter::once(contents.headers_by_folder()).chain(shortened);
        let fitting = forms.find(|text| self.wrap(text, room + 1).len() <= room);
        if let Some(first) = names.first() {
            self.wrapped(
                STRONG,
                "Headers",
                fitting.as_ref().unwrap_or(first),
                HEADER_LINES,
            );
        }
    }

    fn run(&mut self) {
        let summary = self.summary;
        if !summary.command.is_empty() {
            self.wrapped(STRONG, "Ran", &quote::command(&summary.command), 2);
        }
        let mut facts = vec![summary.ending()];
        if let [first, others @ ..] = &summary.processes[..] {
            facts.push(format!(
                "{} in {}",
                count(summary.calls, "OpenCL call"),
                duration(summary.nanoseconds)
            ));
            let numbers: Vec<usize> = (1..=summary.processes.len()).collect();
            let mut ranks: Vec<u64> = summary
                .processes
                .iter()
                .filter_map(|process| process.rank.map(u64::from))
                .collect();
            ranks.sort_unstable();
            ranks.dedup();
            match (others.len(), ranks.len()) {
                (0, 0) if first.threads > 1 => facts.push(count(first.threads, "thread")),
                (0, 0) => {}
                (0, _) => facts.push(summary.name_processes(&numbers)),
                (_, 0) => facts.push(count(numbers.len(), "process")),
                _ => facts.push(format!(
                    "{} (ranks {})",
                    count(numbers.len(), "process"),
                    ranges(&ranks)
                )),
            }
            facts.push(first.system.clone());
        }
        let label = if summary.command.is_empty() {
            "Ran"
        } else {
            ""
        };
        self.wrapped(STRONG, label, &facts.join("; "), 2);
    }

    fn devices(&mut self) {
        let devices = &self.summary.devices;
        let (used, unused) = devices.split_at(devices.partition_point(|device| device.used));
        let shown = if used.is_empty() { unused } else { used };
        let label = match (used.len(), shown.len()) {
            (0, _) if self.summary.mimicked => "Mimicked",
            (0, _) => "Saw",
            (_, 1) => "Device",
            _ => "Devices",
        };
        let most = if used.is_empty() {
            2 * DEVICES
        } else {
            DEVICES
        };
        self.few(
            STRONG,
            label,
            shown.iter().map(|device| device.label()).collect(),
            most,
        );
        if !used.is_empty() && self.summary.mimicked {
            let labels = unused.iter().map(|device| device.label()).collect();
            self.few(STRONG, "Mimicked", labels, DEVICES);
        } else if !used.is_empty() && !unused.is_empty() {
            self.wrapped(
                STRONG,
                "Not used",
                &list(unused.iter().map(|device| &device.name), 4),
                2,
            );
        }
    }

    fn builds(&mut self) {
        let builds = &self.summary.builds;
        let total: usize = builds.iter().map(|build| build.count).sum();
        let failed: usize = builds
            .iter()
            .filter(|build| build.failed)
            .map(|build| build.count)
            .sum();
        let binaries: usize = builds
            .iter()
            .filter(|build| build.made_from == clrr_analysis::Origin::Binary)
            .map(|build| build.count)
            .sum();
        let mut text = count(total, "build");
        if builds.len() < total {
            text += &format!(" ({} distinct)", HumanCount(builds.len() as u64));
        }
        text += &match (failed, total) {
            (_, 0) => return,
            (0, 1) => ", which succeeded".into(),
            (0, _) => ", all succeeded".into(),
            (_, 1) => ", which did not succeed".into(),
            _ => format!(", of which {} did not succeed", HumanCount(failed as u64)),
        };
        if binaries > 0 {
            text += &format!("; {} from a program binary", HumanCount(binaries as u64));
        }
        self.wrapped(STRONG, "Builds", &text, 1);
    }

    fn no_failure(&mut self) {
        let summary = self.summary;
        let (style, text) = match summary.exit {
            _ if summary.is_incomplete() => (
                NOTABLE,
                "The part of the run that the trace holds has no fatal failure.",
            ),
            _ if summary.calls == 0 => (
                NOTABLE,
                "The trace holds no OpenCL call: the application made none, or had not yet.",
            ),
            Some(Exit::Code(0)) | None => (
                GOOD,
                "Nothing failed that the application did not carry on from.",
            ),
            Some(_) => (
                NOTABLE,
                "The application failed outside any OpenCL call. A kernel may have crashed or given wrong results.",
            ),
        };
        let text = if style == GOOD && summary.failures.is_empty() {
            "Nothing failed."
        } else {
            text
        };
        self.wrapped(style, "Result", text, 2);
    }

    /// `, 64 times, in ranks 0-63`
    fn extent(&self, failure: &Failure) -> String {
        let mut text = String::new();
        if failure.count > failure.processes.len() as u64 {
            text += &format!(", {}", count(failure.count, "time"));
        }
        if self.summary.processes.len() > 1 {
            text += &format!(", in {}", self.summary.name_processes(&failure.processes));
        }
        text
    }

    fn failure(&mut self, failure: &Failure) {
        let (label, remark) = match (failure.bearing.outcome, self.summary.exit) {
            (Outcome::InFlight, None) => (
                "In flight",
                "; it is still running, or the process died in it",
            ),
            (Outcome::InFlight, Some(_)) => ("In flight", "; the process ended inside it"),
            (Outcome::CarriedOn, _) => ("Failed", "; the application carried on"),
            (Outcome::Fatal, _) => ("Failed", ""),
        };
        let is_after_build =
            failure.made_from.is_some() && failure.function.starts_with("clCreate");
        let call = if is_after_build {
            "after the build at call"
        } else {
            "call"
        };
        let headline = format!(
            "{call} {}: {}{}{remark}",
            failure.call,
            failure.headline(),
            self.extent(failure)
        );
        let lines = self.prose(&headline, 2);
        self.lines(BAD, label, lines.iter().map(|line| paint(STRONG, line)));
        if let Some(device) = &failure.device {
            self.wrapped(STRONG, "", &format!("on {device}"), 1);
        }
        match &failure.build {
            Some(build) => self.build(build, failure),
            None => {
                self.wrapped(STRONG, "Call", &failure.line, 3);
                if let Some(message) = self.summary.messages.last() {
                    self.wrapped(
                        STRONG,
                        "Driver said",
                        &quote::one_line(message.trim_ascii()),
                        2,
                    );
                }
            }
        }
        // Two queries that fail in a row may each have a cause.
        let others =
            self.summary.failures.iter().skip(1).filter(|other| {
                failure.made_from.is_none() && other.bearing.outcome == Outcome::Fatal
            });
        for cause in failure
            .causes
            .iter()
            .chain(others.flat_map(|other| &other.causes))
            .take(CAUSES)
        {
            self.cause(cause);
        }
    }

    /// Long options lose their middle, as folders and flags tend to come after the defines.
    fn options(&mut self, options: &[u8]) {
        let text = quote::visible(options);
        let mut lines = self.wrap(&text, OPTION_LINES);
        if lines.last().is_some_and(|last| last.ends_with('…')) {
            let half = OPTION_LINES / 2;
            let start = text
                .char_indices()
                .rev()
                .nth((half + 1) * self.width)
                .map_or(0, |(at, _)| at);
            let end = self.wrap(&text[start..], 2 * OPTION_LINES);
            lines = self.wrap(&text, half);
            lines.extend_from_slice(&end[end.len().saturating_sub(half)..]);
        }
        self.lines(STRONG, "Options", lines);
    }

    fn build(&mut self, build: &BuildDetail, failure: &Failure) {
        if !build.options.is_empty() {
            self.options(&build.options);
        }
        let Some((first, others)) = build.errors.split_first() else {
            let lines: Vec<&[u8]> = build
                .log
                .lines()
                .filter(|line| !line.trim_ascii().is_empty())
                .collect();
            let last = lines[lines.len().saturating_sub(LOG_LINES)..].iter();
            match lines.is_empty() {
                true if failure.bearing.outcome == Outcome::InFlight => {}
                true => self.lines(STRONG, "Log", ["empty"]),
                false => self.few(
                    STRONG,
                    "Log",
                    last.map(|line| quote::one_line(line)).collect(),
                    LOG_LINES,
                ),
            }
            return;
        };
        self.text
            .extend(["\n", &crate::snippet::render(first), "\n"]);
        if !others.is_empty() {
            let more = "More errors follow: --json has the whole log.";
            self.text.extend([&paint(FAINT, more), "\n"]);
        }
    }

    fn cause(&mut self, cause: &Cause) {
        self.text.push('\n');
        let lines = self.prose(&cause.claim, 3);
        self.lines(
            NOTABLE,
            "Likely cause",
            lines.iter().map(|line| paint(STRONG, line)),
        );
        self.wrapped(STRONG, "Evidence", &cause.evidence, 3);
        self.wrapped(STRONG, "Try", &cause.advice, 2);
    }

    fn other_failures(&mut self) {
        let summary = self.summary;
        let others = &summary.failures[usize::from(summary.main_failure().is_some())..];
        let (serious, survived) = others.split_at(others.partition_point(|it| it.bearing.matters));
        if summary.main_failure().is_some() && !others.is_empty() {
            self.text.push('\n');
        }
        for (style, label, failures) in [(BAD, "Also", serious), (STRONG, "Carried on", survived)] {
            let line = |failure: &Failure| {
                format!(
                    "call {}: {}{}",
                    failure.call,
                    failure.headline(),
                    self.extent(failure)
                )
            };
            self.few(
                style,
                label,
                failures.iter().map(line).collect(),
                OTHER_FAILURES,
            );
        }
    }

    fn caveats(&mut self) {
        let summary = self.summary;
        if let Some(remark) = summary.remarks.first() {
            self.wrapped(
                NOTABLE,
                "Remark",
                &format!("call {}: {}", remark.call, remark.text),
                2,
            );
        }
        self.few(NOTABLE, "Not recorded", summary.missing(), 3);
        self.few(BAD, "Damaged", summary.damage.clone(), 2);
        if !summary.sealed {
            let text = "It is still being written, or its recorder was killed. Its open chunks carry no checksum.";
            self.wrapped(NOTABLE, "Not sealed", text, 2);
        }
    }

    fn next(&mut self) {
        let steps = &self.summary.next;
        let longest = |length: fn(&Step) -> usize| steps.iter().map(length).max().unwrap_or(0);
        let has_room = longest(|step| step.command.len()) + longest(|step| step.purpose.len()) + 4
            <= self.width;
        let mut table = Table::default();
        for step in steps {
            let purpose = has_room.then(|| paint(FAINT, format_args!("# {}", step.purpose)));
            table.row([paint(COMMAND, &step.command)].into_iter().chain(purpose));
        }
        self.lines(STRONG, "Next", table.to_string().lines());
    }
}
