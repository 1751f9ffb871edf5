//! The builds of a trace as they are to be replayed: with the user's edits, or from their source.

use clrr_format::api::{Arg, Function};
use clrr_format::{Call, Entry, RecordedBuild, Trace, fingerprint};
use clrr_source::Build;
use opencl_sys::CL_PROGRAM_BINARIES;
use rustc_hash::FxHashMap;

use crate::{Edits, Job, Result, Steps};

pub struct Sources<'a> {
    trace: &'a Trace,
    edits: &'a Edits,
    pub builds: Vec<RecordedBuild<'a>>,
    /// The call of the build that made each binary, by its fingerprint.
    makers: Option<FxHashMap<u64, u64>>,
}

impl<'a> Sources<'a> {
    pub fn of(trace: &'a Trace, edits: &'a Edits) -> Result<Self> {
        Ok(Sources {
            trace,
            edits,
            builds: trace.builds()?,
            makers: None,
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

    /// This call and those of all the compiles and links that it takes, in order.
    pub fn with_inputs(&self, call: u64) -> Vec<u64> {
        let mut unvisited = std::collections::BTreeSet::from([call]);
        let mut calls = Vec::new();
        while let Some(call) = unvisited.pop_last() {
            let inputs = self.at(call).into_iter().flat_map(|build| &build.inputs);
            unvisited.extend(inputs.filter(|&&input| input < call));
            calls.push(call);
        }
        calls.reverse();
        calls
    }

    /// What makes the program of this call from nothing. `None` if a part of it is not source.
    pub fn job(&self, call: u64) -> Result<Option<Job>> {
        let Some(last) = self.at(call).map(|build| build.call) else {
            return Ok(None);
        };
        let is_unit = |call: &u64| self.at(*call).is_some_and(|it| it.inputs.is_empty());
        let units = self.with_inputs(call).into_iter().filter(is_unit);
        let units: Option<Vec<_>> = units.map(|call| self.load(call)).collect::<Result<_>>()?;
        let steps = match last.function {
            Function::clLinkProgram => Steps::Link(self.trace.content(last.named(Arg::options))?),
            Function::clCompileProgram => Steps::Compile,
            _ => Steps::Build,
        };
        Ok(units.map(|units| Job {
            units,
            steps,
            kernel: None,
        }))
    }

    /// The call of the build whose binary this call loads.
    pub fn maker_of(&mut self, creation: &Call) -> Result<Option<u64>> {
        if self.makers.is_none() {
            self.makers = Some(self.find_makers()?);
        }
        let binaries = self.trace.parts(creation.named(Arg::binaries))?;
        let mut prints = binaries.iter().flatten().map(|binary| fingerprint(binary));
        Ok(prints.find_map(|print| self.makers.as_ref()?.get(&print).copied()))
    }

    fn find_makers(&self) -> Result<FxHashMap<u64, u64>> {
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
