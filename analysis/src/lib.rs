//! What a trace says, with no driver.
//!
//! An [`Analysis`] decides what failed and whether that matters. All else here, and every command,
//! goes by it. Each `String` that comes out is safe for a terminal; a `BString` is the trace's own.

#![forbid(unsafe_code)]

mod allowance;
mod analysis;
mod bearing;
mod builds;
pub mod calls;
mod compiler_error;
mod devices;
pub mod diff;
mod ending;
mod jobs;
pub mod persona;
pub mod quote;
pub mod rules;
pub mod scrub;
pub mod slice;
mod status;
pub mod summary;
pub mod values;
pub mod words;

pub use allowance::Allowance;
pub use analysis::Analysis;
pub use bearing::{Bearing, Course, Outcome};
pub use builds::{JudgedBuild, Origin, folder_name, with_messages};
pub use compiler_error::CompilerError;
pub use devices::{DeviceName, RecordedDevice, device_in};
pub use ending::{RunEnd, exit_text, is_sent};
pub use jobs::{job_of, unit_of};
pub use status::Returned;
