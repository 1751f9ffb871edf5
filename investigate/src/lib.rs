//! The front door of clrr as a library: open a trace, learn what failed and why, replay it, bisect it.
//!
//! Drivers run in other processes, which are this same program started again. So `main` begins
//! with [`serve_if_worker`].
//!
//! ```no_run
#![doc = include_str!("../examples/explain.rs")]
//! ```
//!
//! | to | use |
//! |---|---|
//! | Read a trace with no driver | [`Analysis`], [`Summary`] and the rest of [`analysis`] |
//! | Choose devices | [`Choice`] |
//! | Replay, perhaps with [`edits`] | [`Investigation::replay`] |
//! | Shrink a failure and find a fix | [`Investigation::bisect`] |

#![forbid(unsafe_code)]

pub mod bisect;
mod devices;
pub mod edits;
mod error;
mod investigation;
mod observer;
mod proof;
mod worker;

pub use clrr_analysis::summary::Summary;
pub use clrr_analysis::{self as analysis, Analysis};
pub use clrr_format::Trace;
pub use clrr_replay::{Edits, Host, Target, report as replayed};
pub use devices::{Choice, Drivers, WHAT_TO_INSTALL};
pub use error::{Error, Result};
pub use investigation::{Investigation, Scope};
pub use observer::{Observer, Progress, Silent};
pub use worker::serve_if_worker;
