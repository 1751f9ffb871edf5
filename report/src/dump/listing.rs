//! Calls and notes, one a line.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use clrr_analysis::calls::{CallObject, Calls, plain};
use clrr_analysis::quote;
use clrr_analysis::values::{Shown, enum_text, push_number};
use clrr_format::api::execution_status_name;
use clrr_format::{Call, Description, Entry, Gap, Note, Process, Trace};
use serde::Serialize;

use super::filter::Filter;
use crate::document::Tone;
use crate::json;
use crate::render::screen::style;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineForm {
    Plain,
    Coloured,
    Json,
}

/// Returns whether any call passed. Lines are written as they come, as there may be millions.
pub fn write(trace: &Trace, filter: &Filter, form: LineForm, out: &mut dyn Write) -> Result<bool> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let started = trace.started();
    let mut any_passed = false;
    for &position in &filter.processes {
        let process = &trace.processes()[position];
        let mut listing = Listing {
            out: &mut out,
            calls: Calls::of(trace, position),
            process,
            number: position + 1,
            offset: process.started - started,
            is_announced: trace.processes().len() == 1,
            form,
            line: String::new(),
        };
        any_passed |= listing.entries(trace, filter)?;
    }
    out.flush()?;
    Ok(any_passed)
}

struct Listing<'a, W> {
    out: &'a mut W,
    calls: Calls<'a>,
    process: &'a Process,
    /// Of the process, from 1.
    number: usize,
    /// Nanoseconds from the start of the first process to the start of this one.
    offset: u64,
    is_announced: bool,
    form: LineForm,
    line: String,
}

#[derive(Serialize)]
struct CallLine<'a> {
    call: u64,
    process: usize,
    thread: u32,
    time_ns: u64,
    duration_ns: u64,
    #[serde(flatten)]
    object: CallObject<'a>,
}

#[derive(Serialize)]
struct NoteLine {
    note: &'static str,
    after_call: u64,
    process: usize,
    #[serde(flatten)]
    fields: Shown,
}

