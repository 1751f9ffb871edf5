//! What failed, and whether it mattered.

use std::borrow::Cow;

use bstr::BString;
use clrr_format::api::{Arg, Class, status_name};
use clrr_format::{Call, Description, Exit, Handle, ProcessOutline, RecordedBuild, Result, Trace};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::builds::{Group, made_from, processes_of};
use super::devices;
use crate::causes::{Cause, FailedBuild, FailedCall};
use crate::present::call::Calls;
use crate::present::error::CompilerError;
use crate::present::quote::one_line;
use crate::present::value::enum_text;

/// How many distinct failed builds have their sources read, for errors and causes.
const EXAMINED_BUILDS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The application got no further.
    Fatal,
    /// The call never returned: it crashed, hung or is still running.
    InFlight,
    CarriedOn,
}

#[derive(Serialize)]
pub struct Failure {
    /// The number of the first such call. For a kernel that could not be created, of its build.
    pub call: u64,
    pub count: u64,
    pub processes: Vec<usize>,
    pub outcome: Outcome,
    pub function: &'static str,
    /// The query that was asked, or the kernel that was named.
    pub about: Option<String>,
    pub status: Option<Cow<'static, str>>,
    /// The device, or else the platform.
    pub device: Option<String>,
    /// The call as `dump` prints it.
    pub line: String,
    /// For a build, what its program was made from: see [`super::BuildSummary::made_from`].
    pub made_from: Option<&'static str>,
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

impl Failure {
    fn of(call: &Call, process: usize, calls: &Calls, outcome: Outcome) -> Failure {
        let query = call
            .query()
            .map(|query| enum_text(query.into()).into_owned());
        let kernel = calls
            .kernel_name(call.named(Arg::kernel).handle())
            .map(|name| one_line(name));
        Failure {
            call: call.number,
            count: 1,
            processes: vec![process + 1],
            outcome,
            function: call.function.name(),
            about: query.or(kernel),
            status: call.status.map(status_name),
            device: None,
            line: calls.line(call),
            made_from: None,
            build: None,
            causes: Vec::new(),
        }
    }

    /// A failed build matters even if the application found a way round, unless it was only a
    /// cached binary. Any other error that it carried on from was most likely a probe.
    pub fn matters(&self) -> bool {
        self.outcome != Outcome::CarriedOn || self.made_from.is_some_and(|from| from != "binary")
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
            Some(status) if status == "CL_SUCCESS" => {
                "started a build that ended in CL_BUILD_ERROR".into()
            }
            Some(status) => format!("returned {status}"),
        };
        format!("{}{about} {ending}", self.function)
    }
}

struct Finder<'a> {
    trace: &'a Trace,
    outlines: &'a [ProcessOutline],
    exit: Option<Exit>,
    presenters: FxHashMap<usize, Calls<'a>>,
}

pub(super) fn all(
    trace: &Trace,
    builds: &[RecordedBuild],
    groups: &[Group],
) -> Result<Vec<Failure>> {
    let mut finder = Finder {
        trace,
        outlines: &trace.outline()?.processes,
        exit: trace.run().map(|run| run.exit),
        presenters: FxHashMap::default(),
    };
    let mut failed: Vec<_> = groups
        .iter()
        .filter(|group| group[0].failed())
        .map(|group| (finder.outcome_of(group), group))
        .collect();
    failed.sort_by_key(|(outcome, _)| *outcome);
    let mut failures = Vec::new();
    for (outcome, group) in failed {
        failures.push(finder.failed_build(group, outcome, failures.len() < EXAMINED_BUILDS)?);
    }
    failures.extend(finder.failed_calls(builds));
    // After a failed build, other errors are mostly its consequences.
    failures.sort_by_key(|failure| {
        let is_survived = failure.outcome == Outcome::CarriedOn;
        (
            !failure.matters(),
            is_survived,
            failure.made_from.is_none(),
            failure.outcome != Outcome::InFlight,
        )
    });
    Ok(failures)
}

impl<'a> Finder<'a> {
    fn failure(&mut self, call: &Call, process: usize, outcome: Outcome) -> Failure {
        let calls = self
            .presenters
            .entry(process)
            .or_insert_with(|| Calls::of(self.trace, process));
        Failure::of(call, process, calls, outcome)
    }

