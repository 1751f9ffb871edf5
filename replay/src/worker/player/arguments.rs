//! Recorded values as arguments, by their roles. Nothing recorded is trusted as a pointer or a size.

use bstr::BString;
use clrr_format::api::{Arg, CallbackKind, Class, Extent, Function, Kind, Property, Role};
use clrr_format::{Call, Handle, Value, limits};
use opencl_sys::*;

use super::allocations::HAS_POINTERS;
use super::frame::Frame;
use super::playback::Playback;
use super::resources::Resources;
use super::skip::{Skip, TOO_LONG, Tried, cannot, too_short};
use crate::worker::driver::{ClDevice, ClObject, address_of, c_string, message_callback};

/// The most room that is given for an answer, whatever the application offered.
const LONGEST_ANSWER: u64 = 64 << 20;
const UNKNOWN_ADDRESS: &str = "it has a device address that is in no known buffer";

/// Stands for the application's callbacks, whose own calls are in the trace.
extern "system" fn ignore() {}

fn number(call: &Call, position: usize) -> u64 {
    call.arg(position).int().unwrap_or(0)
}

pub fn count(call: &Call, position: usize) -> Tried<usize> {
    let count = number(call, position) as u32 as usize;
    (count <= limits::LIST).then_some(count).ok_or(TOO_LONG)
}

/// Fills the frame with the arguments of the call.
#[inline]
pub fn prepare(call: &Call, frame: &mut Frame, resources: &mut Resources) -> Tried<()> {
    frame.start(call.function);
    for (position, (param, value)) in call.function.params().iter().zip(&call.args).enumerate() {
        frame.words[position] = 0;
        match (param.role, value) {
            (role, Value::Int(number)) if is_number(role) => frame.words[position] = *number,
            (Role::Handle(kind), _) => {
                frame.words[position] = resources.objects.get(value.handle(), kind)?.0
            }
            (Role::OutError, _) => _ = frame.room(position, 1),
            (_, Value::Null) => {}
            (role, _) => Pointee {
                call,
                position,
                frame,
                resources,
            }
            .make(role)?,
        }
    }
    if frame.words[0] == 0 {
        without_subject(resources.playback, call, frame)?;
    }
    Ok(())
}

/// A loader finds the driver through a call's first object, and answers itself if there is none.
#[cold]
fn without_subject(playback: &Playback, call: &Call, frame: &mut Frame) -> Tried<()> {
    let has_failed = call.status.is_some_and(|status| status != 0);
    match call.function.subject() {
        Some(Kind::Platform) if !has_failed => frame.words[0] = playback.device.platform().0,
        Some(_) if has_failed => return Err(Skip::AsRecorded),
        Some(_) => return Err(Skip::Unsafe("its first argument is NULL")),
        None if has_failed && call.function.class() == Class::Wait => return Err(Skip::AsRecorded),
        None => {}
    }
    Ok(())
}

/// What one argument points to, which is not null.
struct Pointee<'a, 'r> {
    resources: &'a mut Resources<'r>,
    call: &'a Call,
    position: usize,
    frame: &'a mut Frame,
}

