//! What a trace says, as one model that `show` and the reports render.
//!
//! It is made from the outline alone, so it takes no longer for a trace of millions of calls.
//! Each `String` in it is safe for a terminal; each `BString` is the trace's own bytes.

mod builds;
mod contents;
mod devices;
mod failures;
mod missing;
mod next;

pub use self::next::bisect_folder;
use std::path::Path;

use bstr::BString;
use clrr_format::{Exit, Gap, Note, Outline, Result, Trace, until_nul};
use serde::Serialize;

use crate::{Analysis, exit_text, quote, words};

pub use builds::{BuildSummary, Remark, cached_programs};
pub use contents::Contents;
pub use devices::Device;
pub use failures::{BuildDetail, Failure};
pub use next::Step;

/// How many of the driver's messages are kept, from the end.
const MESSAGES: usize = 20;

#[derive(Serialize)]
pub struct Summary {
    pub trace: BString,
    pub bytes: u64,
    /// If not, it is being written or its recorder was killed, and its open chunks have no checksum.
    pub sealed: bool,
    /// The parts of the file that could not be read, in words.
    pub damage: Vec<String>,
    /// Why the recorder could not write all of the run.
    pub stopped: Option<String>,
    pub command: Vec<BString>,
    /// `None` unless `clrr record` saw the command end.
    pub exit: Option<Exit>,
    pub calls: u64,
    /// From the start of the first process that called OpenCL to the end of the last call.
    pub nanoseconds: u64,
    pub processes: Vec<ProcessSummary>,
    /// Those that were used come first.
    pub devices: Vec<Device>,
    /// Whether it ran under `clrr mimic`. The application then saw only the devices that are not used.
    pub mimicked: bool,
    /// Identical builds are listed once.
    pub builds: Vec<BuildSummary>,
    /// Programs that came as binaries whose source the trace lacks.
    pub cached_programs: usize,
    /// The one that tells the most comes first. Like failures are listed once.
    pub failures: Vec<Failure>,
    pub remarks: Vec<Remark>,
    /// The last things that drivers said through the context callback.
    pub messages: Vec<BString>,
    pub gaps: Vec<Gap>,
    /// Extension functions that the application fetched, and whose calls are not recorded.
    pub unrecorded_functions: Vec<BString>,
    /// Whatever else the recorder says that it left out.
    pub omitted: Vec<String>,
    pub contents: Contents,
    pub next: Vec<Step>,
}

#[derive(Serialize)]
pub struct ProcessSummary {
    /// From 1. Other parts of the summary refer to a process by this.
    pub number: usize,
    pub pid: u32,
    pub rank: Option<u32>,
    pub command: Vec<BString>,
    pub working_directory: BString,
    pub environment: Vec<(BString, BString)>,
    /// Such as `linux x86_64`.
    pub system: String,
    pub calls: u64,
    pub threads: u32,
}

impl Summary {
    /// `path` is how the suggested commands name the trace.
    pub fn of(trace: &Analysis, path: &Path) -> Result<Summary> {
        let (outline, recorded) = (trace.outline, &trace.builds[..]);
        let first_command = || {
            trace
                .processes()
                .first()
                .map(|process| process.command.clone())
        };
        let groups = builds::group(outline, recorded);
        let builds: Vec<_> = groups
            .iter()
            .map(|group| BuildSummary::of(trace, outline, group))
            .collect();
        let mut summary = Summary {
            trace: path.as_os_str().as_encoded_bytes().into(),
            bytes: trace.size(),
            sealed: trace.is_sealed(),
            damage: trace.damage().iter().map(ToString::to_string).collect(),
            stopped: trace.stop().map(|stop| stop.to_string()),
            command: trace
                .run()
                .map(|run| run.command.clone())
                .or_else(first_command)
                .unwrap_or_default(),
            exit: trace.run().map(|run| run.exit),
            calls: outline.calls(),
            nanoseconds: elapsed(trace, outline),
            processes: processes(trace, outline),
            devices: devices::all(trace),
            mimicked: outline.processes.iter().any(|it| it.is_mimicked()),
            failures: failures::all(trace, &groups)?,
            remarks: builds::remarks(&builds),
            builds,
            cached_programs: cached_programs(recorded),
            messages: messages(trace, outline),
            gaps: outline
                .processes
                .iter()
                .flat_map(|process| process.gaps.clone())
                .collect(),
            unrecorded_functions: contents::unrecorded_functions(trace, outline),
            omitted: contents::omitted(trace, outline, recorded),
            contents: Contents::of(trace, outline, recorded),
            next: Vec::new(),
        };
        summary.next = next::steps(trace, summary.main_failure(), path);
        Ok(summary)
    }

    /// The failure to explain: none if all were errors that the application provoked and got over.
    pub fn main_failure(&self) -> Option<&Failure> {
        self.failures
            .first()
            .filter(|failure| failure.bearing.matters)
    }

    /// `exited with status 1`, or as much as is known.
    pub fn ending(&self) -> String {
        match self.exit {
            Some(exit) => exit_text(exit),
            None => "its end was not recorded".into(),
        }
    }

    /// `ranks 0-3` or `process 2`, for process numbers in order.
    pub fn name_processes(&self, numbers: &[usize]) -> String {
        let rank = |number: &usize| self.processes[number - 1].rank.map(u64::from);
        let (nouns, mut numbers) = match numbers.iter().map(rank).collect::<Option<Vec<_>>>() {
            Some(ranks) => (["rank", "ranks"], ranks),
            None => (
                ["process", "processes"],
                numbers.iter().map(|&number| number as u64).collect(),
            ),
        };
        numbers.sort_unstable();
        numbers.dedup();
        format!(
            "{} {}",
            nouns[usize::from(numbers.len() > 1)],
            words::ranges(&numbers)
        )
    }
}

fn elapsed(trace: &Trace, outline: &Outline) -> u64 {
    let processes = trace.processes().iter().zip(&outline.processes);
    let end = processes.map(|(process, outline)| {
        process
            .started
            .saturating_add(process.nanoseconds(outline.end_time))
    });
    let start = trace
        .processes()
        .iter()
        .map(|process| process.started)
        .min();
    end.max().unwrap_or(0) - start.unwrap_or(0)
}

fn processes(trace: &Trace, outline: &Outline) -> Vec<ProcessSummary> {
    let processes = trace.processes().iter().zip(&outline.processes).zip(1..);
    let summarise = |((process, outline), number): (
        (&clrr_format::Process, &clrr_format::ProcessOutline),
        _,
    )| ProcessSummary {
        number,
        pid: process.pid,
        rank: process.rank,
        command: process.command.clone(),
        working_directory: process.working_directory.clone(),
        environment: process.environment.clone(),
        system: quote::one_line(format!("{} {}", process.os, process.architecture).as_bytes()),
        calls: outline.calls,
        threads: outline.threads,
    };
    processes.map(summarise).collect()
}

fn messages(trace: &Trace, outline: &Outline) -> Vec<BString> {
    let notes = outline.processes.iter().flat_map(|process| &process.notes);
    let newest = notes.rev().filter_map(|noted| match &noted.note {
        Note::Message(text) => Some(until_nul(&trace.content(text).ok()?).to_owned()),
        _ => None,
    });
    let mut messages: Vec<_> = newest.take(MESSAGES).collect();
    messages.reverse();
    messages
}
