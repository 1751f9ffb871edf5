//! Re-issues the calls of one process, in the order of their entry, on one thread.
//!
//! Each part owns its state. Those that issue calls are lent the resources for the length of one.

mod allocations;
mod arguments;
mod commands;
mod contents;
mod creation;
mod frame;
mod kernel;
mod launches;
mod objects;
mod playback;
mod programs;
mod queries;
mod queues;
mod read_backs;
mod reporter;
mod resources;
mod skip;
mod step;
mod types;
mod updates;

use std::collections::BTreeSet;

use clrr_format::api::{Arg, Class, Function, Kind, Returns, Role};
use clrr_format::{Call, Entry, Handle, Note, Trace};
use opencl_sys::CL_SUCCESS;

use self::commands::UnderWay;
use self::frame::Frame;
use self::launches::Launches;
use self::playback::Playback;
use self::programs::ProgramBuilder;
use self::queries::Queries;
use self::reporter::Reporter;
use self::resources::Resources;
use self::skip::{Skip, Tried, cannot};
use super::driver::{ClDevice, ClObject};
use super::workplace::Workplace;
use crate::plan::{PassKind, PlayPlan, Tally};
use crate::sources::EditedBuilds;
use crate::{DeviceName, Error, Result};

/// How long one call may take once kernels run on made-up data, in milliseconds.
const BLIND_PATIENCE: u64 = 5_000;

struct Player<'a> {
    playback: &'a Playback<'a>,
    resources: Resources<'a>,
    under_way: UnderWay,
    programs: ProgramBuilder,
    launches: Launches<'a>,
    queries: Queries<'a>,
}

pub fn play(
    workplace: &Workplace,
    device: &ClDevice,
    trace: &Trace,
    plan: &PlayPlan,
) -> Result<Tally> {
    if usize::BITS != 64 {
        return Err(Error::Unable("replaying needs a 64-bit clrr".into()));
    }
    let Some(outline) = trace.outline()?.processes.get(plan.process) else {
        return Err(Error::Unable("the trace has changed".into()));
    };
    workplace.heartbeat.enter(0, plan.usual_patience());
    let process = &trace.processes()[plan.process];
    let (platform, described) = device.describe();
    let playback = &Playback {
        workplace,
        device,
        name: DeviceName::of(Some(&platform), &described),
        trace,
        plan,
        process,
        outline,
        builds: EditedBuilds::of(trace, &plan.edits)?,
        reporter: Reporter::new(&workplace.channel, plan, process.has_data),
    };
    let mut player = Player {
        playback,
        resources: Resources::new(playback),
        under_way: UnderWay::default(),
        programs: ProgramBuilder::default(),
        launches: Launches::new(playback),
        queries: Queries::new(playback),
    };
    match &plan.pass {
        PassKind::Builds(wanted) => player.play_builds(wanted)?,
        _ => player.play_all()?,
    }
    // The driver may still be using host memory, and this process is about to be ended.
    std::mem::forget(player);
    let mut tally = std::mem::take(&mut *playback.reporter.tally());
    tally.kernel_times.retain(|row| row.nanoseconds.is_some());
    Ok(tally)
}

