//! Finding out which commands are over.
//!
//! The application may touch a transfer's memory only once it has learnt that the transfer is
//! over, and each way of learning that passes through here first.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use clrr_format::{Note, lock};
use opencl_sys::{CL_COMPLETE, CL_RUNNING};

use super::store::{refresh, settle};
use crate::state::data::{Area, Command, position};
use crate::state::{Thread, Writer};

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

/// From inside the event's own callback, asking could deadlock, so it counts as running.
fn status(command: &Command) -> i32 {
    match command.event == Thread::current().reached_event.get() {
        true => CL_RUNNING,
        false => command.status(),
    }
}

pub fn add(writer: &mut Writer, command: Command) {
    let data = &writer.recorder.data;
    let known = lock(&data.pending).known_order(&command);
    let is_in_order = known.unwrap_or_else(|| command.is_in_order());
    let mut commands = lock(&data.pending);
    commands.insert(command, is_in_order);
    let period = SWEEP_EVERY.max(commands.len() / 2);
    drop(commands);
    if data.added_since_sweep.fetch_add(1, Relaxed) >= period {
        data.added_since_sweep.store(0, Relaxed);
        sweep(writer, Wanted::All);
    }
}

/// Gives up on the commands whose memory a later one overwrites, and returns their events.
pub fn supersede(writer: &mut Writer, area: Area) -> Vec<u64> {
    let data = &writer.recorder.data;
    let mut commands = lock(&data.pending);
    let both = [false, true].map(|are_writers| commands.overlapping(area, are_writers));
    let overlapping: Vec<_> = both.into_iter().flatten().cloned().collect();
    overlapping.iter().for_each(|it| commands.remove(it));
    drop(commands);
    overlapping.iter().for_each(|it| settle(writer, it, false));
    if overlapping.iter().any(|it| it.has_ticket) && !data.has_lost.swap(true, Relaxed) {
        let what =
            "the data of transfers whose memory was used again before they were known to be over";
        writer.note(Note::Omitted(what.into()));
    }
    overlapping.iter().map(|command| command.event).collect()
}

/// Reads the memory of each write that has not begun again, as a user event is about to be set.
pub fn refresh_gated(writer: &mut Writer) {
    let gated = lock(&writer.recorder.data.pending).gated();
    let waiting = gated.iter().filter(|command| status(command) > CL_RUNNING);
    waiting.for_each(|command| refresh(writer, command));
}

/// The application has asked about `event`, and heard that it is over.
pub fn collect_after_poll(writer: &mut Writer, event: u64) {
    let data = &writer.recorder.data;
    let handle = writer.recorder.handles.get(event);
    if !lock(&data.seen_over).contains(&handle) {
        lock(&data.pending).watch(event);
        collect(writer, Wanted::All);
        let mut seen = lock(&data.seen_over);
        if seen.len() == REMEMBERED_EVENTS {
            seen.clear();
        }
        seen.extend(Some(handle).filter(|it| it.kind().is_some()));
    }
}

/// The driver says that `event` has reached `status`, and may hold its lock meanwhile. It is
/// settled first, lest two callbacks ask about each other's events.
pub fn collect_after_callback(writer: &mut Writer, event: u64, status: i32) {
    let data = &writer.recorder.data;
    if status <= CL_COMPLETE {
        let command = lock(&data.pending).get(event).cloned();
        if let Some(command) = command.filter(|command| !command.is_timed) {
            settle_if_over(writer, &command, status);
        }
        collect(writer, Wanted::Transfers);
    }
}

/// Settles each command that is over, of those that the application could know to be.
pub fn collect(writer: &mut Writer, wanted: Wanted) {
    let data = &writer.recorder.data;
    let commands = lock(&data.pending);
    if commands.len() <= FEW {
        drop(commands);
        return sweep(writer, wanted);
    }
    let mut lanes = commands.lanes();
    drop(commands);
    lanes.retain(|((_, is_timed), _)| wanted == Wanted::All || !is_timed);
    for (lane, is_in_order) in lanes {
        // In order, nothing is over that was enqueued after a command that is not.
        let (mut after, mut blocked_from) = ((0, 0), u64::MAX);
        let next = |after| lock(&data.pending).next_watched(lane, after);
        while let Some(command) = next(after).filter(|it| it.enqueued.start <= blocked_from) {
            after = position(&command);
            if !settle_if_over(writer, &command, status(&command)) && is_in_order {
                blocked_from = blocked_from.min(command.enqueued.end);
            }
        }
    }
}

fn sweep(writer: &mut Writer, wanted: Wanted) {
    let all = lock(&writer.recorder.data.pending).all();
    for command in all
        .iter()
        .filter(|it| wanted == Wanted::All || !it.is_timed)
    {
        settle_if_over(writer, command, status(command));
    }
}

/// It leaves the list only afterwards, so that another thread waits until its bytes are stored.
fn settle_if_over(writer: &mut Writer, command: &Arc<Command>, status: i32) -> bool {
    let is_over = status <= CL_COMPLETE;
    if is_over {
        settle(writer, command, status == CL_COMPLETE);
        lock(&writer.recorder.data.pending).remove(command);
    }
    is_over
}
