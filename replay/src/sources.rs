//! The builds of a trace as they are to be replayed: with the user's edits, or from their source.

use clrr_analysis::job_of;
use clrr_format::api::{Arg, Function};
use clrr_format::{Entry, RecordedBuild, Result, Trace};
use clrr_source::Build;
use opencl_sys::CL_PROGRAM_BINARIES;
use rustc_hash::FxHashMap;

use crate::{Edits, Job};

pub struct EditedBuilds<'a> {
    trace: &'a Trace,
    edits: &'a Edits,
    builds: Vec<RecordedBuild<'a>>,
}

impl<'a> EditedBuilds<'a> {
    pub fn of(trace: &'a Trace, edits: &'a Edits) -> Result<Self> {
        Ok(EditedBuilds {
            trace,
            edits,
            builds: trace.builds()?,
        })
    }

    pub fn at(&self, call: u64) -> Option<&RecordedBuild<'a>> {
        let found = self.builds.binary_search_by_key(&call, |it| it.call.number);
        self.builds.get(found.ok()?)
    }

    /// `None` unless the call builds or compiles source.
    pub fn load(&self, call: u64) -> Result<Option<Build>> {
        let mut build = match (self.edits.builds.get(&call), self.at(call)) {
            (Some(edited), _) => Some(edited.clone()),
            (None, Some(recorded)) => self.trace.load_build(recorded)?,
            (None, None) => None,
        };
        if let (Some(build), Some(options)) = (&mut build, self.edits.options.get(&call)) {
            build.options = options.clone();
        }
        Ok(build)
    }

    /// What makes the program of this call from nothing. `None` if a part of it is not source.
    pub fn job(&self, call: u64) -> Result<Option<Job>> {
        let (find, load) = (
            |call| self.at(call),
            |unit: &RecordedBuild| self.load(unit.call.number),
        );
        let job = self.at(call).map(|it| job_of(self.trace, it, find, load));
        job.unwrap_or(Ok(None))
    }

    /// The call of the build that made each binary, by its fingerprint.
    pub fn makers_of_binaries(&self) -> Result<FxHashMap<u64, u64>> {
        let (mut makers, mut latest) = (FxHashMap::default(), FxHashMap::default());
        let mut builds = self.builds.iter().peekable();
        let mut entries = self.trace.entries();
        while let Some((process, entry)) = entries.next_with_process()? {
            let Entry::Call(call) = entry else { continue };
            while let Some(build) = builds.next_if(|build| build.call.number <= call.number) {
                if build.is_from_source() || !build.inputs.is_empty() {
                    latest.insert((build.process, build.program), build.call.number);
                }
            }
            if call.function == Function::clGetProgramInfo
                && call.query() == Some(CL_PROGRAM_BINARIES)
                && let Some(&maker) = latest.get(&(process, call.arg(0).handle()))
            {
                let prints = call.named_output(Arg::value).list();
                makers.extend(prints.iter().map(|&print| (print, maker)));
            }
        }
        Ok(makers)
    }
}
