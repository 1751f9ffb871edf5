//! Launching kernels or leaving them out, and the rows of their times.

use std::rc::Rc;
use std::time::{Duration, Instant};

use bstr::BString;
use clrr_format::api::{Arg, Function, Kind};
use clrr_format::{Call, Handle, Note, Value};
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::commands::{Enqueued, UnderWay};
use super::frame::Frame;
use super::kernel::{Identity, Kernel};
use super::objects::LiveObjects;
use super::playback::Playback;
use super::resources::Resources;
use super::skip::{Skip, Tried};
use super::step;
use crate::plan::{Finding, could_be_from_a_kernel};
use crate::report::KernelTime;
use crate::worker::driver::ClObject;

/// For how long kernels are run on made-up data, which can show little.
const BLIND_BUDGET: Duration = Duration::from_secs(10);

pub struct Launches<'a> {
    playback: &'a Playback<'a>,
    /// The recorded names of the kernels that were made all at once.
    names: FxHashMap<Handle, &'a BString>,
    rows_by_name: FxHashMap<BString, usize>,
    /// A launch's recorded time may be noted after its kernel is released.
    rows_by_handle: FxHashMap<Handle, usize>,
    blind_since: Option<Instant>,
}

impl<'a> Launches<'a> {
    pub fn new(playback: &'a Playback) -> Self {
        let notes = playback.outline.notes.iter();
        let names = notes.filter_map(|noted| match &noted.note {
            Note::KernelName { kernel, name } => Some((*kernel, name)),
            _ => None,
        });
        Launches {
            playback,
            names: names.collect(),
            rows_by_name: FxHashMap::default(),
            rows_by_handle: FxHashMap::default(),
            blind_since: None,
        }
    }

    #[inline]
    pub fn has_run_blind(&self) -> bool {
        self.blind_since.is_some()
    }

    pub fn recorded_time(&self, kernel: Handle, nanoseconds: u64) {
        if let Some(&row) = self.rows_by_handle.get(&kernel) {
            let times = &mut self.playback.reporter.tally().kernel_times;
            let sum = times[row].recorded_nanoseconds.get_or_insert(0);
            *sum = sum.saturating_add(nanoseconds);
        }
    }

    fn name_of(&self, kernel: ClObject) -> BString {
        let (function, query) = (Function::clGetKernelInfo, CL_KERNEL_FUNCTION_NAME);
        let name = self.playback.device.text(function, &[kernel], query);
        name.unwrap_or_default()
    }

    /// Drivers list a program's kernels in different orders.
    pub fn handle_by_name(&self, kernel: ClObject, recorded: &Value) -> Option<Handle> {
        let (name, mut handles) = (self.name_of(kernel), recorded.handles());
        handles.find(|handle| self.names.get(handle) == Some(&&name))
    }

    /// `build` is the call that built its program.
    pub fn new_kernel(&mut self, handle: Handle, object: ClObject, build: Option<u64>) -> Kernel {
        let name = self.name_of(object);
        let times = &mut self.playback.reporter.tally().kernel_times;
        let row = *self.rows_by_name.entry(name.clone()).or_insert(times.len());
        if row == times.len() {
            times.push_mut(KernelTime::default()).kernel = name.clone();
        }
        if self.playback.process.has_data {
            self.rows_by_handle.insert(handle, row);
        }
        Kernel {
            identity: Rc::new(Identity { name, build }),
            arguments: Vec::new(),
            row,
        }
    }

    pub fn launch(
        &mut self,
        call: &Call,
        frame: &mut Frame,
        resources: &mut Resources,
        under_way: &mut UnderWay,
    ) -> Tried<i32> {
        let (playback, reporter) = (self.playback, &self.playback.reporter);
        let (is_blind, objects) = (reporter.is_blind.get(), &mut resources.objects);
        if let Err(refusal) = playback.workplace.guard.permit_launch(&playback.name) {
            match is_blind {
                true => reporter.adapted(refusal.to_string())?,
                false => reporter.go_blind(call, &refusal.to_string())?,
            }
            return stand_in_for(call, frame, objects);
        }
        if self.is_left_out(call) {
            return stand_in_for(call, frame, objects);
        }
        let row = objects.note_launch(call.number, call.named(Arg::kernel).handle())?;
        if is_blind && self.blind_since.is_none() {
            reporter.tell(Finding::Blind(call.number))?;
            self.blind_since = Some(Instant::now());
        }
        let launches = row.map(|row| {
            let launches = &mut reporter.tally().kernel_times[row].launches;
            *launches += 1;
            *launches
        });
        if playback.plan.pass.is_step() && call.succeeded() {
            if let Some(launch) = launches.filter(|_| !under_way.has_open_user_event() && !is_blind)
            {
                return step::run_alone(call, launch, frame, objects);
            }
            let why = "it waits for a user event, or is a command buffer";
            reporter.unjudged(call, why.into())?;
        }
        let timed = row.filter(|_| !is_blind && !playback.plan.pass.is_step());
        let (status, event) = objects.submit(call, frame, timed.is_some())?;
        let mut command = Enqueued::of(event);
        command.timed = timed;
        under_way.follow(command, None, resources)?;
        Ok(status)
    }

    fn is_left_out(&self, call: &Call) -> bool {
        let is_late = self
            .blind_since
            .is_some_and(|it| it.elapsed() > BLIND_BUDGET);
        if is_late {
            let mut tally = self.playback.reporter.tally();
            tally.launches_ended.get_or_insert(call.number);
        }
        // A launch that was refused runs nothing.
        let is_refusal = |status| status != CL_SUCCESS && !could_be_from_a_kernel(status);
        (is_late || call.number >= self.playback.plan.launches_end)
            && !call.status.is_some_and(is_refusal)
    }
}

/// A marker takes the place of a launch, for the commands that wait for it.
fn stand_in_for(call: &Call, frame: &mut Frame, objects: &mut LiveObjects) -> Tried<i32> {
    objects.playback.reporter.is_blind.set(true);
    let queue = match call.function.subject() {
        Some(Kind::Queue) => frame.words[0],
        _ => objects.queues.all.first().map_or(0, |queue| queue.0),
    };
    let count = call.function.params().len();
    if frame.words[count - 1] != 0 && queue != 0 {
        let events = frame.slot(count - 2).to_vec();
        frame.function = Function::clEnqueueMarkerWithWaitList;
        frame.words[..3].copy_from_slice(&[queue, events.len() as u64, 0]);
        if !events.is_empty() {
            frame.list(2, &events, 0);
        }
        frame.room(3, 1);
        objects.submit(call, frame, false)?;
    }
    Err(Skip::LeftOut)
}
