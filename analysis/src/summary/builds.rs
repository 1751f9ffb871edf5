//! The builds of a trace, with identical ones taken together.

use bstr::BString;
use clrr_format::{Outline, Trace};
use clrr_source::Build;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::devices;
use crate::{JudgedBuild, Origin, Returned, rules};

/// Builds with the same inputs, devices and outcome. It is never empty.
pub(super) type Group<'a> = Vec<&'a JudgedBuild<'a>>;

#[derive(Serialize)]
pub struct BuildSummary {
    /// The number of the first such call.
    pub call: u64,
    pub function: &'static str,
    pub count: usize,
    pub processes: Vec<usize>,
    pub devices: Vec<String>,
    pub made_from: Origin,
    pub options: BString,
    /// `None` if the call never returned.
    pub status: Option<Returned>,
    /// Also if a kernel could not be created from it.
    pub failed: bool,
    /// How it ended, in words.
    #[serde(skip)]
    pub ending: String,
    pub nanoseconds: u64,
}

/// Something that did no harm here and may elsewhere.
#[derive(Serialize)]
pub struct Remark {
    pub call: u64,
    pub text: String,
}

fn device_labels(outline: &Outline, build: &JudgedBuild) -> Vec<String> {
    let outline = &outline.processes[build.process];
    let described = build
        .devices
        .iter()
        .filter_map(|&device| outline.description(device));
    described
        .map(|device| devices::label(outline, device))
        .collect()
}

pub(super) fn group<'a>(outline: &Outline, builds: &'a [JudgedBuild<'a>]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let (mut positions, mut labels) = (FxHashMap::default(), FxHashMap::default());
    for build in builds {
        let labels: &Vec<String> = labels
            .entry((build.process, &build.devices))
            .or_insert_with(|| device_labels(outline, build));
        let position = *positions
            .entry((build.identity(), build.matters(), labels.clone()))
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

/// How many programs were loaded as binaries that no build in the trace can have made. Only the
/// recorded device can replay those.
pub fn cached_programs(builds: &[JudgedBuild]) -> usize {
    let (mut seen, mut unclaimed_sources, mut cached) = (FxHashSet::default(), 0_usize, 0);
    for build in builds.iter().filter(|build| build.compiled()) {
        match build.origin() {
            _ if !seen.insert(build.identity()) => {}
            Origin::Binary if unclaimed_sources == 0 => cached += 1,
            Origin::Binary => unclaimed_sources -= 1,
            Origin::Source => unclaimed_sources += 1,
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
            made_from: build.origin(),
            options: build.options(trace).unwrap_or_default(),
            status: build.call.status.map(Returned),
            ending: build.status_text(),
            failed: build.failed(),
            nanoseconds: trace.processes()[build.process].nanoseconds(build.call.duration),
        }
    }
}

pub(super) fn remarks(builds: &[BuildSummary]) -> Vec<Remark> {
    let remark = |build: &BuildSummary| {
        Some(Remark {
            call: build.call,
            text: rules::detect(&Build::of("", build.options.clone()))
                .next()?
                .1,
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
