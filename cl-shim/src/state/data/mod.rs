//! Host memory that a driver knows of, and the commands that are yet to use it.

mod area;
mod command;
mod commands;
mod regions;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use clrr_format::Handle;
use rustc_hash::FxHashSet;

pub use area::Area;
pub use command::{Awaited, Command};
pub use commands::{Commands, position};
pub use regions::{Allocation, Mapping, Regions, as_pair};

#[derive(Default)]
pub struct Data {
    pub regions: Regions,
    /// It is not locked while a driver is called.
    pub pending: Mutex<Commands>,
    pub added_since_sweep: AtomicUsize,
    /// Events that the application has seen to be over. Seeing that again tells it nothing.
    pub seen_over: Mutex<FxHashSet<Handle>>,
    /// While a user event is unset, the application may still be filling a write's memory.
    pub open_user_events: Mutex<FxHashSet<u64>>,
    pub tickets: AtomicU64,
    pub is_full: AtomicBool,
    pub has_lost: AtomicBool,
}
