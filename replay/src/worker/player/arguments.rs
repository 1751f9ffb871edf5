//! Recorded values as arguments, by their roles. Nothing recorded is trusted as a pointer or a size.

use bstr::BString;
use clrr_format::api::{Arg, CallbackKind, Class, Function, Kind, Property, Role};
use clrr_format::{Call, Handle, Value, limits};
use opencl_sys::*;

use super::frame::Frame;
use super::memory::unknown_address;
use super::{Player, Skip, Tried};
use crate::worker::driver::{c_string, message_callback};

/// The most room that is given for an answer, whatever the application offered.
const LONGEST_ANSWER: u64 = 64 << 20;
const TOO_LONG: Skip = Skip::Unsafe("a count or a size is larger than what was recorded");

pub(super) fn too_short(value: &Value) -> Skip {
    match value {
        Value::Opaque => {
            Skip::Unsafe("the trace does not hold what it was given, as after `clrr scrub`")
        }
        _ => TOO_LONG,
    }
}

/// Stands for the application's callbacks, whose own calls are in the trace.
extern "system" fn ignore() {}

fn number(call: &Call, position: usize) -> u64 {
    call.arg(position).int().unwrap_or(0)
}

fn count(call: &Call, position: usize) -> Tried<usize> {
    let count = number(call, position) as u32 as usize;
    (count <= limits::LIST).then_some(count).ok_or(TOO_LONG)
}

