//! What earlier calls showed of an object, where a later call's arguments cannot be read without it.
//!
//! The driver cannot be asked at that point, as it has not yet accepted the object.

use std::sync::Mutex;

use clrr_format::api::Function::*;
use clrr_format::api::{Arg, Role};
use clrr_format::{Handle, lock};
use opencl_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::handles::Handles;
use super::spans::Spans;
use crate::call::{Outcome, Own, RawCall, structure};

#[derive(Default)]
pub struct Facts {
    /// The images whose mip level is a fourth element of an origin.
    levels_in_origin: Mutex<FxHashSet<Handle>>,
    /// Of each mutable command, by its address.
    dimensions: Mutex<FxHashMap<u64, usize>>,
    /// By their device addresses.
    buffers: Mutex<Spans<Handle>>,
}

impl Facts {
    pub fn has_level_in_origin(&self, image: Handle) -> bool {
        lock(&self.levels_in_origin).contains(&image)
    }

    pub fn dimensions_of(&self, command: u64) -> Option<usize> {
        lock(&self.dimensions).get(&command).copied()
    }

    /// The buffer that holds a device address, and the offset into it.
    pub fn buffer_at(&self, address: u64) -> Option<(Handle, u64)> {
        lock(&self.buffers).find(address)
    }

    /// Follows a call that succeeded, once its objects have their handles.
    #[inline(always)]
    pub fn learn(&self, handles: &Handles, outcome: Outcome) {
        let call = outcome.call;
        match call.function {
            clCreateImage
            | clCreateImageWithProperties
            | clCreateFromGLTexture
            | clCreateFromGLTexture3D => self.learn_levels(handles, outcome),
            clCommandNDRangeKernelKHR | clRemapCommandBufferKHR => self.learn_dimensions(call),
            clGetMemObjectInfo if call.word(1) == CL_MEM_DEVICE_ADDRESS_EXT.into() => {
                _ = self.learn_address(handles, outcome)
            }
            _ => {}
        }
    }

    fn learn_levels(&self, handles: &Handles, outcome: Outcome) {
        const MIP_LEVELS: usize = 7;
        let (call, image) = (outcome.call, outcome.result);
        let asks_for_levels = match call.function.position_of(Role::ImageDesc) {
            Some(desc) => structure(call, desc).is_some_and(|fields| fields[MIP_LEVELS] > 1),
            // This stands for all the levels of a texture.
            None => (call.named(Arg::miplevel) as i32) < 0,
        };
        let direct = Own::direct(call.route);
        let ask = |function, query| direct.number(function, &[image], query).unwrap_or(0) as u32;
        if asks_for_levels
            && image != 0
            && [CL_MEM_OBJECT_IMAGE3D, CL_MEM_OBJECT_IMAGE2D_ARRAY]
                .contains(&ask(clGetMemObjectInfo, CL_MEM_TYPE))
            && ask(clGetImageInfo, CL_IMAGE_NUM_MIP_LEVELS) > 1
        {
            lock(&self.levels_in_origin).insert(handles.get(image));
        }
    }

    fn learn_dimensions(&self, call: RawCall) {
        let mut dimensions = lock(&self.dimensions);
        if let Some(made) = call.named_pointer(Arg::mutable_handle).get::<usize>(0) {
            dimensions.insert(made as u64, (call.named(Arg::work_dim) as usize).min(3));
        }
        let originals = call.objects(Arg::handles);
        let copies = call.named_pointer(Arg::handles_ret).words(originals.len());
        for (original, copy) in originals.into_iter().zip(copies) {
            let known = dimensions.get(&original).copied();
            dimensions.extend(known.map(|count| (copy, count)));
        }
    }

    fn learn_address(&self, handles: &Handles, outcome: Outcome) -> Option<()> {
        let (call, mut buffer) = (outcome.call, outcome.call.word(0));
        let length = outcome.sent.named_pointer(Arg::size_ret).get::<usize>(0)?;
        let count = length.min(call.named(Arg::value_size) as usize) / size_of::<u64>();
        let mut addresses = call.named_pointer(Arg::value).elements::<u64>(count);
        // Where the devices differ, an address does not say whose it is.
        let mut start = addresses
            .next()
            .filter(|first| addresses.all(|other| other == *first))?;
        let direct = Own::direct(call.route);
        let ask = |buffer, query| direct.number(clGetMemObjectInfo, &[buffer], query);
        let parent = ask(buffer, CL_MEM_ASSOCIATED_MEMOBJECT)?;
        if parent != 0 {
            (buffer, start) = (parent, start.checked_sub(ask(buffer, CL_MEM_OFFSET)?)?);
        }
        let length = ask(buffer, CL_MEM_SIZE)?;
        lock(&self.buffers).insert(start, length, handles.get(buffer));
        Some(())
    }
}
