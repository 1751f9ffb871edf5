//! The builds of a trace, each gathered from the calls and notes that belong to it.

use std::hash::{Hash, Hasher};

use bstr::BString;
use clrr_source::{Build, Header};
use opencl_sys::CL_BUILD_ERROR;
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::{Budget, Footprint};
use super::trace::check_text_length;
use super::{ProcessOutline, Trace};
use crate::api::{Arg, Class, Function, Kind, Returns};
use crate::{Call, Handle, Note, Noted, Result, StoredHeader, Value, limits};

/// More devices than any context has.
const MAX_RESULTS: usize = 1024;

/// How a build ended on one device.
#[derive(Clone, Copy, Debug)]
pub struct BuildResult<'a> {
    pub device: Handle,
    /// A `cl_build_status`.
    pub status: i32,
    pub log: &'a Value,
}

/// One call of `clBuildProgram`, `clCompileProgram` or `clLinkProgram`.
#[derive(Clone, Debug)]
pub struct RecordedBuild<'a> {
    pub process: usize,
    pub call: &'a Call,
    /// The program that it builds, or that a link made.
    pub program: Handle,
    /// The call that made the program; `None` for a link, or if the handle was invalid.
    pub creation: Option<&'a Call>,
    /// The calls that made a compile's embedded headers.
    pub header_creations: Vec<Option<&'a Call>>,
    /// The numbers of the compiles and links whose programs a link takes.
    pub inputs: Vec<u64>,
    /// The devices that it was for, as far as the trace tells.
    pub devices: Vec<Handle>,
    pub results: Vec<BuildResult<'a>>,
    /// Under `clrr mimic`, whether no driver gave its result, which is that of the mimicked trace.
    /// If not, `devices` and `results` are of the local device.
    pub is_copied: bool,
    /// What the driver said through the context callback meanwhile.
    pub messages: Vec<&'a Value>,
    /// The calls that made kernels from it, or tried to.
    pub kernels: Vec<&'a Call>,
    /// Files named like headers that it missed. The trace does not hold their texts.
    pub look_alikes: &'a [BString],
    misplaced: &'a [StoredHeader],
}

impl<'a> RecordedBuild<'a> {
    /// Whether the build itself succeeded. One with a callback can fail after its call returns.
    pub fn compiled(&self) -> bool {
        self.call.succeeded()
            && self
                .results
                .iter()
                .all(|result| result.status != CL_BUILD_ERROR)
    }

    /// The result that tells the most: the first failure, else the first.
    pub fn telling_result(&self) -> Option<&BuildResult<'a>> {
        self.results
            .iter()
            .find(|result| result.status == CL_BUILD_ERROR)
            .or(self.results.first())
    }

    pub fn is_from_source(&self) -> bool {
        self.creation
            .is_some_and(|call| call.function == Function::clCreateProgramWithSource)
    }

    /// Equal for builds with the same inputs and the same outcome, as the ranks of a job have.
    pub fn identity(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        for creation in self
            .header_creations
            .iter()
            .chain([&self.creation])
            .flatten()
        {
            creation
                .args
                .iter()
                .filter(|value| value.content_length().is_some())
                .for_each(|value| value.hash(&mut hasher));
        }
        let call = self.call;
        (
            call.function,
            call.named(Arg::options),
            call.input_attachment(),
            call.status,
            self.compiled(),
            self.kernels.iter().all(|call| call.succeeded()),
        )
            .hash(&mut hasher);
        // A link is told apart by its programs, which are alike only in like processes.
        call.named(Arg::programs).hash(&mut hasher);
        hasher.finish()
    }
}

impl Trace {
    /// Every build of every process, in order.
    pub fn builds(&self) -> Result<Vec<RecordedBuild<'_>>> {
        let (mut builds, mut budget) = (Vec::new(), Budget::new(limits::HELD, "builds"));
        for (process, outline) in self.outline()?.processes.iter().enumerate() {
            builds.extend(builds_of(process, outline, &mut budget)?);
        }
        // The ranks of a job repeat each other's builds, and those are looked at once.
        let (mut seen, mut budget) = (FxHashSet::default(), Budget::for_texts(self.size()));
        for build in builds.iter().filter(|build| seen.insert(build.identity())) {
            let logs = build.results.iter().map(|result| result.log);
            logs.chain([build.call.named(Arg::options)])
                .try_for_each(|text| budget.spend_on_text(text))?;
        }
        Ok(builds)
    }

    /// All that the compiler could read. `None` unless the build is from source.
    pub fn load_build(&self, build: &RecordedBuild) -> Result<Option<Build>> {
        let Some(creation) = build.creation.filter(|_| build.is_from_source()) else {
            return Ok(None);
        };
        let programs = build.header_creations.iter().flatten().chain([&creation]);
        check_text_length(
            programs
                .filter_map(|call| call.named(Arg::strings).content_length())
                .fold(0, u64::saturating_add),
        )?;

        let mut stored = self
            .stored_includes(build.call.input_attachment())?
            .unwrap_or_default();
        stored.headers.extend_from_slice(build.misplaced);
        let names = self.parts(build.call.named(Arg::header_names))?;
        let mut embedded = Vec::new();
        for (name, creation) in names.into_iter().zip(&build.header_creations) {
            if let (Some(path), Some(creation)) = (name, creation) {
                embedded.push(Header {
                    path,
                    text: self.content(creation.named(Arg::strings))?,
                });
            }
        }
        Ok(Some(Build {
            strings: self
                .parts(creation.named(Arg::strings))?
                .into_iter()
                .flatten()
                .collect(),
            options: self.content(build.call.named(Arg::options))?,
            includes: self.includes(stored)?,
            embedded,
            il: None,
        }))
    }
}

