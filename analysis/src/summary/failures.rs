//! What failed, and whether it mattered.

use std::fmt::Display;

use bstr::BString;
use clrr_format::api::{Arg, Class, Function};
use clrr_format::{Call, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Serialize, Serializer};

use super::builds::{Group, processes_of};
use super::devices;
use crate::calls::Calls;
use crate::devices::{subject_of, used_by};
use crate::quote::one_line;
use crate::rules::{Cause, FailedBuild, FailedCall};
use crate::values::enum_text;
use crate::{Analysis, Bearing, CompilerError, Origin, Outcome, Returned};

/// How many distinct failed builds have their sources read, for errors and causes.
const EXAMINED_BUILDS: usize = 16;

#[derive(Serialize)]
pub struct Failure {
    /// The same for the same fault in another run, whatever its call's number, paths and lines.
    pub key: String,
    /// The number of the first such call. For a kernel that could not be created, of its build.
    pub call: u64,
    pub count: u64,
    pub processes: Vec<usize>,
    #[serde(flatten)]
    pub bearing: Bearing,
    #[serde(serialize_with = "by_name")]
    pub function: Function,
    /// The query that was asked, or the kernel that was named.
    pub about: Option<String>,
    pub status: Option<Returned>,
    /// The device, or else the platform.
    pub device: Option<String>,
    /// The call as `dump` prints it.
    pub line: String,
    /// For a build, what its program was made from.
    pub made_from: Option<Origin>,
    /// Present for the first few failed builds.
    pub build: Option<BuildDetail>,
    pub causes: Vec<Cause>,
}

#[derive(Serialize)]
pub struct BuildDetail {
    pub options: BString,
    pub log: BString,
    pub errors: Vec<CompilerError>,
}

fn by_name<S: Serializer>(function: &Function, out: S) -> std::result::Result<S::Ok, S::Error> {
    out.serialize_str(function.name())
}

fn key(
    function: Function,
    status: Option<i32>,
    about: &Option<String>,
    error: impl Display,
) -> String {
    let about = about.as_deref().unwrap_or_default();
    let text = format!("{function} {} {about} {error}", status.unwrap_or(1));
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

impl Failure {
    fn of(
        trace: &Analysis,
        call: &Call,
        process: usize,
        calls: &Calls,
        bearing: Bearing,
    ) -> Failure {
        let query = call
            .query()
            .map(|query| enum_text(query.into()).into_owned());
        let kernel = calls
            .kernel_name(call.named(Arg::kernel).handle())
            .map(|name| one_line(name));
        let asked_for = trace.content(call.named(Arg::kernel_name)).ok();
        let asked_for = asked_for.filter(|it| !it.is_empty());
        let about = query.or(kernel).or(asked_for.map(|it| one_line(&it)));
        Failure {
            key: key(call.function, call.status, &about, ""),
            call: call.number,
            count: 1,
            processes: vec![process + 1],
            bearing,
            function: call.function,
            about,
            status: call.status.map(Returned),
            device: None,
            line: calls.line(call),
            made_from: None,
            build: None,
            causes: Vec::new(),
        }
    }

    /// `clGetDeviceInfo(CL_DEVICE_HALF_FP_CONFIG) returned CL_INVALID_VALUE`
    pub fn headline(&self) -> String {
        let about = self
            .about
            .as_ref()
            .map(|about| format!("({about})"))
            .unwrap_or_default();
        let ending = match &self.status {
            None => "never returned".into(),
            Some(Returned(0)) => "started a build that ended in CL_BUILD_ERROR".into(),
            Some(status) => format!("returned {status}"),
        };
        format!("{}{about} {ending}", self.function)
    }
}

struct Finder<'a> {
    trace: &'a Analysis<'a>,
    presenters: FxHashMap<usize, Calls<'a>>,
}

