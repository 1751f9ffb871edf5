//! The builds of a trace that are worth trying, each as a job that stands alone.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use bstr::{BString, ByteSlice};
use clrr_format::api::{Arg, Function};
use clrr_format::{RecordedBuild, Trace};
use clrr_source::{Job, Steps};
use rustc_hash::FxHashSet;

use crate::present::words;

/// Of a build that worked, this many kernels are tried. Each costs a build.
const MOST_KERNELS: usize = 4;

/// A build may take this many times as long as it did when it was recorded.
const SLOWER_MACHINE: u32 = 5;

/// A build, with the compiles that it takes if it is a link.
pub struct Suspect<'a> {
    pub process: usize,
    pub build: RecordedBuild<'a>,
    units: Vec<RecordedBuild<'a>>,
}

impl<'a> Suspect<'a> {
    /// `None` unless it is all from source, and the compiles that a link takes had worked.
    fn new(build: &RecordedBuild<'a>, all: &[RecordedBuild<'a>]) -> Option<Self> {
        let (mut units, mut pending) = (Vec::new(), vec![build]);
        while let Some(next) = pending.pop().filter(|_| units.len() <= all.len()) {
            if next.call.function != Function::clLinkProgram {
                units.push(next.clone());
            }
            for number in next.inputs.iter().rev() {
                let is_it = |other: &&RecordedBuild| {
                    other.process == build.process && other.call.number == *number
                };
                pending.push(all.iter().find(is_it).filter(|input| input.compiled())?);
            }
        }
        (!units.is_empty() && units.iter().all(RecordedBuild::is_from_source)).then(|| Self {
            process: build.process,
            build: build.clone(),
            units,
        })
    }

    fn job(&self, trace: &Trace) -> Result<Job> {
        let units = self
            .units
            .iter()
            .filter_map(|unit| trace.load_build(unit).transpose());
        let steps = match self.build.call.function {
            Function::clLinkProgram => {
                Steps::Link(trace.content(self.build.call.named(Arg::options))?)
            }
            Function::clCompileProgram => Steps::Compile,
            _ => Steps::Build,
        };
        Ok(Job {
            units: units.collect::<Result<_, _>>()?,
            steps,
            kernel: None,
        })
    }

    /// The build, and then the build with each kernel that might not be made.
    pub fn jobs(&self, trace: &Trace) -> Result<Vec<Job>> {
        let job = self.job(trace)?;
        let mut names: Vec<Option<BString>> = vec![None];
        let calls = self
            .build
            .failed_kernel()
            .map_or(self.build.kernels.clone(), |failed| vec![failed]);
        for call in calls
            .iter()
            .filter(|call| call.function == Function::clCreateKernel)
        {
            let name = Some(trace.content(call.arg(1))?);
            if names.len() <= MOST_KERNELS && !names.contains(&name) {
                names.push(name);
            }
        }
        Ok(names
            .into_iter()
            .map(|kernel| Job {
                kernel,
                ..job.clone()
            })
            .collect())
    }
}

/// The builds that failed, the last first, since an application carries on after the others.
/// If none failed, all in order: one may fail on this driver.
pub fn in_trace(trace: &Trace, call: Option<u64>) -> Result<Vec<Suspect<'_>>> {
    let all = trace.builds()?;
    let mut chosen: Vec<&RecordedBuild> = all.iter().collect();
    if let Some(number) = call {
        chosen.retain(|build| {
            build
                .kernels
                .iter()
                .chain([&build.call])
                .any(|call| call.number == number)
        });
        if chosen.is_empty() {
            let builds = words::list(all.iter().map(|build| build.call.number), 12);
            bail!("call {number} is not a build; the builds are calls {builds}");
        }
    }
    let mut seen = FxHashSet::default();
    chosen.retain(|build| seen.insert(build.identity()));
    let mut suspects: Vec<_> = chosen
        .into_iter()
        .filter_map(|build| Suspect::new(build, &all))
        .collect();
    if suspects.iter().any(|suspect| suspect.build.failed()) {
        suspects.retain(|suspect| suspect.build.failed());
        suspects.reverse();
    }
    Ok(suspects)
}

/// The default timeout. A build that was slow when it was recorded is not a hang for being slow here.
pub fn patience(trace: &Trace, suspects: &[Suspect]) -> Duration {
    let took = |suspect: &Suspect| {
        trace.processes()[suspect.process].nanoseconds(suspect.build.call.duration)
    };
    let longest = Duration::from_nanos(suspects.iter().map(took).max().unwrap_or(0));
    (longest * SLOWER_MACHINE).max(clrr_replay::USUAL_TIMEOUT)
}

pub fn why_none(trace: &Trace) -> Result<&'static str> {
    Ok(if trace.builds()?.is_empty() {
        "the trace holds no build. `clrr show` tells what it does hold"
    } else {
        "no source was recorded for that program, only a binary or IL. Record again with --no-binaries"
    })
}

/// The build of `good` that had worked and is most like `bad`.
pub fn counterpart(good: &Trace, bad: &Job) -> Result<Job> {
    let ours = pieces(bad);
    let all = good.builds()?;
    let mut seen = FxHashSet::default();
    let worked = all
        .iter()
        .filter(|build| !build.failed() && seen.insert(build.identity()));
    let mut best: Option<(usize, Job)> = None;
    for suspect in worked.filter_map(|build| Suspect::new(build, &all)) {
        let job = Job {
            kernel: bad.kernel.clone(),
            ..suspect.job(good)?
        };
        let distance = pieces(&job).symmetric_difference(&ours).count();
        let is_alike = job.units.len() == bad.units.len()
            && job.option_strings().len() == bad.option_strings().len();
        if is_alike && best.as_ref().is_none_or(|(least, _)| distance < *least) {
            best = Some((distance, job));
        }
    }
    let (_, job) = best.context("the trace given to --good holds no like build that worked")?;
    Ok(job)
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
