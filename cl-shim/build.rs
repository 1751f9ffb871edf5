//! Link options that let the shim stand in for the loader.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    println!("cargo::rustc-check-cfg=cfg(symbol_versions)");
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").expect("cargo sets TARGET");
    if target.contains("linux") {
        // Drivers keep pointers to the shim's callbacks, so it must outlive a `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    // Only lld, the default linker for this target, takes a version script beside rustc's own.
    if target == "x86_64-unknown-linux-gnu" {
        let script =
            PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("versions.map");
        let nodes = ["1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0"]
            .map(|version| format!("OPENCL_{version} {{}};\n"));
        fs::write(&script, nodes.concat()).expect("OUT_DIR is writable");
        println!(
            "cargo::rustc-cdylib-link-arg=-Wl,--version-script={}",
            script.display()
        );
        println!("cargo::rustc-cfg=symbol_versions");
    }
}
