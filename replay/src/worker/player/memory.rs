//! Host memory and shared virtual memory.

use std::collections::BTreeMap;

use clrr_format::api::{Arg, Extent, Function, ImageKind, Kind, Role, Shape};
use clrr_format::{Call, Handle, Value, limits};
use memmap2::MmapMut;
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::frame::{Frame, Host};
use super::transfers::Mapping;
use super::{Player, Skip, Tried};
use crate::worker::driver::{Device, Object, address_of};

/// How much used host memory is kept for the next transfers, as new pages are slow.
const SPARE_BLOCKS: usize = 4;
const SPARE_BYTES: usize = 128 << 20;

/// Host memory that starts on a page, as drivers like it.
pub type Block = MmapMut;

pub struct Allocation {
    pub length: u64,
    pub is_usm: bool,
    recorded_address: u64,
}

#[derive(Default)]
pub struct Memory {
    spare: Vec<Block>,
    pub allocations: FxHashMap<Handle, Allocation>,
    /// Where those lay in the recorded process, as ends by starts.
    recorded_ranges: BTreeMap<u64, u64>,
    /// By mapping, or by allocation and offset.
    pub mappings: FxHashMap<(Handle, u64), Mapping>,
    /// A queue of the worker's own in each context that needed one.
    pub queues: FxHashMap<Handle, Object>,
}

impl Memory {
    pub fn keep_spare(&mut self, block: Block) {
        self.spare.push(block);
        while self.spare.len() > SPARE_BLOCKS
            || self.spare.iter().map(|block| block.len()).sum::<usize>() > SPARE_BYTES
        {
            self.spare.remove(0);
        }
    }

    /// A block of at least this length, and whether it is all zeros.
    fn block(&mut self, length: usize) -> Tried<(Block, bool)> {
        let fits =
            |block: &Block| (length..=length.saturating_mul(2).max(1 << 16)).contains(&block.len());
        match self.spare.iter().position(fits) {
            Some(position) => Ok((self.spare.remove(position), false)),
            None => match Block::map_anon(length.max(4096)) {
                Ok(block) => Ok((block, true)),
                Err(_) => Err(Skip::Unsafe("it needs more host memory than there is here")),
            },
        }
    }

    /// A sub-buffer's range lies inside its buffer's, and must not hide the rest of that.
    fn note_range(&mut self, start: u64, end: u64) {
        let around = self.recorded_ranges.range(..=start).next_back();
        if around.is_none_or(|(_, &around_end)| around_end < end) {
            let inside = |_: &u64, inner_end: &mut u64| *inner_end <= end;
            self.recorded_ranges
                .extract_if(start..end, inside)
                .for_each(drop);
            self.recorded_ranges.insert(start, end);
        }
    }

    /// Whether any word is an address inside an allocation of the recorded process.
    pub fn holds_pointers(&self, bytes: &[u8]) -> bool {
        let ranges = &self.recorded_ranges;
        let (Some((&lowest, _)), Some((_, &highest))) =
            (ranges.first_key_value(), ranges.last_key_value())
        else {
            return false;
        };
        let words = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let mut near = words.filter(|word| (lowest..highest).contains(word));
        near.any(|word| {
            ranges
                .range(..=word)
                .next_back()
                .is_some_and(|(_, &end)| word < end)
        })
    }
}

/// `None` for a buffer.
pub fn image_kind(device: &Device, memory: Object) -> Option<ImageKind> {
    let object_type = (memory.0 != 0)
        .then(|| device.number(Function::clGetMemObjectInfo, memory, CL_MEM_TYPE))??;
    let is_image = ![CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_PIPE].contains(&(object_type as u32));
    let element_size = is_image
        .then(|| device.number(Function::clGetImageInfo, memory, CL_IMAGE_ELEMENT_SIZE))??;
    Some(ImageKind {
        object_type: object_type as u32,
        element_size,
    })
}

pub const HAS_POINTERS: &str = "its data holds pointers, which mean nothing here";

pub(super) fn unknown_address() -> Skip {
    Skip::Cannot("it has a device address that is in no known buffer".into())
}

