//! Appending to a trace while an application runs, so that no way of dying loses a record.

mod file;
mod process;
mod stream;
mod system;

pub use file::TraceFile;
#[cfg(feature = "read")]
pub(crate) use file::write_at;
pub use process::ProcessWriter;
pub use stream::Stream;
pub use system::machine_token;
#[cfg(feature = "read")]
pub(crate) use system::replace;
