//! The calls of a trace, listed or counted.

pub mod filter;
pub mod listing;
pub mod stats;
