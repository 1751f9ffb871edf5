//! Host memory on its way to and from devices. Its contents are stored only with `--data`.
//!
//! They are read after the driver has accepted the call, which shows that the memory exists.

mod area;
mod command;
mod commands;
mod pending;
mod regions;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use clrr_format::api::{Arg, Arguments, Class, Function, Kind, Role, Shape};
use clrr_format::{Handle, Value, limits};
use opencl_sys::*;
use rustc_hash::FxHashSet;

use self::area::Area;
use self::command::{Awaited, Command};
use self::pending::{Pending, Wanted};
use self::regions::{Mapping, Regions};
use crate::raw::RawCall;
use crate::record::{Outcome, Recorder, Writer, lock};
use crate::settings::SETTINGS;

pub use self::regions::Allocation;

#[derive(Default)]
pub struct Data {
    pub regions: Regions,
    pub pending: Pending,
    tickets: AtomicU64,
    /// While a user event is unset, the application may still be filling a write's memory.
    open_user_events: Mutex<FxHashSet<u64>>,
    is_full: AtomicBool,
}

/// Whether the shim needs the event of this call.
pub fn follows(call: RawCall) -> bool {
    match call.function.position_of(Role::Blocking) {
        Some(blocking) => call.word(blocking) == 0,
        None => call.function.class() == Class::Launch && call.named(Arg::kernel) != 0,
    }
}

fn collect_finished(writer: &mut Writer) {
    writer.recorder.data.pending.collect(writer, Wanted::All);
}

/// A driver is done with some memory, and so with whichever commands used it.
pub fn after_memory_is_freed(writer: &mut Writer) {
    let pending = &writer.recorder.data.pending;
    pending.watch_all(None);
    pending.collect(writer, Wanted::Transfers);
}

pub fn before_user_event(writer: &mut Writer) {
    writer.recorder.data.pending.refresh_gated(writer);
}

/// The input attachment of an unmap: what the application could have written.
pub fn before_unmap(writer: &mut Writer, call: RawCall) -> Value {
    let (data, pointer) = (&writer.recorder.data, call.named_pointer(Arg::ptr));
    let Some(mapping) = data
        .regions
        .mapping(call.named(Arg::memobj), pointer)
        .filter(|_| SETTINGS.data)
    else {
        return Value::Null;
    };
    collect_finished(writer);
    let Some(shape) = mapping.shape else {
        return Value::Opaque;
    };
    // The memory is about to go. If the map itself is not over, nothing can have been written.
    let area = Area { pointer, shape };
    let unfinished = data.pending.supersede(writer, area);
    match mapping.event {
        _ if !mapping.is_writable => Value::Null,
        Some(event) if unfinished.contains(&event) => Value::Null,
        _ if !unfinished.is_empty() => Value::Opaque,
        _ => area.store(writer),
    }
}

/// Returns the data that the call moved, if it moved any.
#[inline(never)]
pub fn after(writer: &mut Writer, outcome: Outcome, object: Handle) -> Option<Value> {
    let (recorder, call) = (writer.recorder, outcome.call);
    if SETTINGS.data {
        collect_what_is_revealed(writer, outcome);
    }
    if outcome.status != 0 {
        return None;
    }
    match call.function {
        Function::clCreateUserEvent => {
            _ = lock(&recorder.data.open_user_events).insert(outcome.result)
        }
        Function::clSetUserEventStatus => {
            _ = lock(&recorder.data.open_user_events).remove(&call.word(0))
        }
        _ => {}
    }
    let (value, awaited) = match call.function.class() {
        Class::Map => after_map(writer, outcome, object),
        Class::Launch if follows(call) => (
            None,
            Some(Awaited::Time {
                kernel: recorder.handles.get(call.named(Arg::kernel)),
            }),
        ),
        _ => after_transfer(writer, call),
    };
    follow(writer, outcome, awaited);
    value
}