fn builds_of<'a>(
    process: usize,
    outline: &'a ProcessOutline,
    budget: &mut Budget,
) -> Result<Vec<RecordedBuild<'a>>> {
    let mut gatherer = Gatherer {
        process,
        builds: Vec::new(),
        creations: FxHashMap::default(),
        latest: FxHashMap::default(),
    };
    let mut notes = outline.notes.iter().peekable();
    for call in &outline.landmarks {
        while let Some(noted) = notes.next_if(|noted| noted.after < call.number) {
            gatherer.add_note(noted);
        }
        gatherer.add_call(call);
        let added = gatherer
            .builds
            .last()
            .filter(|build| std::ptr::eq(build.call, call));
        budget.spend(added.map_or(0, RecordedBuild::footprint))?;
    }
    notes.for_each(|noted| gatherer.add_note(noted));
    for build in gatherer
        .builds
        .iter_mut()
        .filter(|build| build.devices.is_empty())
    {
        build.devices = build.results.iter().map(|result| result.device).collect();
    }
    if outline.is_mimicked() {
        for build in gatherer.builds.iter_mut().filter(|it| !it.is_copied) {
            let local = outline.working_for(Handle::NULL);
            build.devices = vec![local];
            build.results.truncate(1);
            build.results.iter_mut().for_each(|it| it.device = local);
        }
    }
    Ok(gatherer.builds)
}

impl Footprint for RecordedBuild<'_> {
    /// With the calls that it shares, as each use of a build goes through them again.
    fn owned(&self) -> usize {
        let creations = self
            .header_creations
            .iter()
            .chain([&self.creation])
            .flatten();
        size_of_val(&self.devices[..]) + creations.map(|call| call.owned()).sum::<usize>()
    }
}

struct Gatherer<'a> {
    process: usize,
    builds: Vec<RecordedBuild<'a>>,
    creations: FxHashMap<Handle, &'a Call>,
    /// The position of each program's latest build.
    latest: FxHashMap<Handle, usize>,
}

impl<'a> Gatherer<'a> {
    fn build_of(&mut self, program: Handle) -> Option<&mut RecordedBuild<'a>> {
        self.builds.get_mut(*self.latest.get(&program)?)
    }

    fn add_call(&mut self, call: &'a Call) {
        match (
            call.function.class(),
            call.function.returns(),
            call.function.subject(),
        ) {
            (Class::Build, ..) => self.add_build(call),
            (_, Returns::New(Kind::Context | Kind::Program), _) if call.succeeded() => {
                _ = self.creations.insert(call.result().handle(), call)
            }
            (Class::Create, _, Some(Kind::Program)) => self
                .build_of(call.arg(0).handle())
                .into_iter()
                .for_each(|build| build.kernels.push(call)),
            _ => {}
        }
    }

    fn add_build(&mut self, call: &'a Call) {
        let is_link = call.function == Function::clLinkProgram;
        let program = if is_link { call.result() } else { call.arg(0) }.handle();
        let creation_of = |handle: Handle, kind| {
            self.creations
                .get(&handle)
                .copied()
                .filter(|_| handle.kind() == Some(kind))
        };
        let creation = creation_of(program, Kind::Program);
        let context = creation_of(
            creation.unwrap_or(call).named(Arg::context).handle(),
            Kind::Context,
        );
        let lists = [Some(call), creation, context]
            .into_iter()
            .flatten()
            .map(|call| call.named(Arg::devices));
        let devices = lists
            .into_iter()
            .find(|list| !list.list().is_empty())
            .map(|list| list.handles().collect());
        let build = RecordedBuild {
            process: self.process,
            call,
            program,
            creation,
            header_creations: call
                .named(Arg::headers)
                .handles()
                .map(|header| creation_of(header, Kind::Program))
                .collect(),
            inputs: call
                .named(Arg::programs)
                .handles()
                .filter_map(|input| Some(self.builds[*self.latest.get(&input)?].call.number))
                .collect(),
            devices: devices.unwrap_or_default(),
            results: Vec::new(),
            is_copied: false,
            messages: Vec::new(),
            kernels: Vec::new(),
            look_alikes: &[],
            misplaced: &[],
        };
        self.latest.insert(program, self.builds.len());
        self.builds.push(build);
    }

    fn add_note(&mut self, noted: &'a Noted) {
        match &noted.note {
            Note::Built {
                program,
                device,
                status,
                log,
            } => {
                if let Some(build) = self.build_of(*program) {
                    build.results.retain(|result| result.device != *device);
                    build.results.truncate(MAX_RESULTS - 1);
                    build.results.push(BuildResult {
                        device: *device,
                        status: *status,
                        log,
                    });
                }
            }
            Note::Misplaced { program, headers } => self
                .build_of(*program)
                .into_iter()
                .for_each(|build| build.misplaced = headers),
            Note::CopiedBuild { program } => self
                .build_of(*program)
                .into_iter()
                .for_each(|build| build.is_copied = true),
            Note::LookAlikes { program, paths } => self
                .build_of(*program)
                .into_iter()
                .for_each(|build| build.look_alikes = paths),
            Note::Message(text) => {
                let is_under_way = |call: &Call| {
                    call.status.is_none() || noted.time <= call.time.saturating_add(call.duration)
                };
                self.builds
                    .last_mut()
                    .filter(|build| is_under_way(build.call))
                    .into_iter()
                    .for_each(|build| build.messages.push(text));
            }
            _ => {}
        }
    }
}
