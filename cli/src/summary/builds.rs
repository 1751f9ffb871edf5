//! The builds of a trace, with identical ones taken together.

use std::borrow::Cow;

use bstr::BString;
use clrr_format::api::{Arg, Function, status_name};
use clrr_format::{Outline, RecordedBuild, Trace};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::devices;
use crate::causes;

/// Builds with the same inputs, devices and outcome. It is never empty.
pub(super) type Group<'a> = Vec<&'a RecordedBuild<'a>>;

#[derive(Serialize)]
pub struct BuildSummary {
    /// The number of the first such call.
    pub call: u64,
    pub function: &'static str,
    pub count: usize,
    pub processes: Vec<usize>,
    pub devices: Vec<String>,
    /// `source`, `binary`, `IL`, `built-in kernels`, `programs` for a link, or `unknown`.
    pub made_from: &'static str,
    pub options: BString,
    /// `None` if the call never returned.
    pub status: Option<Cow<'static, str>>,
    /// Also if a kernel could not be created from it.
    pub failed: bool,
    pub nanoseconds: u64,
}

/// Something that did no harm here and may elsewhere.
#[derive(Serialize)]
pub struct Remark {
    pub call: u64,
    pub text: String,
}

fn device_labels(outline: &Outline, build: &RecordedBuild) -> Vec<String> {
    let outline = &outline.processes[build.process];
    let described = build
        .devices
        .iter()
        .filter_map(|&device| outline.description(device));
    described
        .map(|device| devices::label(outline, device))
        .collect()
}

pub(super) fn group<'a>(outline: &Outline, builds: &'a [RecordedBuild<'a>]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let (mut positions, mut labels) = (FxHashMap::default(), FxHashMap::default());
    for build in builds {
        let labels: &Vec<String> = labels
            .entry((build.process, &build.devices))
            .or_insert_with(|| device_labels(outline, build));
        let position = *positions
            .entry((build.identity(), labels.clone()))
            .or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(build);
    }
    groups
}

/// The numbers of the processes that made these builds.
pub(super) fn processes_of(group: &Group) -> Vec<usize> {
    let mut numbers: Vec<usize> = group.iter().map(|build| build.process + 1).collect();
    numbers.dedup();
    numbers
}

pub(super) fn made_from(build: &RecordedBuild) -> &'static str {
    match build.creation.map(|call| call.function) {
        Some(Function::clCreateProgramWithSource) => "source",
        Some(Function::clCreateProgramWithBinary) => "binary",
        Some(Function::clCreateProgramWithBuiltInKernels) => "built-in kernels",
        Some(Function::clCreateProgramWithIL | Function::clCreateProgramWithILKHR) => "IL",
        _ if build.call.function == Function::clLinkProgram => "programs",
        _ => "unknown",
    }
}

/// How many programs were loaded as binaries that no build in the trace can have made. Only the
/// recorded device can replay those.
pub fn cached_programs(builds: &[RecordedBuild]) -> usize {
    let (mut seen, mut unclaimed_sources, mut cached) = (FxHashSet::default(), 0_usize, 0);
    for build in builds.iter().filter(|build| build.compiled()) {
        match made_from(build) {
            _ if !seen.insert(build.identity()) => {}
            "binary" if unclaimed_sources == 0 => cached += 1,
            "binary" => unclaimed_sources -= 1,
            "source" => unclaimed_sources += 1,
            _ => {}
        }
    }
    cached
}

impl BuildSummary {
    pub(super) fn of(trace: &Trace, outline: &Outline, group: &Group) -> Self {
        let build = group[0];
        BuildSummary {
            call: build.call.number,
            function: build.call.function.name(),
            count: group.len(),
            processes: processes_of(group),
            devices: device_labels(outline, build),
            made_from: made_from(build),
            options: trace
                .content(build.call.named(Arg::options))
                .unwrap_or_default(),
            status: build.call.status.map(status_name),
            failed: build.failed(),
            nanoseconds: trace.processes()[build.process].nanoseconds(build.call.duration),
        }
    }
}

pub(super) fn remarks(builds: &[BuildSummary]) -> Vec<Remark> {
    let remark = |build: &BuildSummary| {
        Some(Remark {
            call: build.call,
            text: causes::remark_on(&build.options)?,
        })
    };
    let mut remarks: Vec<Remark> = builds
        .iter()
        .filter(|build| !build.failed)
        .filter_map(remark)
        .collect();
    remarks.dedup_by(|a, b| a.text == b.text);
    remarks
}
