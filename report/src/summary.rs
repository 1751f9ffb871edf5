//! What a trace says. Every part has a bound, so that it fits one screen whatever the trace holds.

use std::path::Path;

use bstr::ByteSlice;
use clrr_analysis::summary::{BuildDetail, Contents, Device, Failure, Step, Summary};
use clrr_analysis::words::{count, duration, grouped, list, ranges};
use clrr_analysis::{Analysis, Origin, Outcome, quote};
use clrr_format::Exit;

use crate::document::{
    Document, Language, Limit, NodeKind, Opening, Passage, Phrase, Tone, call, code, name, phrase,
};

const DEVICES: usize = 4;
const OTHER_FAILURES: usize = 3;
const DETAILED_FAILURES: Limit = Limit::of(10);
const CAUSES: usize = 2;
const LOG_LINES: usize = 4;
/// The characters that name the headers.
const HEADERS: usize = 400;

/// A report's reader has the trace under its name alone, and should not learn where it was.
pub fn for_others(trace: &Analysis, path: &Path) -> clrr_format::Result<Summary> {
    Summary::of(trace, path.file_name().map_or(path, Path::new))
}

pub fn document(summary: &Summary) -> Document {
    let mut document = Document::default();
    let out = document.plain_panel("The run");
    run(out, summary);
    devices(out, summary);
    out.field("Builds", builds(summary), 1);
    background(out, summary);

    let out = match summary.main_failure() {
        Some(main) => {
            failure(&mut document, summary, main);
            causes(&mut document, summary, main);
            document.plain_panel("Also in the trace")
        }
        None => {
            let (tone, text) = result_without_failure(summary);
            document.panel("Result", tone, Opening::Finding(text.into()))
        }
    };
    other_failures(out, summary);
    caveats(out, summary);
    each_failure(out, summary);

    let label = "With the trace, and without the application";
    let out = document.panel(label, Tone::Accent, Opening::None);
    if !summary.next.is_empty() {
        let step = |it: &Step| (code(&it.command), it.purpose.into());
        out.add(NodeKind::Steps(summary.next.iter().map(step).collect()));
    }
    let contents = &summary.contents;
    let held = [&contents.besides_data(), contents.about_data()];
    out.list("Contains", held, Limit::NONE, 2);
    out.field("Headers", name(headers(contents)), 5);
    document
}

/// With their folders if there is room, and else as many names as fit.
fn headers(contents: &Contents) -> String {
    let names = contents.header_names();
    let most = names.len().min(HEADERS / 4);
    let shortened = (1..=most).rev().map(|shown| match shown == names.len() {
        true => list(&names, shown),
        false => format!("{}, which --json lists", list(&names, shown)),
    });
    let mut forms = std::iter::once(contents.headers_by_folder()).chain(shortened);
    let fitting = forms.find(|text| text.chars().count() <= HEADERS);
    fitting.unwrap_or_else(|| list(&names, 1))
}

fn run(out: &mut Passage, summary: &Summary) {
    let mut facts = vec![summary.ending()];
    if let [first, others @ ..] = &summary.processes[..] {
        let calls = count(summary.calls, "OpenCL call");
        facts.push(format!("{calls} in {}", duration(summary.nanoseconds)));
        let ranks = summary.processes.iter().filter_map(|it| it.rank);
        let mut ranks: Vec<u64> = ranks.map(u64::from).collect();
        ranks.sort_unstable();
        ranks.dedup();
        let processes = count(summary.processes.len(), "process");
        match (others.len(), ranks.len()) {
            (0, 0) if first.threads > 1 => facts.push(count(first.threads, "thread")),
            (0, 0) => {}
            (0, _) => facts.push(summary.name_processes(&[1])),
            (_, 0) => facts.push(processes),
            _ => facts.push(format!("{processes} (ranks {})", ranges(&ranks))),
        }
        facts.push(first.system.clone());
    }
    let command = Some(code(quote::command(&summary.command))).filter(|it| !it.is_empty());
    let lines = command.into_iter().chain([facts.join("; ").into()]);
    out.list("Ran", lines, Limit::NONE, 2);
}

