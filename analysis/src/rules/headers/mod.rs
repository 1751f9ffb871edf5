//! Faults that keep a header from being found.

mod detached_folder;
mod misplaced_header;
mod missing_header;
mod quoted_include;
mod search;
mod spaced_folder;
pub mod spaced_include;

pub use search::LookAlike;

pub const RULES: &[super::rule::Rule] = &[
    quoted_include::RULE,
    spaced_include::RULE,
    misplaced_header::RULE,
    missing_header::RULE,
    spaced_folder::RULE,
    detached_folder::RULE,
];