impl Pointee<'_, '_> {
    fn make(&mut self, role: Role) -> Tried<()> {
        let (call, position, frame) = (self.call, self.position, &mut *self.frame);
        let (playback, objects) = (self.resources.playback, &self.resources.objects);
        use Role::*;
        let value = call.arg(position);
        let list = value.list();
        match role {
            KernelArgument(size) => self.kernel_argument(size)?,
            OutInfo(_, size, _) => {
                frame.words[size] = number(call, size).min(LONGEST_ANSWER);
                frame.byte_room(position, frame.words[size] as usize);
            }
            OutUint | OutSize | OutUlong | OutHandle(_) | Opaque => _ = frame.room(position, 1),
            OutHandles(_, room, _)
            | OutFormats(room, _)
            | OutCommands(room)
            | OutStatuses(room)
            | OutWorkSizes(room) => {
                frame.words[room] = frame.words[room].min(limits::LIST as u64);
                frame.room(position, frame.words[room].max(3) as usize);
            }
            Handles(kind, counted) => {
                let room = frame.room(position, list.len());
                for (place, handle) in room.iter_mut().zip(value.handles()) {
                    *place = objects.get(handle, kind)?.0;
                }
                // The loader would go through the first of them.
                if room.first() == Some(&0) && call.function.subject().is_none() {
                    return Err(Skip::Unsafe("a list of objects starts with NULL"));
                }
                if count(call, counted)? > list.len() {
                    return Err(TOO_LONG);
                }
                if kind == Kind::Device {
                    merge_devices(frame, position, counted);
                    if frame.slot(position).len() < list.len() {
                        playback
                            .reporter
                            .adapted("several recorded devices became this one")?;
                    }
                }
            }
            Sizes(counted) | Payloads(counted) | WorkSizes(counted) => {
                frame.list(position, list, count(call, counted)?)
            }
            // The types of updates. The trace holds only those whose type is 0.
            Uints(counted) if call.function == Function::clUpdateMutableCommandsKHR => {
                _ = frame.room(position, count(call, counted)?)
            }
            // Each holds arguments of its own, so they are added afterwards.
            Updates(..) => {}
            DeviceAddress => {
                self.frame.words[position] = match *value {
                    Value::Pointer(buffer, offset) => self.device_address(buffer, offset)?,
                    Value::Int(0) => 0,
                    _ => return Err(cannot(UNKNOWN_ADDRESS)),
                }
            }
            Uints(counted) => {
                let buffer = call.arg(0).handle();
                let here = |point: &u64| objects.sync_points.get(&(buffer, *point)).copied();
                if call.succeeded() && list.iter().any(|point| here(point).is_none()) {
                    return Err(Skip::Missing);
                }
                let points: Vec<_> = list.iter().map(|it| here(it).unwrap_or(u32::MAX)).collect();
                let length = 4 * count(call, counted)?;
                frame.bytes(position, bytemuck::cast_slice(&points), length);
            }
            Triple | BufferRegion(_) => frame.list(position, list, 3),
            Origin(_) => frame.list(position, list, 4),
            Properties if Property::all_in(list).iter().any(Property::is_external) => {
                return Err(cannot("its object is shared with another API"));
            }
            Properties => {
                let mut list = list.to_vec();
                for at in Property::devices_in(&list) {
                    list[at] = objects.get(clrr_format::Handle(list[at]), Kind::Device)?.0;
                }
                frame.list(position, &list, list.len() + 2)
            }
            Partition => frame.list(position, list, list.len() + 2),
            ContextProperties => self.context_properties()?,
            ImageFormat => frame.list(position, &[pair(list, 0)], 1),
            ImageDesc => {
                let memory = clrr_format::Handle(list.get(9).copied().unwrap_or(0));
                let room = frame.room(position, 9);
                room.iter_mut().zip(list).for_each(|(to, from)| *to = *from);
                (room[7], room[8]) = (pair(list, 7), objects.get(memory, Kind::Mem)?.0);
            }
            Text => frame.bytes(position, &playback.trace.content(value)?, 0),
            ExecInfo(name, size) if holds_pointers(number(call, name)) => {
                frame.words[size] = list.len() as u64 / 2 * 8;
                self.pointers(list)?;
            }
            ExecInfo(name, size)
                if number(call, name) == CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT.into() =>
            {
                let Value::List(_) = value else {
                    return Err(cannot(UNKNOWN_ADDRESS));
                };
                let here = |it: &[u64]| self.device_address(clrr_format::Handle(it[0]), it[1]);
                let addresses: Vec<_> = list.chunks_exact(2).map(here).collect::<Tried<_>>()?;
                self.frame.list(position, &addresses, 0);
                self.frame.words[size] = 8 * addresses.len() as u64;
            }
            Bytes(size) | ExecInfo(_, size) => self.content(number(call, size))?,
            Strings(counted, lengths) => self.strings(counted, lengths)?,
            Binaries(counted, lengths) => self.strings(counted, Some(lengths))?,
            Svms(counted) if count(call, counted)? <= list.len() / 2 => {
                for (pair, &size) in list.chunks_exact(2).zip(call.named(Arg::sizes).list()) {
                    objects
                        .allocations
                        .address_in(clrr_format::Handle(pair[0]), pair[1], size)?;
                }
                self.pointers(list)?
            }
            Svms(_) => return Err(TOO_LONG),
            Pattern(size) => self.pattern(number(call, size))?,
            FillColor(_) => self.pattern(16)?,
            HostIn(_) | HostOut(_) | HostInit(..) | HostOrSvmIn(_) | HostOrSvmOut(_) | Svm => {
                self.frame.words[position] = self.memory(role)?
            }
            Mapped(_) => frame.words[position] = self.resources.mapping(call)?.address,
            Callback(CallbackKind::ContextMessage) => frame.words[position] = message_callback(),
            Callback(_) => frame.words[position] = ignore as *const () as u64,
            UserData => frame.words[position] = 1,
            _ => return Err(Skip::Unsafe("an argument is not of its type")),
        }
        Ok(())
    }

