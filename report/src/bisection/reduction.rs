//! A failing build, reduced.

use bstr::ByteSlice;
use clrr_analysis::quote::{one_line, shell, visible};
use clrr_analysis::words::{count, duration, list, size};
use clrr_format::api::status_name;
use clrr_investigate::bisect::Reduction;
use clrr_replay::DeviceName;
use clrr_source::{Ending, Signature};

use crate::document::{Language, Limit, NodeKind, Passage, Phrase, Tone, code, name, phrase};

const LINES: Limit = Limit::of(24);

pub fn title(report: &Reduction) -> (Tone, String) {
    let (tone, fix) = match report.fix {
        Some(_) => (Tone::Good, "a fix"),
        None => (Tone::Notable, "no fix"),
    };
    let size = size(report.minimal.size.bytes as u64);
    let title = format!("Reduced the failure to {size}, and found {fix}");
    (tone, title)
}

pub fn tell(out: &mut Passage, report: &Reduction) {
    let mut section = |heading, tell: fn(&mut Passage, &Reduction)| {
        let mut body = Passage::default();
        tell(&mut body, report);
        if !body.nodes().is_empty() {
            *out.heading(Tone::Strong.on(heading)) = body;
        }
    };
    section("Failure", failure);
    section("Cause", cause);
    section("Fix", fix);
    section("Not tried", untried);
    section("Reproducer", reproducer);
    section("Not finished", unfinished);
    out.add(NodeKind::Gap);
    let (builds, file) = (count(report.builds, "build"), code(shell(&report.report)));
    let time = duration((report.seconds * 1e9) as u64);
    out.line(phrase!("{} in {}. The report is {}", builds, time, file));
}

fn device(device: &DeviceName) -> Phrase {
    name(device.to_string())
}

fn describe(signature: &Signature) -> String {
    let ending = match signature.ending {
        Ending::Status(status) => status_name(status).into_owned(),
        other => other.to_string(),
    };
    match signature.error.as_str() {
        "" => ending,
        error => format!("{ending}: {}", one_line(error.as_bytes())),
    }
}

/// A trace has no standard error, which is where some drivers say what went wrong.
fn contradicts(recorded: &Signature, here: &Signature) -> bool {
    recorded.ending != here.ending || !(recorded.error.is_empty() || recorded.error == here.error)
}

fn failure(out: &mut Passage, report: &Reduction) {
    let mut subject = phrase!("{} (call {})", report.function, report.call);
    if let Some(kernel) = &report.kernel {
        subject += phrase!(", then creating the kernel {},", code(kernel));
    }
    out.line(phrase!("{} fails on {}:", subject, device(&report.device)));
    let mut text = describe(&report.signature);
    if let Some(place) = report.error.as_ref().and_then(|error| error.place()) {
        text += &format!("\nat {place}");
    }
    out.code(Language::Plain, text, LINES);
    if !report.passed_on.is_empty() {
        let earlier = Phrase::listing(report.passed_on.iter().map(device));
        out.line(phrase!(
            "That is the first driver in the list that fails. It builds on {}.",
            earlier
        ));
    }
    let recorded = report.recorded_signature.as_ref();
    if recorded.is_some_and(Signature::is_success) {
        out.line("It had built when it was recorded.");
    } else if let Some(recorded) = recorded.filter(|it| contradicts(it, &report.signature)) {
        out.line("It fails differently here. What follows is about the failure above, not the recorded one:");
        out.code(Language::Plain, describe(recorded), LINES);
    }
}

fn cause(out: &mut Passage, report: &Reduction) {
    if let Some(fix) = &report.fix {
        let causes = list(fix.steps.iter().map(|step| &step.cause), usize::MAX);
        out.line(format!("The cause is {causes}."));
    }
    if !report.needed_options.is_empty() {
        let needed = Phrase::listing(report.needed_options.iter().map(|it| code(visible(it))));
        out.line(phrase!(
            "The whole program needs {} to fail in this way.",
            needed
        ));
    }
    if !report.differences.is_empty() {
        out.line("Of all that differs from the good run, this is enough to make it fail:");
    }
    for difference in &report.differences {
        let mut patch = format!("@@ {} @@\n", one_line(&difference.place)).into_bytes();
        for (sign, text) in [(b"-", &difference.good), (b"+", &difference.bad)] {
            let text = match difference.is_in_options {
                // Each option has a space before it, which is not worth drawing.
                true => match &text[..] {
                    [b' ', rest @ ..] if !rest.is_empty() => visible(rest).into(),
                    all => visible(all).into(),
                },
                false => text.clone(),
            };
            patch.extend(text.lines().flat_map(|line| [sign, line, b"\n"].concat()));
        }
        out.code(Language::Diff, patch, LINES);
    }
}

fn fix(out: &mut Passage, report: &Reduction) {
    let Some(fix) = &report.fix else {
        let none =
            "No fix was found: none of the changes that were tried makes the whole program build.";
        return out.lines(report.stopped.is_none().then_some(none));
    };
    let actions = list(fix.steps.iter().map(|step| &step.action), usize::MAX);
    let folder = code(shell(&fix.folder));
    out.line(phrase!(
        "The whole program builds if you {}. It is in {}.",
        actions,
        folder
    ));
    out.code(Language::Diff, &fix.diff, LINES);
    if !fix.risks.is_empty() {
        let risks = fix.risks.join("; ");
        out.line(format!(
            "This may change what the program computes: {risks}."
        ));
    }
}

fn untried(out: &mut Passage, report: &Reduction) {
    let Some(file) = &report.look_alike else {
        return;
    };
    let [header, folder, option] = [&file.header, &file.folder, &file.option].map(code);
    out.line(phrase!(
        "A file named {} was in {}. The build could not read it, so the trace does not hold it.",
        header,
        folder
    ));
    out.line(phrase!(
        "If that is the header, have the application pass {}, and record again if it still fails.",
        option
    ));
}

fn reproducer(out: &mut Passage, report: &Reduction) {
    let minimal = &report.minimal;
    let [before, after] = [&report.original, &minimal.size]
        .map(|of| format!("{} in {}", size(of.bytes as u64), count(of.files, "file")));
    let folder = code(shell(&minimal.folder));
    out.line(phrase!("From {} to {}, in {}:", before, after, folder));
    for source in minimal.sources.iter().filter(|it| !it.is_empty()) {
        out.code(Language::C, source, LINES);
    }
    let given = minimal.options.iter().filter(|text| !text.is_empty());
    let given: Vec<Phrase> = given.map(|text| code(visible(text))).collect();
    out.line(match given.is_empty() {
        true => "It needs no options.".into(),
        false => phrase!("Its options: {}", Phrase::listing(given.into_iter())),
    });
    if let Some(good) = &report.good_device {
        out.line(phrase!("It builds on {}.", device(good)));
    }
    if minimal.other_errors > 0 {
        let errors = count(minimal.other_errors, "error");
        out.line(format!("Its log has {errors} after the first."));
    }
}

fn unfinished(out: &mut Passage, report: &Reduction) {
    let mut lost = report.lost_workers.clone();
    lost.dedup();
    for why in lost.iter().filter(|it| report.stopped.as_ref() != Some(it)) {
        out.line(phrase!("A worker dropped out: {}.", name(why)));
    }
    if let Some(why) = report.stopped.as_ref().map(name) {
        out.line(phrase!(
            "The search stopped early: {}. This is the best result until then.",
            why
        ));
    } else if !report.minimal.confirmed {
        out.line("The reproducer did not fail when it was built again from its folder, in a new process. The failure may depend on absolute paths or on earlier builds.");
    }
}
