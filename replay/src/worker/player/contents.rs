//! Reading, writing and filling all of a buffer, an image or an allocation, on the worker's own account.

use clrr_format::Handle;
use clrr_format::api::{Function, ImageKind, Kind};
use opencl_sys::*;

use super::memory::image_kind;
use super::{Player, Skip, Tried};
use crate::compare::POISON;
use crate::plan::{Access, Pass};
use crate::worker::driver::{Cl, Device, Object, address_of};

/// All of an image, in pixels.
fn image_region(device: &Device, image: Object, kind: ImageKind) -> [u64; 3] {
    let size = |query| {
        device
            .number(Function::clGetImageInfo, image, query)
            .unwrap_or(0)
            .max(1)
    };
    let (second, third) = match kind.object_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (CL_IMAGE_ARRAY_SIZE, CL_IMAGE_DEPTH),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (CL_IMAGE_HEIGHT, CL_IMAGE_ARRAY_SIZE),
        _ => (CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH),
    };
    [CL_IMAGE_WIDTH, second, third].map(size)
}

impl Player<'_> {
    /// A queue in the context of `handle` that no command of the application holds up.
    pub(super) fn own_queue(&mut self, handle: Handle) -> Tried<Object> {
        let handle = self.objects.ancestor(handle, Kind::Context);
        if let Some(&queue) = self.memory.queues.get(&handle) {
            return Ok(queue);
        }
        let context = self.objects.find(handle).ok_or(Skip::Missing)?;
        // The context may be one of sub-devices.
        let devices = self
            .device
            .info(Function::clGetContextInfo, &[context], CL_CONTEXT_DEVICES);
        let first = devices
            .unwrap_or_default()
            .first_chunk()
            .copied()
            .map(u64::from_ne_bytes);
        let words = [context.0, first.unwrap_or(self.device.id.0), 0];
        // SAFETY: the context and its device are alive.
        let queue = unsafe { self.device.create(Function::clCreateCommandQueue, &words) };
        let queue = queue.map_err(|_| Skip::Cannot("the driver gives no second queue".into()))?;
        Ok(*self.memory.queues.entry(handle).or_insert(queue))
    }

    /// The queue would keep a context alive that the application releases.
    pub(super) fn release_own_queue(&mut self, context: Handle) {
        if let Some(queue) = self.memory.queues.remove(&context) {
            self.objects.give_back(Kind::Queue, queue);
        }
    }

    /// With the length of the contents. `None` for a pipe.
    pub(super) fn access(&self, handle: Handle, object: Object) -> Option<(Access, u64)> {
        if handle.kind() == Some(Kind::Svm) {
            let allocation = self.memory.allocations.get(&handle)?;
            let copy = if allocation.is_usm {
                Function::clEnqueueMemcpyINTEL
            } else {
                Function::clEnqueueSVMMemcpy
            };
            return Some((Access::Pointer(copy), allocation.length));
        }
        if let Some(kind) = image_kind(self.device, object) {
            let region = image_region(self.device, object, kind);
            return Some((
                Access::Image(region),
                region.iter().product::<u64>() * kind.element_size,
            ));
        }
        let number = |query| {
            self.device
                .number(Function::clGetMemObjectInfo, object, query)
        };
        let is_buffer = number(CL_MEM_TYPE)? == CL_MEM_OBJECT_BUFFER.into();
        is_buffer.then_some((Access::Buffer, number(CL_MEM_SIZE)?))
    }

    /// `bytes` has the length that [`Player::access`] gave.
    pub(super) fn transfer(
        &self,
        queue: Object,
        object: Object,
        access: Access,
        bytes: &mut [u8],
        is_write: bool,
    ) -> Cl<()> {
        use Function::*;
        let (length, host) = (bytes.len() as u64, address_of(bytes));
        // The fourth is the level of a mipmapped image.
        let (mut origin, mut region) = ([0u64; 4], [0u64; 3]);
        let (function, middle) = match access {
            Access::Buffer => {
                let function = if is_write {
                    clEnqueueWriteBuffer
                } else {
                    clEnqueueReadBuffer
                };
                (function, vec![object.0, 1, 0, length, host])
            }
            Access::Image(whole) => {
                region.copy_from_slice(&whole);
                let function = if is_write {
                    clEnqueueWriteImage
                } else {
                    clEnqueueReadImage
                };
                (
                    function,
                    vec![
                        object.0,
                        1,
                        address_of(&mut origin),
                        address_of(&mut region),
                        0,
                        0,
                        host,
                    ],
                )
            }
            Access::Pointer(copy) if is_write => (copy, vec![1, object.0, host, length]),
            Access::Pointer(copy) => (copy, vec![1, host, object.0, length]),
        };
        self.worker.beacon.beat();
        // SAFETY: the call blocks, and `bytes` is as long as all of the object.
        unsafe {
            self.device
                .call(function, &[&[queue.0], &middle[..], &[0; 3]].concat())
        }
    }

    /// What new memory is filled with, if anything will read it.
    fn fresh_byte(&self) -> Option<u8> {
        match self.plan.pass {
            Pass::Second => Some(POISON),
            _ => (self.process.has_data || self.outline.has_launches()).then_some(0),
        }
    }

    /// Gives a new object known contents, as far as the driver allows. Commands do it, so that
    /// the object is made exactly as the application made it.
    pub(super) fn fill(&mut self, handle: Handle, object: Object) {
        let (Some(byte), Some((access, length))) = (self.fresh_byte(), self.access(handle, object))
        else {
            return;
        };
        let Ok(queue) = self.own_queue(handle) else {
            return;
        };
        // Wider patterns are much quicker on some drivers.
        let (mut pattern, width) = ([byte; 16], 1 << length.trailing_zeros().min(4));
        let (pattern, mut origin, mut region) = (address_of(&mut pattern), [0u64; 4], [0u64; 3]);
        let (function, middle) = match access {
            Access::Buffer => (Function::clEnqueueFillBuffer, vec![width, 0, length]),
            Access::Pointer(Function::clEnqueueSVMMemcpy) => {
                (Function::clEnqueueSVMMemFill, vec![width, length])
            }
            Access::Pointer(_) => (Function::clEnqueueMemFillINTEL, vec![width, length]),
            Access::Image(whole) => {
                // A colour is converted, so only a write gives the very bytes.
                if self
                    .transfer(
                        queue,
                        object,
                        access,
                        &mut vec![byte; length as usize],
                        true,
                    )
                    .is_ok()
                {
                    return;
                }
                region.copy_from_slice(&whole);
                (
                    Function::clEnqueueFillImage,
                    vec![address_of(&mut origin), address_of(&mut region)],
                )
            }
        };
        if self.address(function).is_some() {
            let words = [&[queue.0, object.0, pattern], &middle[..], &[0; 3]].concat();
            // SAFETY: the range is all of the object, and the pattern outlives the command.
            let _ = unsafe { self.device.call(function, &words) };
            let _ = self.device.on(Function::clFinish, queue);
        }
    }
}
