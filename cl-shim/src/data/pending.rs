//! Commands that have been enqueued, and whose bytes or times are not yet valid.
//!
//! The application may touch a transfer's memory only once it has learnt that the transfer is
//! over, and each way of learning that passes through [`Pending::collect`] first.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use clrr_format::api::{Function, Shape};
use clrr_format::{Handle, Note, Value};
use opencl_sys::*;

use crate::raw::Pointer;
use crate::record::{Writer, lock};
use crate::route::{Own, Route};
use crate::system;

pub enum Awaited {
    /// With no ticket, only the moment at which the memory becomes valid matters.
    Bytes {
        ticket: Option<u64>,
        is_input: bool,
        pointer: Pointer,
        shape: Shape,
    },
    Time {
        kernel: Handle,
    },
}

struct Command {
    /// The shim holds a reference to it.
    event: u64,
    own: Own,
    /// The memory that it reads or writes, and whether it writes.
    memory: Option<(Range<usize>, bool)>,
    /// Locked while its bytes are stored, so that no thread reports it over before then.
    awaited: Mutex<Option<Awaited>>,
}

impl Drop for Command {
    fn drop(&mut self) {
        self.own.call(Function::clReleaseEvent, &[self.event]);
    }
}

impl Command {
    fn overlaps(&self, range: &Range<usize>) -> bool {
        self.memory
            .as_ref()
            .is_some_and(|(memory, _)| memory.start < range.end && range.start < memory.end)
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
        let nanoseconds = (is_valid && self.memory.is_none())
            .then(|| self.nanoseconds())
            .flatten();
        let mut awaited = lock(&self.awaited);
        match (awaited.take(), nanoseconds) {
            (
                Some(Awaited::Bytes {
                    ticket: Some(ticket),
                    is_input,
                    pointer,
                    shape,
                }),
                _,
            ) => {
                let is_readable = is_valid && system::is_mapped(pointer.span(shape));
                let bytes = if is_readable {
                    super::store(writer, pointer, shape)
                } else {
                    Value::Opaque
                };
                writer.note(Note::Data {
                    ticket,
                    is_input,
                    bytes,
                });
            }
            (Some(Awaited::Time { kernel }), Some(nanoseconds)) => writer.note(Note::KernelTime {
                kernel,
                nanoseconds,
            }),
            _ => {}
        }
    }
}

#[derive(Default)]
pub struct Pending(Mutex<Vec<Arc<Command>>>);

impl Pending {
    /// Takes over one reference to `event`. Returns how many commands are now pending.
    pub fn add(&self, route: Route, event: u64, awaited: Awaited) -> usize {
        let memory = match awaited {
            Awaited::Bytes {
                is_input,
                pointer,
                shape,
                ..
            } => Some((pointer.span(shape), !is_input)),
            Awaited::Time { .. } => None,
        };
        let mut commands = lock(&self.0);
        commands.push(Arc::new(Command {
            event,
            own: route.direct(),
            memory,
            awaited: Some(awaited).into(),
        }));
        commands.len()
    }

    pub fn holds(&self, event: u64) -> bool {
        lock(&self.0).iter().any(|command| command.event == event)
    }

    /// Whether some command has yet to write part of `range`.
    pub fn will_write(&self, range: &Range<usize>) -> bool {
        lock(&self.0)
            .iter()
            .any(|command| command.overlaps(range) && matches!(command.memory, Some((_, true))))
    }

    /// Gives up on the commands whose memory a later one overwrites, and returns their events.
    pub fn supersede(&self, writer: &mut Writer, range: &Range<usize>) -> Vec<u64> {
        let overlapping: Vec<_> = lock(&self.0)
            .extract_if(.., |command| command.overlaps(range))
            .collect();
        overlapping
            .iter()
            .for_each(|command| command.settle(writer, false));
        overlapping.iter().map(|command| command.event).collect()
    }

    /// Settles each command that is over. The list is not locked while a driver is asked.
    pub fn collect(&self, writer: &mut Writer) {
        let mut commands = lock(&self.0).clone();
        commands.retain(|command| {
            let status = command.own.number(
                Function::clGetEventInfo,
                &[command.event],
                CL_EVENT_COMMAND_EXECUTION_STATUS,
            );
            let status = status.map_or(CL_INVALID_EVENT, |status| status as i32);
            if status <= CL_COMPLETE {
                command.settle(writer, status == CL_COMPLETE);
            }
            status <= CL_COMPLETE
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
