//! The report in words, laid out for a terminal or as Markdown.

use std::fmt::Write;

use bstr::{BString, ByteSlice};
use clrr_analysis::quote::{Printable, one_line, shell, ticks_around, visible};
use clrr_analysis::words::{count, duration, list, shorten, size};
use clrr_format::api::status_name;
use clrr_investigate::bisect::{Fixed, Minimal, Reduction};
use clrr_source::{Ending, Signature};

use crate::export::html::{Findings, Part, Tone};
use crate::export::markdown::prose;
use crate::style::{ADDED, REMOVED, STRONG, paint};

/// Lines of one listing on a terminal, and in the file.
const SCREEN_LINES: usize = 24;
const FILE_LINES: usize = 200;
const LONGEST_LINE: usize = 400;

enum Block {
    /// Words of our own. Text from the trace is in it only through `code`.
    Sentence(String),
    Listing {
        language: &'static str,
        text: BString,
    },
}

struct Section {
    heading: &'static str,
    blocks: Vec<Block>,
}

/// Marks text from a trace or a driver, so that it stays text.
type Code<'a> = &'a dyn Fn(&str) -> String;

pub fn terminal(report: &Reduction) -> String {
    let mut out = String::new();
    for Section { heading, blocks } in sections(report, &str::to_owned) {
        let _ = writeln!(out, "{}", paint(STRONG, heading));
        for block in blocks {
            match block {
                Block::Sentence(text) => _ = writeln!(out, "  {text}"),
                Block::Listing { language, text } => {
                    for line in lines(&text, SCREEN_LINES) {
                        let line = match (language, line.as_bytes()) {
                            ("diff", [b'+', ..]) => paint(ADDED, line),
                            ("diff", [b'-', ..]) => paint(REMOVED, line),
                            _ => line,
                        };
                        let _ = writeln!(out, "    {line}");
                    }
                }
            }
        }
        out.push('\n');
    }
    let _ = writeln!(
        out,
        "{} The report is {}",
        effort(report),
        shell(&report.report)
    );
    out
}

pub fn markdown(report: &Reduction) -> String {
    let mut out = String::from("# A failing OpenCL build, reduced\n");
    for Section { heading, blocks } in sections(report, &|text| prose(text)) {
        let _ = writeln!(out, "\n## {heading}");
        for block in blocks {
            let _ = match block {
                Block::Sentence(text) => writeln!(out, "\n{text}"),
                Block::Listing { language, text } => {
                    let text = lines(&text, FILE_LINES).join("\n");
                    writeln!(out, "\n{0}{language}\n{text}\n{0}", ticks_around(&text, 3))
                }
            };
        }
    }
    let _ = writeln!(out, "\n{}", effort(report));
    out
}

pub fn page(report: &Reduction) -> Findings {
    let mut parts = Vec::new();
    for Section { heading, blocks } in sections(report, &|text| prose(text)) {
        parts.push(Part::Heading(heading.into()));
        parts.extend(blocks.into_iter().map(|block| match block {
            Block::Sentence(text) => Part::Paragraph(text),
            Block::Listing {
                language: "diff",
                text,
            } => Part::Diff(lines(&text, FILE_LINES).join("\n")),
            Block::Listing { text, .. } => Part::Code(lines(&text, FILE_LINES).join("\n")),
        }));
    }
    parts.push(Part::Paragraph(effort(report)));
    let (tone, fix) = match report.fix {
        Some(_) => (Tone::Good, "and found a fix"),
        None => (Tone::Notable, "and found no fix"),
    };
    let verdict = format!(
        "Reduced the failure to {}, {fix}",
        size(report.minimal.size.bytes as u64)
    );
    Findings {
        title: "Bisection",
        verdict,
        tone,
        parts,
    }
}

fn lines(text: &[u8], most: usize) -> Vec<String> {
    let mut all = text.trim_ascii_end().lines();
    let printable = |line| shorten(&Printable(line).to_string(), LONGEST_LINE);
    let mut shown: Vec<String> = all.by_ref().take(most).map(printable).collect();
    shown.extend(
        Some(all.count())
            .filter(|&rest| rest > 0)
            .map(|rest| format!("… and {}", count(rest, "more line"))),
    );
    shown
}