impl Player<'_> {
    /// The address on the device of a place in a buffer, for the kernel that `call` sets up.
    pub(super) fn device_address(&self, call: &Call, buffer: Handle, offset: u64) -> Tried<u64> {
        if buffer == Handle::NULL {
            return Ok(0);
        }
        // Contexts may have address spaces of their own, and the recorder took them for one.
        let context = |handle| self.objects.ancestor(handle, Kind::Context);
        if buffer.kind() != Some(Kind::Mem)
            || self
                .objects
                .find(buffer)
                .is_some_and(|_| context(buffer) != context(call.arg(0).handle()))
        {
            return Err(unknown_address());
        }
        let object = self.objects.get(buffer, Kind::Mem)?;
        let ask = |query| {
            self.device
                .number(Function::clGetMemObjectInfo, object, query)
        };
        match ask(CL_MEM_DEVICE_ADDRESS_EXT) {
            Some(start) if Some(offset) < ask(CL_MEM_SIZE) => Ok(start + offset),
            Some(_) => Err(Skip::Unsafe("it reaches past the end of a buffer")),
            None => Err(Skip::Cannot(
                "this driver gives its buffer no device address".into(),
            )),
        }
    }

    /// Once the application knows where a buffer lies, its data may point there.
    pub(super) fn note_device_addresses(&mut self, call: &Call, buffer: Object) -> Tried<()> {
        let size = self
            .device
            .number(Function::clGetMemObjectInfo, buffer, CL_MEM_SIZE);
        let answer = self.trace.content(call.named_output(Arg::value))?;
        for start in answer.as_chunks().0.iter().copied().map(u64::from_le_bytes) {
            self.memory
                .note_range(start, start.saturating_add(size.unwrap_or(0)));
        }
        Ok(())
    }

    /// The address of `length` bytes inside an allocation.
    pub(super) fn address_in(&self, handle: Handle, offset: u64, length: u64) -> Tried<u64> {
        let start = self.objects.get(handle, Kind::Svm)?.0;
        let room = self
            .memory
            .allocations
            .get(&handle)
            .ok_or(Skip::Missing)?
            .length;
        match offset.checked_add(length).is_some_and(|end| end <= room) {
            true => Ok(start + offset),
            false => Err(Skip::Unsafe("it reaches past the end of an allocation")),
        }
    }

    pub(super) fn memory_argument(
        &mut self,
        call: &Call,
        position: usize,
        role: Role,
        frame: &mut Frame,
    ) -> Tried<()> {
        let image = |image| image_kind(self.device, self.objects.get(image, Kind::Mem).ok()?);
        let shape = role.extent().and_then(|extent| call.shape(extent, image));
        let size = call.named(Arg::size).int();
        frame.words[position] = match (call.arg(position), shape) {
            (&Value::Pointer(handle, offset), _)
                if role == Role::Svm || shape.is_some() || size == Some(0) =>
            {
                let length = shape.map(|shape| shape.padded_span() as u64).or(size);
                self.address_in(handle, offset, length.unwrap_or(0))?
            }
            _ if role == Role::Svm => {
                return Err(Skip::Cannot(
                    "it points to memory that OpenCL did not allocate".into(),
                ));
            }
            (_, Some(shape)) => {
                let mut host = self.host_memory(call, position, role, shape)?;
                let address = address_of(&mut host.block[..]);
                frame.hosts.push(host);
                address
            }
            _ if matches!(role.extent(), Some(Extent::Linear(_))) && size == Some(0) => {
                frame.room(position, 1).as_ptr() as u64
            }
            _ => return Err(Skip::Unsafe("its sizes describe no region of memory")),
        };
        Ok(())
    }

    fn host_memory(
        &mut self,
        call: &Call,
        position: usize,
        role: Role,
        shape: Shape,
    ) -> Tried<Host> {
        let (mut block, is_zero) = self.memory.block(shape.padded_span())?;
        let is_filled = role.is_read_back()
            || self.put_input(call, call.output(position), shape, &mut block)?;
        if !is_filled && !is_zero {
            block.fill(0);
        }
        Ok(Host {
            position,
            block,
            shape,
        })
    }

    /// Spreads recorded data over the rows of `memory`. Returns whether the trace has it.
    pub(super) fn put_input(
        &mut self,
        call: &Call,
        value: &Value,
        shape: Shape,
        memory: &mut [u8],
    ) -> Tried<bool> {
        let value = match value {
            Value::Later(ticket) => self.late_inputs.get(ticket).copied().unwrap_or(value),
            _ => value,
        };
        if value.content_length() != Some(shape.packed_length() as u64) {
            self.lack_data(call)?;
            return Ok(false);
        }
        let (mut rows, mut row) = (shape.rows(), 0..0);
        for (index, piece) in self.trace.pieces(value).enumerate() {
            let piece = piece?;
            self.look_for_host_nan(call, &piece, index * limits::PIECE)?;
            if self.memory.holds_pointers(&piece) {
                self.go_blind(call, HAS_POINTERS)?;
            }
            let mut rest = &piece[..];
            while !rest.is_empty() {
                row = if row.is_empty() {
                    rows.next().expect("the lengths are equal")
                } else {
                    row
                };
                let (now, later) = rest.split_at(rest.len().min(row.len()));
                memory[row.start..][..now.len()].copy_from_slice(now);
                (row.start, rest) = (row.start + now.len(), later);
            }
        }
        Ok(true)
    }

    /// Takes back the host memory of a call that is done with it.
    pub(super) fn recycle(&mut self, frame: &mut Frame) {
        for host in frame.hosts.drain(..) {
            self.memory.keep_spare(host.block);
        }
    }

    /// Host memory that an object lives in is freed when the driver says that it is gone.
    pub(super) fn memory_made(&mut self, call: &Call, memory: Object, frame: &mut Frame) {
        unsafe extern "system" fn free(_: usize, block: *mut Block) {
            // SAFETY: the pointer is the box below, and the driver calls this once.
            drop(unsafe { Box::from_raw(block) });
        }
        let flags = call.named(Arg::flags).int().unwrap_or(0);
        if let Some(host) = frame.hosts.pop_if(|_| flags & CL_MEM_USE_HOST_PTR != 0) {
            let words = [
                memory.0,
                free as *const () as u64,
                Box::into_raw(Box::new(host.block)) as u64,
            ];
            // SAFETY: the callback has the right signature. If this fails, the block just stays.
            let _ = unsafe {
                self.device
                    .call(Function::clSetMemObjectDestructorCallback, &words)
            };
        }
    }

    pub(super) fn check_allocation(&mut self, call: &Call) -> Tried<()> {
        let is_fine_grained =
            call.named(Arg::flags).int().unwrap_or(0) & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
        if call.function == Function::clSVMAllocWithPropertiesKHR && !self.plan.is_same_device {
            return Err(Skip::Cannot(
                "each driver numbers its types of shared virtual memory in its own way".into(),
            ));
        }
        let is_shared = matches!(
            call.function,
            Function::clHostMemAllocINTEL
                | Function::clSharedMemAllocINTEL
                | Function::clSVMAllocWithPropertiesKHR
        );
        if is_fine_grained || is_shared {
            self.go_blind(
                call,
                "the application can write this memory with no call, so its data is not recorded",
            )?;
        }
        let needed = if is_fine_grained {
            CL_DEVICE_SVM_FINE_GRAIN_BUFFER
        } else {
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
        };
        let offered = self.device.number(
            Function::clGetDeviceInfo,
            self.device.id,
            CL_DEVICE_SVM_CAPABILITIES,
        );
        match call.function == Function::clSVMAlloc
            && offered.unwrap_or(0) & needed == 0
            && !self.plan.is_same_device
        {
            true => Err(Skip::Cannot(
                "this device has no such shared virtual memory".into(),
            )),
            false => Ok(()),
        }
    }

    pub(super) fn allocation_made(&mut self, call: &Call) {
        let (handle, size) = (
            call.result().handle(),
            call.named(Arg::size).int().unwrap_or(0),
        );
        let start = call
            .output_attachment()
            .int()
            .filter(|it| it.checked_add(size).is_some());
        let is_usm = call.function.name().ends_with("INTEL");
        self.memory
            .recorded_ranges
            .extend(start.map(|start| (start, start + size)));
        self.memory.allocations.insert(
            handle,
            Allocation {
                length: size,
                is_usm,
                recorded_address: start.unwrap_or(0),
            },
        );
    }

    pub(super) fn forget_allocation(&mut self, handle: Handle) {
        if let Some(allocation) = self.memory.allocations.remove(&handle) {
            self.memory
                .recorded_ranges
                .remove(&allocation.recorded_address);
            self.memory.mappings.retain(|key, _| key.0 != handle);
            self.objects.forget(handle);
        }
    }
}
