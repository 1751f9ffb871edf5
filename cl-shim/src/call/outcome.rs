//! What a call returned.

use clrr_format::api::{Arg, Class, Returns, Role};
use clrr_format::limits;

use super::RawCall;
use crate::system::Pointer;

/// A call that has returned.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    /// As the application made it.
    pub call: RawCall<'a>,
    /// As the driver got it, with the shim's own outputs.
    pub sent: RawCall<'a>,
    pub result: u64,
    pub status: i32,
}

impl<'a> Outcome<'a> {
    #[inline(always)]
    pub fn new(call: RawCall<'a>, sent: RawCall<'a>, result: u64) -> Self {
        let status = match call.function.returns() {
            Returns::Status => result as i32,
            // Only a link gives an object along with an error.
            Returns::New(_) if result == 0 || call.function.class() == Class::Build => {
                sent.named_pointer(Arg::errcode_ret).get(0).unwrap_or(0)
            }
            _ => 0,
        };
        Outcome {
            call,
            sent,
            result,
            status,
        }
    }

    /// How many entries of a list the driver wrote.
    pub fn written(&self, capacity: usize, count: usize) -> usize {
        self.sent
            .pointer(count)
            .get::<u32>(0)
            .map_or(0, |count| count as usize)
            .min(self.call.size(capacity))
            .min(limits::LIST)
    }

    /// The objects in an output list.
    pub fn objects(&self, position: usize) -> Vec<u64> {
        let count = match self.call.function.params()[position].role {
            _ if self.status != 0 => 0,
            Role::OutHandles(_, capacity, count) => self.written(capacity, count),
            Role::OutCommands(count) => self.call.size(count).min(limits::LIST),
            _ => 0,
        };
        self.call.pointer(position).words(count).collect()
    }

    /// The memory that a map or an allocation returned.
    pub fn returned_pointer(&self) -> Pointer {
        // SAFETY: the driver has just said that this memory exists.
        unsafe { Pointer::new(self.result as usize) }
    }
}
