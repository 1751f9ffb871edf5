//! Shared virtual memory, and which of the application's numbers are addresses on the device.

use std::collections::BTreeMap;

use clrr_format::api::{Arg, Function};
use clrr_format::{Call, Handle};
use rustc_hash::FxHashMap;

use super::skip::{Skip, Tried};
use crate::worker::driver::ClObject;

pub const HAS_POINTERS: &str = "its data holds pointers, which mean nothing here";

pub struct SharedMemory {
    pub length: u64,
    /// Its kind's `memcpy`.
    pub copy: Function,
    address: u64,
    recorded_address: u64,
}

#[derive(Default)]
pub struct Allocations {
    live: FxHashMap<Handle, SharedMemory>,
    /// Where those, and buffers with a device address, lay in the recording, as ends by starts.
    recorded_ranges: BTreeMap<u64, u64>,
}

impl Allocations {
    pub fn get(&self, handle: Handle) -> Option<&SharedMemory> {
        self.live.get(&handle)
    }

    pub fn made(&mut self, call: &Call, object: ClObject) {
        use Function::*;
        let length = call.named(Arg::size).int().unwrap_or(0);
        let start = call.output_attachment().int();
        let range = start.and_then(|start| Some((start, start.checked_add(length)?)));
        self.recorded_ranges.extend(range);
        let allocation = SharedMemory {
            length,
            copy: match call.function {
                clSVMAlloc | clSVMAllocWithPropertiesKHR => clEnqueueSVMMemcpy,
                _ => clEnqueueMemcpyINTEL,
            },
            address: object.0,
            recorded_address: range.map_or(0, |range| range.0),
        };
        self.live.insert(call.result().handle(), allocation);
    }

    /// Returns whether it was there.
    pub fn forget(&mut self, handle: Handle) -> bool {
        let allocation = self.live.remove(&handle);
        let forget = |it: SharedMemory| self.recorded_ranges.remove(&it.recorded_address);
        allocation.map(forget).is_some()
    }

    /// The address of `length` bytes inside an allocation.
    pub fn address_in(&self, handle: Handle, offset: u64, length: u64) -> Tried<u64> {
        let allocation = self.get(handle).ok_or(Skip::Missing)?;
        match offset.checked_add(length) {
            Some(end) if end <= allocation.length => Ok(allocation.address + offset),
            _ => Err(Skip::Unsafe("it reaches past the end of an allocation")),
        }
    }

    /// A sub-buffer's range lies inside its buffer's, and must not hide the rest of that.
    pub fn note_range(&mut self, start: u64, end: u64) {
        if self.end_of_range_from(start) < Some(end) {
            let ranges = &mut self.recorded_ranges;
            let inside = |_: &u64, inner_end: &mut u64| *inner_end <= end;
            ranges.extract_if(start..end, inside).for_each(drop);
            ranges.insert(start, end);
        }
    }

    /// Whether any word is an address inside an allocation of the recorded process.
    #[inline]
    pub fn hold_pointers(&self, bytes: &[u8]) -> bool {
        let ranges = &self.recorded_ranges;
        let bounds = ranges.first_key_value().zip(ranges.last_key_value());
        let Some(((&lowest, _), (_, &highest))) = bounds else {
            return false;
        };
        let words = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let mut near = words.filter(|word| (lowest..highest).contains(word));
        near.any(|word| Some(word) < self.end_of_range_from(word))
    }

    /// The end of the last range that starts at or before `address`.
    fn end_of_range_from(&self, address: u64) -> Option<u64> {
        Some(*self.recorded_ranges.range(..=address).next_back()?.1)
    }
}
