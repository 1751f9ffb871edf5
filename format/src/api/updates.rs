//! What `clUpdateMutableCommandsKHR` is given.

use serde::{Deserialize, Serialize};

use super::Function;
use crate::{Handle, Value, codec, limits};

/// One `cl_mutable_dispatch_config_khr`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Update {
    pub command: Handle,
    /// Arguments, SVM arguments and execution information.
    pub settings: [Vec<Setting>; 3],
    /// 0 stands for the command's own.
    pub work_dim: u32,
    /// The global offset, the global size and the local size, each `Null` or a `List`.
    pub sizes: [Value; 3],
}

/// The arguments, after the kernel, of one of [`Update::SETTERS`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    /// An argument's index, or the name of the information.
    pub key: u32,
    pub size: u64,
    /// As that function's last argument is recorded, but never a blob.
    pub value: Value,
}

impl Update {
    /// For each list of settings, the function that does the same to a kernel.
    pub const SETTERS: [Function; 3] = [
        Function::clSetKernelArg,
        Function::clSetKernelArgSVMPointer,
        Function::clSetKernelExecInfo,
    ];
    /// The most bytes that one call's updates are recorded in.
    pub const LONGEST: usize = limits::PIECE;

    /// The updates in an argument's content.
    pub fn all_in(content: &[u8]) -> Option<Vec<Update>> {
        (content.len() <= Update::LONGEST).then(|| codec::decode(content).ok())?
    }
}