    fn outcome_of(&self, group: &Group) -> Outcome {
        let outcome = |build: &&RecordedBuild| {
            let call = build.failed_kernel().unwrap_or(build.call);
            let went_on = call.number < self.outlines[build.process].last_progress;
            match (call.status, self.exit) {
                (None, _) => Outcome::InFlight,
                (_, Some(Exit::Code(0))) => Outcome::CarriedOn,
                // A run that ends badly after a failed build from source most likely does so for it.
                _ if went_on && (self.exit.is_none() || made_from(build) == "binary") => {
                    Outcome::CarriedOn
                }
                _ => Outcome::Fatal,
            }
        };
        group.iter().map(outcome).min().unwrap_or(Outcome::Fatal)
    }

    fn failed_build(&mut self, group: &Group, outcome: Outcome, examine: bool) -> Result<Failure> {
        let build = group[0];
        let mut failure = Failure {
            call: build.call.number,
            count: group.len() as u64,
            processes: processes_of(group),
            made_from: Some(made_from(build)),
            ..self.failure(
                build.failed_kernel().unwrap_or(build.call),
                build.process,
                outcome,
            )
        };
        if examine {
            let facts = FailedBuild::of(self.trace, build)?;
            if failure.matters() {
                failure.causes = facts.causes();
            }
            failure.about = facts.kernel.map(|name| one_line(&name));
            failure.device = facts
                .device
                .map(|device| devices::label(&self.outlines[build.process], device));
            failure.build = Some(BuildDetail {
                options: facts.build.options,
                log: facts.log,
                errors: facts.errors,
            });
        }
        Ok(failure)
    }

    /// Every failure that is not told as a failed build.
    fn failed_calls(&mut self, builds: &[RecordedBuild]) -> Vec<Failure> {
        let of_builds: FxHashSet<u64> = builds
            .iter()
            .filter_map(|build| Some(build.failed_kernel()?.number))
            .collect();
        let mut failures: Vec<Failure> = Vec::new();
        let mut positions = FxHashMap::default();
        for (process, outline) in self.outlines.iter().enumerate() {
            let used = devices::used_by(process, outline, builds);
            for (call, count, outcome) in self.failed_in(outline) {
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
                    outcome,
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
                .filter(|_| outcome == Outcome::Fatal);
                let causes = cause.into_iter().collect();
                failures.push(Failure {
                    count,
                    device,
                    causes,
                    ..self.failure(call, process, outcome)
                });
            }
        }
        failures
    }

    fn failed_in(&self, outline: &'a ProcessOutline) -> Vec<(&'a Call, u64, Outcome)> {
        let failed = outline.failures.iter().map(|failure| {
            let went_on = outline.carried_on_from(failure, self.exit);
            (
                &failure.first,
                failure.count,
                if went_on {
                    Outcome::CarriedOn
                } else {
                    Outcome::Fatal
                },
            )
        });
        // A program may well exit while another of its threads waits in a call.
        let in_flight = if self.exit == Some(Exit::Code(0)) {
            Outcome::CarriedOn
        } else {
            Outcome::InFlight
        };
        failed
            .chain(outline.unfinished.iter().map(|call| (call, 1, in_flight)))
            .collect()
    }
}

/// The device or platform that a call names, or else the only device in use.
fn subject_of<'a>(
    call: &Call,
    outline: &'a ProcessOutline,
    used: &[Handle],
) -> Option<&'a Description> {
    let only = |handles: &[Handle]| handles.first().copied().filter(|_| handles.len() == 1);
    let listed: Vec<Handle> = call.named(Arg::devices).handles().collect();
    let named = [
        call.named(Arg::device).handle(),
        call.named(Arg::platform).handle(),
    ]
    .into_iter()
    .find(|handle| *handle != Handle::NULL);
    let subject = named.or(only(&listed)).or(only(used));
    let is_about_the_machine = call.function.class() == Class::Query && named.is_some();
    match outline.is_mimicked() && !is_about_the_machine {
        true => outline.local_device(),
        false => outline.description(subject?),
    }
}
