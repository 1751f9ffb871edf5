//! Commands other than launches: transfers, maps and markers.

use clrr_format::api::{Arg, Class, Function, Kind, Role, Shape};
use clrr_format::{Call, Handle, Value};
use opencl_sys::*;

use super::frame::Frame;
use super::memory::image_kind;
use super::read_backs::{Place, ReadBack};
use super::waits::Command;
use super::{Player, Skip, Tried};
use crate::worker::driver::Object;

/// Memory that the driver has mapped.
pub struct Mapping {
    pub address: u64,
    pub shape: Shape,
    is_writable: bool,
    /// The buffer or image, which is held until it is unmapped.
    memory: Handle,
    /// The command that maps it, if that may not be over.
    event: Option<Object>,
}

/// The argument that a command takes data from.
fn source_of(call: &Call) -> &Value {
    let names = [
        Arg::src_buffer,
        Arg::src_image,
        Arg::src_ptr,
        Arg::buffer,
        Arg::image,
        Arg::ptr,
    ];
    let position = names
        .into_iter()
        .find_map(|name| call.function.position(name));
    call.arg(position.unwrap_or(usize::MAX))
}

fn mapping_key(pointer: &Value) -> (Handle, u64) {
    match *pointer {
        Value::Pointer(handle, offset) => (handle, offset),
        _ => (pointer.handle(), 0),
    }
}