fn effort(report: &Reduction) -> String {
    format!(
        "{} in {}.",
        count(report.builds, "build"),
        duration((report.seconds * 1e9) as u64)
    )
}

fn listing(language: &'static str, text: impl Into<BString>) -> Block {
    Block::Listing {
        language,
        text: text.into(),
    }
}

fn sections(report: &Reduction, code: Code) -> Vec<Section> {
    let sections = [
        ("Failure", failure(report, code)),
        ("Cause", cause(report, code)),
        ("Fix", fix(report, code)),
        ("Not tried", untried(report, code)),
        ("Reproducer", reproducer(report, code)),
        ("Not finished", unfinished(report, code)),
    ];
    let filled = sections
        .into_iter()
        .filter(|(_, blocks)| !blocks.is_empty());
    filled
        .map(|(heading, blocks)| Section { heading, blocks })
        .collect()
}

fn describe(signature: &Signature) -> String {
    let ending = match signature.ending {
        Ending::Status(status) => status_name(status).into_owned(),
        other => other.to_string(),
    };
    match signature.error.as_str() {
        "" => ending,
        error => format!(
            "{ending}: {}",
            shorten(&one_line(error.as_bytes()), LONGEST_LINE)
        ),
    }
}

/// A trace has no standard error, which is where some drivers say what went wrong.
fn contradicts(recorded: &Signature, here: &Signature) -> bool {
    recorded.ending != here.ending || !(recorded.error.is_empty() || recorded.error == here.error)
}

fn failure(report: &Reduction, code: Code) -> Vec<Block> {
    let name = |device: &clrr_replay::DeviceName| code(&one_line(device.to_string().as_bytes()));
    let kernel = report
        .kernel
        .as_ref()
        .map(|kernel| format!(", then creating the kernel {},", code(&one_line(kernel))));
    let (function, call, kernel) = (report.function, report.call, kernel.unwrap_or_default());
    let mut text = describe(&report.signature);
    if let Some(place) = report.error.as_ref().and_then(|error| error.place()) {
        let _ = write!(text, "\nat {place}");
    }
    let mut blocks = vec![
        Block::Sentence(format!(
            "{function} (call {call}){kernel} fails on {}:",
            name(&report.device)
        )),
        listing("text", text),
    ];
    if !report.passed_on.is_empty() {
        let earlier = list(report.passed_on.iter().map(name), usize::MAX);
        blocks.push(Block::Sentence(format!(
            "That is the first driver in the list that fails. It builds on {earlier}."
        )));
    }
    match &report.recorded_signature {
        Some(recorded) if recorded.is_success() => blocks.push(Block::Sentence("It had built when it was recorded.".into())),
        Some(recorded) if contradicts(recorded, &report.signature) => blocks.extend([
            Block::Sentence("It fails differently here. What follows is about the failure above, not the recorded one:".into()),
            listing("text", describe(recorded)),
        ]),
        _ => {}
    }
    blocks
}

fn cause(report: &Reduction, code: Code) -> Vec<Block> {
    let mut blocks = Vec::new();
    if let Some(fix) = &report.fix {
        let causes = list(
            fix.steps
                .iter()
                .map(|step| code(&one_line(step.cause.as_bytes()))),
            usize::MAX,
        );
        blocks.push(Block::Sentence(format!("The cause is {causes}.")));
    }
    if !report.needed_options.is_empty() {
        let needed = list(
            report
                .needed_options
                .iter()
                .map(|option| code(&visible(option))),
            usize::MAX,
        );
        blocks.push(Block::Sentence(format!(
            "The whole program needs {needed} to fail in this way."
        )));
    }
    if !report.differences.is_empty() {
        blocks.push(Block::Sentence(
            "Of all that differs from the good run, this is enough to make it fail:".into(),
        ));
    }
    for difference in &report.differences {
        let side = |sign: char, text: &[u8]| -> String {
            if difference.place == "options" {
                // Each option has a space before it, which is not worth drawing.
                let text = text
                    .strip_prefix(b" ")
                    .filter(|rest| !rest.is_empty())
                    .unwrap_or(text);
                return if text.is_empty() {
                    String::new()
                } else {
                    format!("{sign}{}\n", visible(text))
                };
            }
            text.lines()
                .map(|line| format!("{sign}{}\n", Printable(line)))
                .collect()
        };
        let (good, bad) = (side('-', &difference.good), side('+', &difference.bad));
        blocks.push(listing(
            "diff",
            format!("@@ {} @@\n{good}{bad}", one_line(&difference.place)),
        ));
    }
    blocks
}

