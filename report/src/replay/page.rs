//! A replay's report for the top of the HTML page.

use clrr_analysis::words::count;
use clrr_replay::report::{Conclusion, DeviceReport, ReplayReport, Verdict};

use super::{Replay, text, wording};
use crate::export::html::{Findings, Part, Tone};
use crate::style::unpainted;

/// The builds that get a column. The text below the table has them all.
const COLUMNS: usize = 6;

pub fn findings(replay: &Replay, report: &ReplayReport, is_verbose: bool) -> Findings {
    let devices = &report.devices;
    let is_plain = |build: &usize| {
        devices
            .iter()
            .all(|device| device.builds[*build].verdict == Verdict::SameSuccess)
    };
    let mut builds: Vec<usize> = (0..report.builds.len()).collect();
    builds.sort_by_key(is_plain);
    builds.truncate(COLUMNS);

    let names = builds
        .iter()
        .map(|&build| format!("Build at call {}", report.builds[build].call));
    let heading = ["Device".into(), "Whole trace".into()]
        .into_iter()
        .chain(names);
    let row = |(device, number): (&DeviceReport, usize)| {
        let host = device
            .host
            .as_ref()
            .map(|host| format!(" on {host}"))
            .unwrap_or_default();
        let name = (format!("[{number}] {}{host}", device.device), Tone::Plain);
        let verdicts = builds.iter().map(|&build| {
            cell(
                device.builds[build].verdict,
                report.builds[build].carried_on,
            )
        });
        [name, conclusion(device.conclusion)]
            .into_iter()
            .chain(verdicts)
            .collect()
    };
    let heading = heading.map(|name| (name, Tone::Plain)).collect();
    let table = [heading]
        .into_iter()
        .chain(devices.iter().zip(1..).map(row));

    let (words, tone) = conclusion(report.conclusion);
    let alike = devices
        .iter()
        .filter(|device| device.conclusion == report.conclusion)
        .count();
    Findings {
        title: "Replay",
        verdict: format!("On {alike} of {}: {words}", count(devices.len(), "device")),
        tone,
        parts: vec![
            Part::Table(table.collect()),
            Part::Code(unpainted(&text::describe(replay, report, is_verbose))),
        ],
    }
}

fn conclusion(conclusion: Conclusion) -> (String, Tone) {
    let tone = match conclusion {
        Conclusion::NothingFails => Tone::Good,
        Conclusion::CannotBeJudged => Tone::Notable,
        Conclusion::Fails => Tone::Bad,
    };
    (unpainted(&wording::conclusion_text(conclusion)), tone)
}

fn cell(verdict: Verdict, carried_on: bool) -> (String, Tone) {
    let tone = match verdict {
        _ if carried_on => Tone::Plain,
        Verdict::CannotBeJudged => Tone::Notable,
        _ if verdict.fails_here() => Tone::Bad,
        _ => Tone::Good,
    };
    (verdict.to_string(), tone)
}
