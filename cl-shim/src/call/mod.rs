//! A call as the application made it, where it goes next, and the shim's own calls.

pub mod callback;
mod lists;
mod outcome;
mod own;
mod raw;
mod route;

pub use lists::*;
pub use outcome::Outcome;
pub use own::{Own, in_own_call};
pub use raw::{RawCall, each_role};
pub use route::{ROUTES, Route, Wrap};
