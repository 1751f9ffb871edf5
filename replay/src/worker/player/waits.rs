//! Waiting where the application did, without its threads.
//!
//! A call that blocked until another thread set a user event would never return here. So while
//! such an event is open, blocking calls do not block, and are waited for at their recorded return.

use std::collections::VecDeque;

use clrr_format::api::{Arg, Function, Kind};
use clrr_format::{Call, Handle, Value};
use opencl_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::Frame;
use super::memory::Block;
use super::read_backs::ReadBack;
use super::{Player, Skip, Tried};
use crate::Result;
use crate::worker::driver::{Object, address_of};

/// How many commands, with how much host memory, may be under way before the oldest is awaited.
const MOST_COMMANDS: usize = 512;
const MOST_BYTES: usize = 64 << 20;

/// A command, and what is left to do when it is over.
#[derive(Default)]
pub struct Command {
    /// `None` if it is over already.
    pub event: Option<Object>,
    pub blocks: Vec<Block>,
    pub read_back: Option<ReadBack>,
    /// The position of the kernel whose time it adds to.
    pub timed: Option<usize>,
}

impl Command {
    fn bytes(&self) -> usize {
        self.blocks.iter().map(|block| block.len()).sum()
    }
}

#[derive(Default)]
pub struct Waits {
    /// Also the semaphores that a command waits for and none has yet been told to signal.
    open_user_events: FxHashSet<Handle>,
    /// How many more signals than waits each semaphore has had.
    signals: FxHashMap<Handle, i64>,
    /// Calls that blocked in the recording, with the times at which they returned.
    deferred: Vec<(u64, Command)>,
    /// Reads whose recorded data comes with a later note.
    by_ticket: FxHashMap<u64, Command>,
    under_way: VecDeque<Command>,
    bytes_under_way: usize,
    /// How many callbacks each event has yet to make.
    callbacks: FxHashMap<Handle, u32>,
}

impl Waits {
    pub fn open_user_event(&mut self, event: Handle) {
        self.open_user_events.insert(event);
    }

    pub fn close_user_event(&mut self, event: Handle) {
        self.open_user_events.remove(&event);
    }

    /// Follows a command. Another thread may enqueue the signal that it waits for.
    pub fn count_signals(&mut self, call: &Call) {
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
                _ => self.close_user_event(semaphore),
            }
        }
    }

    pub fn has_open_user_event(&self) -> bool {
        !self.open_user_events.is_empty()
    }

    pub fn expects_data(&self) -> bool {
        !self.by_ticket.is_empty() && !self.has_open_user_event()
    }
}

