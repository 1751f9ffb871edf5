//! Linux: the shim is preloaded, and is also a layer for loaders that preloading does not reach.

use std::env::join_paths;
use std::path::Path;

use anyhow::Result;

use super::{Variables, others_in};

pub fn loading(shim: &Path) -> Result<Variables> {
    // Last in both: a sanitizer must be preloaded first, and the last layer is nearest the application.
    let with_shim = |name| {
        Ok((
            name,
            join_paths(others_in(name).into_iter().chain([shim.into()]))?,
        ))
    };
    ["LD_PRELOAD", "OPENCL_LAYERS"]
        .into_iter()
        .map(with_shim)
        .collect()
}

pub fn why_nothing_was_recorded() -> &'static str {
    "If it does use OpenCL, check that its options select it. A set-user-ID program, a container and \
     a script that clears the environment all leave the recorder behind: run `clrr record` inside them. \
     A loader from before 2021 that is linked in statically cannot be recorded."
}