pub(super) fn all(trace: &Analysis, groups: &[Group]) -> Result<Vec<Failure>> {
    let mut finder = Finder {
        trace,
        presenters: FxHashMap::default(),
    };
    let gravest = |group: &Group| {
        group
            .iter()
            .filter_map(|it| it.bearing())
            .min_by_key(|it| it.outcome)
    };
    let mut failed: Vec<_> = groups
        .iter()
        .filter_map(|it| Some((gravest(it)?, it)))
        .collect();
    failed.sort_by_key(|(bearing, _)| (!bearing.matters, bearing.outcome));
    let mut failures = Vec::new();
    for (bearing, group) in failed {
        failures.push(finder.failed_build(group, bearing, failures.len() < EXAMINED_BUILDS)?);
    }
    failures.extend(finder.failed_calls());
    // After a failed build, other errors are mostly its consequences.
    failures.sort_by_key(|failure| {
        let is_survived = failure.bearing.outcome == Outcome::CarriedOn;
        (
            !failure.bearing.matters,
            is_survived,
            failure.made_from.is_none(),
            failure.bearing.outcome != Outcome::InFlight,
        )
    });
    Ok(failures)
}

impl<'a> Finder<'a> {
    fn failure(&mut self, call: &Call, process: usize, bearing: Bearing) -> Failure {
        let calls = self
            .presenters
            .entry(process)
            .or_insert_with(|| Calls::of(self.trace, process));
        Failure::of(self.trace, call, process, calls, bearing)
    }

    fn failed_build(&mut self, group: &Group, bearing: Bearing, examine: bool) -> Result<Failure> {
        let build = group[0];
        let mut failure = Failure {
            call: build.call.number,
            count: group.len() as u64,
            processes: processes_of(group),
            made_from: Some(build.origin()),
            ..self.failure(build.telling_call(), build.process, bearing)
        };
        if build.failed_kernel().is_none() {
            // With no error to go by, as after a crash, only the same inputs are the same fault.
            let error = build.signature(self.trace).map(|it| it.error.to_string());
            let error = error.filter(|it| !it.is_empty());
            let error = error.unwrap_or_else(|| build.identity().to_string());
            failure.key = key(build.call.function, build.status(), &None, error);
        }
        if examine {
            let facts = FailedBuild::of(self.trace, build)?;
            if failure.bearing.matters {
                failure.causes = facts.causes();
            }
            failure.device = facts
                .device
                .map(|device| devices::label(&self.trace.outline.processes[build.process], device));
            failure.build = Some(BuildDetail {
                options: facts.options.join(),
                log: facts.log,
                errors: facts.errors,
            });
        }
        Ok(failure)
    }

    /// Every failure that is not told as a failed build.
    fn failed_calls(&mut self) -> Vec<Failure> {
        let builds = &self.trace.builds;
        let of_builds: FxHashSet<u64> = builds
            .iter()
            .filter_map(|build| Some(build.failed_kernel()?.number))
            .collect();
        let mut failures: Vec<Failure> = Vec::new();
        let mut positions = FxHashMap::default();
        for (process, outline) in self.trace.outline.processes.iter().enumerate() {
            let used = used_by(self.trace, process);
            for (call, count, bearing) in self.failed_in(process) {
                if call.function.class() == Class::Build || of_builds.contains(&call.number) {
                    continue;
                }
                let subject = subject_of(call, outline, &used);
                let device = subject.map(|subject| devices::label(outline, subject));
                let key = (
                    call.function,
                    call.status,
                    call.query(),
                    device.clone(),
                    bearing,
                );
                let position = *positions.entry(key).or_insert(failures.len());
                if let Some(known) = failures.get_mut(position) {
                    known.count = known.count.saturating_add(count);
                    known.processes.push(process + 1);
                    known.processes.dedup();
                    continue;
                }
                let cause = FailedCall {
                    call,
                    outline,
                    subject,
                }
                .cause()
                .filter(|_| bearing.matters && call.status.is_some());
                let causes = cause.into_iter().collect();
                failures.push(Failure {
                    count,
                    device,
                    causes,
                    ..self.failure(call, process, bearing)
                });
            }
        }
        failures
    }

    fn failed_in(&self, process: usize) -> Vec<(&'a Call, u64, Bearing)> {
        let course = self.trace.course(process);
        let failed = course.outline.failures.iter();
        let unfinished = course.outline.unfinished.iter();
        failed
            .map(|it| (&it.first, it.count, course.of_failed(it)))
            .chain(unfinished.map(|call| (call, 1, course.of_unfinished())))
            .collect()
    }
}