/// Settles the commands that the application can tell from this call to be over. A blocking read
/// does not count: it supersedes what it overwrites before anything is collected.
fn collect_what_is_revealed(writer: &mut Writer, outcome: Outcome) {
    use Function::*;
    let (pending, call) = (&writer.recorder.data.pending, outcome.call);
    // The list of a call that was refused need not exist.
    if [0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST].contains(&outcome.status) {
        let lists = [Arg::wait_list, Arg::events].map(|name| call.objects(name));
        if lists.iter().any(|list| !list.is_empty()) {
            pending.watch(lists.into_iter().flatten());
        }
    }
    match call.function {
        clEnqueueMarker
        | clEnqueueBarrier
        | clEnqueueMarkerWithWaitList
        | clEnqueueBarrierWithWaitList
        | clFinish
        | clReleaseCommandQueue => pending.watch_all(Some(call.word(0))),
        clMemBlockingFreeINTEL => pending.watch_all(None),
        _ => {}
    }
    let says_it_is_over = || match call.function {
        clGetEventInfo => {
            let status = || call.named_pointer(Arg::value).get::<i32>(0);
            call.word(1) == CL_EVENT_COMMAND_EXECUTION_STATUS.into()
                && status().is_some_and(|status| status <= CL_COMPLETE)
        }
        function => function == clGetEventProfilingInfo,
    };
    let is_blocking = call.function.position_of(Role::Blocking).is_some() && !follows(call);
    if outcome.status == 0 && says_it_is_over() {
        pending.collect_after_poll(writer, call.word(0));
    } else if (is_blocking && !reads_back(call))
        || call.function.class() == Class::Wait
        || matches!(
            call.function,
            clMemBlockingFreeINTEL | clReleaseCommandQueue
        )
    {
        collect_finished(writer);
    }
}

fn reads_back(call: RawCall) -> bool {
    call.function
        .params()
        .iter()
        .any(|param| param.role.is_read_back())
}

type Captured = (Option<Value>, Option<Awaited>);

fn later(data: &Data, awaited: impl FnOnce(u64) -> Awaited) -> Captured {
    let ticket = data.tickets.fetch_add(1, Relaxed) + 1;
    (Some(Value::Later(ticket)), Some(awaited(ticket)))
}

fn when_over(data: &Data, is_input: bool, area: Area) -> Captured {
    later(data, |ticket| Awaited::Bytes {
        ticket: Some(ticket),
        is_input,
        area,
    })
}

/// Whether the call writes its host memory, and where that is if its arguments say so.
fn host_memory(data: &Data, call: RawCall) -> Option<(bool, Option<Area>)> {
    call.function
        .params()
        .iter()
        .enumerate()
        .find_map(|(position, param)| {
            let (extent, pointer) = (param.role.extent()?, call.pointer(position));
            if pointer.is_null() || data.regions.in_place_of_host(call, position).is_some() {
                return None;
            }
            let area = extent.shape(&call).map(|shape| Area { pointer, shape });
            Some((param.role.is_read_back(), area))
        })
}

fn after_transfer(writer: &mut Writer, call: RawCall) -> Captured {
    let data = &writer.recorder.data;
    let (host, is_blocking) = (host_memory(data, call), !follows(call));
    if let Some((true, Some(area))) = host {
        data.pending.supersede(writer, area);
    }
    if is_blocking && reads_back(call) {
        collect_finished(writer);
    }
    let Some((is_read_back, Some(area))) = host else {
        return (host.map(|_| Value::Opaque), None);
    };
    if !is_blocking && (is_read_back || data.pending.will_write(area)) {
        return when_over(data, !is_read_back, area);
    }
    let bytes = area.store(writer);
    if is_blocking || lock(&data.open_user_events).is_empty() {
        (Some(bytes), None)
    } else {
        later(data, |ticket| Awaited::Gated {
            ticket,
            area,
            bytes,
        })
    }
}

