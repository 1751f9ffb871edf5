//! Builds, with their headers laid out in the scratch folder.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use clrr_format::api::{Arg, Class, Function, Kind, Returns};
use clrr_format::{Call, Handle, Value};
use clrr_source::{Ending, LaidOut};
use opencl_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::Frame;
use super::{Player, Skip, Tried};
use crate::Built as Outcome;
use crate::Result;
use crate::plan::Finding;
use crate::worker::driver::{Object, c_string};

#[derive(Default)]
pub struct Programs {
    /// The call of each program's latest build from source.
    pub built_by: FxHashMap<Handle, u64>,
    /// How the programs ended that were built from source in place of a binary.
    rebuilt: FxHashMap<Handle, Outcome>,
    /// The programs whose source is no longer the recorded one.
    replaced: FxHashSet<Handle>,
}

impl Player<'_> {
    /// Issues only the calls that make these builds' contexts, programs and kernels.
    pub(super) fn play_builds(&mut self, wanted: &BTreeSet<u64>) -> Result<()> {
        let mut needed = BTreeSet::new();
        let calls = wanted
            .iter()
            .flat_map(|&call| self.sources.with_inputs(call));
        for build in calls.filter_map(|call| self.sources.at(call)) {
            let programs = build
                .header_creations
                .iter()
                .chain([&build.creation])
                .flatten();
            let calls = programs.chain(&build.kernels).chain([&build.call]);
            needed.extend(calls.map(|call| call.number));
        }
        let mut frame = Frame::default();
        let is_needed = |call: &&Call| {
            needed.contains(&call.number)
                || (call.function.returns() == Returns::New(Kind::Context) && call.succeeded())
                || call.function.class() == Class::Set
        };
        let until = needed.last().map_or(0, |&last| last.min(self.plan.until));
        let landmarks = self.outline.landmarks.iter().filter(is_needed);
        for call in landmarks.take_while(|call| call.number <= until) {
            self.play(call, &mut frame)?;
            // Releases are left out, and a program that has kernels cannot be built again.
            for kernel in self.objects.kernels.keys().copied().collect::<Vec<_>>() {
                self.objects
                    .find(kernel)
                    .inspect(|&it| self.objects.give_back(Kind::Kernel, it));
                self.objects.forget(kernel);
            }
        }
        Ok(())
    }

    pub(super) fn build(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        if let Some(outcome) = self.programs.rebuilt.get(&call.arg(0).handle()).cloned() {
            return self.built(call, outcome);
        }
        self.prepare(call, frame)?;
        let source = self.sources.load(call.number)?;
        let laid_out = source
            .as_ref()
            .map(|build| self.worker.lay_out(build))
            .transpose()?;
        let (guard, is_link) = (self.worker.guard, call.function == Function::clLinkProgram);
        match laid_out {
            None if is_link => {
                guard.permit_options(&self.trace.content(call.named(Arg::options))?)?
            }
            None => guard.permit("it builds a binary or IL")?,
            Some(_) => {}
        }
        let headers = laid_out
            .as_ref()
            .map(|it| self.relocate(call, it, frame))
            .transpose()?;
        // The build is over when the call returns, and the callback's own calls come after it.
        if *call.named(Arg::pfn_notify) != Value::Null {
            frame.set(Arg::pfn_notify, 0);
            frame.set(Arg::user_data, 0);
        }
        let output = self.worker.start_listening()?;
        let status = self.invoke(frame)?;
        let program = Object(if is_link {
            frame.result
        } else {
            frame.words[0]
        });
        let log = self.device.log(program);
        let handle = if is_link { call.result() } else { call.arg(0) }.handle();
        if is_link {
            self.objects
                .adopt(handle, Kind::Program, program, call.arg(0).handle());
        }
        self.programs.built_by.insert(handle, call.number);
        for header in headers.into_iter().flatten() {
            self.objects.give_back(Kind::Program, header);
        }
        let limit = source.and_then(|build| build.includes.limits.into_iter().next());
        if let Some(limit) = limit.filter(|_| status != CL_SUCCESS && log.contains_str("not found"))
        {
            return Err(Skip::Cannot(format!(
                "it lacks a header, and the recording may not hold them all: {limit}"
            )));
        }
        let outcome = Outcome {
            log: laid_out.map_or(log.clone(), |it| it.restore_paths(&log)),
            stderr: output.read()?,
            ..Outcome::of(Ending::Status(status), "")
        };
        self.built(call, outcome)
    }

    fn built(&mut self, call: &Call, outcome: Outcome) -> Tried<i32> {
        let Ending::Status(status) = outcome.ending else {
            unreachable!("a worker sees only calls that return");
        };
        let call_number = call.number;
        self.findings.tell(Finding::Built {
            call: call_number,
            built: outcome,
        })?;
        // A call with a callback may have returned before its build failed.
        let failed_later = self
            .sources
            .at(call_number)
            .is_some_and(|it| !it.compiled());
        Ok(if call.succeeded() && failed_later {
            CL_SUCCESS
        } else {
            status
        })
    }

    /// Gives the call its options and sources as they were laid out.
    /// Returns the programs that were made for its embedded headers.
    fn relocate(
        &mut self,
        call: &Call,
        laid_out: &LaidOut,
        frame: &mut Frame,
    ) -> Tried<Vec<Object>> {
        for adaptation in &laid_out.adaptations {
            self.findings.adapted(adaptation)?;
        }
        let position = |name| call.function.position(name).unwrap_or_default();
        if *call.named(Arg::options) != Value::Null || !laid_out.options.is_empty() {
            frame.bytes(position(Arg::options), &laid_out.options, 0);
        }
        let handle = call.arg(0).handle();
        let context = self
            .objects
            .get(self.objects.ancestor(handle, Kind::Context), Kind::Context)?;
        let new_program = |strings: &[BString]| {
            let program = self.device.new_program(context, strings);
            program.map_err(|_| Skip::Cannot("the driver refuses its source".into()))
        };
        let creation = self
            .sources
            .at(call.number)
            .and_then(|build| build.creation);
        let recorded = self
            .trace
            .parts(creation.map_or(&Value::Null, |it| it.named(Arg::strings)))?;
        if !recorded.iter().flatten().eq(&laid_out.strings)
            || self.programs.replaced.contains(&handle)
            // The driver must get the very source that was checked, whatever else the trace says.
            || self.worker.guard.only_checks()
        {
            frame.words[0] = new_program(&laid_out.strings)?.0;
            self.objects.replace_program(handle, Object(frame.words[0]));
            self.programs.replaced.insert(handle);
        }
        // A call that lists its headers wrongly stays as it is.
        let is_whole = laid_out.embedded.len() == call.named(Arg::headers).list().len();
        let has_lists = call.named(Arg::num_headers).int() == Some(laid_out.embedded.len() as u64);
        let is_checked = (is_whole && has_lists) || call.named(Arg::headers).list().is_empty();
        if !is_checked {
            self.worker
                .guard
                .permit("its embedded headers cannot be checked")?;
        }
        if laid_out.embedded.is_empty() || !is_whole || !has_lists {
            return Ok(Vec::new());
        }
        let texts = laid_out
            .embedded
            .iter()
            .map(|it| std::slice::from_ref(&it.text));
        let headers = texts.map(new_program).collect::<Tried<Vec<_>>>()?;
        frame.list(
            position(Arg::headers),
            &headers.iter().map(|it| it.0).collect::<Vec<_>>(),
            0,
        );
        frame.texts = laid_out
            .embedded
            .iter()
            .map(|it| c_string(&it.path))
            .collect();
        let names: Vec<_> = frame
            .texts
            .iter()
            .map(|name| name.as_ptr() as u64)
            .collect();
        frame.list(position(Arg::header_names), &names, 0);
        Ok(headers)
    }

    /// Builds the source that a binary came from. `None` if the binary itself is to be used.
    pub(super) fn rebuild_binary(&mut self, call: &Call, frame: &Frame) -> Tried<Option<i32>> {
        let maker = self.sources.maker_of(call)?.filter(|_| call.succeeded());
        let job = maker
            .map(|maker| self.sources.job(maker))
            .transpose()?
            .flatten();
        if self.plan.is_same_device && (job.is_none() || self.plan.edits.is_empty()) {
            self.worker.guard.permit("it loads a program binary")?;
            self.programs
                .built_by
                .extend(maker.map(|maker| (call.result().handle(), maker)));
            return Ok(None);
        }
        let (Some(maker), Some(job)) = (maker, job) else {
            return Err(Skip::Cannot(
                "it loads a binary for another device, and the trace has no source for that. \
                 Record again with `clrr record --no-binaries`"
                    .into(),
            ));
        };
        let handle = call.result().handle();
        let patience = self
            .sources
            .at(maker)
            .map_or(0, |build| self.patience(build.call));
        self.worker.beacon.enter(call.number, patience);
        let programs = self.compiler.make_in(Object(frame.words[0]), &job)?;
        if let Ok(program) = programs.program {
            let _ = self.device.on(Function::clRetainProgram, program);
            self.objects
                .adopt(handle, Kind::Program, program, call.arg(0).handle());
        }
        let outcome = Outcome {
            log: programs.log.clone(),
            ..Outcome::of(
                Ending::Status(programs.program.err().unwrap_or(CL_SUCCESS)),
                "",
            )
        };
        self.programs.rebuilt.insert(handle, outcome);
        self.programs.built_by.insert(handle, maker);
        self.findings.adapted(format!(
            "binaries were rebuilt from the source of call {maker}"
        ))?;
        Ok(Some(CL_SUCCESS))
    }
}