impl Player<'_> {
    fn play_all(&mut self) -> Result<()> {
        let Playback { trace, plan, .. } = self.playback;
        let (mut frame, mut is_past_the_end) = (Frame::default(), false);
        let mut entries = trace.entries_of(plan.process)?;
        while let Some(entry) = entries.next_entry()? {
            let resources = &mut self.resources;
            match entry {
                Entry::Call(call) if call.number <= plan.until => {
                    self.under_way.catch_up(call.time, resources)?;
                    self.play(call, &mut frame)?;
                }
                // The data of a transfer that was issued may be noted after the last call.
                Entry::Call(_) if self.under_way.expects_data() => is_past_the_end = true,
                Entry::Note(noted) if !is_past_the_end => {
                    self.under_way.catch_up(noted.time, resources)?;
                    self.hear(&noted.note)?;
                }
                Entry::Note(noted) if matches!(noted.note, Note::Data { .. }) => {
                    self.hear(&noted.note)?
                }
                Entry::Note(_) => {}
                Entry::Call(_) | Entry::Gap(_) => break,
            }
        }
        self.under_way.finish(&mut self.resources)
    }

    fn play_builds(&mut self, wanted: &BTreeSet<u64>) -> Result<()> {
        let mut frame = Frame::default();
        for call in programs::calls_for(self.playback, wanted) {
            self.play(call, &mut frame)?;
            // Releases are left out, and a program that has kernels cannot be built again.
            self.resources.objects.release_kernels();
        }
        Ok(())
    }

    fn hear(&mut self, note: &Note) -> Result<()> {
        let (resources, under_way) = (&mut self.resources, &mut self.under_way);
        match *note {
            Note::EventReached { event, status } => {
                under_way.event_reached(event, status, &mut resources.objects)
            }
            Note::KernelTime {
                kernel,
                nanoseconds,
            } => self.launches.recorded_time(kernel, nanoseconds),
            Note::Data {
                ticket,
                is_input,
                ref bytes,
            } if !is_input => under_way.data_arrived(ticket, bytes, resources)?,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn play(&mut self, call: &Call, frame: &mut Frame) -> Result<()> {
        let playback = self.playback;
        let is_in_doubt = self.launches.has_run_blind() && call.function.class() != Class::Build;
        let patience = match is_in_doubt {
            true => BLIND_PATIENCE,
            false => playback.patience(call),
        };
        playback.workplace.heartbeat.enter(call.number, patience);
        playback.reporter.ended(call, self.issue(call, frame))
    }

    #[inline]
    fn prepare(&mut self, call: &Call, frame: &mut Frame) -> Tried<()> {
        arguments::prepare(call, frame, &mut self.resources)
    }

    /// Returns the status here.
    #[inline]
    fn issue(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let (class, subject) = (call.function.class(), call.function.subject());
        match (class, subject) {
            (Class::Query, _) if queries::is_for_the_loader(call) => {
                return queries::answer_as_loader(call);
            }
            (Class::Set, Some(Kind::Kernel)) => return self.set_argument(call, frame),
            (Class::Set, Some(Kind::CommandBuffer)) => {
                return self.change_command_buffer(call, frame);
            }
            (Class::Build, _) => return self.build(call, frame),
            (Class::Foreign, _) => {
                let why = "it involves OpenGL, another API or the application's own code";
                return Err(cannot(why));
            }
            _ => self.prepare(call, frame)?,
        }
        let (resources, under_way) = (&mut self.resources, &mut self.under_way);
        match class {
            Class::Query => self.queries.ask(call, frame, &mut resources.objects),
            Class::Create => self.create(call, frame),
            // Shared memory is freed through its context.
            Class::Retain | Class::Release if call.function.params().len() > 1 => {
                let status = self.playback.invoke(frame)?;
                resources.free(call.named(Arg::ptr).handle());
                Ok(status)
            }
            Class::Retain | Class::Release => resources.objects.count_reference(call, frame),
            Class::Enqueue | Class::Map | Class::Unmap => under_way.enqueue(call, frame, resources),
            Class::Launch => self.launches.launch(call, frame, resources, under_way),
            Class::Wait => under_way.wait_as_recorded(call, frame, resources),
            _ => under_way.set(call, frame, &mut resources.objects),
        }
    }

    #[inline]
    fn set_argument(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let prepared = self.prepare(call, frame);
        let status = prepared.and_then(|()| self.playback.invoke(frame));
        self.resources
            .objects
            .argument_set(call, matches!(status, Ok(CL_SUCCESS)));
        status
    }

    /// Records a command, or otherwise changes a command buffer.
    fn change_command_buffer(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let prepared = updates::prepare(call, frame, &mut self.resources);
        let status = prepared.and_then(|()| self.playback.invoke(frame));
        let (objects, buffer) = (&mut self.resources.objects, call.arg(0).handle());
        match status {
            Ok(CL_SUCCESS) => objects.commands_made(call, buffer, frame),
            // Without the change, it could run on memory that the application has since freed.
            Err(_) if call.succeeded() => objects.forget(buffer),
            _ => {}
        }
        status
    }

    fn build(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let repeated = self.programs.repeat_rebuild(self.playback, call);
        let status = repeated.unwrap_or_else(|| {
            self.prepare(call, frame)?;
            self.programs
                .build(call, frame, &mut self.resources.objects)
        });
        // What needs a program that was not built cannot be judged either.
        if matches!(status, Err(Skip::Cannot(_))) && call.function.subject() == Some(Kind::Program)
        {
            self.resources.objects.forget(call.arg(0).handle());
        }
        status
    }

    fn create(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let Returns::New(kind) = call.function.returns() else {
            return self.create_several(call, frame);
        };
        let objects = &mut self.resources.objects;
        if call.function == Function::clCreateProgramWithBinary
            && self.programs.rebuild_binary(call, frame, objects)?
        {
            return Ok(CL_SUCCESS);
        }
        creation::adapt(self.playback, call, kind, frame)?;
        let status = self.playback.invoke(frame)?;
        let (handle, object) = (call.result().handle(), ClObject(frame.result));
        let parent = match call.function {
            Function::clCloneKernel => objects.ancestor(call.arg(0).handle(), Kind::Program),
            _ => call.arg(0).handle(),
        };
        if objects.adopt(handle, kind, object, parent) {
            match kind {
                Kind::Kernel => self.kernel_made(handle, object, call.named(Arg::kernel).handle()),
                Kind::Event => self.under_way.open_user_event(handle),
                Kind::Mem => self.resources.memory_made(call, object, frame),
                Kind::CommandBuffer => objects.commands_made(call, handle, frame),
                Kind::Svm => objects.allocations.made(call, object),
                _ => {}
            }
            if creation::is_fresh(call, kind) {
                contents::fill(handle, &mut self.resources.objects);
            }
        }
        self.resources.recycle(frame);
        // An allocation that fails has no status of its own.
        let has_status = call.function.position_of(Role::OutError).is_some();
        let fails_alike = !has_status && object.0 == 0 && handle == Handle::NULL;
        Ok(call.status.filter(|_| fails_alike).unwrap_or(status))
    }

    /// Sub-devices, or all the kernels of a program.
    fn create_several(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let status = self.playback.invoke(frame)?;
        let params = call.function.params().iter().enumerate();
        for (position, param) in params.filter(|_| status == CL_SUCCESS) {
            let Role::OutHandles(kind, ..) = param.role else {
                continue;
            };
            let (recorded, parent) = (call.output(position), call.arg(0).handle());
            let made = frame.slot(position).iter().take_while(|&&it| it != 0);
            for (index, object) in made.copied().map(ClObject).enumerate() {
                let is_kernel = kind == Kind::Kernel;
                let by_name = is_kernel.then(|| self.launches.handle_by_name(object, recorded));
                let handle = by_name.flatten().or(recorded.handles().nth(index));
                let handle = handle.unwrap_or_default();
                if self.resources.objects.adopt(handle, kind, object, parent) && is_kernel {
                    self.kernel_made(handle, object, Handle::NULL);
                }
            }
        }
        Ok(status)
    }

    /// `original` is the kernel that it is a clone of.
    fn kernel_made(&mut self, handle: Handle, object: ClObject, original: Handle) {
        let objects = &mut self.resources.objects;
        let build = self
            .programs
            .build_of(objects.ancestor(handle, Kind::Program));
        let kernel = self.launches.new_kernel(handle, object, build);
        objects.add_kernel(handle, kernel, original);
    }
}
