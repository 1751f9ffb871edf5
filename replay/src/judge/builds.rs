//! The distinct builds of a trace, how each ended there, and the verdict on how it ends here.

use std::collections::BTreeMap;

use bstr::BString;
use clrr_analysis::{Analysis, JudgedBuild};
use clrr_format::api::{Arg, Function};
use clrr_format::{Call, Trace};
use rustc_hash::FxHashMap;

use super::calls::{NOT_REACHED, never_returned, verdict};
use super::request::Replay;
use crate::Result;
use crate::report::{BuildFacts, BuildVerdict, CallEnd, Verdict};

/// How each build that was reached ended, or why it was not issued, by its position.
pub type BuildEnds = BTreeMap<usize, std::result::Result<CallEnd, String>>;

/// Identical builds.
pub struct LikeBuilds {
    pub facts: BuildFacts,
    /// Positions in [`AskedBuilds::all`].
    pub members: Vec<usize>,
}

/// The builds that a replay is asked about.
pub struct AskedBuilds<'a> {
    pub(super) all: &'a [JudgedBuild<'a>],
    pub(super) groups: Vec<LikeBuilds>,
    /// The build that each call is part of: its program's creation, itself, or a kernel's creation.
    owners: FxHashMap<u64, usize>,
}

impl<'a> AskedBuilds<'a> {
    pub fn of(replay: &Replay<'a>) -> Result<Self> {
        let (trace, all) = (replay.trace, &replay.trace.builds[..]);
        let (mut groups, mut owners) = (Vec::<LikeBuilds>::new(), FxHashMap::default());
        let mut positions = FxHashMap::default();
        for (position, build) in all.iter().enumerate() {
            let kernels = build.own_kernels();
            for call in build
                .creation
                .into_iter()
                .chain([build.call])
                .chain(kernels)
            {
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
                (build.identity(), build.matters()),
                replay.edits.builds.get(&build.call.number),
                replay.edits.options.get(&build.call.number),
            );
            let group = *positions.entry(identity).or_insert(groups.len());
            if group == groups.len() {
                groups.push(LikeBuilds {
                    facts: facts(trace, build)?,
                    members: Vec::new(),
                });
            }
            groups[group].members.push(position);
            groups[group].facts.copies += 1;
        }
        Ok(AskedBuilds {
            all,
            groups,
            owners,
        })
    }

    pub(super) fn owner(&self, call: u64) -> Option<usize> {
        self.owners.get(&call).copied()
    }

    /// The kernel that `call` makes from the build at `position`, if it makes one.
    pub(super) fn kernel_at(&self, trace: &Trace, position: usize, call: u64) -> Option<BString> {
        let mut kernels = self.all[position].kernels.iter();
        Some(kernel_name(trace, kernels.find(|it| it.number == call)?))
    }

    pub(super) fn of_process(&self, process: usize) -> impl Iterator<Item = &JudgedBuild<'a>> {
        self.all.iter().filter(move |it| it.process == process)
    }

    pub fn into_facts(self) -> Vec<BuildFacts> {
        self.groups.into_iter().map(|group| group.facts).collect()
    }
}

impl LikeBuilds {
    pub fn verdict(&self, outcomes: &BuildEnds) -> BuildVerdict {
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

fn kernel_name(trace: &Trace, creation: &Call) -> BString {
    trace
        .content(creation.named(Arg::kernel_name))
        .unwrap_or_default()
}

fn facts(trace: &Analysis, build: &JudgedBuild) -> Result<BuildFacts> {
    let made = build
        .kernels
        .iter()
        .filter(|call| call.function == Function::clCreateKernel);
    let mut kernels: Vec<_> = made.map(|call| kernel_name(trace, call)).collect();
    kernels.dedup();
    let ended = |status| CallEnd {
        kernel: build.failed_kernel().map(|call| kernel_name(trace, call)),
        log: if build.compiled() {
            "".into()
        } else {
            build.log(trace)
        },
        ..CallEnd::returned(status)
    };
    Ok(BuildFacts {
        call: build.call.number,
        function: build.call.function.name().into(),
        copies: 0,
        kernels,
        options: build.options(trace)?,
        carried_on: build.failed() && !build.matters(),
        recorded: build
            .status()
            .map_or_else(|| never_returned(trace.end), ended),
    })
}
