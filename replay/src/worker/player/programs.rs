//! Builds, with their headers laid out in the scratch folder.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use clrr_format::api::{Arg, Class, Function, Kind, Returns};
use clrr_format::{Call, Handle, Value, fingerprint};
use clrr_source::{Built, Ending, LaidOut};
use opencl_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::Frame;
use super::objects::LiveObjects;
use super::playback::Playback;
use super::skip::{Skip, Tried, cannot};
use crate::plan::Finding;
use crate::worker::compiler::{Compilation, start_listening};
use crate::worker::driver::{ClObject, c_string};

#[derive(Default)]
pub struct ProgramBuilder {
    /// The call of each program's latest build from source.
    built_by: FxHashMap<Handle, u64>,
    /// The status and log of each program that was built from source in place of a binary.
    rebuilt: FxHashMap<Handle, (i32, BString)>,
    /// The programs whose source is no longer the recorded one.
    replaced: FxHashSet<Handle>,
    /// The call of the build that made each binary, by its fingerprint, once a call loads one.
    makers: Option<FxHashMap<u64, u64>>,
}

/// The calls that make the contexts, programs and kernels of these builds and of their inputs.
pub fn calls_for<'a>(
    playback: &'a Playback,
    wanted: &BTreeSet<u64>,
) -> impl Iterator<Item = &'a Call> {
    let (mut unvisited, mut needed) = (wanted.clone(), BTreeSet::new());
    while let Some(call) = unvisited.pop_last() {
        if let Some(build) = playback.builds.at(call) {
            unvisited.extend(build.inputs.iter().filter(|&&input| input < call));
            let programs = build.header_creations.iter().chain([&build.creation]);
            let calls = programs
                .flatten()
                .chain(&build.kernels)
                .chain([&build.call]);
            needed.extend(calls.map(|call| call.number));
        }
    }
    let until = playback.plan.until.min(needed.last().copied().unwrap_or(0));
    let is_needed = move |call: &&Call| {
        needed.contains(&call.number)
            || (call.function.returns() == Returns::New(Kind::Context) && call.succeeded())
            || call.function.class() == Class::Set
    };
    let landmarks = playback.outline.landmarks.iter().filter(is_needed);
    landmarks.take_while(move |call| call.number <= until)
}

impl ProgramBuilder {
    pub fn build_of(&self, program: Handle) -> Option<u64> {
        self.built_by.get(&program).copied()
    }

    /// `None` unless the call builds a binary whose source was built in its place.
    pub fn repeat_rebuild(&self, playback: &Playback, call: &Call) -> Option<Tried<i32>> {
        let (status, log) = self.rebuilt.get(&call.arg(0).handle())?.clone();
        Some(tell(playback, call, status, log, BString::default()))
    }

    pub fn build(
        &mut self,
        call: &Call,
        frame: &mut Frame,
        objects: &mut LiveObjects,
    ) -> Tried<i32> {
        let playback = objects.playback;
        let (workplace, device) = (playback.workplace, playback.device);
        let source = playback.builds.load(call.number)?;
        let laid_out = source
            .as_ref()
            .map(|it| workplace.lay_out(it))
            .transpose()?;
        let is_link = call.function == Function::clLinkProgram;
        let mut headers = Vec::new();
        match &laid_out {
            Some(laid_out) => headers = self.relocate(call, laid_out, frame, objects)?,
            None if is_link => {
                let options = playback.trace.content(call.named(Arg::options))?;
                workplace.guard.permit_options(&options)?
            }
            None => workplace.guard.permit("it builds a binary or IL")?,
        }
        // The build is over when the call returns, and the callback's own calls come after it.
        if *call.named(Arg::pfn_notify) != Value::Null {
            frame.set(Arg::pfn_notify, 0);
            frame.set(Arg::user_data, 0);
        }
        let output = start_listening(workplace)?;
        let status = playback.invoke(frame)?;
        let (handle, program) = match is_link {
            true => (call.result().handle(), ClObject(frame.result)),
            false => (call.arg(0).handle(), frame.subject()),
        };
        let log = device.log(program);
        if is_link {
            objects.adopt(handle, Kind::Program, program, call.arg(0).handle());
        }
        self.built_by.insert(handle, call.number);
        for header in headers {
            device.release(Kind::Program, ClObject(header));
        }
        let limit = source.and_then(|build| build.includes.limits.into_iter().next());
        if let Some(limit) = limit.filter(|_| status != CL_SUCCESS && log.contains_str("not found"))
        {
            return Err(Skip::Cannot(format!(
                "it lacks a header, and the recording may not hold them all: {limit}"
            )));
        }
        let restored = laid_out.map(|it| it.restore_paths(&log));
        tell(
            playback,
            call,
            status,
            restored.unwrap_or(log),
            output.read()?,
        )
    }