fn devices(out: &mut Passage, summary: &Summary) {
    let devices = &summary.devices;
    let (used, unused) = devices.split_at(devices.partition_point(|device| device.used));
    let mut field = |label, devices: &[Device], most| {
        let labels = devices.iter().map(|device| name(device.label()));
        out.list(label, labels, Limit::unless_json(most), 1);
    };
    let label = if used.len() == 1 { "Device" } else { "Devices" };
    field(label, used, DEVICES);
    let names = list(unused.iter().map(|it| &it.name), DEVICES);
    match (summary.mimicked, used) {
        (true, []) => field("Mimicked", unused, 2 * DEVICES),
        (true, _) => field("Mimicked", unused, DEVICES),
        (false, []) => field("Saw", unused, 2 * DEVICES),
        (false, _) => out.field("Not used", name(names), 2),
    }
}

/// Empty if there were none.
fn builds(summary: &Summary) -> String {
    let (mut total, mut failed, mut binaries) = (0, 0, 0);
    for build in &summary.builds {
        let copies = build.count as u64;
        total += copies;
        failed += copies * u64::from(build.failed);
        binaries += copies * u64::from(build.made_from == Origin::Binary);
    }
    let distinct = summary.builds.len() as u64;
    let mut text = count(total, "build");
    if distinct < total {
        text += &format!(" ({} distinct)", grouped(distinct));
    }
    text += &match (failed, total) {
        (_, 0) => return String::new(),
        (0, 1) => ", which succeeded".into(),
        (0, _) => ", all succeeded".into(),
        (_, 1) => ", which did not succeed".into(),
        _ => format!(", of which {} did not succeed", grouped(failed)),
    };
    if binaries > 0 {
        text += &format!("; {} from a program binary", grouped(binaries));
    }
    text
}

fn background(out: &mut Passage, summary: &Summary) {
    if !summary.devices.is_empty() {
        let heading = ["Device", "Platform", "Version", "Driver"];
        let row = |it: &Device| [&it.name, &it.platform, &it.version, &it.driver_version].map(name);
        let rows = summary.devices.iter().map(row);
        out.fold("Versions").table(heading, rows, []);
    }
    if !summary.messages.is_empty() {
        let messages = summary.messages.iter().map(|it| it.trim_ascii_end());
        let fold = out.fold("The driver's last messages");
        fold.code(Language::Plain, bstr::join("\n", messages), Limit::NONE);
    }
}

fn result_without_failure(summary: &Summary) -> (Tone, &'static str) {
    let ended_well = summary.exit.is_none_or(|exit| exit == Exit::Code(0));
    let is_sure = ended_well && summary.calls > 0 && !summary.is_incomplete();
    let text = if summary.is_incomplete() {
        "The part of the run that the trace holds has no fatal failure."
    } else if summary.calls == 0 {
        "The trace holds no OpenCL call: the application made none, or had not yet."
    } else if !ended_well {
        "The application failed outside any OpenCL call. A kernel may have crashed or given wrong results."
    } else if summary.failures.is_empty() {
        "Nothing failed."
    } else {
        "Nothing failed that the application did not carry on from."
    };
    (if is_sure { Tone::Good } else { Tone::Notable }, text)
}

/// `call 5: clBuildProgram returned …, 64 times, in ranks 0-63`
fn headline(summary: &Summary, failure: &Failure) -> Phrase {
    let mut text = phrase!("{}: {}", call(failure.call), name(failure.headline()));
    if failure.count > failure.processes.len() as u64 {
        text += format!(", {}", count(failure.count, "time"));
    }
    if summary.processes.len() > 1 {
        text += format!(", in {}", summary.name_processes(&failure.processes));
    }
    text
}

fn failure(document: &mut Document, summary: &Summary, failure: &Failure) {
    let outcome = failure.bearing.outcome;
    let mut finding = headline(summary, failure);
    // A build is about a kernel only if it was the creation of that kernel which failed.
    if failure.made_from.is_some() && failure.about.is_some() {
        finding = phrase!("after the build at {}", finding);
    }
    finding += match (outcome, summary.exit) {
        (Outcome::InFlight, None) => "; it is still running, or the process died in it",
        (Outcome::InFlight, Some(_)) => "; the process ended inside it",
        (Outcome::CarriedOn, _) => "; the application carried on",
        (Outcome::Fatal, _) => "",
    };
    let is_in_flight = outcome == Outcome::InFlight;
    let label = if is_in_flight { "In flight" } else { "Failed" };
    let out = document.panel(label, Tone::Bad, Opening::Finding(Tone::Strong.on(finding)));
    if let Some(device) = &failure.device {
        out.field("", phrase!("on {}", name(device)), 1);
    }
    if let Some(detail) = &failure.build {
        return build(out, detail, is_in_flight);
    }
    out.field("Call", code(&failure.line), 3);
    if let Some(message) = summary.messages.last() {
        out.field("Driver said", name(message.trim_ascii()), 2);
    }
}