impl Player<'_> {
    /// The event's command may need one of another queue, which was to be flushed later.
    pub(super) fn wait(&self, mut event: Object) {
        if self.objects.queues.len() > 1 {
            let own = self
                .device
                .number(Function::clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
            self.flush_all_but(own.map(Object));
        }
        self.worker.beacon.beat();
        // SAFETY: the list has one live event.
        let _ = unsafe {
            self.device
                .call(Function::clWaitForEvents, &[1, address_of(&mut event.0)])
        };
    }

    fn flush_all_but(&self, own: Option<Object>) {
        for &queue in self.objects.queues.iter().filter(|&&it| Some(it) != own) {
            let _ = self.device.on(Function::clFlush, queue);
        }
    }

    /// Another thread's flush may come later in the trace, and a last release may be held back.
    pub(super) fn before_blocking(&self) {
        if self.objects.queues.len() > 1 {
            self.flush_all_but(None);
        }
    }

    /// Some drivers' `clFinish` waits only for what has not been flushed, as rusticl 22's does.
    /// A marker keeps the flushes that replay adds from changing what it waits for.
    pub(super) fn undo_flush(&self, queue: Object) {
        if self.objects.queues.len() > 1
            && self.objects.queues.contains(&queue)
            && let Ok(event) = self.marker(queue)
        {
            self.objects.give_back(Kind::Event, event);
        }
    }

    pub(super) fn wait_as_recorded(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        self.prepare(call, frame)?;
        let is_refused = call.status.is_some_and(|status| status <= CL_INVALID_VALUE);
        if !self.waits.has_open_user_event() || is_refused {
            self.before_blocking();
            if call.function == Function::clFinish && !is_refused {
                self.undo_flush(Object(frame.words[0]));
            }
            return self.invoke(frame);
        }
        let mut events: Vec<_> = match call.function {
            Function::clFinish => vec![self.marker(Object(frame.words[0]))?],
            _ => frame.slot(1).iter().copied().map(Object).collect(),
        };
        if call.function != Function::clFinish {
            events.retain(|&it| it.0 != 0 && self.device.on(Function::clRetainEvent, it).is_ok());
        }
        for event in events {
            let command = Command {
                event: Some(event),
                ..Command::default()
            };
            self.follow(command, Some(call))?;
        }
        match call.status {
            Some(_) => Err(Skip::AsRecorded),
            None => Err(Skip::Cannot(
                "it may wait for a user event that was never set".into(),
            )),
        }
    }

    fn marker(&self, queue: Object) -> Tried<Object> {
        let mut event = Object(0);
        let words = [queue.0, 0, 0, address_of(&mut event.0)];
        // SAFETY: the queue is alive, and the event has room.
        let marked = unsafe {
            self.device
                .call(Function::clEnqueueMarkerWithWaitList, &words)
        };
        marked
            .map(|()| event)
            .map_err(|_| Skip::Cannot("the driver refuses a marker".into()))
    }

    /// Keeps a command until it is over. `blocked` is the call, if it blocked in the recording.
    pub(super) fn follow(&mut self, command: Command, blocked: Option<&Call>) -> Result<()> {
        match (blocked, command.read_back.as_ref().map(|it| &it.expected)) {
            (_, Some(&Value::Later(ticket))) => {
                let displaced = self.waits.by_ticket.insert(ticket, command);
                self.waits.under_way.extend(displaced);
            }
            _ if command.event.is_none() => self.settle(command)?,
            (Some(call), _) => {
                let due = call.status.map(|_| call.time.saturating_add(call.duration));
                self.waits.deferred.push((due.unwrap_or(u64::MAX), command));
            }
            (None, _) => {
                self.waits.bytes_under_way += command.bytes();
                self.waits.under_way.push_back(command);
            }
        }
        while (self.waits.under_way.len() > MOST_COMMANDS
            || self.waits.bytes_under_way > MOST_BYTES)
            && !self.waits.has_open_user_event()
            && let Some(oldest) = self.waits.under_way.pop_front()
        {
            self.waits.bytes_under_way = self.waits.bytes_under_way.saturating_sub(oldest.bytes());
            self.settle(oldest)?;
        }
        Ok(())
    }

    fn settle(&mut self, command: Command) -> Result<()> {
        if let Some(event) = command.event {
            self.wait(event);
            command
                .timed
                .inspect(|&kernel| self.kernels.time(self.device, kernel, event));
            self.objects.give_back(Kind::Event, event);
        }
        if let Some(read_back) = &command.read_back {
            self.compare(read_back, &command.blocks)?;
        }
        command
            .blocks
            .into_iter()
            .for_each(|block| self.memory.keep_spare(block));
        Ok(())
    }

    /// Waits for the calls that had returned by `time`.
    #[inline]
    pub(super) fn catch_up(&mut self, time: u64) -> Result<()> {
        while let Some(position) = self.waits.deferred.iter().position(|(due, _)| *due < time) {
            let (_, command) = self.waits.deferred.remove(position);
            self.settle(command)?;
        }
        Ok(())
    }

    pub(super) fn data_arrived(&mut self, ticket: u64, bytes: &Value) -> Result<()> {
        let Some(mut command) = self.waits.by_ticket.remove(&ticket) else {
            return Ok(());
        };
        match (&mut command.read_back, bytes.content_length()) {
            (Some(read_back), Some(_)) => {
                read_back.expected = bytes.clone();
                self.settle(command)
            }
            // The application never saw these bytes, so the command need not be over.
            _ => self.follow(
                Command {
                    read_back: None,
                    ..command
                },
                None,
            ),
        }
    }

    pub(super) fn expect_callback(&mut self, event: Handle) {
        self.objects.hold(event);
        *self.waits.callbacks.entry(event).or_default() += 1;
    }

    /// What the application's callback did next, it did after this.
    pub(super) fn event_reached(&mut self, event: Handle, status: i32) {
        let is_open = self.waits.open_user_events.contains(&event);
        if let Some(object) = self
            .objects
            .find(event)
            .filter(|_| status <= CL_COMPLETE && !is_open)
            && event.kind() == Some(Kind::Event)
        {
            self.wait(object);
        }
        if let Some(count) = self.waits.callbacks.remove(&event) {
            self.waits
                .callbacks
                .extend((count > 1).then_some((event, count - 1)));
            self.objects.let_go(event);
        }
    }

    /// Lets the last commands run, where their outcome would mean something.
    pub(super) fn finish(&mut self) -> Result<()> {
        let last = self.outline.calls_before + self.outline.calls;
        if self.plan.until >= last && self.outline.gaps.is_empty() {
            self.catch_up(self.outline.end_time.saturating_add(1))?;
        }
        if self.is_blind || self.waits.has_open_user_event() {
            return Ok(());
        }
        self.catch_up(u64::MAX)?;
        while let Some(command) = self.waits.under_way.pop_front() {
            self.settle(command)?;
        }
        Ok(())
    }
}
