//! All devices at a glance, the result, and what to do next.

use std::path::Path;

use clrr_analysis::quote;
use clrr_analysis::summary::bisect_folder;
use clrr_analysis::words::{count, shorten};
use clrr_replay::report::{Conclusion, DeviceReport, ReplayReport, Stepped, Verdict};

use super::replayed::Replayed;
use super::results;
use super::wording::{tone_and_words, verdict};
use crate::document::{Document, NodeKind, Opening, Passage, Tone, code, name, phrase};

const BUILDS: usize = 30;
/// Up to so many builds get a column each.
const BUILD_COLUMNS: usize = 3;

impl Replayed<'_> {
    pub(super) fn overview(&self, document: &mut Document) {
        let (report, devices) = (self.report, &self.report.devices);
        let (tone, words) = tone_and_words(report.conclusion);
        let is_alike = |it: &&DeviceReport| it.conclusion == report.conclusion;
        let alike = devices.iter().filter(is_alike).count();
        let title = format!("On {alike} of {}: {words}", count(devices.len(), "device"));
        let out = document.panel("Replay", tone, Opening::Title(title.into()));
        if devices.len() > 1 {
            self.table(out);
        }
        report.steps.iter().for_each(|it| stepped(out, it));
        out.add(NodeKind::Gap);
        out.line(phrase!("Result: {}", tone.on(words)));
        if let Some(command) = bisect_command(report, self.path) {
            out.line(phrase!("Next: {}", Tone::Accent.on(code(command))));
        }
        if report.conclusion != Conclusion::NothingFails {
            return;
        }
        if devices.iter().any(has_odd_launch) {
            out.line("A NaN that the recording has too, or a launch that is not repeatable, is not blamed on the driver.");
        }
        let processes = &self.trace.outline.processes;
        if !report.has_data && processes.iter().any(|it| it.has_launches()) {
            out.line(
                "The trace has no data, so no result was compared. `clrr record --data` keeps it.",
            );
        }
    }

    /// A row for each device and a column for each build if that is narrower, else the reverse.
    fn table(&self, out: &mut Passage) {
        let (builds, devices) = (&self.report.builds, &self.report.devices);
        let verdicts = |at: usize| devices.iter().map(move |it| it.builds[at].verdict);
        let (mut shown, limit) = (Vec::from_iter(0..builds.len()), self.limit(BUILDS));
        shown.sort_by_key(|&at| verdicts(at).all(|it| it == Verdict::SameSuccess));
        shown.truncate(limit.most);
        let has_device_rows = shown.len() <= BUILD_COLUMNS;
        let labels = devices.iter().zip(1..).map(|(it, number)| {
            let driver = format!("{} {}", it.device.platform, it.device.driver_version);
            Tone::Strong.on(match has_device_rows {
                true => phrase!("[{}] {}", number, name(shorten(&driver, 44))),
                false => phrase!("[{}]", number),
            })
        });
        let mut grid: Vec<Vec<_>> = Vec::new();
        let mut row =
            |label: &str, cells| grid.push([vec![Tone::Strong.on(label)], cells].concat());
        row("", labels.collect());
        for &at in &shown {
            let cells = verdicts(at).map(|it| verdict(it, builds[at].carried_on));
            row(&format!("build {}", builds[at].call), cells.collect());
        }
        let conclusions = devices.iter().map(|it| tone_and_words(it.conclusion));
        row(
            "whole trace",
            conclusions.map(|(tone, it)| tone.on(it)).collect(),
        );
        if has_device_rows {
            let column = |at: usize| grid.iter().map(|row| row[at].clone()).collect();
            grid = (0..=devices.len()).map(column).collect();
        }
        out.add(NodeKind::Table(grid, Vec::new()));
        out.lines(limit.rest(builds.len() - shown.len(), "build"));
    }
}

fn has_odd_launch(device: &DeviceReport) -> bool {
    device.first_nan.is_some() || device.unrepeatable.is_some()
}

fn stepped(out: &mut Passage, stepped: &Stepped) {
    let [first, second] = stepped.devices.map(|at| format!("on [{}]", at + 1));
    let (launches, noisy) = (stepped.launches, stepped.noisy);
    out.add(NodeKind::Gap);
    let out = match &stepped.parting {
        Some(parting) => results::parting(out, parting, [&first, &second]),
        None => out.line(format!("No launch differs on equal inputs {first} and {second}, of {launches} launches compared")),
    };
    if noisy > 0 {
        out.line(format!("{noisy} of {launches} launches differ between two runs on one device too, and are not blamed"));
    }
    if let Some(why) = &stepped.incomplete {
        out.line(format!("Not all were compared: {why}"));
    }
}

/// `None` if nothing can be reduced.
fn bisect_command(report: &ReplayReport, path: &Path) -> Option<String> {
    let can_be_reduced = |device: &&DeviceReport| {
        let mut builds = device.builds.iter().zip(&report.builds);
        builds.any(|(it, facts)| it.verdict.fails_here() && !facts.carried_on)
            || !device.wrong_results.is_empty()
            || has_odd_launch(device)
    };
    let parted = report.steps.iter().find(|it| it.parting.is_some());
    let (bad, good) = match parted.map(|it| it.devices.map(|at| &report.devices[at])) {
        // The device whose results are the recorded ones is taken as right.
        Some([a, b]) if can_be_reduced(&a) && !can_be_reduced(&b) => (a, Some(b)),
        Some([a, b]) => (b, Some(a)),
        None => (report.devices.iter().find(can_be_reduced)?, None),
    };
    let is_default = report.devices.len() == 1 && report.recorded_on.as_ref() == Some(&bad.device);
    let (trace, folder) = (quote::path(path), bisect_folder(path));
    let mut command = format!("clrr bisect {trace} -o {folder}");
    let bad = (!is_default).then_some(bad);
    for (flag, device) in [("--icd", bad), ("--good-icd", good)] {
        if let Some(device) = device.filter(|it| it.host.is_none() && Path::new(&it.icd).exists()) {
            command += &format!(" {flag} {}", quote::shell(&device.icd));
        }
    }
    Some(command)
}
