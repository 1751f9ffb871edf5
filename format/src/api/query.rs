//! What is known of an info query.

use super::{FlagSet, Kind};

/// The type of a query's answer. A trace holds the driver's bytes as content, unless noted.
/// A numeric answer may be an array of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// With its closing NUL.
    Text,
    Uint,
    Ulong,
    /// As wide as the recording process's pointers.
    Size,
    Bool,
    Enum,
    Flags(FlagSet),
    BuildStatus,
    ExecutionStatus,
    Version,
    /// An array of `cl_name_version`.
    NameVersions,
    Bytes,
    /// Recorded as a `List` of handles.
    Handles(Kind),
    /// Holds pointers of the recording process, so it is recorded as `Opaque`.
    Addresses,
    /// Recorded as a `List` with the [`fingerprint`](crate::fingerprint) of each binary.
    Binaries,
    /// An array of pointers to strings, recorded as [`gather_texts`](super::gather_texts) gives them.
    Texts,
}

#[derive(Debug)]
pub struct Query {
    pub value: u32,
    pub name: &'static str,
    pub answer: Answer,
    /// The extension that defines it. The shim asks only drivers that list the extension.
    pub extension: Option<&'static str>,
}

impl Query {
    /// Whether two runs on one device may well answer differently.
    pub fn is_volatile(&self) -> bool {
        [
            "REFERENCE_COUNT",
            "MAP_COUNT",
            "PROFILING_COMMAND",
            "EXECUTION_STATUS",
            "FREE_MEMORY",
            "BUFFER_STATE",
            "SEMAPHORE_PAYLOAD",
        ]
        .iter()
        .any(|part| self.name.contains(part))
    }
}
