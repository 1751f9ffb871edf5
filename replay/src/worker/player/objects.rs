//! The driver's objects, by recorded handle. Only those that are certainly alive are here.

use clrr_format::api::{Arg, Class, Function, Kind};
use clrr_format::{Call, Handle, Value};
use opencl_sys::CL_SUCCESS;
use rustc_hash::FxHashMap;

use super::allocations::Allocations;
use super::frame::Frame;
use super::kernel::{ArgumentState, Kernel, Passed};
use super::playback::Playback;
use super::queues::Queues;
use super::skip::{Skip, Tried};
use super::types::ArgumentTypes;
use crate::compare::Element;
use crate::report::Argument;
use crate::worker::driver::ClObject;

const MOST_ARGUMENTS: u64 = 1 << 16;

/// The application may go on using an object that it has released, while another depends on it.
/// Drivers differ on when that holds, so the last reference is kept until none does.
struct Kept {
    object: ClObject,
    /// The application's. With none, the driver still counts the one that is kept.
    references: u32,
    dependents: u32,
    parent: Handle,
}

pub struct LiveObjects<'a> {
    pub playback: &'a Playback<'a>,
    pub queues: Queues<'a>,
    pub allocations: Allocations,
    types: ArgumentTypes<'a>,
    entries: FxHashMap<Handle, Kept>,
    /// The mutable commands of each command buffer, which end with it.
    commands: FxHashMap<Handle, Vec<Handle>>,
    /// This driver's sync points, by command buffer and recorded sync point.
    pub sync_points: FxHashMap<(Handle, u64), u32>,
    kernels: FxHashMap<Handle, Kernel>,
    /// The latest launch that was given each buffer, image or allocation.
    uses: FxHashMap<Handle, Passed>,
}

impl<'a> LiveObjects<'a> {
    pub fn new(playback: &'a Playback) -> Self {
        LiveObjects {
            playback,
            queues: Queues::new(playback),
            allocations: Allocations::default(),
            types: ArgumentTypes::new(playback),
            entries: FxHashMap::default(),
            commands: FxHashMap::default(),
            sync_points: FxHashMap::default(),
            kernels: FxHashMap::default(),
            uses: FxHashMap::default(),
        }
    }

    /// Every recorded platform and device stands for the chosen one.
    #[inline]
    pub fn get(&self, handle: Handle, kind: Kind) -> Tried<ClObject> {
        if handle == Handle::NULL {
            return Ok(ClObject(0));
        }
        if handle.kind() != Some(kind) {
            return Err(Skip::Missing);
        }
        match (self.entries.get(&handle), kind) {
            (Some(entry), _) => Ok(entry.object),
            (None, Kind::Platform) => Ok(self.playback.device.platform()),
            (None, Kind::Device) => Ok(self.playback.device.id),
            (None, _) => Err(Skip::Missing),
        }
    }

    pub fn find(&self, handle: Handle) -> Option<ClObject> {
        self.entries.get(&handle).map(|entry| entry.object)
    }

    /// The handle, then its parent, and so on.
    fn lineage(&self, handle: Handle) -> impl Iterator<Item = Handle> {
        let parent = |handle: &Handle| Some(self.entries.get(handle)?.parent);
        std::iter::successors(Some(handle), parent)
    }

    pub fn ancestor(&self, handle: Handle, kind: Kind) -> Handle {
        let found = self.lineage(handle).find(|it| it.kind() == Some(kind));
        found.unwrap_or_default()
    }

    /// The buffer that a sub-buffer is part of, or else the handle itself.
    fn root(&self, handle: Handle) -> Handle {
        let alike = self
            .lineage(handle)
            .take_while(|it| it.kind() == handle.kind());
        alike.last().unwrap_or(handle)
    }

    /// Takes what the driver made. If the recording has no such object, it is released again.
    pub fn adopt(&mut self, handle: Handle, kind: Kind, object: ClObject, parent: Handle) -> bool {
        if object.0 == 0 {
            return false;
        }
        if handle.kind() != Some(kind) || self.entries.contains_key(&handle) {
            self.playback.device.release(kind, object);
            return false;
        }
        let entry = Kept {
            object,
            references: 1,
            dependents: 0,
            parent: Some(parent).filter(|&it| self.hold(it)).unwrap_or_default(),
        };
        self.entries.insert(handle, entry);
        self.queues
            .all
            .extend((kind == Kind::Queue).then_some(object));
        true
    }