fn fix(report: &Reduction, code: Code) -> Vec<Block> {
    let Some(Fixed {
        steps,
        risks,
        diff,
        folder,
    }) = &report.fix
    else {
        let none = Block::Sentence(
            "No fix was found: none of the changes that were tried makes the whole program build."
                .into(),
        );
        return report
            .stopped
            .is_none()
            .then_some(none)
            .into_iter()
            .collect();
    };
    let actions = list(
        steps
            .iter()
            .map(|step| code(&one_line(step.action.as_bytes()))),
        usize::MAX,
    );
    let mut blocks = vec![
        Block::Sentence(format!(
            "The whole program builds if you {actions}. It is in {}.",
            code(&shell(folder))
        )),
        listing("diff", diff.clone()),
    ];
    if !risks.is_empty() {
        blocks.push(Block::Sentence(format!(
            "This may change what the program computes: {}.",
            risks.join("; ")
        )));
    }
    blocks
}

fn untried(report: &Reduction, code: Code) -> Vec<Block> {
    let Some(file) = &report.look_alike else {
        return Vec::new();
    };
    let [header, folder, option] =
        [&file.header, &file.folder, &file.option].map(|text| code(&one_line(text)));
    vec![
        Block::Sentence(format!(
            "A file named {header} was in {folder}. The build could not read it, so the trace does not hold it."
        )),
        Block::Sentence(format!(
            "If that is the header, have the application pass {option}, and record again if it still fails."
        )),
    ]
}

fn reproducer(report: &Reduction, code: Code) -> Vec<Block> {
    let Minimal {
        size: after,
        sources,
        options,
        other_errors,
        folder,
        ..
    } = &report.minimal;
    let [before, after] = [&report.original, after]
        .map(|of| format!("{} in {}", size(of.bytes as u64), count(of.files, "file")));
    let mut blocks = vec![Block::Sentence(format!(
        "From {before} to {after}, in {}:",
        code(&shell(folder))
    ))];
    let sources = sources.iter().filter(|source| !source.is_empty());
    blocks.extend(sources.map(|source| listing("c", source.clone())));
    let given: Vec<String> = options
        .iter()
        .filter(|text| !text.is_empty())
        .map(|text| code(&visible(text)))
        .collect();
    blocks.push(Block::Sentence(match given.as_slice() {
        [] => "It needs no options.".into(),
        given => format!("Its options: {}", list(given, usize::MAX)),
    }));
    if let Some(good) = &report.good_device {
        blocks.push(Block::Sentence(format!(
            "It builds on {}.",
            code(&one_line(good.to_string().as_bytes()))
        )));
    }
    if *other_errors > 0 {
        blocks.push(Block::Sentence(format!(
            "Its log has {} after the first.",
            count(*other_errors, "error")
        )));
    }
    blocks
}

fn unfinished(report: &Reduction, code: Code) -> Vec<Block> {
    let text = |reason: &String| code(&one_line(reason.as_bytes()));
    let lost = report
        .lost_workers
        .iter()
        .filter(|reason| Some(*reason) != report.stopped.as_ref());
    let mut sentences: Vec<String> = lost
        .map(|reason| format!("A worker dropped out: {}.", text(reason)))
        .collect();
    sentences.dedup();
    match &report.stopped {
        Some(reason) => sentences.push(format!("The search stopped early: {}. This is the best result until then.", text(reason))),
        None if !report.minimal.confirmed => sentences.push(
            "The reproducer did not fail when it was built again from its folder, in a new process. The failure may depend on absolute paths or on earlier builds.".into(),
        ),
        None => {}
    }
    sentences.into_iter().map(Block::Sentence).collect()
}
