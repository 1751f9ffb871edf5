//! Commands that have been enqueued, and whose bytes or times are not yet valid.
//!
//! The application may touch a transfer's memory only once it has learnt that the transfer is
//! over, and each way of learning that passes through [`Pending`] first.

use std::sync::{Arc, Mutex};

use clrr_format::api::Function;
use clrr_format::{Handle, Note, Value};
use opencl_sys::*;

use super::area::Area;
use crate::record::{Thread, Writer, lock};
use crate::route::{Own, Route};

pub enum Awaited {
    /// With no ticket, only the moment at which the memory becomes valid matters.
    Bytes {
        ticket: Option<u64>,
        is_input: bool,
        area: Area,
    },
    /// A write that may wait for a user event, and its bytes when one was last set.
    Gated {
        ticket: u64,
        area: Area,
        bytes: Value,
    },
    Time {
        kernel: Handle,
    },
}

struct Command {
    /// The shim holds a reference to it.
    event: u64,
    own: Own,
    /// The memory that is to be read once it is over, and whether the command writes it.
    memory: Option<(Area, bool)>,
    is_timed: bool,
    /// Locked while its bytes are stored, so that no thread reports it over before then.
    awaited: Mutex<Option<Awaited>>,
}

impl Drop for Command {
    fn drop(&mut self) {
        self.own.call(Function::clReleaseEvent, &[self.event]);
    }
}

impl Command {
    fn overlaps(&self, other: Area) -> bool {
        self.memory.is_some_and(|(area, _)| area.overlaps(other))
    }

    /// From inside the event's own callback, asking could deadlock, so it counts as running.
    fn status(&self) -> i32 {
        if self.event == Thread::current().reached_event.get() {
            return CL_RUNNING;
        }
        let query = CL_EVENT_COMMAND_EXECUTION_STATUS;
        let status = self
            .own
            .number(Function::clGetEventInfo, &[self.event], query);
        status.map_or(CL_INVALID_EVENT, |status| status as i32)
    }

    fn nanoseconds(&self) -> Option<u64> {
        let time = |query| {
            self.own
                .number(Function::clGetEventProfilingInfo, &[self.event], query)
        };
        time(CL_PROFILING_COMMAND_END)?.checked_sub(time(CL_PROFILING_COMMAND_START)?)
    }

    /// Notes what was awaited, or that it cannot be known.
    fn settle(&self, writer: &mut Writer, is_valid: bool) {
        let nanoseconds = (is_valid && self.is_timed)
            .then(|| self.nanoseconds())
            .flatten();
        let mut awaited = lock(&self.awaited);
        let note = match (awaited.take(), nanoseconds) {
            (
                Some(Awaited::Bytes {
                    ticket: Some(ticket),
                    is_input,
                    area,
                }),
                _,
            ) => {
                let bytes = if is_valid {
                    area.store_if_mapped(writer)
                } else {
                    Value::Opaque
                };
                Note::Data {
                    ticket,
                    is_input,
                    bytes,
                }
            }
            (Some(Awaited::Gated { ticket, bytes, .. }), _) => Note::Data {
                ticket,
                is_input: true,
                bytes,
            },
            (Some(Awaited::Time { kernel }), Some(nanoseconds)) => Note::KernelTime {
                kernel,
                nanoseconds,
            },
            _ => return,
        };
        writer.note(note);
    }
}

/// The list is never locked while a driver is called.
#[derive(Default)]
pub struct Pending(Mutex<Vec<Arc<Command>>>);

impl Pending {
    /// Takes over one reference to `event`. Returns how many commands are now pending.
    pub fn add(&self, route: Route, event: u64, awaited: Awaited) -> usize {
        let memory = match awaited {
            Awaited::Bytes { is_input, area, .. } => Some((area, !is_input)),
            Awaited::Gated { .. } | Awaited::Time { .. } => None,
        };
        let mut commands = lock(&self.0);
        commands.push(Arc::new(Command {
            event,
            own: route.direct(),
            memory,
            is_timed: matches!(awaited, Awaited::Time { .. }),
            awaited: Some(awaited).into(),
        }));
        commands.len()
    }

    pub fn holds(&self, event: u64) -> bool {
        lock(&self.0).iter().any(|command| command.event == event)
    }

    /// Whether some command has yet to write part of `area`.
    pub fn will_write(&self, area: Area) -> bool {
        lock(&self.0)
            .iter()
            .any(|command| matches!(command.memory, Some((_, true))) && command.overlaps(area))
    }

    /// Gives up on the commands whose memory a later one overwrites, and returns their events.
    pub fn supersede(&self, writer: &mut Writer, area: Area) -> Vec<u64> {
        let overlapping: Vec<_> = lock(&self.0)
            .extract_if(.., |command| command.overlaps(area))
            .collect();
        overlapping
            .iter()
            .for_each(|command| command.settle(writer, false));
        overlapping.iter().map(|command| command.event).collect()
    }

    /// Reads the memory of each write that has not begun again, as a user event is about to be set.
    pub fn refresh_gated(&self, writer: &mut Writer) {
        let mut commands = lock(&self.0).clone();
        commands.retain(|command| !command.is_timed && command.memory.is_none());
        for command in commands
            .iter()
            .filter(|command| command.status() > CL_RUNNING)
        {
            if let Some(Awaited::Gated { area, bytes, .. }) = &mut *lock(&command.awaited) {
                *bytes = area.store_if_mapped(writer);
            }
        }
    }

    /// Settles each command that is over.
    pub fn collect(&self, writer: &mut Writer) {
        self.settle_finished(writer, |command| Some(command.status()));
    }

    /// Settles the transfers that are over, from a callback. Kernel times can wait.
    pub fn collect_transfers(&self, writer: &mut Writer) {
        self.settle_finished(writer, |command| {
            (!command.is_timed).then(|| command.status())
        });
    }

    /// The driver says that `event` has reached `status`, and may hold its lock meanwhile. It leaves
    /// the list first, lest two callbacks ask about each other's events.
    pub fn collect_after(&self, writer: &mut Writer, event: u64, status: i32) {
        if status <= CL_COMPLETE {
            self.settle_finished(writer, |command| {
                (command.event == event && !command.is_timed).then_some(status)
            });
            self.collect_transfers(writer);
        }
    }

    fn settle_finished(&self, writer: &mut Writer, status_of: impl Fn(&Command) -> Option<i32>) {
        let mut commands = lock(&self.0).clone();
        commands.retain(|command| {
            let status = status_of(command).filter(|status| *status <= CL_COMPLETE);
            status
                .inspect(|status| command.settle(writer, *status == CL_COMPLETE))
                .is_some()
        });
        // The last reference to each stays in `commands`, so that its event is released unlocked.
        commands.sort_by_key(Arc::as_ptr);
        lock(&self.0).retain(|command| {
            commands
                .binary_search_by_key(&Arc::as_ptr(command), Arc::as_ptr)
                .is_err()
        });
    }
}
