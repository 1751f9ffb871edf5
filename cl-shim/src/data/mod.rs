//! Host memory on its way to and from devices. Its contents are stored only with `--data`.
//!
//! They are read after the driver has accepted the call, which shows that the memory exists.

mod pending;
mod regions;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use clrr_format::api::{Arguments, Class, Function, Kind, Role, Shape};
use clrr_format::{Handle, Note, Value, limits};
use opencl_sys::*;
use rustc_hash::FxHashSet;

use self::pending::{Awaited, Pending};
use self::regions::{Mapping, Regions};
use crate::raw::{Pointer, RawCall};
use crate::record::{Outcome, Recorder, Writer, lock};
use crate::settings::SETTINGS;

/// An application that never waits still has its finished commands collected this often.
const COLLECT_EVERY: usize = 1024;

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
        None => call.function.class() == Class::Launch && call.named("kernel") != 0,
    }
}

pub fn collect_finished(writer: &mut Writer) {
    writer.recorder.data.pending.collect(writer);
}

fn store(writer: &mut Writer, pointer: Pointer, shape: Shape) -> Value {
    let (recorder, length) = (writer.recorder, shape.packed_length());
    if length <= limits::INLINE {
        return Value::Bytes(pointer.rows(shape).flatten().copied().collect());
    }
    if recorder.output.has_room_for(length as u64) {
        return recorder
            .stored(|output| Ok(Value::Blob(output.store_blob(pointer.rows(shape))?.into())));
    }
    if !recorder.data.is_full.swap(true, Relaxed) {
        writer.note(Note::Omitted(
            "data past the bound on the trace's size (--max-size)".into(),
        ));
    }
    Value::Opaque
}

/// The input attachment of an unmap: what the application could have written.
pub fn before_unmap(writer: &mut Writer, call: RawCall) -> Value {
    let (data, pointer) = (&writer.recorder.data, call.named_pointer("ptr"));
    let Some(mapping) = data
        .regions
        .mapping(call.named("memobj"), pointer)
        .filter(|_| SETTINGS.data)
    else {
        return Value::Null;
    };
    collect_finished(writer);
    let Some(shape) = mapping.shape else {
        return Value::Opaque;
    };
    // The memory is about to go. If the map itself is not over, nothing can have been written.
    let unfinished = data.pending.supersede(writer, &pointer.span(shape));
    match mapping.event {
        _ if !mapping.is_writable => Value::Null,
        Some(event) if unfinished.contains(&event) => Value::Null,
        _ if !unfinished.is_empty() => Value::Opaque,
        _ => store(writer, pointer, shape),
    }
}

/// Returns the data that the call moved, if it moved any.
#[inline(never)]
pub fn after(writer: &mut Writer, outcome: Outcome, object: Handle) -> Option<Value> {
    let (recorder, call) = (writer.recorder, outcome.call);
    if SETTINGS.data && reveals_progress(call) {
        collect_finished(writer);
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
                kernel: recorder.handles.get(call.named("kernel")),
            }),
        ),
        _ => after_transfer(writer, call),
    };
    follow(writer, outcome, awaited);
    value
}

/// Whether the application can learn from this call that earlier commands are over.
fn reveals_progress(call: RawCall) -> bool {
    use Function::*;
    let is_blocking = call
        .function
        .position_of(Role::Blocking)
        .is_some_and(|blocking| call.word(blocking) != 0);
    // A blocking read supersedes what it overwrites before anything is collected.
    let waits = is_blocking
        && call
            .function
            .params()
            .iter()
            .all(|param| !param.role.is_read_back());
    waits
        || call.function.class() == Class::Wait
        || matches!(
            call.function,
            clGetEventInfo
                | clGetEventProfilingInfo
                | clMemBlockingFreeINTEL
                | clReleaseCommandQueue
        )
}

type Captured = (Option<Value>, Option<Awaited>);

