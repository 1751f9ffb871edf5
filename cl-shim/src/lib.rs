//! The library that lives in the application.
//!
//! Each layer uses only those below it in this list:
//!
//! - [`ways`]: how a call arrives;
//! - [`record`]: writing it down;
//! - [`alter`]: what answers or changes it on its way to the driver;
//! - [`state`]: what the recording remembers, and its output;
//! - [`call`]: its arguments, and the route to the loader that the application would have called;
//! - [`system`] and [`settings`]: pointers, the operating system and the environment.
//!
//! The shim never unwinds into the application, and does nothing unless it is told to.

// With MinGW the lint fires on initialisers that are `const` already.
#![cfg_attr(windows, allow(clippy::missing_const_for_thread_local))]

mod alter;
mod call;
mod record;
mod settings;
mod state;
mod system;
mod ways;