    #[inline]
    fn kernel_argument(&mut self, size: usize) -> Tried<()> {
        let (call, length) = (self.call, self.frame.words[size]);
        if let Some(CL_INVALID_MEM_OBJECT | CL_INVALID_SAMPLER | CL_INVALID_DEVICE_QUEUE) =
            call.status
        {
            let why = "its value is not an object of the argument's kind";
            return Err(Skip::Unsafe(why));
        }
        match *call.arg(self.position) {
            Value::Handle(handle) => {
                let object = self
                    .resources
                    .objects
                    .get(handle, handle.kind().unwrap_or(Kind::Mem))?;
                let is_pointer_sized =
                    length == self.resources.playback.process.pointer_size.into();
                self.frame.list(self.position, &[object.0], 0);
                self.frame.words[size] = if is_pointer_sized { 8 } else { length.min(8) };
                return Ok(());
            }
            Value::Bytes(ref bytes) if length == 8 && bytes.iter().any(|&byte| byte != 0) => {
                let (device, kernel) = (self.resources.playback.device, self.frame.subject());
                let state = self.resources.objects.argument_state(call);
                let ask = || takes_a_handle(device, kernel, call, bytes);
                if state.is_some_and(|it| *it.is_handle.get_or_insert_with(ask)) {
                    return Err(Skip::Missing);
                }
            }
            _ => {}
        }
        self.content(length)?;
        let bytes = bytemuck::cast_slice(self.frame.slot(self.position));
        if self.resources.objects.allocations.hold_pointers(bytes) {
            self.resources
                .playback
                .reporter
                .go_blind(call, HAS_POINTERS)?;
        }
        Ok(())
    }

    /// The address on the device of a place in a buffer, for the kernel that the call sets up.
    fn device_address(&self, buffer: Handle, offset: u64) -> Tried<u64> {
        if buffer == Handle::NULL {
            return Ok(0);
        }
        let objects = &self.resources.objects;
        // Contexts may have address spaces of their own, and the recorder took them for one.
        let context = |handle| objects.ancestor(handle, Kind::Context);
        let is_foreign = context(buffer) != context(self.call.arg(0).handle());
        if buffer.kind() != Some(Kind::Mem) || (is_foreign && objects.find(buffer).is_some()) {
            return Err(cannot(UNKNOWN_ADDRESS));
        }
        let (device, object) = (
            self.resources.playback.device,
            objects.get(buffer, Kind::Mem)?,
        );
        let ask = |query| device.number(Function::clGetMemObjectInfo, object, query);
        match ask(CL_MEM_DEVICE_ADDRESS_EXT) {
            Some(start) if Some(offset) < ask(CL_MEM_SIZE) => Ok(start + offset),
            Some(_) => Err(Skip::Unsafe("it reaches past the end of a buffer")),
            None => Err(cannot("this driver gives its buffer no device address")),
        }
    }

    /// The address of host memory, or of a place in shared memory.
    fn memory(&mut self, role: Role) -> Tried<u64> {
        let (call, position, device) = (self.call, self.position, self.resources.playback.device);
        let objects = &self.resources.objects;
        let image = |image| device.image_kind(objects.get(image, Kind::Mem).ok()?);
        let shape = role.extent().and_then(|extent| call.shape(extent, image));
        let size = call.named(Arg::size).int();
        match (call.arg(position), shape) {
            (&Value::Pointer(handle, offset), _)
                if role == Role::Svm || shape.is_some() || size == Some(0) =>
            {
                let length = shape.map(|shape| shape.padded_span() as u64).or(size);
                objects
                    .allocations
                    .address_in(handle, offset, length.unwrap_or(0))
            }
            _ if role == Role::Svm => {
                Err(cannot("it points to memory that OpenCL did not allocate"))
            }
            (_, Some(shape)) => {
                let host = self.resources.host_memory(call, position, shape)?;
                Ok(address_of(&mut self.frame.hosts.push_mut(host).pages[..]))
            }
            _ if matches!(role.extent(), Some(Extent::Linear(_))) && size == Some(0) => {
                Ok(self.frame.room(position, 1).as_ptr() as u64)
            }
            _ => Err(Skip::Unsafe("its sizes describe no region of memory")),
        }
    }

    /// Bytes of which the driver will read `length`.
    #[inline]
    fn content(&mut self, length: u64) -> Tried<()> {
        let (trace, position) = (self.resources.playback.trace, self.position);
        match self.call.arg(position) {
            value if value.content_length().unwrap_or(0) < length => return Err(too_short(value)),
            Value::Bytes(bytes) => self.frame.bytes(position, bytes, 0),
            value => self.frame.bytes(position, &trace.content(value)?, 0),
        }
        Ok(())
    }

    fn pattern(&mut self, length: u64) -> Tried<()> {
        let value = self.call.arg(self.position);
        if length > limits::PIECE as u64 {
            return Err(TOO_LONG);
        }
        if value.content_length().is_none() {
            self.resources.playback.reporter.lack_data(self.call)?;
        }
        let pattern = self.resources.playback.trace.content(value)?;
        self.frame.bytes(self.position, &pattern, length as usize);
        Ok(())
    }

