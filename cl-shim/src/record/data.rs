//! Host memory on its way to and from devices. Its contents are stored only with `--data`.
//!
//! They are read after the driver has accepted the call, which shows that the memory exists.

use std::sync::atomic::Ordering::Relaxed;

use clrr_format::api::{Arg, Arguments, Class, Function, ImageKind, Kind, Role, Shape};
use clrr_format::{Handle, Value, limits, lock};
use opencl_sys::*;

use super::pending::{self, Wanted};
use super::store::store;
use crate::alter;
use crate::call::{Outcome, Own, RawCall, structure};
use crate::settings::SETTINGS;
use crate::state::data::{Area, Awaited, Command, Data, Mapping};
use crate::state::{Recorder, Thread, Writer};

impl Arguments for RawCall<'_> {
    fn number(&self, position: usize) -> u64 {
        self.word(position)
    }

    fn numbers<const N: usize>(&self, position: usize) -> Option<[u64; N]> {
        structure(*self, position)?.first_chunk().copied()
    }

    fn image(&self, position: usize) -> Option<ImageKind> {
        let (own, image) = (alter::own(self.route), [self.word(position)]);
        Some(ImageKind {
            object_type: own.number(Function::clGetMemObjectInfo, &image, CL_MEM_TYPE)? as u32,
            element_size: own.number(Function::clGetImageInfo, &image, CL_IMAGE_ELEMENT_SIZE)?,
        })
    }
}

/// Whether the shim needs the event of this call.
pub fn follows(call: RawCall) -> bool {
    match call.function.position_of(Role::Blocking) {
        Some(blocking) => call.word(blocking) == 0,
        None => call.function.class() == Class::Launch && call.named(Arg::kernel) != 0,
    }
}

/// A driver is done with some memory, and so with whichever commands used it.
pub fn after_memory_is_freed(writer: &mut Writer) {
    lock(&writer.recorder.data.pending).watch_all(None);
    pending::collect(writer, Wanted::Transfers);
}

/// The input attachment of an unmap: what the application could have written.
pub fn before_unmap(writer: &mut Writer, call: RawCall) -> Value {
    let (data, pointer) = (&writer.recorder.data, call.named_pointer(Arg::ptr));
    let (thread, object) = (Thread::current().number(), call.named(Arg::memobj));
    let mapping = data.regions.mapping(thread, object, pointer);
    let Some(mapping) = mapping.filter(|_| SETTINGS.data) else {
        return Value::Null;
    };
    pending::collect(writer, Wanted::All);
    let Some(shape) = mapping.shape else {
        return Value::Opaque;
    };
    // The memory is about to go. If the map itself is not over, nothing can have been written.
    let area = Area { pointer, shape };
    let unfinished = pending::supersede(writer, area);
    match mapping.event {
        _ if !mapping.is_writable => Value::Null,
        Some(event) if unfinished.contains(&event) => Value::Null,
        _ if !unfinished.is_empty() => Value::Opaque,
        _ => store(writer, area),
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
        Class::Launch if follows(call) => {
            let kernel = recorder.handles.get(call.named(Arg::kernel));
            (None, Some(Awaited::Time { kernel }))
        }
        _ => after_transfer(writer, call),
    };
    follow(writer, outcome, awaited);
    value
}

/// Settles the commands that the application can tell from this call to be over. A blocking read
/// does not count: it supersedes what it overwrites before anything is collected.
fn collect_what_is_revealed(writer: &mut Writer, outcome: Outcome) {
    use Function::*;
    let (commands, call) = (&writer.recorder.data.pending, outcome.call);
    // The list of a call that was refused need not exist.
    if [0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST].contains(&outcome.status) {
        let lists = [Arg::wait_list, Arg::events].map(|name| call.objects(name));
        if lists.iter().any(|list| !list.is_empty()) {
            // Something waits for these events, so its end will tell of theirs.
            let mut commands = lock(commands);
            lists.iter().flatten().for_each(|it| commands.watch(*it));
        }
    }
    match call.function {
        clEnqueueMarker
        | clEnqueueBarrier
        | clEnqueueMarkerWithWaitList
        | clEnqueueBarrierWithWaitList
        | clFinish
        | clReleaseCommandQueue => lock(commands).watch_all(Some(call.word(0))),
        clMemBlockingFreeINTEL => lock(commands).watch_all(None),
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
        pending::collect_after_poll(writer, call.word(0));
    } else if (is_blocking && !reads_back(call))
        || call.function.class() == Class::Wait
        || matches!(
            call.function,
            clMemBlockingFreeINTEL | clReleaseCommandQueue
        )
    {
        pending::collect(writer, Wanted::All);
    }
}

fn reads_back(call: RawCall) -> bool {
    let params = call.function.params();
    params.iter().any(|param| param.role.is_read_back())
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
    let mut params = call.function.params().iter().enumerate();
    params.find_map(|(position, param)| {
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
        pending::supersede(writer, area);
    }
    if is_blocking && reads_back(call) {
        pending::collect(writer, Wanted::All);
    }
    let Some((is_read_back, Some(area))) = host else {
        return (host.map(|_| Value::Opaque), None);
    };
    if !is_blocking && (is_read_back || lock(&data.pending).will_write(area)) {
        return when_over(data, !is_read_back, area);
    }
    let bytes = store(writer, area);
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
    let mapping = Mapping {
        handle,
        shape,
        is_writable,
        event,
    };
    let (regions, thread) = (&recorder.data.regions, Thread::current().number());
    regions.add_mapping(thread, object, pointer, mapping);
    let area = shape.map(|shape| Area { pointer, shape });
    match (area, flags & CL_MAP_READ != 0) {
        (Some(area), true) if is_blocking => (Some(store(writer, area)), None),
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
    let pitch = |name| call.named_pointer(name).word(0);
    Shape::image(
        call.image(1)?,
        call.numbers(region)?,
        pitch(Arg::row_pitch),
        pitch(Arg::slice_pitch),
    )
}

fn event_of(outcome: Outcome) -> u64 {
    outcome.sent.named_pointer(Arg::event).word(0)
}

/// Keeps a reference to the call's event if something is awaited, and otherwise none.
fn follow(writer: &mut Writer, outcome: Outcome, awaited: Option<Awaited>) {
    let (call, own) = (outcome.call, Own::direct(outcome.call.route));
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
            pending::add(writer, command);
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
    let located = |address| Some((address, recorder.data.regions.locate(address)?.0));
    Some(addresses.into_iter().filter_map(located).collect())
}

/// Forgets the memory that a call has given back.
#[inline(always)]
pub fn forget(recorder: &Recorder, outcome: Outcome, freed: Option<Vec<(usize, Handle)>>) {
    let (regions, call) = (&recorder.data.regions, outcome.call);
    if outcome.status == 0 {
        for (start, handle) in freed.into_iter().flatten() {
            regions.remove_allocation(start, handle);
        }
        if call.function.class() == Class::Unmap {
            let (thread, object) = (Thread::current().number(), call.named(Arg::memobj));
            regions.remove_mapping(thread, object, call.named_pointer(Arg::ptr));
        }
    }
}
