//! Reading a trace: sealed, still being written, or torn. Nothing in it is trusted.

mod builds;
mod chunks;
mod entries;
mod footprint;
mod outline;
mod trace;

pub use builds::{BuildResult, RecordedBuild};
pub(crate) use chunks::Chunk;
pub use chunks::Damage;
pub use entries::Entries;
pub use outline::{FailedCalls, FunctionStats, Outline, ProcessOutline};
pub use trace::Trace;
