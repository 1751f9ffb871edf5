//! Commands that are under way, and waiting where the application did, without its threads.
//!
//! A call that blocked until another thread set a user event would never return here. So while
//! such an event is open, blocking calls do not block, and are waited for at their recorded return.

use std::collections::VecDeque;

use clrr_format::api::{Arg, Class, Function, Kind, Role};
use clrr_format::{Call, Handle, Value};
use opencl_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::{Frame, HostMemory};
use super::objects::LiveObjects;
use super::read_backs::ReadBack;
use super::resources::Resources;
use super::skip::{Skip, Tried, cannot};
use crate::Result;
use crate::worker::driver::ClObject;

/// How many commands, with how much host memory, may be under way before the oldest is awaited.
const MOST_COMMANDS: usize = 512;
const MOST_BYTES: usize = 64 << 20;

/// A command, and what is left to do when it is over.
#[derive(Default)]
pub struct Enqueued {
    /// `None` if it is over already.
    pub event: Option<ClObject>,
    pub hosts: Vec<HostMemory>,
    pub read_back: Option<ReadBack>,
    /// The position of the kernel whose time it adds to.
    pub timed: Option<usize>,
}

impl Enqueued {
    pub fn of(event: Option<ClObject>) -> Enqueued {
        Enqueued {
            event,
            ..Enqueued::default()
        }
    }

    /// Waits for it, and does what is left to do.
    fn settle(self, resources: &mut Resources) -> Result<()> {
        if let Some(event) = self.event {
            let device = resources.playback.device;
            resources.objects.queues.wait(event);
            let moment = |query| device.number(Function::clGetEventProfilingInfo, event, query);
            if let Some(row) = self.timed
                && let Some(start) = moment(CL_PROFILING_COMMAND_START)
                && let Some(end) = moment(CL_PROFILING_COMMAND_END)
            {
                let times = &mut resources.playback.reporter.tally().kernel_times;
                let sum = times[row].nanoseconds.get_or_insert(0);
                *sum = sum.saturating_add(end.saturating_sub(start));
            }
            device.release(Kind::Event, event);
        }
        resources.complete(self.read_back, self.hosts)
    }

    fn bytes(&self) -> usize {
        self.hosts.iter().map(|host| host.pages.len()).sum()
    }
}

#[derive(Default)]
pub struct UnderWay {
    /// Also the semaphores that a command waits for and none has yet been told to signal.
    open_user_events: FxHashSet<Handle>,
    /// How many more signals than waits each semaphore has had.
    signals: FxHashMap<Handle, i64>,
    /// Calls that blocked in the recording, with the times at which they returned.
    deferred: Vec<(u64, Enqueued)>,
    /// Reads whose recorded data comes with a later note.
    by_ticket: FxHashMap<u64, Enqueued>,
    others: VecDeque<Enqueued>,
    bytes_of_others: usize,
    /// How many callbacks each event has yet to make.
    callbacks: FxHashMap<Handle, u32>,
}

impl UnderWay {
    pub fn open_user_event(&mut self, event: Handle) {
        self.open_user_events.insert(event);
    }

    /// Follows a command. Another thread may enqueue the signal that it waits for.
    fn count_signals(&mut self, call: &Call) {
        let step = match call.function {
            Function::clEnqueueSignalSemaphoresKHR => 1,
            Function::clEnqueueWaitSemaphoresKHR => -1,
            _ => return,
        };
        for semaphore in call.named(Arg::semaphores).handles() {
            let signals = self.signals.entry(semaphore).or_default();
            *signals += step;
            match *signals {
                ..0 => self.open_user_event(semaphore),
                _ => _ = self.open_user_events.remove(&semaphore),
            }
        }
    }

    pub fn has_open_user_event(&self) -> bool {
        !self.open_user_events.is_empty()
    }

    pub fn expects_data(&self) -> bool {
        !self.by_ticket.is_empty() && !self.has_open_user_event()
    }

    /// Issues a transfer, a map, an unmap or a marker.
    pub fn enqueue(
        &mut self,
        call: &Call,
        frame: &mut Frame,
        resources: &mut Resources,
    ) -> Tried<i32> {
        let class = call.function.class();
        if class == Class::Unmap {
            resources.write_mapped(call, !self.has_open_user_event())?;
        }
        let blocking = call.function.position_of(Role::Blocking);
        let was_blocking = blocking.is_some_and(|position| frame.words[position] != 0);
        let is_deferred = was_blocking && self.has_open_user_event();
        if is_deferred {
            frame.set(Arg::blocking, 0);
        } else if was_blocking {
            resources.objects.queues.before_blocking();
        }
        let is_followed = blocking.is_some() && (is_deferred || !was_blocking);
        let (status, event) = resources.objects.submit(call, frame, is_followed)?;
        if status != CL_SUCCESS {
            resources.recycle(frame);
            return Ok(status);
        }
        self.count_signals(call);
        let read_back = match class {
            Class::Map => resources.mapped(call, frame, event),
            Class::Unmap => resources.unmapped(call),
            _ => resources.copied(call, frame),
        };
        let command = Enqueued {
            hosts: frame.hosts.drain(..).collect(),
            read_back,
            ..Enqueued::of(event)
        };
        self.follow(command, is_deferred.then_some(call), resources)?;
        Ok(status)
    }