fn build(out: &mut Passage, build: &BuildDetail, is_in_flight: bool) {
    out.field("Options", code(quote::visible(&build.options)), 4);
    let is_said = |line: &&[u8]| !line.trim_ascii().is_empty();
    let log: Vec<&[u8]> = build.log.lines().filter(is_said).collect();
    match &build.errors[..] {
        [] if log.is_empty() && !is_in_flight => out.field("Log", "empty", 1),
        [] => {
            let last = &log[log.len().saturating_sub(LOG_LINES)..];
            out.list("Log", last.iter().map(code), Limit::NONE, 1);
        }
        [first, others @ ..] => {
            out.add(NodeKind::Gap);
            out.add(NodeKind::Error(first.clone()));
            if !others.is_empty() {
                out.line(Tone::Faint.on("More errors follow: --json has the whole log."));
            }
        }
    }
    if !log.is_empty() {
        out.fold("Build log")
            .code(Language::Plain, &build.log, Limit::NONE);
    }
}

fn causes(document: &mut Document, summary: &Summary, main: &Failure) {
    // Two queries that fail in a row may each have a cause.
    let is_alike =
        |other: &&Failure| main.made_from.is_none() && other.bearing.outcome == Outcome::Fatal;
    let others = summary.failures[1..].iter().filter(is_alike);
    let causes = [main].into_iter().chain(others).flat_map(|it| &it.causes);
    for cause in causes.take(CAUSES) {
        let claim = Opening::Finding(Tone::Strong.on(&cause.claim));
        let out = document.panel("Likely cause", Tone::Notable, claim);
        out.field("Evidence", &cause.evidence, 3);
        out.field("Try", &cause.advice, 2);
    }
}

fn other_failures(out: &mut Passage, summary: &Summary) {
    let others = &summary.failures[usize::from(summary.main_failure().is_some())..];
    let (serious, survived) = others.split_at(others.partition_point(|it| it.bearing.matters));
    let limit = Limit::unless_json(OTHER_FAILURES);
    let line = |failure: &Failure| match failure.build.as_ref().and_then(|it| it.errors.first()) {
        Some(error) => phrase!("{}: {}", headline(summary, failure), name(&error.message)),
        None => headline(summary, failure),
    };
    out.list(Tone::Bad.on("Also"), serious.iter().map(line), limit, 1);
    out.list("Carried on", survived.iter().map(line), limit, 2);
}

fn caveats(out: &mut Passage, summary: &Summary) {
    let (notable, most) = (|label| Tone::Notable.on(label), Limit::unless_json);
    let remarks = summary.remarks.iter();
    let remarks = remarks.map(|it| phrase!("{}: {}", call(it.call), &it.text));
    out.list(notable("Remark"), remarks, most(2), 2);
    out.list(notable("Not recorded"), summary.missing(), most(3), 1);
    out.list(Tone::Bad.on("Damaged"), &summary.damage, most(2), 1);
    if !summary.sealed {
        let text = "It is still being written, or its recorder was killed or had no room. Its open chunks carry no checksum.";
        out.field(notable("Not sealed"), text, 2);
    }
}

fn each_failure(out: &mut Passage, summary: &Summary) {
    let failures = &summary.failures;
    if failures.len() < 2 && failures.iter().all(|it| it.causes.len() <= CAUSES) {
        return;
    }
    let out = out.fold("Each error, with its device and its causes");
    out.first(failures, DETAILED_FAILURES, "error", |out, failure| {
        let out = out.line(headline(summary, failure));
        out.lines(failure.device.iter().map(|it| phrase!("on {}", name(it))));
        for it in &failure.causes {
            out.line(&it.claim).lines([&it.evidence, &it.advice]);
        }
    });
}