impl Player<'_> {
    #[inline]
    pub(super) fn prepare(&mut self, call: &Call, frame: &mut Frame) -> Tried<()> {
        frame.start(call.function);
        for (position, (param, value)) in call.function.params().iter().zip(&call.args).enumerate()
        {
            frame.words[position] = 0;
            match (param.role, value) {
                (role, Value::Int(number)) if is_number(role) => frame.words[position] = *number,
                (Role::Handle(kind), _) => {
                    frame.words[position] = self.objects.get(value.handle(), kind)?.0
                }
                (Role::OutError, _) => _ = frame.room(position, 1),
                (_, Value::Null) => {}
                (role, _) => self.pointer(call, position, role, frame)?,
            }
        }
        if frame.words[0] == 0 {
            self.without_subject(call, frame)?;
        }
        Ok(())
    }

    /// A loader finds the driver through a call's first object, and answers itself if there is none.
    #[cold]
    fn without_subject(&self, call: &Call, frame: &mut Frame) -> Tried<()> {
        let has_failed = call.status.is_some_and(|status| status != 0);
        match call.function.subject() {
            Some(Kind::Platform) if !has_failed => frame.words[0] = self.device.platform().0,
            Some(_) if has_failed => return Err(Skip::AsRecorded),
            Some(_) => return Err(Skip::Unsafe("its first argument is NULL")),
            None if has_failed && call.function.class() == Class::Wait => {
                return Err(Skip::AsRecorded);
            }
            None => {}
        }
        Ok(())
    }

    /// Makes what a pointer that is not null points to.
    fn pointer(
        &mut self,
        call: &Call,
        position: usize,
        role: Role,
        frame: &mut Frame,
    ) -> Tried<()> {
        use Role::*;
        let value = call.arg(position);
        let list = value.list();
        match role {
            KernelArgument(size) => self.kernel_argument(call, position, size, frame)?,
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
                    *place = self.objects.get(handle, kind)?.0;
                }
                // The loader would go through the first of them.
                if room.first() == Some(&0) && call.function.subject().is_none() {
                    return Err(Skip::Unsafe("a list of objects starts with NULL"));
                }
                (count(call, counted)? <= list.len())
                    .then_some(())
                    .ok_or(TOO_LONG)?;
                if kind == Kind::Device {
                    merge_devices(frame, position, counted);
                    if frame.slot(position).len() < list.len() {
                        self.findings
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
            Updates(counted, _) => self.updates(call, position, count(call, counted)?, frame)?,
            DeviceAddress => {
                frame.words[position] = match *value {
                    Value::Pointer(buffer, offset) => self.device_address(call, buffer, offset)?,
                    Value::Int(0) => 0,
                    _ => return Err(unknown_address()),
                }
            }
            Uints(counted) => {
                let buffer = call.arg(0).handle();
                let here = |point: &u64| self.sync_points.get(&(buffer, *point)).copied();
                if call.succeeded() && list.iter().any(|point| here(point).is_none()) {
                    return Err(Skip::Missing);
                }
                let points: Vec<_> = list.iter().map(|it| here(it).unwrap_or(u32::MAX)).collect();
                frame.bytes(
                    position,
                    bytemuck::cast_slice(&points),
                    4 * count(call, counted)?,
                );
            }
            Triple | BufferRegion(_) => frame.list(position, list, 3),
            Origin(_) => frame.list(position, list, 4),
            Properties if Property::all_in(list).iter().any(Property::is_external) => {
                return Err(Skip::Cannot("its object is shared with another API".into()));
            }
            Properties => {
                let mut list = list.to_vec();
                for at in Property::devices_in(&list) {
                    list[at] = self
                        .objects
                        .get(clrr_format::Handle(list[at]), Kind::Device)?
                        .0;
                }
                frame.list(position, &list, list.len() + 2)
            }
            Partition => frame.list(position, list, list.len() + 2),
            ContextProperties => self.context_properties(call, position, frame)?,
            ImageFormat => frame.list(position, &[pair(list, 0)], 1),
            ImageDesc => {
                let memory = clrr_format::Handle(list.get(9).copied().unwrap_or(0));
                let room = frame.room(position, 9);
                room.iter_mut().zip(list).for_each(|(to, from)| *to = *from);
                (room[7], room[8]) = (pair(list, 7), self.objects.get(memory, Kind::Mem)?.0);
            }
            Text => frame.bytes(position, &self.trace.content(value)?, 0),
            Bytes(size) => self.content(value, position, number(call, size), frame)?,
            Strings(counted, lengths) => self.strings(call, position, counted, lengths, frame)?,
            Binaries(counted, lengths) => {
                self.strings(call, position, counted, Some(lengths), frame)?
            }
            ExecInfo(name, size) if holds_pointers(number(call, name)) => {
                self.pointers(list, position, frame)?;
                frame.words[size] = list.len() as u64 / 2 * 8;
            }
            ExecInfo(name, size)
                if number(call, name) == CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT.into() =>
            {
                let Value::List(_) = value else {
                    return Err(unknown_address());
                };
                let here = |&[buffer, offset]: &[u64; 2]| {
                    self.device_address(call, clrr_format::Handle(buffer), offset)
                };
                let addresses: Vec<_> =
                    list.as_chunks().0.iter().map(here).collect::<Tried<_>>()?;
                frame.list(position, &addresses, 0);
                frame.words[size] = 8 * addresses.len() as u64;
            }
            ExecInfo(_, size) => self.content(value, position, number(call, size), frame)?,
            Svms(counted) if count(call, counted)? <= list.len() / 2 => {
                for (pair, &size) in list.chunks_exact(2).zip(call.named(Arg::sizes).list()) {
                    self.address_in(clrr_format::Handle(pair[0]), pair[1], size)?;
                }
                self.pointers(list, position, frame)?
            }
            Svms(_) => return Err(TOO_LONG),
            Pattern(size) => self.pattern(call, position, number(call, size), frame)?,
            FillColor(_) => self.pattern(call, position, 16, frame)?,
            HostIn(_) | HostOut(_) | HostInit(..) | HostOrSvmIn(_) | HostOrSvmOut(_) | Svm => {
                self.memory_argument(call, position, role, frame)?
            }
            Mapped(_) => frame.words[position] = self.mapped_address(call)?,
            Callback(CallbackKind::ContextMessage) => frame.words[position] = message_callback(),
            Callback(_) => frame.words[position] = ignore as *const () as u64,
            UserData => frame.words[position] = 1,
            _ => return Err(Skip::Unsafe("an argument is not of its type")),
        }
        Ok(())
    }

    /// Bytes of which the driver will read `length`.
    #[inline]
    pub(super) fn content(
        &self,
        value: &Value,
        position: usize,
        length: u64,
        frame: &mut Frame,
    ) -> Tried<()> {
        match value {
            _ if value.content_length().unwrap_or(0) < length => return Err(too_short(value)),
            Value::Bytes(bytes) => frame.bytes(position, bytes, 0),
            _ => frame.bytes(position, &self.trace.content(value)?, 0),
        }
        Ok(())
    }

    fn pattern(
        &mut self,
        call: &Call,
        position: usize,
        length: u64,
        frame: &mut Frame,
    ) -> Tried<()> {
        let value = call.arg(position);
        if length > limits::PIECE as u64 {
            return Err(TOO_LONG);
        }
        if value.content_length().is_none() {
            self.lack_data(call)?;
        }
        frame.bytes(position, &self.trace.content(value)?, length as usize);
        Ok(())
    }

    /// `lengths` is the position of the argument that says how much of each the driver reads.
    fn strings(
        &self,
        call: &Call,
        position: usize,
        counted: usize,
        lengths: Option<usize>,
        frame: &mut Frame,
    ) -> Tried<()> {
        let parts = self.trace.parts(call.arg(position))?;
        let lengths = lengths.map_or(&[][..], |lengths| call.arg(lengths).list());
        let overruns = |(part, &length): (&Option<BString>, &u64)| {
            part.as_ref().is_some_and(|part| length > part.len() as u64)
        };
        if count(call, counted)? > parts.len() || parts.iter().zip(lengths).any(overruns) {
            return Err(too_short(call.arg(position)));
        }
        let mut pointers = vec![0; parts.len()];
        for (pointer, part) in pointers.iter_mut().zip(&parts) {
            if let Some(text) = part.as_ref().map(|part| c_string(part)) {
                *pointer = text.as_ptr() as u64;
                frame.texts.push(text);
            }
        }
        frame.list(position, &pointers, 0);
        Ok(())
    }

    fn pointers(&self, pairs: &[u64], position: usize, frame: &mut Frame) -> Tried<()> {
        let room = frame.room(position, pairs.len() / 2);
        for (place, pair) in room.iter_mut().zip(pairs.chunks_exact(2)) {
            if Handle(pair[0]) != Handle::NULL {
                *place = self.address_in(Handle(pair[0]), pair[1], 0)?;
            }
        }
        Ok(())
    }

    /// Values of other keys than these may be pointers into the application, so none is passed on.
    fn context_properties(&mut self, call: &Call, position: usize, frame: &mut Frame) -> Tried<()> {
        let device = self.device;
        let is_offered = |key| match u32::try_from(key) {
            Ok(CL_CONTEXT_TERMINATE_KHR) => device.has("cl_khr_terminate_context"),
            Ok(CL_CONTEXT_MEMORY_INITIALIZE_KHR) => device.has("cl_khr_initialize_memory"),
            _ => false,
        };
        let mut kept = Vec::new();
        for pair in call.arg(position).list().chunks_exact(2) {
            match pair[0] as cl_context_properties {
                CL_CONTEXT_PLATFORM => kept.extend([
                    pair[0],
                    self.objects.get(Handle(pair[1]), Kind::Platform)?.0,
                ]),
                CL_CONTEXT_INTEROP_USER_SYNC => kept.extend(pair),
                _ if is_offered(pair[0]) => kept.extend(pair),
                _ if call.succeeded() => self
                    .findings
                    .adapted(format!("the context property {:#x} was left out", pair[0]))?,
                _ => return Err(Skip::Unsafe("a context property may be a pointer")),
            }
        }
        frame.list(position, &kept, 0);
        Ok(())
    }

    /// Version 0.9.5 of the extension changed the arguments of its commands.
    pub(super) fn check_command_buffer_version(&self, function: Function) -> Tried<()> {
        if function.subject() != Some(Kind::CommandBuffer) {
            return Ok(());
        }
        let query = CL_DEVICE_EXTENSIONS_WITH_VERSION;
        let listed = self
            .device
            .info(Function::clGetDeviceInfo, &[self.device.id], query);
        let listed = listed.unwrap_or_default();
        let mut entries = listed.chunks_exact(size_of::<cl_name_version>());
        let entry = entries.find(|entry| entry[4..].starts_with(b"cl_khr_command_buffer\0"));
        let version = entry
            .and_then(<[u8]>::first_chunk)
            .copied()
            .map(u32::from_ne_bytes);
        match function.for_command_buffer_version(version.unwrap_or(0)) == function {
            true => Ok(()),
            false => Err(Skip::Cannot(
                "this driver has another version of cl_khr_command_buffer".into(),
            )),
        }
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
pub(super) fn pair(list: &[u64], first: usize) -> u64 {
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