    /// Gives the call its options and sources as they were laid out.
    /// Returns the programs that were made for its embedded headers.
    fn relocate(
        &mut self,
        call: &Call,
        laid_out: &LaidOut,
        frame: &mut Frame,
        objects: &mut LiveObjects,
    ) -> Tried<Vec<u64>> {
        let (playback, guard) = (objects.playback, objects.playback.workplace.guard);
        for adaptation in &laid_out.adaptations {
            playback.reporter.adapted(adaptation)?;
        }
        let position = |name| call.function.position(name).unwrap_or_default();
        if *call.named(Arg::options) != Value::Null || !laid_out.options.is_empty() {
            frame.bytes(position(Arg::options), &laid_out.options, 0);
        }
        let handle = call.arg(0).handle();
        let context = objects.get(objects.ancestor(handle, Kind::Context), Kind::Context)?;
        let new_program = |strings: &[BString]| match playback.device.new_program(context, strings)
        {
            Ok(program) => Ok(program.0),
            Err(_) => Err(cannot("the driver refuses its source")),
        };
        let creation = playback.builds.at(call.number).and_then(|it| it.creation);
        let recorded = creation.map_or(&Value::Null, |it| it.named(Arg::strings));
        if !playback.trace.parts(recorded)?.iter().flatten().eq(&laid_out.strings)
            || self.replaced.contains(&handle)
            // The driver must get the very source that was checked, whatever else the trace says.
            || guard.only_checks()
        {
            frame.words[0] = new_program(&laid_out.strings)?;
            objects.replace_program(handle, frame.subject());
            self.replaced.insert(handle);
        }
        // A call that lists its headers wrongly stays as it is.
        let (embedded, listed) = (&laid_out.embedded, call.named(Arg::headers).list());
        let is_whole = embedded.len() == listed.len()
            && call.named(Arg::num_headers).int() == Some(embedded.len() as u64);
        if !is_whole && !listed.is_empty() {
            guard.permit("its embedded headers cannot be checked")?;
        }
        if embedded.is_empty() || !is_whole {
            return Ok(Vec::new());
        }
        let texts = embedded.iter().map(|it| std::slice::from_ref(&it.text));
        let headers = texts.map(new_program).collect::<Tried<Vec<_>>>()?;
        frame.list(position(Arg::headers), &headers, 0);
        let names = embedded.iter().map(|it| Some(c_string(&it.path)));
        frame.texts(position(Arg::header_names), names);
        Ok(headers)
    }

    /// The call of the build whose binary this call loads.
    fn maker_of(&mut self, playback: &Playback, creation: &Call) -> Tried<Option<u64>> {
        let makers = match &mut self.makers {
            Some(makers) => makers,
            unknown => unknown.insert(playback.builds.makers_of_binaries()?),
        };
        let binaries = playback.trace.parts(creation.named(Arg::binaries))?;
        let mut prints = binaries.iter().flatten().map(|binary| fingerprint(binary));
        Ok(prints.find_map(|print| makers.get(&print).copied()))
    }

    /// Builds the source that a binary came from, and returns false if the binary is to be used.
    pub fn rebuild_binary(
        &mut self,
        call: &Call,
        frame: &Frame,
        objects: &mut LiveObjects,
    ) -> Tried<bool> {
        let (playback, workplace) = (objects.playback, objects.playback.workplace);
        let (handle, builds) = (call.result().handle(), &playback.builds);
        let maker = self.maker_of(playback, call)?.filter(|_| call.succeeded());
        let job = maker.map_or(Ok(None), |maker| builds.job(maker))?;
        self.built_by.extend(maker.map(|maker| (handle, maker)));
        if playback.plan.is_same_device && (job.is_none() || playback.plan.edits.is_empty()) {
            workplace.guard.permit("it loads a program binary")?;
            return Ok(false);
        }
        let (Some(maker), Some(job)) = (maker, job) else {
            return Err(cannot(
                "it loads a binary for another device, and the trace has no source for that. \
                 Record again with `clrr record --no-binaries`",
            ));
        };
        let patience = builds.at(maker).map_or(0, |it| playback.patience(it.call));
        workplace.heartbeat.enter(call.number, patience);
        let compilation = Compilation::of(workplace, playback.device, frame.subject(), &job)?;
        if let Some(program) = compilation.keep() {
            objects.adopt(handle, Kind::Program, program, call.arg(0).handle());
        }
        let status = compilation.program.err().unwrap_or(CL_SUCCESS);
        self.rebuilt
            .insert(handle, (status, compilation.log.clone()));
        let what = format!("binaries were rebuilt from the source of call {maker}");
        playback.reporter.adapted(what)?;
        Ok(true)
    }
}

/// Returns the status that counts as the call's.
fn tell(
    playback: &Playback,
    call: &Call,
    status: i32,
    log: BString,
    stderr: BString,
) -> Tried<i32> {
    let built = Built {
        stderr,
        ..Built::of(Ending::Status(status), log)
    };
    let (has_succeeded, call) = (call.succeeded(), call.number);
    playback.reporter.tell(Finding::Built { call, built })?;
    // A call with a callback may have returned before its build failed.
    match playback.builds.at(call) {
        Some(build) if has_succeeded && !build.compiled() => Ok(CL_SUCCESS),
        _ => Ok(status),
    }
}