    /// Issues a command. With `is_followed`, also returns a reference of our own to its event.
    pub fn submit(
        &mut self,
        call: &Call,
        frame: &mut Frame,
        is_followed: bool,
    ) -> Tried<(i32, Option<ClObject>)> {
        if let Some(position) = frame.function.position(Arg::event).filter(|_| is_followed) {
            frame.room(position, 1);
        }
        let status = self.playback.invoke(frame)?;
        let event = ClObject(frame.output(Arg::event));
        if status != CL_SUCCESS || event.0 == 0 {
            return Ok((status, None));
        }
        let followed = is_followed && self.playback.device.retain_event(event);
        let handle = call.named_output(Arg::event).handle();
        self.adopt(handle, Kind::Event, event, call.arg(0).handle());
        Ok((status, followed.then_some(event)))
    }

    /// Takes the commands and the sync point that a call has put in `buffer`, or copied there.
    pub fn commands_made(&mut self, call: &Call, buffer: Handle, frame: &Frame) {
        if let Some(recorded) = call.named_output(Arg::sync_point).int() {
            let here = frame.output(Arg::sync_point) as u32;
            self.sync_points.insert((buffer, recorded), here);
        }
        let command = call.named_output(Arg::mutable_handle).handle();
        let kernel = call.named(Arg::kernel).handle();
        self.adopt_command(buffer, command, frame.output(Arg::mutable_handle), kernel);
        if let Some(position) = call.function.position(Arg::handles_ret) {
            let copies = call.output(position).handles().zip(frame.slot(position));
            for ((copy, &object), original) in copies.zip(call.named(Arg::handles).handles()) {
                self.adopt_command(buffer, copy, object, self.ancestor(original, Kind::Kernel));
            }
        }
    }

    fn adopt_command(&mut self, buffer: Handle, command: Handle, object: u64, kernel: Handle) {
        if self.adopt(command, Kind::MutableCommand, ClObject(object), kernel) {
            self.commands.entry(buffer).or_default().push(command);
        }
    }

    /// A queue of the worker's own in the context of `handle`.
    pub fn own_queue(&mut self, handle: Handle) -> Tried<ClObject> {
        let handle = self.ancestor(handle, Kind::Context);
        let context = self.find(handle).ok_or(Skip::Missing)?;
        self.queues.own_in(handle, context)
    }

    pub fn kernel(&self, handle: Handle) -> Option<&Kernel> {
        self.kernels.get(&handle)
    }

    /// A clone of `original` has its arguments too.
    pub fn add_kernel(&mut self, handle: Handle, kernel: Kernel, original: Handle) {
        let kernel = self.kernel(original).cloned().unwrap_or(kernel);
        kernel.held().for_each(|held| _ = self.hold(held));
        self.kernels.insert(handle, kernel);
    }

    pub fn release_kernels(&mut self) {
        for kernel in self.kernels.keys().copied().collect::<Vec<_>>() {
            self.discard(kernel);
        }
    }

    /// Of the argument that `call` sets.
    #[inline]
    pub fn argument_state(&mut self, call: &Call) -> Option<&mut ArgumentState> {
        let index = call.arg(1).int().filter(|&index| index < MOST_ARGUMENTS)? as usize;
        let arguments = &mut self.kernels.get_mut(&call.arg(0).handle())?.arguments;
        if arguments.len() <= index {
            arguments.resize_with(index + 1, ArgumentState::default);
        }
        arguments.get_mut(index)
    }

    /// `is_set` is whether the driver took the value.
    #[inline]
    pub fn argument_set(&mut self, call: &Call, is_set: bool) {
        if call.function == Function::clSetKernelExecInfo || !(is_set || call.succeeded()) {
            return;
        }
        let Some(state) = self.argument_state(call) else {
            return;
        };
        state.is_lost = !is_set;
        let value = call.arg(call.function.params().len() - 1);
        if is_set && state.value != *value {
            let old = std::mem::replace(&mut state.value, value.clone());
            if let Value::Handle(new) = value {
                self.hold(*new);
            }
            if let Value::Handle(old) = old {
                self.let_go(old);
            }
        }
    }

