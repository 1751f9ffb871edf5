//! OpenCL C as text: build options, includes and self-contained builds. Loads no driver.
//!
//! [`scan_includes`] gathers what a build could read, which makes a [`Build`] stand alone.
//! [`Build::lay_out`] puts it on disk for a driver, and [`Build::write_folder`] for a person.
//! [`log`] reads what the driver answered. [`preprocess`] and [`syntax`] read the language itself,
//! whose words are in [`language`].

#![deny(unsafe_code)]

mod build;
pub mod directive;
pub mod edit;
pub mod fix;
mod folder;
mod job;
pub mod language;
mod layout;
pub mod lex;
pub mod log;
mod look_alike;
pub mod macros;
pub mod options;
mod outside;
mod path;
pub mod preprocess;
mod relocate;
mod scan;
mod search;
mod signature;
pub mod syntax;

pub use build::{Build, FileId, Header, Includes, KERNEL_FILE, PathStyle};
pub use folder::{IL_FILE, OPTIONS_FILE};
pub use job::{Built, Job, Steps};
pub use layout::{FileError, LaidOut};
pub use look_alike::find_look_alikes;
pub use scan::{Files, scan_includes, scan_includes_with};
pub use search::Resolver;
pub use signature::{Ending, Signature};
