//! The library that lives in the application.
//!
//! A call arrives by one of the [`ways`] in, is written down by [`record`], and goes on to the
//! loader that the application would have called, unless something in [`alter`] answers it.
//! The shim never unwinds into the application, and does nothing unless it is told to.

mod alter;
mod data;
mod intercept;
mod raw;
mod record;
mod route;
mod settings;
mod system;
mod ways;
