//! The OpenCL API described once, and the trace file's writer and reader. Loads no driver.
//!
//! ```
//! use clrr_format::api::Function;
//! use clrr_format::{Call, Composer, Entry, Process, Trace, Value};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("example.cltrace");
//! let mut composer = Composer::create(&path)?;
//! let mut process = composer.process(&Process::default())?;
//! let call = Call { function: Function::clFinish, args: vec![Value::Null], status: Some(-36), ..Call::default() };
//! process.add(Entry::Call(&call))?;
//! process.finish()?;
//! composer.finish(None)?;
//!
//! let trace = Trace::open(&path)?;
//! let mut entries = trace.entries();
//! while let Some(entry) = entries.next_entry()? {
//!     if let Entry::Call(call) = entry {
//!         assert_eq!((call.number, call.function.name(), call.status), (1, "clFinish", Some(-36)));
//!     }
//! }
//! # Ok::<(), clrr_format::Error>(())
//! ```

pub mod api;
pub mod codec;
mod description;
mod error;
mod layout;
pub mod limits;
mod mutex;
pub mod persona;
#[cfg(feature = "read")]
mod read;
mod record;
#[cfg(feature = "read")]
mod seal;
pub mod settings;
mod value;
mod write;

pub use description::*;
pub use error::{Error, Result, Stop};
pub use mutex::lock;
#[cfg(feature = "read")]
pub use read::*;
pub use record::*;
#[cfg(feature = "read")]
pub use seal::{Composer, ProcessComposer, Sealed, seal};
pub use value::*;
pub use write::{
    Need, ProcessWriter, Shortfall, Stream, TraceFile, machine_token, with_own_descriptors,
};

/// The version of the format that this writes, and the newest that it reads.
pub const VERSION: u32 = 2;

/// Of a trace's file name.
pub const EXTENSION: &str = "cltrace";

pub fn is_named_as_a_trace(path: &std::path::Path) -> bool {
    path.extension() == Some(EXTENSION.as_ref())
}
