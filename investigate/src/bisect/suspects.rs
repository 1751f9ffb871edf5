//! The builds of a trace that are worth trying, each as a job that stands alone.

use std::time::Duration;

use bstr::{BString, ByteSlice};
use clrr_analysis::{Analysis, JudgedBuild, job_of, unit_of, words};
use clrr_format::api::{Arg, Function};
use clrr_source::Job;
use rustc_hash::FxHashSet;

use crate::{Error, Result};

/// Of a build that worked, this many kernels are tried. Each costs a build.
const MOST_KERNELS: usize = 4;

/// A build may take this many times as long as it did when it was recorded.
const SLOWER_MACHINE: u32 = 5;

pub struct Suspect<'a> {
    pub build: &'a JudgedBuild<'a>,
}

impl Suspect<'_> {
    /// `None` unless the trace has all that it was made from.
    fn job(&self, trace: &Analysis) -> Result<Option<Job>> {
        let find = |call| trace.build_at(call).map(|it| &**it);
        Ok(job_of(trace, self.build, find, |unit| {
            unit_of(trace, unit)
        })?)
    }

    /// The build, and then the build with each kernel that might not be made.
    pub fn jobs(&self, trace: &Analysis) -> Result<Vec<Job>> {
        let Some(job) = self.job(trace)? else {
            return Ok(Vec::new());
        };
        let mut names: Vec<Option<BString>> = vec![None];
        let failed = self.build.failed_kernel();
        let calls = failed.map_or_else(|| self.build.own_kernels().collect(), |it| vec![it]);
        for call in calls
            .iter()
            .filter(|it| it.function == Function::clCreateKernel)
        {
            let name = Some(trace.content(call.named(Arg::kernel_name))?);
            if names.len() <= MOST_KERNELS && !names.contains(&name) {
                names.push(name);
            }
        }
        let with_kernel = |kernel| Job {
            kernel,
            ..job.clone()
        };
        Ok(names.into_iter().map(with_kernel).collect())
    }
}

/// The builds whose failures matter, the last first, since an application carries on after the
/// others. If there is none, those that worked, in order: one may fail on this driver.
pub fn in_trace<'a>(trace: &'a Analysis, call: Option<u64>) -> Result<Vec<Suspect<'a>>> {
    let mut chosen: Vec<_> = match call {
        Some(number) => vec![trace.build_at(number).ok_or_else(|| {
            let builds = words::list(trace.builds.iter().map(|it| it.call.number), 12);
            Error::Request(format!(
                "call {number} is not a build; the builds are calls {builds}"
            ))
        })?],
        None => trace
            .distinct_builds()
            .filter(|it| it.matters() || !it.failed())
            .collect(),
    };
    let matters = chosen.iter().any(|build| build.matters());
    let mut suspects = Vec::new();
    if matters {
        chosen.retain(|build| build.matters());
        chosen.reverse();
    }
    for suspect in chosen.into_iter().map(|build| Suspect { build }) {
        suspects.extend(suspect.job(trace)?.map(|_| suspect));
    }
    let why = match trace.builds.is_empty() {
        _ if !suspects.is_empty() => return Ok(suspects),
        true => "the trace holds no build. `clrr show` tells what it does hold",
        false => {
            "no source or IL was recorded for that program, only a binary. Record again with --no-binaries"
        }
    };
    Err(Error::Unjudgeable(why.into()))
}

/// A build that was slow when it was recorded is not a hang for being slow here.
pub fn patience(trace: &Analysis, suspects: &[Suspect]) -> Duration {
    let took =
        |it: &Suspect| trace.processes()[it.build.process].nanoseconds(it.build.call.duration);
    Duration::from_nanos(suspects.iter().map(took).max().unwrap_or(0)) * SLOWER_MACHINE
}

/// The build of `good` that had worked and is most like `bad`.
pub fn counterpart(good: &Analysis, bad: &Job) -> Result<Job> {
    let ours = pieces(bad);
    let mut best: Option<(usize, Job)> = None;
    for build in good.distinct_builds().filter(|build| !build.failed()) {
        let Some(mut job) = (Suspect { build }).job(good)? else {
            continue;
        };
        job.kernel.clone_from(&bad.kernel);
        let distance = pieces(&job).symmetric_difference(&ours).count();
        let is_alike = job.units.len() == bad.units.len()
            && job.option_strings().len() == bad.option_strings().len();
        if is_alike && best.as_ref().is_none_or(|(least, _)| distance < *least) {
            best = Some((distance, job));
        }
    }
    let why = "the trace given to --good holds no like build that worked";
    Ok(best.ok_or(Error::Request(why.into()))?.1)
}

/// The lines of its sources and headers, and the words of its options.
fn pieces(job: &Job) -> FxHashSet<BString> {
    let mut pieces = FxHashSet::default();
    for unit in &job.units {
        pieces.extend(unit.options.split_str(" ").map(BString::from));
        for file in unit.files() {
            pieces.extend(unit.text(file).lines().map(BString::from));
        }
    }
    pieces
}
