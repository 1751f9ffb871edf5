//! The library that lives in the application.
//!
//! A call arrives by one of the [`ways`] in, is written down by [`record`], and goes on to the
//! loader that the application would have called, unless something in [`alter`] answers it.
//! The shim never unwinds into the application, and does nothing unless it is told to.

// With MinGW the lint fires on initialisers that are `const` already.
#![cfg_attr(windows, allow(clippy::missing_const_for_thread_local))]

mod alter;
mod data;
mod intercept;
mod raw;
mod record;
mod route;
mod settings;
mod system;
mod ways;
