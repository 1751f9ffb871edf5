//! Searches over "does it still fail?": for the smallest failing build, and for a fix.
//!
//! Nothing here knows OpenCL handles. A [`Compiler`] answers for one driver, and may be a closure:
//!
//! ```
//! use clrr_bisect::{Control, Oracle, Search};
//! use clrr_source::{Build, Built, Ending, Job};
//!
//! let compiler = |program: &Job| {
//!     let refused = program.units[0].options.ends_with(b"-bad");
//!     Built::of(Ending::Status(if refused { -43 } else { 0 }), "")
//! };
//! let mut oracle = Oracle::new(vec![Box::new(compiler)], Control::default());
//! let program = Job::of(Build::of("kernel void k() {}", "-w -bad"));
//! let findings = Search::new(&mut oracle).run(&program).unwrap();
//! assert_eq!(findings.minimal.units[0].options, "-bad");
//! assert_eq!(findings.fix.unwrap().program.units[0].options, "-w");
//! ```

#![forbid(unsafe_code)]

mod against;
pub mod ddmin;
mod diff;
mod fix;
mod oracle;
mod passes;
mod reduce;
mod search;

pub use against::Difference;
pub use diff::diff;
pub use fix::{Fix, Remedy};
pub use oracle::{Compiler, Control, Halt, Oracle, Progress};
pub use search::{Findings, Refusal, Search};
