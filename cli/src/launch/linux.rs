//! Linux: the shim is preloaded, and is also a layer for loaders that preloading does not reach.

use std::path::Path;

pub const LISTS: &[&str] = &["LD_PRELOAD", "OPENCL_LAYERS"];

pub fn obstacle(_program: &Path) -> String {
    "If it does use OpenCL, check that its options select it. A set-user-ID program, a container and \
     a script that clears the environment all leave the recorder behind: run `clrr record` inside them. \
     A loader from before 2021 that is linked in statically cannot be recorded."
        .into()
}
