//! What the recording remembers, and the writers of its trace.

mod clock;
pub mod data;
mod described;
mod facts;
mod handles;
pub mod process;
pub mod programs;
mod recorder;
mod spans;
mod start;
mod thread;
mod writer;

pub use recorder::Recorder;
pub use start::{current_recorder, stop_after_fault};
pub use thread::Thread;
pub use writer::Writer;
