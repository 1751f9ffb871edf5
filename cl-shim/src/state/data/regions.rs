//! Host addresses that a driver handed out: SVM allocations and mappings.

use std::sync::Mutex;

use clrr_format::api::{Role, Shape};
use clrr_format::{Handle, Value, lock};
use opencl_sys::CL_MEM_USE_HOST_PTR;
use rustc_hash::FxHashMap;

use crate::call::RawCall;
use crate::state::spans::Spans;
use crate::system::Pointer;

#[derive(Clone, Copy)]
pub struct Mapping {
    pub handle: Handle,
    /// Known only when data is recorded.
    pub shape: Option<Shape>,
    pub is_writable: bool,
    /// The event of a map that did not block.
    pub event: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub handle: Handle,
    /// Whether the host cannot read it.
    pub is_on_device: bool,
}

#[derive(Default)]
pub struct Regions {
    allocations: Mutex<Spans<Allocation>>,
    /// By memory object (0 for SVM) and address, as one region can be mapped several times.
    mappings: Mutex<FxHashMap<(u64, usize), Stack>>,
}

/// The mappings of one region, oldest first, each with the thread that made it.
type Stack = Vec<(u32, Mapping)>;

/// The mapping that an unmap ends: its own thread's latest, or else anyone's.
fn next_to_end(stack: &Stack, thread: u32) -> Option<usize> {
    let own = stack.iter().rposition(|(maker, _)| *maker == thread);
    own.or(stack.len().checked_sub(1))
}

/// An entry of a list of addresses: the object that holds it, and the offset into that.
pub fn as_pair(address: u64, located: Option<(Handle, u64)>) -> [u64; 2] {
    match located {
        Some((object, offset)) => [object.0, offset],
        None if address == 0 => [Handle::NULL.0, 0],
        None => [Handle::UNKNOWN.0, 0],
    }
}

impl Regions {
    pub fn add_allocation(&self, start: u64, length: u64, allocation: Allocation) {
        lock(&self.allocations).insert(start, length, allocation);
    }

    /// Only if it is still that allocation: another thread may have got the address since.
    pub fn remove_allocation(&self, start: usize, handle: Handle) {
        lock(&self.allocations).remove_if(start as u64, |found| found.handle == handle);
    }

    fn find(&self, address: usize) -> Option<(Allocation, u64)> {
        lock(&self.allocations).find(address as u64)
    }

    pub fn locate(&self, address: usize) -> Option<(Handle, u64)> {
        let (allocation, offset) = self.find(address)?;
        Some((allocation.handle, offset))
    }

    /// What stands for the argument at `position`, which may be host memory, if it is an
    /// allocation instead. The driver then moves the bytes, and the shim does not read them.
    pub fn in_place_of_host(&self, call: RawCall, position: usize) -> Option<Value> {
        let (allocation, offset) = self.find(call.size(position))?;
        let stands_in = match call.function.params()[position].role {
            Role::HostOrSvmIn(_) | Role::HostOrSvmOut(_) => true,
            Role::HostInit(flags, _) if call.word(flags) & CL_MEM_USE_HOST_PTR != 0 => true,
            _ => allocation.is_on_device,
        };
        stands_in.then_some(Value::Pointer(allocation.handle, offset))
    }

    pub fn pointer(&self, address: usize) -> Option<Value> {
        self.locate(address)
            .map(|(handle, offset)| Value::Pointer(handle, offset))
    }

    pub fn pointers(&self, addresses: impl Iterator<Item = usize>) -> Value {
        let pairs = addresses.flat_map(|address| as_pair(address as u64, self.locate(address)));
        Value::List(pairs.collect())
    }

    pub fn add_mapping(&self, thread: u32, object: u64, pointer: Pointer, mapping: Mapping) {
        lock(&self.mappings)
            .entry((object, pointer.address()))
            .or_default()
            .push((thread, mapping));
    }

    /// The mapping that an unmap of this address ends.
    pub fn mapping(&self, thread: u32, object: u64, pointer: Pointer) -> Option<Mapping> {
        let mappings = lock(&self.mappings);
        let stack = mappings.get(&(object, pointer.address()))?;
        Some(stack[next_to_end(stack, thread)?].1)
    }

    pub fn remove_mapping(&self, thread: u32, object: u64, pointer: Pointer) {
        let (mut mappings, key) = (lock(&self.mappings), (object, pointer.address()));
        if let Some(stack) = mappings.get_mut(&key)
            && let Some(index) = next_to_end(stack, thread)
        {
            stack.remove(index);
            if stack.is_empty() {
                mappings.remove(&key);
            }
        }
    }
}
