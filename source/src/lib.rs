//! OpenCL C as text: build options, includes and self-contained builds. Loads no driver.

#![forbid(unsafe_code)]

mod build;

pub use build::{Build, Header, Includes, PathStyle};
