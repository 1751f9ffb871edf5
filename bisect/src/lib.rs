//! Searches over a predicate that it is handed: for the smallest program with a fault, and for a fix.
//!
//! Nothing here knows OpenCL handles or any rule. A [`Reducer`] shrinks a program while a
//! [`Predicate`] holds, which may be a closure:
//!
//! ```
//! use clrr_bisect::Reducer;
//! use clrr_source::{Build, Job};
//!
//! let has_fault = |program: &Job| Ok(program.units[0].options.ends_with(b"-bad"));
//! let program = Job::of(Build::of("kernel void k() {}", "-w -bad"));
//! let mut reducer = Reducer::new(has_fault, &program);
//! reducer.reduce().unwrap();
//! assert_eq!(reducer.best.units[0].options, "-bad");
//! ```
//!
//! A [`Search`] does all that there is to do for a build that fails on a [`Compiler`].

#![forbid(unsafe_code)]

mod against;
pub mod ddmin;
mod diff;
mod fix;
mod oracle;
mod passes;
mod predicate;
mod reduce;
mod same_failure;
mod search;

pub use against::Difference;
pub use diff::diff;
pub use fix::Propose;
pub use oracle::{Compiler, Control, Halt, Oracle, Progress};
pub use predicate::{Hints, Predicate};
pub use reduce::Reducer;
pub use search::{Findings, Refusal, Search};
