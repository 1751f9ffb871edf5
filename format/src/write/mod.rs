//! Appending to a trace while an application runs, so that no way of dying loses a record.

mod backlog;
mod bound;
mod chunk;
mod file;
#[cfg(feature = "read")]
mod postscript;
mod process;
mod room;
mod stream;
mod system;

pub use bound::Need;
pub use file::TraceFile;
pub use process::{ProcessWriter, Shortfall};
pub use stream::Stream;
pub use system::{machine_token, with_own_descriptors};
#[cfg(feature = "read")]
pub(crate) use system::{replace, write_at};
