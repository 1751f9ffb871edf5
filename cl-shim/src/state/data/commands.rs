//! The pending commands, indexed so that no call has to go through them all.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::area::Area;
use super::command::Command;

/// A queue, and whether it is about that queue's launches rather than its transfers.
pub type LaneKey = (u64, bool);
/// When a command's call was made, and its event.
pub type Position = (u64, u64);

#[derive(Default)]
struct Lane {
    is_in_order: bool,
    /// Those of whose end the application could learn without naming them.
    watched: BTreeSet<Position>,
    /// In a queue that is out of order, those that nothing waits for yet.
    unwatched: FxHashSet<Position>,
}

#[derive(Default)]
pub struct Commands {
    by_event: FxHashMap<u64, Arc<Command>>,
    lanes: FxHashMap<LaneKey, Lane>,
    /// The start of each one's memory and its event, by whether it writes that memory and by the
    /// power of two that its span is under.
    areas: BTreeMap<(bool, usize), BTreeSet<(usize, u64)>>,
    gated: FxHashSet<u64>,
}

pub fn position(command: &Command) -> Position {
    (command.enqueued.start, command.event)
}

fn lane_key(command: &Command) -> LaneKey {
    (command.queue, command.is_timed)
}

fn area_keys(command: &Command) -> Option<((bool, usize), (usize, u64))> {
    let (span, is_written) = command.memory.map(|(area, it)| (area.span(), it))?;
    let class = span.len().checked_next_power_of_two().unwrap_or(usize::MAX);
    Some(((is_written, class), (span.start, command.event)))
}

impl Commands {
    pub fn len(&self) -> usize {
        self.by_event.len()
    }

    pub fn get(&self, event: u64) -> Option<&Arc<Command>> {
        self.by_event.get(&event)
    }

    /// Whether the queue of `command` is in order, if that is known from another.
    pub fn known_order(&self, command: &Command) -> Option<bool> {
        Some(self.lanes.get(&lane_key(command))?.is_in_order)
    }

    pub fn insert(&mut self, command: Command, is_in_order: bool) {
        let lane = self.lanes.entry(lane_key(&command)).or_default();
        lane.is_in_order = is_in_order;
        match is_in_order {
            true => lane.watched.insert(position(&command)),
            false => lane.unwatched.insert(position(&command)),
        };
        if let Some((class, key)) = area_keys(&command) {
            self.areas.entry(class).or_default().insert(key);
        }
        if command.is_gated() {
            self.gated.insert(command.event);
        }
        self.by_event.insert(command.event, command.into());
    }

    /// The caller's reference keeps the event from being released under the lock.
    pub fn remove(&mut self, command: &Arc<Command>) {
        if self.by_event.remove(&command.event).is_none() {
            return;
        }
        self.gated.remove(&command.event);
        if let Some((class, key)) = area_keys(command) {
            self.areas.entry(class).or_default().remove(&key);
        }
        let lane = self.lanes.entry(lane_key(command)).or_default();
        lane.watched.remove(&position(command));
        lane.unwatched.remove(&position(command));
        // The queue's address may be used again.
        if lane.watched.is_empty() && lane.unwatched.is_empty() {
            self.lanes.remove(&lane_key(command));
        }
    }

    pub fn watch(&mut self, event: u64) {
        if let Some(command) = self.by_event.get(&event)
            && let Some(lane) = self.lanes.get_mut(&lane_key(command))
        {
            lane.watched.extend(lane.unwatched.take(&position(command)));
        }
    }

    /// Those of one queue, or of all.
    pub fn watch_all(&mut self, queue: Option<u64>) {
        for ((own, _), lane) in &mut self.lanes {
            if queue.is_none_or(|queue| queue == *own) {
                lane.watched.extend(std::mem::take(&mut lane.unwatched));
            }
        }
    }

    /// Each lane, and whether its commands end in order.
    pub fn lanes(&self) -> Vec<(LaneKey, bool)> {
        let lanes = self.lanes.iter();
        lanes.map(|(key, lane)| (*key, lane.is_in_order)).collect()
    }

    pub fn next_watched(&self, lane: LaneKey, after: Position) -> Option<Arc<Command>> {
        let watched = &self.lanes.get(&lane)?.watched;
        let (_, event) = watched.range((Excluded(after), Unbounded)).next()?;
        self.get(*event).cloned()
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Arc<Command>> {
        let mut all: Vec<_> = self.by_event.values().cloned().collect();
        all.sort_unstable_by_key(|command| position(command));
        all
    }

    pub fn gated(&self) -> Vec<Arc<Command>> {
        let commands = self.gated.iter().filter_map(|event| self.get(*event));
        commands.cloned().collect()
    }

    /// Whether some command has yet to write part of `area`.
    pub fn will_write(&self, area: Area) -> bool {
        self.overlapping(area, true).next().is_some()
    }

    /// Those that will write part of `area`, or with `are_writers` false, read it.
    pub fn overlapping(
        &self,
        area: Area,
        are_writers: bool,
    ) -> impl Iterator<Item = &Arc<Command>> {
        let classes = self
            .areas
            .range((are_writers, 0)..=(are_writers, usize::MAX));
        let span = area.span();
        let near = classes.flat_map(move |((_, longest), starts)| {
            starts.range((span.start.saturating_sub(*longest), 0)..(span.end, 0))
        });
        near.filter_map(|(_, event)| self.get(*event))
            .filter(move |command| command.memory.is_some_and(|(own, _)| own.overlaps(area)))
    }
}
