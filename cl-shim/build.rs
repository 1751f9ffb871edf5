//! Link options that let the shim stand in for the loader.

use std::path::{Path, PathBuf};
use std::{env, fs};

#[macro_use]
#[path = "../format/src/api/table.rs"]
mod table;

macro_rules! exports {
    ($($name:ident [$($version:literal)?] $class:ident $params:tt -> $returns:ident $(($kind:ident))?;)*) => {
        /// Each function that a loader exports, with its version.
        const EXPORTS: &[(&str, &str)] = &[$($((stringify!($name), $version),)?)*];
    };
}
for_each_function!(exports);

fn main() {
    println!("cargo::rustc-check-cfg=cfg(symbol_versions)");
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").expect("cargo sets TARGET");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if target.contains("apple") {
        describe_framework(&out);
    }
    if target.contains("linux") {
        // Drivers keep pointers to the shim's callbacks, so it must outlive a `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    // Only lld, the default linker for this target, takes a version script beside rustc's own.
    if target == "x86_64-unknown-linux-gnu" {
        let script = out.join("versions.map");
        let nodes = ["1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"]
            .map(|version| format!("OPENCL_{version} {{}};\n"));
        fs::write(&script, nodes.concat()).expect("OUT_DIR is writable");
        println!(
            "cargo::rustc-cdylib-link-arg=-Wl,--version-script={}",
            script.display()
        );
        println!("cargo::rustc-cfg=symbol_versions");
    }
}

/// Apple's framework has OpenCL 1.2 and sharing with OpenGL, and none of the loader's other extensions.
fn is_in_framework(name: &str, version: &str) -> bool {
    let is_extension = name.ends_with("KHR") || name.ends_with("EXT");
    version <= "1.2" && (!is_extension || name == "clCreateEventFromGLsyncKHR")
}

/// Lists the framework's functions for the shim, and for the linker, which then needs no SDK.
fn describe_framework(out: &Path) {
    let names: Vec<&str> = EXPORTS
        .iter()
        .filter(|(name, version)| is_in_framework(name, version))
        .map(|(name, _)| *name)
        .collect();
    let stub = format!(
        "--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: '/System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL'
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ _{} ]
...
",
        names.join(", _")
    );
    let list = format!("framework!({});", names.join(" "));
    fs::write(out.join("libframework.tbd"), stub).expect("OUT_DIR is writable");
    fs::write(out.join("framework.rs"), list).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=dylib=framework");
}
