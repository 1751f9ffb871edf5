//! Results as terminal text, Markdown and HTML, and the other exports.

#![forbid(unsafe_code)]

mod bisect;
pub mod bisection;
pub mod diff;
pub mod dump;
pub mod export;
pub mod json;
pub mod output;
pub mod progress;
pub mod replay;
pub mod show;
mod snippet;
mod style;
mod table;
mod wrong_result;
