//! What `clrr mimic` and the shim tell each other. Both ends are one version, so it is no format.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use bstr::{BString, ByteSlice};
use clrr_source::options::Options;
use clrr_source::{Build, PathStyle};
use serde::{Deserialize, Serialize};

use crate::api::Function;
use crate::{Description, Handle, Reply};

/// In the folder that [`settings::MIMIC`](crate::settings::MIMIC) names.
pub const PERSONA_FILE: &str = "persona";
/// Beside it. The shim appends a line for each [`Event`]: its letter, then what it concerns.
pub const EVENTS_FILE: &str = "events";

/// The machine that the application is to see.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Persona {
    pub platforms: Vec<Description>,
    pub devices: Vec<Description>,
    /// The names of the platforms of which the trace has only what the application saw.
    pub partly_described: Vec<BString>,
    /// The status of each query that has an answer but was refused, by subject, query and buffer size.
    pub refusals: BTreeMap<(Handle, u32, u64), i32>,
    /// Whether the loader refused a null platform, where others take the first.
    pub needs_a_platform: bool,
    pub builds: Vec<KnownBuild>,
    /// Part of the name of the local device that does the work; empty for the first.
    pub local_device: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct KnownBuild {
    pub likeness: u64,
    /// Its number in the trace.
    pub call: u64,
    pub status: i32,
    /// Each device, with its `cl_build_status` and its log.
    pub results: Vec<(Handle, i32, BString)>,
    /// What the driver said through the context callback.
    pub messages: Vec<BString>,
    pub kernels: Vec<KnownKernel>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct KnownKernel {
    pub name: BString,
    pub status: i32,
    /// To `clGetKernelWorkGroupInfo`, by device.
    pub replies: Vec<(Handle, Reply)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Event {
    RecordedBuild = b'r',
    LocalBuild = b'l',
    /// The name of the local device, once it is used.
    LocalDevice = b'd',
    Unanswered = b'u',
}

/// Equal for builds of the same text with the same options, wherever the files are installed.
/// `build` holds only the headers that it reaches.
pub fn likeness(function: Function, build: &Build) -> u64 {
    let mut options = Options::parse(&build.options);
    for item in &mut options.items {
        let path = item.include_folder().or_else(|| item.define()?.value);
        if let Some(path) =
            path.filter(|path| PathStyle::Windows.is_absolute(path) || path.starts_with(b"/"))
        {
            item.replace(&path, b"/");
        }
    }
    // A checkout on Windows has other line ends.
    let text = |text: &BString| text.replace("\r\n", "\n");
    let mut headers: Vec<_> = build
        .includes
        .headers
        .iter()
        .chain(&build.embedded)
        .map(|header| text(&header.text))
        .collect();
    headers.sort();
    headers.dedup();
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    (function, text(&build.source()), options.join(), headers).hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(source: &str, options: &str) -> u64 {
        likeness(Function::clBuildProgram, &Build::of(source, options))
    }

    #[test]
    fn only_the_install_folder_and_line_ends_may_differ() {
        let recorded = of("a\r\n", r#"-I"C:\Program Files\app" -DN=1"#);
        assert_eq!(recorded, of("a\n", r#"-I"/opt/app" -DN=1"#));
        assert_ne!(recorded, of("a\n", "-I/opt/app -DN=1"));
        assert_ne!(recorded, of("a\n", r#"-I"/opt/app"  -DN=1"#));
        assert_ne!(recorded, of("a\n", r#"-I"/opt/app" -DN=2"#));
        assert_ne!(recorded, of("b\n", r#"-I"/opt/app" -DN=1"#));
    }
}