impl Player<'_> {
    pub(super) fn enqueue(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        self.prepare(call, frame)?;
        let class = call.function.class();
        if class == Class::Unmap {
            self.write_mapped(call)?;
        }
        let blocking = call.function.position_of(Role::Blocking);
        let was_blocking = blocking.is_some_and(|position| frame.words[position] != 0);
        let is_deferred = was_blocking && self.waits.has_open_user_event();
        if is_deferred {
            frame.set(Arg::blocking, 0);
        } else if was_blocking {
            self.before_blocking();
        }
        let is_followed = blocking.is_some() && (is_deferred || !was_blocking);
        let (status, event) = self.submit(call, frame, is_followed)?;
        if status != CL_SUCCESS {
            self.recycle(frame);
            return Ok(status);
        }
        self.waits.count_signals(call);
        let read_back = match class {
            Class::Map => self.mapped(call, frame, event),
            Class::Unmap => self.unmapped(call),
            _ => self.copied(call, frame),
        };
        let command = Command {
            event,
            blocks: frame.hosts.drain(..).map(|host| host.block).collect(),
            read_back: read_back.filter(|_| self.process.has_data),
            ..Command::default()
        };
        self.follow(command, is_deferred.then_some(call))?;
        Ok(status)
    }

    /// Issues a command. With `is_followed`, also returns a reference of our own to its event.
    pub(super) fn submit(
        &mut self,
        call: &Call,
        frame: &mut Frame,
        is_followed: bool,
    ) -> Tried<(i32, Option<Object>)> {
        if let Some(position) = frame.function.position(Arg::event).filter(|_| is_followed) {
            frame.room(position, 1);
        }
        let status = self.invoke(frame)?;
        let event = Object(frame.output(Arg::event));
        if status != CL_SUCCESS || event.0 == 0 {
            return Ok((status, None));
        }
        let followed = is_followed && self.device.on(Function::clRetainEvent, event).is_ok();
        let handle = call.named_output(Arg::event).handle();
        self.objects
            .adopt(handle, Kind::Event, event, call.arg(0).handle());
        Ok((status, followed.then_some(event)))
    }

    fn read_back(&self, call: &Call, expected: &Value, place: Place) -> ReadBack {
        let source = source_of(call);
        let offset = call
            .named(Arg::offset)
            .int()
            .unwrap_or(mapping_key(source).1);
        ReadBack {
            call: call.number,
            function: call.function,
            expected: expected.clone(),
            is_blind: self.is_blind,
            place,
            offset: offset as usize,
            channel: self.channel_of(source.handle()),
            last_use: self
                .objects
                .uses
                .get(&self.objects.root(source.handle()))
                .cloned(),
        }
    }

    /// Follows a command that is neither a map nor an unmap.
    fn copied(&mut self, call: &Call, frame: &Frame) -> Option<ReadBack> {
        if call.function == Function::clEnqueueSVMFree && *call.named(Arg::pfn_free) == Value::Null
        {
            let handles = call.named(Arg::pointers).handles().step_by(2);
            handles.for_each(|handle| self.forget_allocation(handle));
        }
        // A copy holds what its source held.
        let names = [Arg::dst_buffer, Arg::dst_ptr].map(|name| call.named(name).handle());
        if let Some(&copy) = names.iter().find(|handle| handle.kind().is_some())
            && let Some(used) = self
                .objects
                .uses
                .get(&self.objects.root(source_of(call).handle()))
        {
            self.objects
                .uses
                .insert(self.objects.root(copy), used.clone());
        }
        let params = call.function.params();
        let block = frame
            .hosts
            .iter()
            .position(|host| params[host.position].role.is_read_back())?;
        let host = &frame.hosts[block];
        let place = Place::Block(block, host.shape);
        Some(self.read_back(call, call.output(host.position), place))
    }

    fn mapped(&mut self, call: &Call, frame: &Frame, event: Option<Object>) -> Option<ReadBack> {
        let (key, address, memory) = match call.function {
            Function::clEnqueueSVMMap => (
                mapping_key(call.named(Arg::ptr)),
                frame.words[3],
                Handle::NULL,
            ),
            _ => (
                mapping_key(call.result()),
                frame.result,
                call.arg(1).handle(),
            ),
        };
        let shape = match call.named(Arg::region).list().first_chunk() {
            Some(&region) => {
                let kind = image_kind(self.device, Object(frame.words[1]))?;
                Shape::image(
                    kind,
                    region,
                    frame.output(Arg::row_pitch),
                    frame.output(Arg::slice_pitch),
                )
            }
            None => Shape::linear(call.named(Arg::size).int()?),
        };
        let flags = call.named(Arg::map_flags).int()?;
        let mapping = Mapping {
            address,
            shape: shape.filter(|_| address != 0)?,
            is_writable: flags != CL_MAP_READ,
            memory,
            event: event.filter(|&event| self.device.on(Function::clRetainEvent, event).is_ok()),
        };
        self.objects.hold(memory);
        self.memory.mappings.insert(key, mapping);
        let is_readable =
            flags & CL_MAP_WRITE_INVALIDATE_REGION == 0 && *call.output_attachment() != Value::Null;
        is_readable.then(|| self.read_back(call, call.output_attachment(), Place::Mapping(key)))
    }

    pub(super) fn mapped_address(&self, call: &Call) -> Tried<u64> {
        let pointer = call.named(Arg::ptr);
        let mapping = self.memory.mappings.get(&mapping_key(pointer));
        mapping.map(|mapping| mapping.address).ok_or(Skip::Missing)
    }

    /// Writes what the application could have written to a mapping.
    fn write_mapped(&mut self, call: &Call) -> Tried<()> {
        let mapping = self.memory.mappings.get(&mapping_key(call.named(Arg::ptr)));
        let Some(&Mapping {
            address,
            shape,
            event,
            is_writable: true,
            ..
        }) = mapping
        else {
            return Ok(());
        };
        // `Null` is for a mapping that the application could not yet have written to.
        if !self.process.has_data || *call.input_attachment() == Value::Null {
            return Ok(());
        }
        if call.input_attachment().content_length().is_none() && self.waits.has_open_user_event() {
            return Ok(self.lack_data(call)?);
        }
        event.into_iter().for_each(|event| self.wait(event));
        // SAFETY: the driver has mapped this region, and the map is complete.
        let memory = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, shape.span()) };
        self.put_input(call, call.input_attachment(), shape, memory)
            .map(drop)
    }

    fn unmapped(&mut self, call: &Call) -> Option<ReadBack> {
        let mapping = self
            .memory
            .mappings
            .remove(&mapping_key(call.named(Arg::ptr)))?;
        mapping
            .event
            .inspect(|&event| self.objects.give_back(Kind::Event, event));
        self.objects.let_go(mapping.memory);
        None
    }
}
