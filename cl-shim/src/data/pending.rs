//! Finding out which commands are over.
//!
//! The application may touch a transfer's memory only once it has learnt that the transfer is
//! over, and each way of learning that passes through [`Pending`] first.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use clrr_format::{Handle, Note};
use opencl_sys::CL_COMPLETE;
use rustc_hash::FxHashSet;

use super::area::Area;
use super::command::Command;
use super::commands::{Commands, position};
use crate::record::{Writer, lock};

/// With no more than this many, it is quickest to ask about each.
const FEW: usize = 8;
/// An application that never waits still has its finished commands collected this often, or less
/// often if more than this many stay pending.
const SWEEP_EVERY: usize = 1024;
const REMEMBERED_EVENTS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// From a callback, kernel times can wait.
    Transfers,
}

/// Nothing is locked while a driver is called.
#[derive(Default)]
pub struct Pending {
    commands: Mutex<Commands>,
    added_since_sweep: AtomicUsize,
    has_lost: AtomicBool,
    /// Events that the application has seen to be over. Seeing that again tells it nothing.
    seen_over: Mutex<FxHashSet<Handle>>,
}

impl Pending {
    pub fn add(&self, writer: &mut Writer, command: Command) {
        let known = lock(&self.commands).known_order(&command);
        let is_in_order = known.unwrap_or_else(|| command.is_in_order());
        let mut commands = lock(&self.commands);
        commands.insert(command, is_in_order);
        let period = SWEEP_EVERY.max(commands.len() / 2);
        drop(commands);
        if self.added_since_sweep.fetch_add(1, Relaxed) >= period {
            self.added_since_sweep.store(0, Relaxed);
            self.sweep(writer, Wanted::All);
        }
    }

    pub fn holds(&self, event: u64) -> bool {
        lock(&self.commands).get(event).is_some()
    }

    /// Whether some command has yet to write part of `area`.
    pub fn will_write(&self, area: Area) -> bool {
        let commands = lock(&self.commands);
        commands.overlapping(area, true).next().is_some()
    }

    /// Gives up on the commands whose memory a later one overwrites, and returns their events.
    pub fn supersede(&self, writer: &mut Writer, area: Area) -> Vec<u64> {
        let mut commands = lock(&self.commands);
        let both = [false, true].map(|are_writers| commands.overlapping(area, are_writers));
        let overlapping: Vec<_> = both.into_iter().flatten().cloned().collect();
        overlapping.iter().for_each(|it| commands.remove(it));
        drop(commands);
        overlapping.iter().for_each(|it| it.settle(writer, false));
        if overlapping.iter().any(|it| it.has_ticket) && !self.has_lost.swap(true, Relaxed) {
            let what = "the data of transfers whose memory was used again before they were known to be over";
            writer.note(Note::Omitted(what.into()));
        }
        overlapping.iter().map(|command| command.event).collect()
    }

    /// Reads the memory of each write that has not begun again, as a user event is about to be set.
    pub fn refresh_gated(&self, writer: &mut Writer) {
        let gated = lock(&self.commands).gated();
        gated.iter().for_each(|command| command.refresh(writer));
    }

    /// Something waits for these events, so its end will tell of theirs.
    pub fn watch(&self, events: impl IntoIterator<Item = u64>) {
        let mut commands = lock(&self.commands);
        events.into_iter().for_each(|event| commands.watch(event));
    }

    /// Likewise for all that is in a queue, or in any.
    pub fn watch_all(&self, queue: Option<u64>) {
        lock(&self.commands).watch_all(queue);
    }

    /// The application has asked about `event`, and heard that it is over.
    pub fn collect_after_poll(&self, writer: &mut Writer, event: u64) {
        let handle = writer.recorder.handles.get(event);
        if !lock(&self.seen_over).contains(&handle) {
            self.watch([event]);
            self.collect(writer, Wanted::All);
            let mut seen = lock(&self.seen_over);
            if seen.len() == REMEMBERED_EVENTS {
                seen.clear();
            }
            seen.extend(Some(handle).filter(|it| it.kind().is_some()));
        }
    }

    /// The driver says that `event` has reached `status`, and may hold its lock meanwhile. It is
    /// settled first, lest two callbacks ask about each other's events.
    pub fn collect_after_callback(&self, writer: &mut Writer, event: u64, status: i32) {
        if status <= CL_COMPLETE {
            let command = lock(&self.commands).get(event).cloned();
            if let Some(command) = command.filter(|command| !command.is_timed) {
                self.settle_if_over(writer, &command, status);
            }
            self.collect(writer, Wanted::Transfers);
        }
    }

    /// Settles each command that is over, of those that the application could know to be.
    pub fn collect(&self, writer: &mut Writer, wanted: Wanted) {
        let commands = lock(&self.commands);
        if commands.len() <= FEW {
            drop(commands);
            return self.sweep(writer, wanted);
        }
        let mut lanes = commands.lanes();
        drop(commands);
        lanes.retain(|((_, is_timed), _)| wanted == Wanted::All || !is_timed);
        for (lane, is_in_order) in lanes {
            // In order, nothing is over that was enqueued after a command that is not.
            let (mut after, mut blocked_from) = ((0, 0), u64::MAX);
            let next = |after| lock(&self.commands).next_watched(lane, after);
            while let Some(command) = next(after).filter(|it| it.enqueued.start <= blocked_from) {
                after = position(&command);
                if !self.settle_if_over(writer, &command, command.status()) && is_in_order {
                    blocked_from = blocked_from.min(command.enqueued.end);
                }
            }
        }
    }

    fn sweep(&self, writer: &mut Writer, wanted: Wanted) {
        let all = lock(&self.commands).all();
        for command in all
            .iter()
            .filter(|it| wanted == Wanted::All || !it.is_timed)
        {
            self.settle_if_over(writer, command, command.status());
        }
    }

    /// It leaves the list only afterwards, so that another thread waits until its bytes are stored.
    fn settle_if_over(&self, writer: &mut Writer, command: &Arc<Command>, status: i32) -> bool {
        let is_over = status <= CL_COMPLETE;
        if is_over {
            command.settle(writer, status == CL_COMPLETE);
            lock(&self.commands).remove(command);
        }
        is_over
    }
}
