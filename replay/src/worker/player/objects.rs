//! The driver's objects, by recorded handle. Only those that are certainly alive are here.

use clrr_format::Handle;
use clrr_format::api::{Function, Kind};
use rustc_hash::FxHashMap;

use super::kernels::{Kernel, Use};
use super::{Skip, Tried};
use crate::worker::driver::{Device, Object};

/// The application may go on using an object that it has released, while another depends on it.
/// Drivers differ on when that holds, so the last reference is kept until none does.
struct Entry {
    object: Object,
    /// The application's. With none, the driver still counts the one that is kept.
    references: u32,
    dependents: u32,
    parent: Handle,
}

pub struct Objects<'a> {
    device: &'a Device,
    entries: FxHashMap<Handle, Entry>,
    /// The mutable commands of each command buffer, which end with it.
    commands: FxHashMap<Handle, Vec<Handle>>,
    pub queues: Vec<Object>,
    pub kernels: FxHashMap<Handle, Kernel>,
    /// The latest launch that was given each buffer, image or allocation.
    pub uses: FxHashMap<Handle, Use>,
}

fn release_function(kind: Kind) -> Option<Function> {
    Some(match kind {
        Kind::Context => Function::clReleaseContext,
        Kind::Queue => Function::clReleaseCommandQueue,
        Kind::Mem => Function::clReleaseMemObject,
        Kind::Sampler => Function::clReleaseSampler,
        Kind::Program => Function::clReleaseProgram,
        Kind::Kernel => Function::clReleaseKernel,
        Kind::Event => Function::clReleaseEvent,
        Kind::CommandBuffer => Function::clReleaseCommandBufferKHR,
        Kind::Semaphore => Function::clReleaseSemaphoreKHR,
        Kind::Platform | Kind::Device | Kind::Mapping | Kind::Svm | Kind::MutableCommand => {
            return None;
        }
    })
}

impl<'a> Objects<'a> {
    pub fn new(device: &'a Device) -> Self {
        Objects {
            device,
            entries: FxHashMap::default(),
            commands: FxHashMap::default(),
            queues: Vec::new(),
            kernels: FxHashMap::default(),
            uses: FxHashMap::default(),
        }
    }

    /// Every recorded platform and device stands for the chosen one.
    #[inline]
    pub fn get(&self, handle: Handle, kind: Kind) -> Tried<Object> {
        if handle == Handle::NULL {
            return Ok(Object(0));
        }
        if handle.kind() != Some(kind) {
            return Err(Skip::Missing);
        }
        match (self.entries.get(&handle), kind) {
            (Some(entry), _) => Ok(entry.object),
            (None, Kind::Platform) => Ok(self.device.platform()),
            (None, Kind::Device) => Ok(self.device.id),
            (None, _) => Err(Skip::Missing),
        }
    }

    pub fn find(&self, handle: Handle) -> Option<Object> {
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
    pub fn root(&self, handle: Handle) -> Handle {
        let alike = self
            .lineage(handle)
            .take_while(|it| it.kind() == handle.kind());
        alike.last().unwrap_or(handle)
    }

    /// Takes what the driver made. If the recording has no such object, it is released again.
    pub fn adopt(&mut self, handle: Handle, kind: Kind, object: Object, parent: Handle) -> bool {
        if object.0 == 0 {
            return false;
        }
        if handle.kind() != Some(kind) || self.entries.contains_key(&handle) {
            self.give_back(kind, object);
            return false;
        }
        let entry = Entry {
            object,
            references: 1,
            dependents: 0,
            parent: if self.hold(parent) {
                parent
            } else {
                Handle::NULL
            },
        };
        self.entries.insert(handle, entry);
        self.queues.extend((kind == Kind::Queue).then_some(object));
        true
    }

    pub fn adopt_command(
        &mut self,
        buffer: Handle,
        command: Handle,
        object: Object,
        kernel: Handle,
    ) {
        if self.adopt(command, Kind::MutableCommand, object, kernel) {
            self.commands.entry(buffer).or_default().push(command);
        }
    }

    /// Puts another program in the place of one.
    pub fn replace_program(&mut self, handle: Handle, program: Object) {
        let Some(entry) = self.entries.get_mut(&handle) else {
            return;
        };
        for _ in 0..entry.references.max(1) {
            let _ = self.device.on(Function::clRetainProgram, program);
            let _ = self.device.on(Function::clReleaseProgram, entry.object);
        }
        entry.object = program;
        self.give_back(Kind::Program, program);
    }

    pub fn give_back(&self, kind: Kind, object: Object) {
        let _ = release_function(kind).map(|release| self.device.on(release, object));
    }

    /// Returns whether the driver is to hear of it.
    pub fn retain(&mut self, handle: Handle) -> bool {
        self.entries.get_mut(&handle).is_some_and(|entry| {
            entry.references += 1;
            entry.references > 1
        })
    }

    /// Returns whether the driver is to hear of it, or `None` if there is no reference to give up.
    pub fn release(&mut self, handle: Handle) -> Option<bool> {
        let entry = self.entries.get_mut(&handle)?;
        entry.references = entry.references.checked_sub(1)?;
        Some(entry.references > 0 || entry.dependents == 0)
    }

    /// Follows a release that the driver has heard of.
    pub fn forget_if_released(&mut self, handle: Handle) {
        if self
            .entries
            .get(&handle)
            .is_some_and(|it| it.references == 0)
        {
            self.forget(handle);
        }
    }

    pub fn forget(&mut self, handle: Handle) {
        let Some(entry) = self.entries.remove(&handle) else {
            return;
        };
        self.queues.retain(|&queue| queue != entry.object);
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

    /// Keeps an object alive until [`Objects::let_go`]. Returns whether it is there.
    pub fn hold(&mut self, handle: Handle) -> bool {
        let entry = self.entries.get_mut(&handle);
        entry.map(|entry| entry.dependents += 1).is_some()
    }

    pub fn let_go(&mut self, handle: Handle) {
        let (Some(entry), Some(kind)) = (self.entries.get_mut(&handle), handle.kind()) else {
            return;
        };
        entry.dependents = entry.dependents.saturating_sub(1);
        if entry.dependents == 0 && entry.references == 0 {
            let object = entry.object;
            self.give_back(kind, object);
            self.forget(handle);
        }
    }
}
