//! Which calls the C program makes.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clrr_analysis::summary::{Failure, Summary};
use clrr_analysis::{Analysis, JudgedBuild};
use clrr_format::api::{Arg, Class, Function, Kind, Role};
use clrr_format::{Call, Entry, Handle, Note, Trace, Value};
use rustc_hash::FxHashMap;

/// How much of a run with no failure is worth reading, in calls and in bytes of data.
const READABLE: (usize, u64) = (2_000, 256 << 20);
/// How much may lead up to the call that is to be reproduced.
const MOST: (usize, u64) = (50_000, 4 << 30);
const MOST_OBJECTS: usize = 1 << 18;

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
        let failing = |failure| failing_call(failure, builds);
        let target = match (call.or(summary.main_failure().map(failing)), with_run) {
            (Some(target), _) => target,
            (None, Some(process)) => {
                return Plan::of_run(trace, process, None)
                    .context("its first launch is out of reach; choose a call with --call");
            }
            (None, None) => (builds.first().map(|build| build.call.number))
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
        let mut history = History::default();
        let mut entries = trace.entries_of(process)?;
        let call = loop {
            match entries.next_entry()? {
                Some(Entry::Call(call)) if call.number == target => break without_events(call),
                Some(Entry::Call(call)) => history.add(call)?,
                Some(_) => {}
                None => bail!("the trace has no call {target}"),
            }
        };
        let (mut calls, mut unseen) = (BTreeMap::new(), vec![call]);
        while let Some(call) = unseen.pop() {
            let is_made = |handle: &Handle| handle.kind() > Some(Kind::Device);
            for object in objects(&call).filter(is_made) {
                let set_up = history
                    .set_up
                    .get_mut(&object)
                    .with_context(|| format!("{object} comes from a command"))?;
                unseen.extend(std::mem::take(set_up).into_values());
            }
            calls.insert(call.number, call);
        }
        Ok(Plan {
            process,
            calls: calls.into_values().collect(),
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

/// For a build whose kernel could not be made, that call.
fn failing_call(failure: &Failure, builds: &[JudgedBuild]) -> u64 {
    let build = builds
        .iter()
        .find(|build| build.call.number == failure.call);
    build
        .and_then(JudgedBuild::failed_kernel)
        .map_or(failure.call, |call| call.number)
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

/// For a call on its own, which has nothing to wait for.
fn without_events(call: &Call) -> Call {
    let mut call = call.clone();
    if let Some(position) = call.function.position(Arg::wait_list)
        && let Role::Handles(_, count) = call.function.params()[position].role
        && !call.arg(position).list().is_empty()
    {
        (call.args[position], call.args[count]) = (Value::Null, Value::Int(0));
    }
    call
}

/// The objects that a call takes.
pub fn objects(call: &Call) -> impl Iterator<Item = Handle> {
    call.function
        .params()
        .iter()
        .zip(&call.args)
        .flat_map(|(param, value)| {
            let listed: Vec<Handle> = match param.role {
                Role::Handles(..) => value.handles().collect(),
                Role::ImageDesc => value.handles().skip(9).collect(),
                Role::Svms(_) | Role::ExecInfo(..) => value.handles().step_by(2).collect(),
                _ => Vec::new(),
            };
            listed.into_iter().chain([value.handle()])
        })
}

/// The objects that a call makes, other than the event of a command.
fn results(call: &Call) -> impl Iterator<Item = Handle> {
    call.named_output(Arg::kernels)
        .handles()
        .chain([call.result().handle()])
        .filter(|handle| handle.kind().is_some())
}

/// For each object, the call that made it and the latest call for each thing that can be set.
#[derive(Default)]
struct History {
    set_up: FxHashMap<Handle, BTreeMap<(Function, Option<u64>), Call>>,
}

impl History {
    fn add(&mut self, call: &Call) -> Result<()> {
        let function = call.function;
        if matches!(function.class(), Class::Create | Class::Build)
            && function.subject() != Some(Kind::Device)
        {
            results(call).for_each(|handle| self.remember(handle, None, call));
        }
        let changes = function.class() == Class::Build
            || (function.class() == Class::Set && has_effect(call));
        if changes
            && matches!(
                function.subject(),
                Some(Kind::Program | Kind::Kernel | Kind::Event)
            )
        {
            let index = call.arg(1).int().filter(|_| function.class() == Class::Set);
            self.remember(call.arg(0).handle(), index, call);
        }
        ensure!(
            self.set_up.len() <= MOST_OBJECTS,
            "more than {MOST_OBJECTS} objects are made before the call"
        );
        Ok(())
    }

    fn remember(&mut self, object: Handle, index: Option<u64>, call: &Call) {
        let set_up = self.set_up.entry(object).or_default();
        set_up.insert((call.function, index), call.clone());
    }
}
