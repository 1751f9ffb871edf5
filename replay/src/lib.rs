//! Re-issues a trace's calls, or single builds, on a driver that runs in a process of its own.
//!
//! Three processes take part. The caller holds a connection to a *keeper* on the machine that has
//! the driver. The keeper loads no driver: it owns the scratch folder, starts the *worker* that
//! does, bounds each of its calls, and reports how it died. So a driver's crash is a message, and
//! a connection that ends is never mistaken for one.
//!
//! A worker has a [`Backend`]: a loaded driver, or whatever is given to [`work_with`].

mod builder;
mod census;
pub mod compare;
mod confine;
mod connection;
mod driver;
mod error;
mod extract;
mod host;
pub mod judge;
mod keeper;
mod launch;
pub mod plan;
mod progress;
mod protocol;
pub mod report;
mod sources;
mod survey;
mod target;
mod threads;
pub mod typedefs;
mod worker;

pub use builder::Builder;
pub use census::{Census, DriverSetting};
pub use clrr_analysis::DeviceName;
pub use clrr_source::{Built, Job, Steps};
pub use driver::Driver;
pub use error::{Error, Result};
pub use extract::Snapshot;
pub use host::Host;
pub use judge::Replay;
pub use keeper::keep;
pub use launch::separate;
pub use plan::{Edits, USUAL_TIMEOUT};
pub use survey::Survey;
pub use target::Target;
pub use worker::{Backend, Workplace, take_census, work, work_with};
