//! What is known of a kernel: where it comes from, and what its arguments are.

use std::rc::Rc;

use bstr::BString;
use clrr_format::api::Kind;
use clrr_format::{Handle, Value};

/// Which kernel of which build.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub name: BString,
    pub build: Option<u64>,
}

#[derive(Clone, Default)]
pub struct ArgumentState {
    pub value: Value,
    /// Whether the driver takes eight bytes here as a handle, once that has been asked.
    pub is_handle: Option<bool>,
    /// Whether the application's latest value never got to the driver.
    pub is_lost: bool,
}

#[derive(Clone)]
pub struct Kernel {
    pub identity: Rc<Identity>,
    pub arguments: Vec<ArgumentState>,
    /// Its position among the times.
    pub row: usize,
}

/// One argument of one launch.
#[derive(Clone)]
pub struct Passed {
    pub call: u64,
    pub kernel: Handle,
    pub identity: Rc<Identity>,
    pub index: u32,
}

impl Kernel {
    /// The objects that it keeps alive.
    pub fn held(&self) -> impl Iterator<Item = Handle> {
        self.arguments.iter().filter_map(|it| match it.value {
            Value::Handle(handle) => Some(handle),
            _ => None,
        })
    }

    /// The buffers, images and allocations that a launch of it is given. `kernel` is its handle.
    pub fn memory(&self, call: u64, kernel: Handle) -> impl Iterator<Item = (Handle, Passed)> {
        let handles = self.arguments.iter().map(|it| it.value.handle()).zip(0..);
        let memory = handles.filter(|it| matches!(it.0.kind(), Some(Kind::Mem | Kind::Svm)));
        memory.map(move |(handle, index)| {
            let identity = self.identity.clone();
            (
                handle,
                Passed {
                    call,
                    kernel,
                    identity,
                    index,
                },
            )
        })
    }
}
