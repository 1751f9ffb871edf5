//! The distinct builds of a trace, how each ended there, and the verdict on how it ends here.

use std::collections::BTreeMap;

use clrr_format::api::{Arg, Function};
use clrr_format::{Call, Exit, RecordedBuild, Trace, until_nul};
use clrr_source::Ending;
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::Replay;
use super::calls::{NOT_REACHED, carried_on, never_returned, verdict};
use crate::Result;
use crate::report::{BuildFacts, BuildVerdict, Outcome, Verdict};
use crate::worker::with_messages;

/// How each build that was reached ended, or why it was not issued, by its position.
pub type Outcomes = BTreeMap<usize, std::result::Result<Outcome, String>>;

/// Identical builds.
pub struct Group {
    pub facts: BuildFacts,
    /// Positions in [`Builds::all`].
    pub members: Vec<usize>,
}

pub struct Builds<'a> {
    pub all: Vec<RecordedBuild<'a>>,
    pub groups: Vec<Group>,
    /// The build that each call is part of: its program's creation, itself, or a kernel's creation.
    owners: FxHashMap<u64, usize>,
}

impl<'a> Builds<'a> {
    pub fn of(replay: &Replay<'a>) -> Result<Self> {
        let (trace, all) = (replay.trace, replay.trace.builds()?);
        let (mut groups, mut owners) = (Vec::<Group>::new(), FxHashMap::default());
        let mut positions = FxHashMap::default();
        for (position, build) in all.iter().enumerate() {
            let kernels = build
                .kernels
                .iter()
                .filter(|call| !is_probe(trace, build, call));
            for call in build.creation.iter().chain([&build.call]).chain(kernels) {
                owners.entry(call.number).or_insert(position);
            }
            let is_asked = |call: u64| {
                call == build.call.number || build.kernels.iter().any(|it| it.number == call)
            };
            if !replay.reaches(build.call.number) || !replay.call.is_none_or(is_asked) {
                continue;
            }
            // Builds that were edited apart are no longer alike.
            let identity = (
                build.identity(),
                replay.edits.builds.get(&build.call.number),
                replay.edits.options.get(&build.call.number),
            );
            let group = *positions.entry(identity).or_insert(groups.len());
            if group == groups.len() {
                groups.push(Group {
                    facts: facts(trace, &all, position)?,
                    members: Vec::new(),
                });
            }
            groups[group].members.push(position);
            groups[group].facts.copies += 1;
        }
        Ok(Builds {
            all,
            groups,
            owners,
        })
    }

    pub fn owner(&self, call: u64) -> Option<usize> {
        self.owners.get(&call).copied()
    }

    pub fn into_facts(self) -> Vec<BuildFacts> {
        self.groups.into_iter().map(|group| group.facts).collect()
    }
}

impl Group {
    pub fn verdict(&self, outcomes: &Outcomes) -> BuildVerdict {
        let reached = || {
            self.members
                .iter()
                .filter_map(|member| outcomes.get(member))
        };
        let ended = || reached().filter_map(|outcome| outcome.as_ref().ok());
        let here = ended().find(|it| !it.is_success()).or(ended().next());
        let reason = reached().find_map(|outcome| outcome.clone().err());
        BuildVerdict {
            call: self.facts.call,
            verdict: here.map_or(Verdict::CannotBeJudged, |here| {
                verdict(&self.facts.recorded, here)
            }),
            reason: here.is_none().then(|| reason.unwrap_or(NOT_REACHED.into())),
            here: here.cloned(),
            proved_causes: Vec::new(),
        }
    }
}

/// An application may try a kernel's name to see if it is there, and end well with the others.
fn is_probe(trace: &Trace, build: &RecordedBuild, creation: &Call) -> bool {
    let ended_well = trace.run().is_some_and(|run| run.exit == Exit::Code(0));
    let has_failed = creation.status.is_some_and(|status| status != CL_SUCCESS);
    has_failed
        && (!build.compiled() || (ended_well && build.kernels.iter().any(|it| it.succeeded())))
}

pub fn kernel_name(trace: &Trace, creation: &Call) -> bstr::BString {
    trace
        .content(creation.named(Arg::kernel_name))
        .unwrap_or_default()
}

fn facts(trace: &Trace, all: &[RecordedBuild], position: usize) -> Result<BuildFacts> {
    let build = &all[position];
    let recorded = recorded_outcome(trace, build)?;
    let made = build
        .kernels
        .iter()
        .filter(|call| call.function == Function::clCreateKernel);
    let mut kernels: Vec<_> = made.map(|call| kernel_name(trace, call)).collect();
    kernels.dedup();
    Ok(BuildFacts {
        call: build.call.number,
        function: build.call.function.name().into(),
        copies: 0,
        kernels,
        options: trace.content(build.call.named(Arg::options))?,
        carried_on: !recorded.is_success() && was_allowed_for(trace, build, &all[position + 1..])?,
        recorded,
    })
}

fn recorded_outcome(trace: &Trace, build: &RecordedBuild) -> Result<Outcome> {
    let kernel = build
        .kernels
        .iter()
        .find(|call| !call.succeeded() && !is_probe(trace, build, call));
    let kernel = kernel.filter(|_| build.compiled());
    let status = match (kernel.unwrap_or(&build.call).status, build.call.function) {
        (None, _) => return Ok(never_returned(trace)),
        (Some(status), _) if status != CL_SUCCESS || build.compiled() => status,
        (_, Function::clCompileProgram) => CL_COMPILE_PROGRAM_FAILURE,
        (_, Function::clLinkProgram) => CL_LINK_PROGRAM_FAILURE,
        _ => CL_BUILD_PROGRAM_FAILURE,
    };
    let mut outcome = Outcome::new(Ending::Status(status));
    outcome.kernel = kernel.map(|call| kernel_name(trace, call));
    if status != CL_SUCCESS && kernel.is_none() {
        let text = |value| trace.content(value).map(|text| until_nul(&text).into());
        let log = build.telling_result().map(|it| text(it.log)).transpose()?;
        let messages = build.messages.iter().copied().map(text);
        outcome.log = with_messages(
            log.unwrap_or_default(),
            messages.collect::<clrr_format::Result<_>>()?,
        );
    }
    Ok(outcome)
}

/// Whether the application provoked the failure, or had a way round it.
fn was_allowed_for(trace: &Trace, build: &RecordedBuild, later: &[RecordedBuild]) -> Result<bool> {
    let source_of =
        |build: &RecordedBuild| build.creation.map(|call| call.named(Arg::strings).clone());
    let mut own = later.iter().take_while(|it| it.process == build.process);
    if build.is_from_source() && own.any(|it| !it.failed() && source_of(it) == source_of(build)) {
        return Ok(true);
    }
    let is_cached = build
        .creation
        .is_some_and(|it| it.function == Function::clCreateProgramWithBinary);
    let misuses = [
        CL_INVALID_VALUE,
        CL_INVALID_DEVICE,
        CL_INVALID_CONTEXT,
        CL_INVALID_PROGRAM,
        CL_INVALID_OPERATION,
    ];
    let is_misuse = build
        .call
        .status
        .is_some_and(|status| misuses.contains(&status));
    let outline = &trace.outline()?.processes[build.process];
    Ok((is_cached || is_misuse) && carried_on(trace, outline, build.call.number))
}
