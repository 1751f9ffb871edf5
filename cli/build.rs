//! Builds the shim and embeds it, as `cargo install` installs programs and no libraries.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let (target, out) = (variable("TARGET"), PathBuf::from(variable("OUT_DIR")));
    for input in ["cl-shim", "format", "source", "Cargo.toml"] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    println!("cargo::rerun-if-env-changed=CLRR_SHIM");
    // A driver's JIT resolves symbols from every loaded library. With `libgcc_s` in the worker, a
    // kernel that needs its helpers would build there and fail in a C application.
    if target.contains("linux-gnu") {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    // Cross builds and packagers bring their own.
    let shim = env::var_os("CLRR_SHIM")
        .map_or_else(|| build(&variable("CARGO"), &target, &out), PathBuf::from);
    if env::var_os("CLRR_SHIM").is_some() {
        println!("cargo::rerun-if-changed={}", shim.display());
    }
    fs::copy(&shim, out.join("shim"))
        .unwrap_or_else(|error| panic!("cannot copy {}: {error}", shim.display()));
    if cfg!(target_os = "macos") && target.contains("apple") && !add_empty_slices(&target, &out) {
        println!("cargo::warning=the shim will stop child programs of other architectures");
    }
}

/// macOS kills a process for which an inserted library has no slice. With these it runs, unrecorded.
fn add_empty_slices(target: &str, out: &Path) -> bool {
    let other = if target.starts_with("aarch64") {
        "x86_64"
    } else {
        "arm64"
    };
    let compile = format!("cc -dynamiclib -arch arm64e -arch {other} -x c /dev/null -o empty");
    let script = format!("{compile} && lipo -create shim empty -output all && mv all shim");
    Command::new("sh")
        .args(["-c", &script])
        .current_dir(out)
        .status()
        .is_ok_and(|status| status.success())
}

fn build(cargo: &str, target: &str, out: &Path) -> PathBuf {
    // The outer cargo holds the lock on its own folder. This one is beside its profiles' folders,
    // so that checks and tests share it.
    let folder = out.ancestors().nth(4).unwrap_or(out).join("embedded");
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    let (profile, profile_folder) = if is_release {
        ("shim", "shim")
    } else {
        ("dev", "debug")
    };
    let status = Command::new(cargo)
        .args([
            "build",
            "--package",
            "clrr-shim",
            "--profile",
            profile,
            "--target",
            target,
        ])
        .arg("--target-dir")
        .arg(&folder)
        .current_dir("..")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo runs");
    assert!(status.success(), "the shim did not build");
    let name = match target {
        _ if target.contains("windows") => "clrr_shim.dll",
        _ if target.contains("apple") => "libclrr_shim.dylib",
        _ => "libclrr_shim.so",
    };
    folder.join(target).join(profile_folder).join(name)
}
