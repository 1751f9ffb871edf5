//! Reading, writing and filling all of a buffer, an image or an allocation, on the worker's own account.

use clrr_format::Handle;
use clrr_format::api::Function::{self, *};
use clrr_format::api::ImageKind;
use opencl_sys::*;

use super::objects::LiveObjects;
use super::playback::Playback;
use crate::compare::POISON;
use crate::plan::{Access, PassKind};
use crate::worker::driver::{Cl, ClDevice, ClObject, address_of};

/// All of an image, in pixels.
fn image_region(device: &ClDevice, image: ClObject, kind: ImageKind) -> [u64; 3] {
    let (second, third) = match kind.object_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (CL_IMAGE_ARRAY_SIZE, CL_IMAGE_DEPTH),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (CL_IMAGE_HEIGHT, CL_IMAGE_ARRAY_SIZE),
        _ => (CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH),
    };
    let size = |query| device.number(Function::clGetImageInfo, image, query);
    [CL_IMAGE_WIDTH, second, third].map(|query| size(query).unwrap_or(0).max(1))
}

pub struct WholeMemory<'a> {
    playback: &'a Playback<'a>,
    queue: ClObject,
    object: ClObject,
    pub access: Access,
    length: u64,
}

impl<'a> WholeMemory<'a> {
    /// `None` for a pipe.
    pub fn of(handle: Handle, queue: ClObject, objects: &LiveObjects<'a>) -> Option<Self> {
        let (playback, device, object) = (
            objects.playback,
            objects.playback.device,
            objects.find(handle)?,
        );
        let (access, length) = if let Some(allocation) = objects.allocations.get(handle) {
            (Access::Pointer(allocation.copy), allocation.length)
        } else if let Some(kind) = device.image_kind(object) {
            let region = image_region(device, object, kind);
            let pixels: u64 = region.iter().product();
            (Access::Image(region), pixels * kind.element_size)
        } else {
            let number = |query| device.number(clGetMemObjectInfo, object, query);
            number(CL_MEM_TYPE).filter(|&it| it == CL_MEM_OBJECT_BUFFER.into())?;
            (Access::Buffer, number(CL_MEM_SIZE)?)
        };
        Some(WholeMemory {
            playback,
            queue,
            object,
            access,
            length,
        })
    }

    pub fn read(&self) -> Cl<Vec<u8>> {
        let mut bytes = vec![0; self.length as usize];
        self.transfer(&mut bytes, false).map(|()| bytes)
    }

    pub fn write(&self, bytes: &mut [u8]) -> Cl<()> {
        self.transfer(bytes, true)
    }

    fn transfer(&self, bytes: &mut [u8], is_write: bool) -> Cl<()> {
        assert_eq!(bytes.len() as u64, self.length);
        let (object, length, host) = (self.object.0, self.length, address_of(bytes));
        // The fourth is the level of a mipmapped image.
        let origin = [0u64; 4];
        let middle = match &self.access {
            Access::Buffer => vec![object, 1, 0, length, host],
            Access::Image(region) => {
                let [origin, region] = [origin.as_ptr(), region.as_ptr()].map(|it| it as u64);
                vec![object, 1, origin, region, 0, 0, host]
            }
            Access::Pointer(_) if is_write => vec![1, object, host, length],
            Access::Pointer(_) => vec![1, host, object, length],
        };
        self.playback.workplace.heartbeat.beat();
        let words = [&[self.queue.0], &middle[..], &[0; 3]].concat();
        // SAFETY: the call blocks, and `bytes` is as long as all of the object.
        unsafe {
            self.playback
                .device
                .call(self.access.transfer(is_write), &words)
        }
    }

    fn fill(&self, byte: u8) {
        let (device, length) = (self.playback.device, self.length);
        // Wider patterns are much quicker on some drivers.
        let (pattern, width, origin) = ([byte; 16], 1 << length.trailing_zeros().min(4), [0u64; 4]);
        let (function, middle) = match &self.access {
            Access::Buffer => (clEnqueueFillBuffer, vec![width, 0, length]),
            Access::Pointer(clEnqueueSVMMemcpy) => (clEnqueueSVMMemFill, vec![width, length]),
            Access::Pointer(_) => (clEnqueueMemFillINTEL, vec![width, length]),
            // A colour is converted, so only a write gives the very bytes.
            Access::Image(_) if self.write(&mut vec![byte; length as usize]).is_ok() => return,
            Access::Image(region) => {
                let place = [origin.as_ptr() as u64, region.as_ptr() as u64];
                (clEnqueueFillImage, place.into())
            }
        };
        if self.playback.address(function).is_some() {
            let start = [self.queue.0, self.object.0, pattern.as_ptr() as u64];
            // SAFETY: the range is all of the object, and the pattern outlives the command.
            let _ = unsafe { device.call(function, &[&start, &middle[..], &[0; 3]].concat()) };
            let _ = device.on(clFinish, self.queue);
        }
    }
}

/// Gives a new object known contents, if anything will read it and as far as the driver allows.
/// Commands do it, so that the object is made exactly as the application made it.
pub fn fill(handle: Handle, objects: &mut LiveObjects) {
    let playback = objects.playback;
    let byte = match playback.plan.pass {
        PassKind::Second => POISON,
        _ if playback.process.has_data || playback.outline.has_launches() => 0,
        _ => return,
    };
    if let Ok(queue) = objects.own_queue(handle)
        && let Some(memory) = WholeMemory::of(handle, queue, objects)
    {
        memory.fill(byte);
    }
}
