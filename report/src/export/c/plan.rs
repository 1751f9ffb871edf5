//! Which calls the C program makes.

use std::path::Path;

use anyhow::{Context, Result, bail};
use clrr_analysis::slice::Slice;
use clrr_analysis::summary::{Failure, Summary};
use clrr_analysis::{Analysis, JudgedBuild};
use clrr_format::api::{Arg, Class, Function, Kind};
use clrr_format::{Call, Entry, Note, Trace, Value};
use rustc_hash::FxHashMap;

/// How much of a run with no failure is worth reading, in calls and in bytes of data.
const READABLE: (usize, u64) = (2_000, 256 << 20);
/// How much may lead up to the call that is to be reproduced.
const MOST: (usize, u64) = (50_000, 4 << 30);

pub struct Plan {
    pub process: usize,
    pub calls: Vec<Call>,
    /// The call that the program is about. `None` if that is the results of the run.
    pub target: Option<u64>,
    /// What the program leaves out, in words.
    pub remarks: Vec<String>,
}

impl Plan {
    pub fn new(trace: &Analysis, builds: &[JudgedBuild], call: Option<u64>) -> Result<Plan> {
        let outline = trace.outline()?;
        let has_run = |(position, process): (usize, &clrr_format::Process)| {
            let mut functions = outline.processes[position].functions.keys();
            process.has_data && functions.any(|function| function.class() == Class::Launch)
        };
        let with_run = trace.processes().iter().enumerate().position(has_run);
        let summary = Summary::of(trace, Path::new(""))?;
        let failing = |failure: &Failure| {
            trace
                .build_at(failure.call)
                .filter(|it| it.call.number == failure.call)
                .map_or(failure.call, |it| it.telling_call().number)
        };
        let target = match (call.or(summary.main_failure().map(failing)), with_run) {
            (Some(target), _) => target,
            (None, Some(process)) => {
                return Plan::of_run(trace, process, None)
                    .context("its first launch is out of reach; choose a call with --call");
            }
            (None, None) => (builds
                .iter()
                .find(|it| !it.failed())
                .or(builds.first())
                .map(|build| build.call.number))
            .or(summary.failures.first().map(failing))
            .context(
                "nothing fails in the trace, and nothing is built; choose a call with --call",
            )?,
        };
        let process = outline
            .process_of(target)
            .with_context(|| format!("the trace has no call {target}"))?;
        let has_data = trace.processes()[process].has_data;
        let mut plan = match Plan::of_call(trace, process, target) {
            Ok(plan) if !plan.ends_with_command() => return Ok(plan),
            Ok(plan) if !has_data => plan,
            alone => match (Plan::of_run(trace, process, Some(target)), alone) {
                (Ok(run), _) => run,
                (Err(error), Ok(plan)) => {
                    let remark =
                        format!("Earlier transfers and launches are left out, as {error}.");
                    Plan {
                        remarks: vec![remark],
                        ..plan
                    }
                }
                (Err(error), Err(_)) => return Err(error),
            },
        };
        plan.remarks.extend(
            (!has_data)
                .then(|| "The trace holds no data, so buffers do not hold what they did.".into()),
        );
        Ok(plan)
    }

    /// Whether the last call may depend on what earlier commands did.
    fn ends_with_command(&self) -> bool {
        self.calls.last().is_some_and(|call| {
            call.function.subject() == Some(Kind::Queue) || call.function.class() == Class::Wait
        })
    }

    /// One call, and only those that make and set up its objects.
    fn of_call(trace: &Trace, process: usize, target: u64) -> Result<Plan> {
        let slice = Slice::of(trace, process, target)?
            .with_context(|| format!("the trace has no call {target}"))?;
        if let Some(object) = slice.unmade {
            bail!("{object} comes from a command");
        }
        Ok(Plan {
            process,
            calls: [slice.set_up, vec![slice.call]].concat(),
            target: Some(target),
            remarks: Vec::new(),
        })
    }