    /// Notes the launch as the latest use of its memory, and returns its kernel's row.
    pub fn note_launch(&mut self, call: u64, handle: Handle) -> Tried<Option<usize>> {
        let Some(kernel) = self.kernels.get(&handle) else {
            return Ok(None);
        };
        if kernel.arguments.iter().any(|state| state.is_lost) {
            return Err(Skip::Missing);
        }
        for (memory, passed) in kernel.memory(call, handle) {
            self.find(memory).ok_or(Skip::Missing)?;
            if self.playback.process.has_data {
                self.uses.insert(self.root(memory), passed);
            }
        }
        Ok(Some(kernel.row))
    }

    pub fn last_use(&self, memory: Handle) -> Option<&Passed> {
        self.uses.get(&self.root(memory))
    }

    /// The argument's name and type, and what `memory` holds by that or by its channels.
    pub fn describe(&self, passed: &Passed, memory: Handle) -> (Argument, Element) {
        let (argument, element) = self.types.argument(passed, self.find(passed.kernel));
        (argument, self.channel_of(memory).unwrap_or(element))
    }

    pub fn channel_of(&self, memory: Handle) -> Option<Element> {
        self.types.channel_of(self.get(memory, Kind::Mem).ok()?)
    }

    /// A copy holds what its source held.
    pub fn note_copy(&mut self, source: Handle, copy: Handle) {
        if let Some(passed) = self.last_use(source) {
            self.uses.insert(self.root(copy), passed.clone());
        }
    }

    /// Puts another program in the place of one.
    pub fn replace_program(&mut self, handle: Handle, program: ClObject) {
        let Some(entry) = self.entries.get_mut(&handle) else {
            return;
        };
        for _ in 0..entry.references.max(1) {
            let _ = self.playback.device.on(Function::clRetainProgram, program);
            let _ = self
                .playback
                .device
                .on(Function::clReleaseProgram, entry.object);
        }
        entry.object = program;
        self.playback.device.release(Kind::Program, program);
    }

    /// Retains or releases. The driver hears of it unless the reference is the one that is kept.
    pub fn count_reference(&mut self, call: &Call, frame: &mut Frame) -> Tried<i32> {
        let handle = call.arg(0).handle();
        // Sub-devices are kept to the end, and root devices are not counted.
        if handle.kind() == Some(Kind::Device) {
            return Err(Skip::AsRecorded);
        }
        self.queues.release_own(handle);
        let entry = self.entries.get_mut(&handle).ok_or(Skip::Missing)?;
        let reaches_driver = if call.function.class() == Class::Retain {
            entry.references += 1;
            entry.references > 1
        } else {
            entry.references = entry.references.checked_sub(1).ok_or(Skip::Missing)?;
            entry.references > 0 || entry.dependents == 0
        };
        if !reaches_driver {
            return Ok(CL_SUCCESS);
        }
        let status = self.playback.invoke(frame)?;
        if entry.references == 0 {
            self.forget(handle);
        }
        Ok(status)
    }

    /// Gives back the reference that is kept.
    fn discard(&mut self, handle: Handle) {
        if let (Some(object), Some(kind)) = (self.find(handle), handle.kind()) {
            self.playback.device.release(kind, object);
        }
        self.forget(handle);
    }

    pub fn forget(&mut self, handle: Handle) {
        let Some(entry) = self.entries.remove(&handle) else {
            return;
        };
        self.queues.all.retain(|&queue| queue != entry.object);
        self.uses.remove(&handle);
        let kernel = self.kernels.remove(&handle);
        for held in kernel.iter().flat_map(Kernel::held) {
            self.let_go(held);
        }
        for command in self.commands.remove(&handle).unwrap_or_default() {
            self.forget(command);
        }
        self.let_go(entry.parent);
    }

    /// Keeps an object alive until [`LiveObjects::let_go`]. Returns whether it is there.
    pub fn hold(&mut self, handle: Handle) -> bool {
        let entry = self.entries.get_mut(&handle);
        entry.map(|entry| entry.dependents += 1).is_some()
    }

    pub fn let_go(&mut self, handle: Handle) {
        let Some(entry) = self.entries.get_mut(&handle) else {
            return;
        };
        entry.dependents = entry.dependents.saturating_sub(1);
        if entry.dependents == 0 && entry.references == 0 {
            self.discard(handle);
        }
    }
}
