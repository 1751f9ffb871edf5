//! A trace, with what happened in it worked out once.

use std::ops::Deref;

use clrr_format::{Outline, Result, Trace};
use rustc_hash::FxHashSet;

use crate::bearing::Course;
use crate::builds::{self, JudgedBuild};
use crate::ending::RunEnd;

pub struct Analysis<'t> {
    trace: &'t Trace,
    pub outline: &'t Outline,
    pub end: RunEnd,
    /// In the order of their calls.
    pub builds: Vec<JudgedBuild<'t>>,
}

impl Deref for Analysis<'_> {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        self.trace
    }
}

impl<'t> Analysis<'t> {
    /// It reads the outline alone, so a sealed trace of millions of calls takes no longer.
    pub fn of(trace: &'t Trace) -> Result<Self> {
        let mut analysis = Analysis {
            trace,
            outline: trace.outline()?,
            end: RunEnd::of(trace),
            builds: Vec::new(),
        };
        for own in trace.builds()?.chunk_by(|a, b| a.process == b.process) {
            let judged = builds::judge(own, analysis.course(own[0].process));
            analysis.builds.extend(judged);
        }
        Ok(analysis)
    }

    pub fn course(&self, process: usize) -> Course<'t> {
        Course {
            outline: &self.outline.processes[process],
            end: self.end,
        }
    }

    /// The build that is this call, or from which this call made a kernel.
    pub fn build_at(&self, call: u64) -> Option<&JudgedBuild<'t>> {
        let earlier = &self.builds[..self.builds.partition_point(|it| it.call.number <= call)];
        let has_call = |build: &&JudgedBuild| {
            build.call.number == call || build.kernels.iter().any(|it| it.number == call)
        };
        earlier.iter().rev().find(has_call)
    }

    /// The first of each set of builds with the same inputs, result and bearing.
    pub fn distinct_builds(&self) -> impl Iterator<Item = &JudgedBuild<'t>> {
        let mut seen = FxHashSet::default();
        let builds = self.builds.iter();
        builds.filter(move |build| seen.insert((build.identity(), build.matters())))
    }

    pub fn has_data(&self) -> bool {
        self.processes().iter().any(|process| process.has_data)
    }
}