fn later(recorder: &Recorder, is_input: bool, pointer: Pointer, shape: Shape) -> Captured {
    let ticket = recorder.data.tickets.fetch_add(1, Relaxed) + 1;
    (
        Some(Value::Later(ticket)),
        Some(Awaited::Bytes {
            ticket: Some(ticket),
            is_input,
            pointer,
            shape,
        }),
    )
}

fn after_transfer(writer: &mut Writer, call: RawCall) -> Captured {
    let (recorder, data) = (writer.recorder, &writer.recorder.data);
    let is_host_memory = |position: usize, role: Role| {
        let is_svm = || data.regions.locate(call.size(position)).is_some();
        match role {
            _ if call.word(position) == 0 => false,
            Role::HostOrSvmIn(_) | Role::HostOrSvmOut(_) => !is_svm(),
            Role::HostInit(flags, _) => call.word(flags) & CL_MEM_USE_HOST_PTR == 0 || !is_svm(),
            _ => role.extent().is_some(),
        }
    };
    let is_blocking = !follows(call);
    let host = call
        .function
        .params()
        .iter()
        .enumerate()
        .find(|(position, param)| is_host_memory(*position, param.role));
    let host = host.map(|(position, param)| {
        (
            call.pointer(position),
            param.role,
            param.role.extent().and_then(|extent| extent.shape(&call)),
        )
    });
    if let Some((pointer, role, Some(shape))) = host
        && role.is_read_back()
    {
        data.pending.supersede(writer, &pointer.span(shape));
    }
    if is_blocking
        && call
            .function
            .params()
            .iter()
            .any(|param| param.role.is_read_back())
    {
        collect_finished(writer);
    }
    let Some((pointer, role, shape)) = host else {
        return (None, None);
    };
    let Some(shape) = shape else {
        return (Some(Value::Opaque), None);
    };
    let may_change = || {
        !lock(&data.open_user_events).is_empty() || data.pending.will_write(&pointer.span(shape))
    };
    if !is_blocking && (role.is_read_back() || may_change()) {
        later(recorder, !role.is_read_back(), pointer, shape)
    } else {
        (Some(store(writer, pointer, shape)), None)
    }
}

fn after_map(writer: &mut Writer, outcome: Outcome, handle: Handle) -> Captured {
    let (recorder, call) = (writer.recorder, outcome.call);
    let (object, pointer) = match call.function {
        Function::clEnqueueSVMMap => (0, call.named_pointer("ptr")),
        _ => (call.word(1), outcome.returned_pointer()),
    };
    let shape = SETTINGS.data.then(|| mapped_shape(call)).flatten();
    let (flags, is_blocking) = (call.named("map_flags"), !follows(call));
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
    match (shape, flags & CL_MAP_READ != 0) {
        (Some(shape), true) if is_blocking => (Some(store(writer, pointer, shape)), None),
        (Some(shape), true) => later(recorder, false, pointer, shape),
        (Some(shape), false) if !is_blocking => (
            None,
            Some(Awaited::Bytes {
                ticket: None,
                is_input: false,
                pointer,
                shape,
            }),
        ),
        _ => (None, None),
    }
}

fn mapped_shape(call: RawCall) -> Option<Shape> {
    let Some(region) = call.function.position("region") else {
        return Shape::linear(call.named("size"));
    };
    let pitch = |name| call.named_pointer(name).get::<usize>(0).unwrap_or(0) as u64;
    Shape::image(
        call.image(1)?,
        call.numbers(region)?,
        pitch("row_pitch"),
        pitch("slice_pitch"),
    )
}

fn event_of(outcome: Outcome) -> u64 {
    outcome.sent.named_pointer("event").pointer(0).address() as u64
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
            if writer
                .recorder
                .data
                .pending
                .add(call.route, event, awaited)
                .is_multiple_of(COLLECT_EVERY)
            {
                collect_finished(writer);
            }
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
        // With a callback, it is the application that frees them.
        Function::clEnqueueSVMFree if call.named("pfn_free") == 0 => call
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
            regions.remove_mapping(call.named("memobj"), call.named_pointer("ptr"));
        }
    }
}
