//! Arguments and outputs as a trace holds them.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::api::Kind;

/// An object of one process. No two objects share one, although drivers reuse addresses.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Handle(pub u64);

impl Handle {
    pub const NULL: Handle = Handle(0);
    /// An address that no recorded call had returned.
    pub const UNKNOWN: Handle = Handle(15);

    /// The `serial`th object of its kind, from 1.
    pub const fn new(kind: Kind, serial: u64) -> Handle {
        Handle(serial << 4 | kind as u64)
    }

    #[inline]
    pub fn kind(self) -> Option<Kind> {
        Kind::ALL
            .get((self.0 as usize & 15).wrapping_sub(1))
            .copied()
    }

    pub const fn serial(self) -> u64 {
        self.0 >> 4
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            Some(kind) => write!(out, "{}#{}", kind.name(), self.serial()),
            None if *self == Handle::NULL => out.write_str("NULL"),
            None => out.write_str("unknown"),
        }
    }
}

/// The XXH3-128 hash that a piece of content is stored under.
pub type PieceId = [u8; 16];

/// Content that is stored apart from its call, once however often it occurs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub length: u64,
    pub pieces: Vec<PieceId>,
}

/// An array of strings or binaries.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parts {
    /// `None` for a null entry.
    pub lengths: Vec<Option<u64>>,
    pub joined: Blob,
}

/// [`Role`](crate::api::Role) says which of these stands for which argument.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    #[default]
    Null,
    /// A pointer whose target was not recorded.
    Opaque,
    Int(u64),
    Handle(Handle),
    Bytes(SmallVec<[u8; 16]>),
    List(SmallVec<[u64; 3]>),
    Blob(Box<Blob>),
    Parts(Box<Parts>),
    /// An allocation and an offset into it.
    Pointer(Handle, u64),
    /// Data that was not yet valid. The [`Note::Data`](crate::Note::Data) with this ticket has it.
    Later(u64),
}

impl Value {
    pub fn int(&self) -> Option<u64> {
        match self {
            Value::Int(number) => Some(*number),
            _ => None,
        }
    }

    /// The handle, or the allocation of a pointer; otherwise [`Handle::NULL`].
    pub fn handle(&self) -> Handle {
        match self {
            Value::Handle(handle) | Value::Pointer(handle, _) => *handle,
            _ => Handle::NULL,
        }
    }

    pub fn list(&self) -> &[u64] {
        match self {
            Value::List(numbers) => numbers,
            _ => &[],
        }
    }

    pub fn handles(&self) -> impl ExactSizeIterator<Item = Handle> + '_ {
        self.list().iter().copied().map(Handle)
    }

    /// The length of the content, if the value has any.
    pub fn content_length(&self) -> Option<u64> {
        match self {
            Value::Bytes(bytes) => Some(bytes.len() as u64),
            Value::Blob(blob) => Some(blob.length),
            Value::Parts(parts) => Some(parts.joined.length),
            _ => None,
        }
    }
}

/// Identifies a program binary that the application fetched, without storing it.
pub fn fingerprint(binary: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(binary)
}

/// The id of one piece of a [`Blob`], which is at most [`PIECE`](crate::limits::PIECE) long.
pub fn piece_id(piece: &[u8]) -> PieceId {
    xxhash_rust::xxh3::xxh3_128(piece).to_le_bytes()
}
