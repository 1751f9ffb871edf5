//! What a trace holds, in forms that people read. Whatever comes out is safe for a terminal.

pub mod call;
pub mod error;
pub mod json;
pub mod progress;
pub mod quote;
pub mod style;
pub mod table;
pub mod value;
pub mod words;
