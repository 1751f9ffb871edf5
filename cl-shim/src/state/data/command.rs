//! A command that has been enqueued, and whose bytes or time are not yet valid.

use std::ops::Range;
use std::sync::Mutex;

use clrr_format::api::Function;
use clrr_format::{Handle, Value};
use opencl_sys::*;

use super::Area;
use crate::call::Own;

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

pub struct Command {
    /// The shim holds a reference to it.
    pub event: u64,
    pub queue: u64,
    /// When its call was made and when that returned. Calls that overlap may be queued in any order.
    pub enqueued: Range<u64>,
    /// The memory that is to be read once it is over, and whether the command writes it.
    pub memory: Option<(Area, bool)>,
    pub is_timed: bool,
    /// Whether the trace is waiting for its bytes.
    pub has_ticket: bool,
    own: Own,
    /// Locked while its bytes are stored, so that no thread reports it over before then.
    pub awaited: Mutex<Option<Awaited>>,
}

impl Drop for Command {
    fn drop(&mut self) {
        self.own.call(Function::clReleaseEvent, &[self.event]);
    }
}

impl Command {
    /// Takes over one reference to `event`.
    pub fn new(own: Own, queue: u64, event: u64, enqueued: Range<u64>, awaited: Awaited) -> Self {
        Command {
            event,
            queue,
            enqueued,
            memory: match awaited {
                Awaited::Bytes { is_input, area, .. } => Some((area, !is_input)),
                Awaited::Gated { .. } | Awaited::Time { .. } => None,
            },
            is_timed: matches!(awaited, Awaited::Time { .. }),
            has_ticket: matches!(awaited, Awaited::Bytes { ticket, .. } if ticket.is_some()),
            own,
            awaited: Some(awaited).into(),
        }
    }

    pub fn is_gated(&self) -> bool {
        !self.is_timed && self.memory.is_none()
    }

    pub fn is_in_order(&self) -> bool {
        let (function, query) = (Function::clGetCommandQueueInfo, CL_QUEUE_PROPERTIES);
        let properties = self.own.number(function, &[self.queue], query);
        properties.is_some_and(|flags| flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0)
    }

    pub fn status(&self) -> i32 {
        let (function, query) = (Function::clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS);
        let status = self.own.number(function, &[self.event], query);
        status.map_or(CL_INVALID_EVENT, |status| status as i32)
    }

    pub fn nanoseconds(&self) -> Option<u64> {
        let time = |query| {
            self.own
                .number(Function::clGetEventProfilingInfo, &[self.event], query)
        };
        time(CL_PROFILING_COMMAND_END)?.checked_sub(time(CL_PROFILING_COMMAND_START)?)
    }
}