fn after_map(writer: &mut Writer, outcome: Outcome, handle: Handle) -> Captured {
    let (recorder, call) = (writer.recorder, outcome.call);
    let (object, pointer) = match call.function {
        Function::clEnqueueSVMMap => (0, call.named_pointer(Arg::ptr)),
        _ => (call.word(1), outcome.returned_pointer()),
    };
    let shape = SETTINGS.data.then(|| mapped_shape(call)).flatten();
    let (flags, is_blocking) = (call.named(Arg::map_flags), !follows(call));
    let is_writable = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0 || flags == 0;
    let event = (!is_blocking).then(|| event_of(outcome));
    recorder.data.regions.add_mapping(
        object,
        pointer,
        Mapping {
            handle,
            shape,
            is_writable,
            event,
        },
    );
    match (
        shape.map(|shape| Area { pointer, shape }),
        flags & CL_MAP_READ != 0,
    ) {
        (Some(area), true) if is_blocking => (Some(area.store(writer)), None),
        (Some(area), true) => when_over(&recorder.data, false, area),
        (Some(area), false) if !is_blocking => (
            None,
            Some(Awaited::Bytes {
                ticket: None,
                is_input: false,
                area,
            }),
        ),
        _ => (None, None),
    }
}

fn mapped_shape(call: RawCall) -> Option<Shape> {
    let Some(region) = call.function.position(Arg::region) else {
        return Shape::linear(call.named(Arg::size));
    };
    let pitch = |name| call.named_pointer(name).get::<usize>(0).unwrap_or(0) as u64;
    Shape::image(
        call.image(1)?,
        call.numbers(region)?,
        pitch(Arg::row_pitch),
        pitch(Arg::slice_pitch),
    )
}

fn event_of(outcome: Outcome) -> u64 {
    outcome.sent.named_pointer(Arg::event).pointer(0).address() as u64
}

/// Keeps a reference to the call's event if something is awaited, and otherwise none.
fn follow(writer: &mut Writer, outcome: Outcome, awaited: Option<Awaited>) {
    let (call, own) = (outcome.call, outcome.call.route.direct());
    let Some(position) = call.function.position_of(Role::OutHandle(Kind::Event)) else {
        return;
    };
    let (event, is_own) = (event_of(outcome), call.word(position) == 0);
    match awaited {
        _ if event == 0 => {}
        Some(awaited) => {
            if !is_own {
                own.call(Function::clRetainEvent, &[event]);
            }
            let recorder = writer.recorder;
            let enqueued = writer.latest_time()..recorder.clock.ticks();
            let command = Command::new(own, call.word(0), event, enqueued, awaited);
            recorder.data.pending.add(writer, command);
        }
        None if is_own => _ = own.call(Function::clReleaseEvent, &[event]),
        None => {}
    }
}

/// The allocations that the call will free if it succeeds, with their handles as they are now.
#[inline(always)]
pub fn to_be_freed(recorder: &Recorder, call: RawCall) -> Option<Vec<(usize, Handle)>> {
    let addresses: Vec<usize> = match call.function {
        Function::clSVMFree | Function::clMemFreeINTEL | Function::clMemBlockingFreeINTEL => {
            vec![call.size(1)]
        }
        Function::clSVMFreeWithPropertiesKHR => vec![call.size(3)],
        // With a callback, it is the application that frees them.
        Function::clEnqueueSVMFree if call.named(Arg::pfn_free) == 0 => call
            .pointer(2)
            .elements(call.size(1).min(limits::LIST))
            .collect(),
        _ => return None,
    };
    Some(
        addresses
            .into_iter()
            .filter_map(|address| Some((address, recorder.data.regions.locate(address)?.0)))
            .collect(),
    )
}

/// Forgets the memory that a call has given back.
#[inline(always)]
pub fn forget(recorder: &Recorder, outcome: Outcome, freed: Option<Vec<(usize, Handle)>>) {
    let (regions, call) = (&recorder.data.regions, outcome.call);
    if outcome.status == 0 {
        freed
            .into_iter()
            .flatten()
            .for_each(|(start, handle)| regions.remove_allocation(start, handle));
        if call.function.class() == Class::Unmap {
            regions.remove_mapping(call.named(Arg::memobj), call.named_pointer(Arg::ptr));
        }
    }
}