type Fields = Vec<(&'static str, Shown)>;

impl<W: Write> Listing<'_, W> {
    fn entries(&mut self, trace: &Trace, filter: &Filter) -> Result<bool> {
        let mut entries = trace.entries_of(self.number - 1)?;
        let (mut was_printed, mut any_passed) = (false, false);
        while let Some(entry) = entries.next_entry()? {
            match entry {
                Entry::Call(call) if call.number > *filter.range.end() => break,
                Entry::Call(call) => {
                    was_printed = filter.passes(call);
                    if was_printed {
                        any_passed = true;
                        self.call(call)?;
                    }
                }
                Entry::Note(noted) => {
                    let is_in_view =
                        filter.range.contains(&noted.after) && filter.has_thread(noted.thread);
                    if is_in_view && (was_printed || !filter.is_selective) {
                        let (kind, fields) = self.describe(&noted.note);
                        self.note(kind, noted.after, fields)?;
                    }
                }
                Entry::Gap(gap) if filter.range.contains(&gap.after) => {
                    self.note("gap", gap.after, gap_fields(gap))?
                }
                Entry::Gap(_) => {}
            }
        }
        Ok(any_passed)
    }

    /// Says whose lines follow, once, if the trace has several processes.
    fn announce(&mut self, after: u64) -> io::Result<()> {
        if std::mem::replace(&mut self.is_announced, true) {
            return Ok(());
        }
        let process = self.process;
        let mut fields = vec![
            ("number", Shown::Number(self.number as u64)),
            ("pid", Shown::Number(process.pid.into())),
        ];
        fields.extend(process.rank.map(|it| ("rank", Shown::Number(it.into()))));
        let command = quote::command(&process.command);
        fields.push(("command", Shown::Text(command.into())));
        self.note("process", after, fields)
    }

    fn call(&mut self, call: &Call) -> io::Result<()> {
        self.announce(call.number - 1)?;
        let time = self
            .offset
            .saturating_add(self.process.nanoseconds(call.time));
        let duration = self.process.nanoseconds(call.duration);
        if self.form == LineForm::Json {
            let line = CallLine {
                call: call.number,
                process: self.number,
                thread: call.thread,
                time_ns: time,
                duration_ns: duration,
                object: self.calls.object(call),
            };
            return json::write_line(self.out, &line);
        }
        let line = &mut self.line;
        line.clear();
        push_padded(line, call.number, "      ");
        line.push(' ');
        push_padded(line, time / 1_000_000_000, "  ");
        line.push('.');
        push_padded(line, time / 1000 % 1_000_000, "000000");
        line.push_str(" t");
        push_number(line, call.thread);
        line.push_str("  ");
        self.calls.push_line(line, call);
        if call.status.is_some() {
            push_duration(line, duration);
        }
        self.finish_line((!call.succeeded()).then_some(Tone::Bad))
    }

    fn note(&mut self, kind: &'static str, after: u64, fields: Fields) -> io::Result<()> {
        self.announce(after)?;
        if self.form == LineForm::Json {
            let fields = fields.into_iter().map(|(name, value)| (name.into(), value));
            let line = NoteLine {
                note: kind,
                after_call: after,
                process: self.number,
                fields: Shown::Fields(fields.collect()),
            };
            return json::write_line(self.out, &line);
        }
        self.line = format!("# clrr: {kind}");
        for (name, value) in fields {
            self.line.extend([" ", name, "="]);
            value.push_to(&mut self.line);
        }
        self.finish_line(Some(Tone::Faint))
    }

    fn finish_line(&mut self, tone: Option<Tone>) -> io::Result<()> {
        if let Some(style) = tone.filter(|_| self.form == LineForm::Coloured).map(style) {
            return writeln!(self.out, "{style}{}{style:#}", self.line);
        }
        self.line.push('\n');
        self.out.write_all(self.line.as_bytes())
    }

    fn description(&self, described: &Description) -> Fields {
        let answers = described.replies.iter().map(|reply| {
            let answer = Shown::reply(reply, self.process.pointer_size);
            (enum_text(reply.query.into()), answer)
        });
        let answers = match self.form {
            LineForm::Json => Shown::Fields(answers.collect()),
            _ => Shown::Number(answers.len() as u64),
        };
        vec![
            ("object", Shown::Handle(described.handle)),
            ("name", Shown::Text(described.name().to_vec())),
            ("answers", answers),
        ]
    }

    fn describe(&self, note: &Note) -> (&'static str, Fields) {
        use Shown::{Handle, List, Name, Number, Text};
        let of = |program: &_| ("program", Handle(*program));
        match note {
            Note::Described(it) => ("described", self.description(it)),
            Note::PartlyDescribed(it) => ("partly_described", self.description(it)),
            Note::Built {
                program,
                device,
                status,
                log,
            } => (
                "built",
                vec![
                    of(program),
                    ("device", Handle(*device)),
                    ("build_status", Shown::build_status(*status)),
                    ("log", self.calls.text(log)),
                ],
            ),
            Note::Misplaced { program, headers } => {
                let paths = List(headers.iter().map(|it| Text(it.path.to_vec())).collect());
                ("found_elsewhere", vec![of(program), ("headers", paths)])
            }
            Note::LookAlikes { program, paths } => {
                let paths = List(paths.iter().map(|path| Text(path.to_vec())).collect());
                ("look_alikes", vec![of(program), ("paths", paths)])
            }
            Note::Message(text) => ("driver_said", vec![("text", self.calls.text(text))]),
            Note::KernelName { kernel, name } => (
                "kernel_name",
                vec![("kernel", Handle(*kernel)), ("name", Text(name.to_vec()))],
            ),
            Note::EventReached { event, status } => (
                "called_back",
                vec![
                    ("event", Handle(*event)),
                    ("reached", Name(execution_status_name(*status))),
                ],
            ),
            Note::Data {
                is_input, bytes, ..
            } => {
                let way = if *is_input { "to_device" } else { "to_host" };
                ("transferred", vec![(way, plain(bytes))])
            }
            Note::KernelTime {
                kernel,
                nanoseconds,
            } => (
                "kernel_time",
                vec![
                    ("kernel", Handle(*kernel)),
                    ("nanoseconds", Number(*nanoseconds)),
                ],
            ),
            Note::Mimicked(_) => {
                let names = note
                    .descriptions()
                    .iter()
                    .map(|it| Text(it.name().to_vec()));
                let keys = ["local_platform", "local_device"].into_iter();
                ("mimicked", keys.zip(names).collect())
            }
            Note::CopiedBuild { program } => ("copied_build", vec![of(program)]),
            Note::Omitted(text) => ("omitted", vec![("text", Text(text.clone().into()))]),
        }
    }
}

fn gap_fields(gap: &Gap) -> Fields {
    let reason = if gap.damaged { "damage" } else { "--max-size" };
    vec![
        ("calls", gap.calls.map_or(Shown::Null, Shown::Number)),
        ("reason", Shown::Name(reason.into())),
    ]
}

/// Writes the number over the end of `padding`. `fmt` would cost as much as the rest of the line.
fn push_padded(line: &mut String, number: u64, padding: &str) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    line.push_str(&padding[digits.len().min(padding.len())..]);
    line.push_str(digits);
}

fn push_duration(line: &mut String, nanoseconds: u64) {
    let (number, unit) = match nanoseconds {
        ..10_000 => (nanoseconds, " ns"),
        10_000..10_000_000 => (nanoseconds / 1_000, " µs"),
        _ => (nanoseconds / 1_000_000, " ms"),
    };
    line.push_str("  ");
    push_number(line, number);
    line.push_str(unit);
}