    /// Every call with an effect, as far as the first read-back from `target` on.
    fn of_run(trace: &Trace, process: usize, target: Option<u64>) -> Result<Plan> {
        let (most_calls, most_bytes) = if target.is_some() { MOST } else { READABLE };
        let (mut calls, mut bytes, mut obstacle) = (Vec::new(), 0, None);
        let mut entries = trace.entries_of(process)?;
        while let Some(entry) = entries.next_entry()?.filter(|_| obstacle.is_none()) {
            let call = match entry {
                Entry::Call(call) if target == Some(call.number) || has_effect(call) => call,
                Entry::Gap(gap) => {
                    obstacle = Some(format!("calls are missing after call {}", gap.after));
                    continue;
                }
                _ => continue,
            };
            let lengths = call
                .args
                .iter()
                .chain(&call.outputs)
                .filter_map(Value::content_length);
            bytes = lengths.fold(bytes, u64::saturating_add);
            if !is_supported(call.function) {
                obstacle = Some(format!(
                    "call {} is {}, which the export cannot write",
                    call.number, call.function
                ));
            } else if calls.len() == most_calls || bytes > most_bytes {
                obstacle = Some(format!("the run is too long from call {} on", call.number));
            } else {
                calls.push(call.clone());
                if target.is_some_and(|target| {
                    call.number >= target && (reads_back(call) || !call.succeeded())
                }) {
                    break;
                }
            }
        }
        let mut remarks = Vec::new();
        if let Some(obstacle) = obstacle {
            let launch = calls
                .iter()
                .find(|call| call.function.class() == Class::Launch);
            let needed = target.or(launch.map(|call| call.number));
            let ends_well =
                |call: &Call| Some(call.number) == needed || (needed.is_some() && reads_back(call));
            let end = calls
                .iter()
                .rposition(ends_well)
                .filter(|end| Some(calls[*end].number) >= needed);
            calls.truncate(1 + end.with_context(|| obstacle.clone())?);
            remarks.push(format!("The rest of the run is left out, as {obstacle}."));
        }
        if target.is_none() && !calls.iter().any(reads_back) {
            remarks.push("The run read nothing back, so only its statuses are checked.".into());
        }
        if trace.processes().len() > 1 {
            remarks.push(format!(
                "These are the calls of process {} alone.",
                process + 1
            ));
        }
        fill_in_late_data(trace, process, &mut calls)?;
        Ok(Plan {
            process,
            calls,
            target,
            remarks,
        })
    }
}

/// Whether any OpenCL SDK declares the function, and the trace says what it did.
pub fn is_supported(function: Function) -> bool {
    let is_extension = ["KHR", "EXT"]
        .iter()
        .any(|suffix| function.name().ends_with(suffix));
    function
        .signature()
        .export
        .is_some_and(|(version, _)| version <= "3.0")
        && !is_extension
        && function.class() != Class::Foreign
        && !matches!(
            function,
            Function::clEnqueueMapImage | Function::clSetCommandQueueProperty
        )
}

/// Nothing is ever released, and one device stands for all.
fn has_effect(call: &Call) -> bool {
    let function = call.function;
    let is_callback =
        function.class() == Class::Set && function.position(Arg::pfn_notify).is_some();
    call.succeeded()
        && !matches!(
            function.class(),
            Class::Query | Class::Retain | Class::Release
        )
        && !matches!(function.subject(), Some(Kind::Device | Kind::Platform))
        && !is_callback
}

pub fn reads_back(call: &Call) -> bool {
    let mut params = call.function.params().iter().enumerate();
    call.function.class() == Class::Map
        || params.any(|(position, param)| {
            param.role.is_read_back() && *call.arg(position) == Value::Opaque
        })
}

fn fill_in_late_data(trace: &Trace, process: usize, calls: &mut [Call]) -> Result<()> {
    let values = calls
        .iter_mut()
        .flat_map(|call| call.args.iter_mut().chain(&mut call.outputs));
    let late = |value: &'_ mut Value| match *value {
        Value::Later(ticket) => Some(ticket),
        _ => None,
    };
    let mut waiting: FxHashMap<u64, &mut Value> = values
        .filter_map(|value| Some((late(value)?, value)))
        .collect();
    let mut entries = trace.entries_of(process)?;
    while let Some(entry) = entries.next_entry()?.filter(|_| !waiting.is_empty()) {
        if let Entry::Note(noted) = entry
            && let Note::Data { ticket, bytes, .. } = &noted.note
            && let Some(value) = waiting.remove(ticket)
        {
            value.clone_from(bytes);
        }
    }
    Ok(())
}