    /// `lengths` is the position of the argument that says how much of each the driver reads.
    fn strings(&mut self, counted: usize, lengths: Option<usize>) -> Tried<()> {
        let (call, position) = (self.call, self.position);
        let parts = self.resources.playback.trace.parts(call.arg(position))?;
        let lengths = lengths.map_or(&[][..], |lengths| call.arg(lengths).list());
        let overruns = |(part, &length): (&Option<BString>, &u64)| {
            part.as_ref().is_some_and(|part| length > part.len() as u64)
        };
        if count(call, counted)? > parts.len() || parts.iter().zip(lengths).any(overruns) {
            return Err(too_short(call.arg(position)));
        }
        let texts = parts.into_iter().map(|part| Some(c_string(&part?)));
        self.frame.texts(position, texts);
        Ok(())
    }

    fn pointers(&mut self, pairs: &[u64]) -> Tried<()> {
        let room = self.frame.room(self.position, pairs.len() / 2);
        for (place, pair) in room.iter_mut().zip(pairs.chunks_exact(2)) {
            if Handle(pair[0]) != Handle::NULL {
                *place =
                    self.resources
                        .objects
                        .allocations
                        .address_in(Handle(pair[0]), pair[1], 0)?;
            }
        }
        Ok(())
    }

    /// Values of other keys than these may be pointers into the application, so none is passed on.
    fn context_properties(&mut self) -> Tried<()> {
        let (
            call,
            Playback {
                device, reporter, ..
            },
        ) = (self.call, self.resources.playback);
        let is_offered = |key| match u32::try_from(key) {
            Ok(CL_CONTEXT_TERMINATE_KHR) => device.has("cl_khr_terminate_context"),
            Ok(CL_CONTEXT_MEMORY_INITIALIZE_KHR) => device.has("cl_khr_initialize_memory"),
            _ => false,
        };
        let (objects, mut kept) = (&self.resources.objects, Vec::new());
        for pair in call.arg(self.position).list().chunks_exact(2) {
            match pair[0] as cl_context_properties {
                CL_CONTEXT_PLATFORM => {
                    kept.extend([pair[0], objects.get(Handle(pair[1]), Kind::Platform)?.0])
                }
                CL_CONTEXT_INTEROP_USER_SYNC => kept.extend(pair),
                _ if is_offered(pair[0]) => kept.extend(pair),
                _ if call.succeeded() => {
                    reporter.adapted(format!("the context property {:#x} was left out", pair[0]))?
                }
                _ => return Err(Skip::Unsafe("a context property may be a pointer")),
            }
        }
        self.frame.list(self.position, &kept, 0);
        Ok(())
    }
}

#[inline]
fn is_number(role: Role) -> bool {
    use Role::*;
    matches!(
        role,
        Uint | Int | Size | Bool | Blocking | Enum | Query | ExecutionStatus | Flags(_)
    )
}

fn holds_pointers(name: u64) -> bool {
    [
        CL_KERNEL_EXEC_INFO_SVM_PTRS,
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL,
    ]
    .contains(&(name as u32))
}

/// Two 32-bit fields as one word.
pub fn pair(list: &[u64], first: usize) -> u64 {
    let field = |at: usize| list.get(at).map_or(0, |&field| field as u32);
    bytemuck::cast([field(first), field(first + 1)])
}

/// Several recorded devices are one here, and a list may name it only once.
fn merge_devices(frame: &mut Frame, position: usize, counted: usize) {
    let mut devices = frame.slot(position).to_vec();
    devices.dedup();
    frame.words[counted] = frame.words[counted].min(devices.len() as u64);
    frame.list(position, &devices, 0);
}

/// A stale handle is recorded as plain bytes, so only the driver can tell it from a number.
fn takes_a_handle(device: &ClDevice, kernel: ClObject, call: &Call, value: &[u8]) -> bool {
    let index = number(call, 1);
    let subject = [kernel, ClObject(index)];
    let about = |query| device.info(Function::clGetKernelArgInfo, &subject, query);
    let space = about(CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if let (Ok(space), Ok(name)) = (space, about(CL_KERNEL_ARG_TYPE_NAME)) {
        let spaces = [CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_CONSTANT];
        return spaces.iter().any(|it| space == it.to_ne_bytes()) || name == b"sampler_t\0";
    }
    // No address has its top bits set, and nearly every `double` has.
    let could_be_an_address = !call.succeeded() || value.ends_with(&[0, 0]);
    let words = [kernel.0, index, 8, 0];
    // SAFETY: a null value is allowed, and accepted only for memory.
    could_be_an_address && unsafe { device.call(Function::clSetKernelArg, &words) }.is_ok()
}