    /// Issues a flush, or a call that sets something on an object.
    pub fn set(&mut self, call: &Call, frame: &mut Frame, objects: &mut LiveObjects) -> Tried<i32> {
        // A driver may run the queue to its end here, which the open event would never allow.
        if call.function == Function::clFlush && self.has_open_user_event() {
            return Err(Skip::AsRecorded);
        }
        let (status, event) = (objects.playback.invoke(frame)?, call.arg(0).handle());
        match call.function {
            _ if status != CL_SUCCESS => {}
            Function::clSetUserEventStatus => _ = self.open_user_events.remove(&event),
            Function::clSetEventCallback => {
                objects.hold(event);
                *self.callbacks.entry(event).or_default() += 1;
            }
            _ => {}
        }
        Ok(status)
    }

    pub fn wait_as_recorded(
        &mut self,
        call: &Call,
        frame: &mut Frame,
        resources: &mut Resources,
    ) -> Tried<i32> {
        let is_refused = call.status.is_some_and(|status| status <= CL_INVALID_VALUE);
        if !self.has_open_user_event() || is_refused {
            resources.objects.queues.before_blocking();
            if call.function == Function::clFinish && !is_refused {
                resources.objects.queues.undo_flush(frame.subject());
            }
            return resources.playback.invoke(frame);
        }
        let listed = frame.slot(1).iter().copied().map(ClObject);
        let events = match call.function {
            Function::clFinish => vec![resources.objects.queues.marker(frame.subject())?],
            _ => listed
                .filter(|&it| resources.playback.device.retain_event(it))
                .collect(),
        };
        for event in events {
            self.follow(Enqueued::of(Some(event)), Some(call), resources)?;
        }
        Err(match call.status {
            Some(_) => Skip::AsRecorded,
            None => cannot("it may wait for a user event that was never set"),
        })
    }

    /// Keeps a command until it is over. `blocked` is the call, if it blocked in the recording.
    pub fn follow(
        &mut self,
        command: Enqueued,
        blocked: Option<&Call>,
        resources: &mut Resources,
    ) -> Result<()> {
        match (blocked, command.read_back.as_ref().map(|it| &it.expected)) {
            (_, Some(&Value::Later(ticket))) => {
                let displaced = self.by_ticket.insert(ticket, command);
                self.others.extend(displaced);
            }
            _ if command.event.is_none() => command.settle(resources)?,
            (Some(call), _) => {
                let due = call.status.map(|_| call.time.saturating_add(call.duration));
                self.deferred.push((due.unwrap_or(u64::MAX), command));
            }
            (None, _) => {
                self.bytes_of_others += command.bytes();
                self.others.push_back(command);
            }
        }
        while (self.others.len() > MOST_COMMANDS || self.bytes_of_others > MOST_BYTES)
            && !self.has_open_user_event()
            && let Some(oldest) = self.others.pop_front()
        {
            self.bytes_of_others = self.bytes_of_others.saturating_sub(oldest.bytes());
            oldest.settle(resources)?;
        }
        Ok(())
    }

    /// Waits for the calls that had returned by `time`.
    #[inline]
    pub fn catch_up(&mut self, time: u64, resources: &mut Resources) -> Result<()> {
        while let Some(position) = self.deferred.iter().position(|(due, _)| *due < time) {
            let (_, command) = self.deferred.remove(position);
            command.settle(resources)?;
        }
        Ok(())
    }

    pub fn data_arrived(
        &mut self,
        ticket: u64,
        bytes: &Value,
        resources: &mut Resources,
    ) -> Result<()> {
        let Some(mut command) = self.by_ticket.remove(&ticket) else {
            return Ok(());
        };
        if let (Some(read_back), Some(_)) = (&mut command.read_back, bytes.content_length()) {
            read_back.expected = bytes.clone();
            return command.settle(resources);
        }
        // The application never saw these bytes, so the command need not be over.
        command.read_back = None;
        self.follow(command, None, resources)
    }

    /// What the application's callback did next, it did after this.
    pub fn event_reached(&mut self, event: Handle, status: i32, objects: &mut LiveObjects) {
        if status <= CL_COMPLETE
            && event.kind() == Some(Kind::Event)
            && !self.open_user_events.contains(&event)
            && let Some(object) = objects.find(event)
        {
            objects.queues.wait(object);
        }
        if let Some(count) = self.callbacks.remove(&event) {
            self.callbacks
                .extend((count > 1).then_some((event, count - 1)));
            objects.let_go(event);
        }
    }

    /// Lets the last commands run, where their outcome would mean something.
    pub fn finish(&mut self, resources: &mut Resources) -> Result<()> {
        let outline = resources.playback.outline;
        let last = outline.calls_before + outline.calls;
        if resources.playback.plan.until >= last && outline.gaps.is_empty() {
            self.catch_up(outline.end_time.saturating_add(1), resources)?;
        }
        if resources.playback.reporter.is_blind.get() || self.has_open_user_event() {
            return Ok(());
        }
        self.catch_up(u64::MAX, resources)?;
        while let Some(command) = self.others.pop_front() {
            command.settle(resources)?;
        }
        Ok(())
    }
}
