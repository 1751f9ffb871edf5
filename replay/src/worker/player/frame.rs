//! The arguments of one call, and the memory that they point to. One frame serves every call.

use clrr_format::api::{Arg, Function, Role, Shape};
use opencl_sys::{CL_OUT_OF_RESOURCES, CL_SUCCESS};

use crate::worker::driver::ClObject;

/// Host memory that starts on a page, as drivers like it.
pub type Pages = memmap2::MmapMut;

/// Host memory that an argument points to.
pub struct HostMemory {
    pub position: usize,
    pub pages: Pages,
    pub shape: Shape,
}

#[derive(Default)]
pub struct Frame {
    pub function: Function,
    pub words: [u64; Function::MAX_PARAMS],
    slots: [Vec<u64>; Function::MAX_PARAMS],
    /// What the entries of an array of strings point to.
    texts: Vec<Vec<u8>>,
    /// What the pointers inside structures point to.
    nested: Vec<Vec<u64>>,
    pub hosts: Vec<HostMemory>,
    pub result: u64,
}

impl Frame {
    #[inline]
    pub fn start(&mut self, function: Function) {
        self.function = function;
        self.texts.clear();
        self.nested.clear();
        self.hosts.clear();
    }

    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words[..self.function.params().len()]
    }

    /// The first argument.
    #[inline]
    pub fn subject(&self) -> ClObject {
        ClObject(self.words[0])
    }

    /// Points the argument at zeroed room for `count` words. One more follows, to end any list.
    #[inline]
    pub fn room(&mut self, position: usize, count: usize) -> &mut [u64] {
        let slot = &mut self.slots[position];
        slot.clear();
        slot.resize(count + 1, 0);
        self.words[position] = slot.as_mut_ptr() as u64;
        &mut slot[..count]
    }

    #[inline]
    pub fn byte_room(&mut self, position: usize, length: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(self.room(position, length.div_ceil(8)))[..length]
    }

    /// Points the argument at `numbers`, padded with zeros to `count`.
    #[inline]
    pub fn list(&mut self, position: usize, numbers: &[u64], count: usize) {
        self.room(position, count.max(numbers.len()))[..numbers.len()].copy_from_slice(numbers);
    }

    /// Points the argument at `bytes`, padded with zeros to `length`.
    #[inline]
    pub fn bytes(&mut self, position: usize, bytes: &[u8], length: usize) {
        self.byte_room(position, length.max(bytes.len()))[..bytes.len()].copy_from_slice(bytes);
    }

    /// Points the argument at the addresses of `texts`, with null for `None`.
    pub fn texts(&mut self, position: usize, texts: impl Iterator<Item = Option<Vec<u8>>>) {
        let mut keep = |text| self.texts.push_mut(text).as_mut_ptr() as u64;
        let pointers: Vec<_> = texts.map(|text| text.map_or(0, &mut keep)).collect();
        self.list(position, &pointers, 0);
    }

    /// The address of a copy of `words` that lasts for the call.
    pub fn nest(&mut self, words: &[u64]) -> u64 {
        let mut copy = [words, &[0]].concat();
        let address = copy.as_mut_ptr() as u64;
        self.nested.push(copy);
        address
    }

    /// What the argument points to; nothing if it is null.
    pub fn slot(&self, position: usize) -> &[u64] {
        match (self.words[position], self.slots[position].split_last()) {
            (1.., Some((_, slot))) => slot,
            _ => &[],
        }
    }

    /// Sets the argument, if the function has it.
    pub fn set(&mut self, name: Arg, word: u64) {
        if let Some(position) = self.function.position(name) {
            self.words[position] = word;
        }
    }

    /// The first word that the argument points to, or 0.
    pub fn output(&self, name: Arg) -> u64 {
        let slot = self.function.position(name).map(|at| self.slot(at));
        slot.and_then(<[u64]>::first).copied().unwrap_or(0)
    }

    /// The status of a call that returns an object.
    pub fn status(&self) -> i32 {
        match (self.function.position_of(Role::OutError), self.result) {
            (Some(position), _) => self.slots[position][0] as i32,
            (None, 0) => CL_OUT_OF_RESOURCES,
            (None, _) => CL_SUCCESS,
        }
    }
}
