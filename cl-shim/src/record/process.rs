//! What a trace says about the process itself.

use std::env;
use std::ffi::OsStr;
use std::time::SystemTime;

use bstr::{BString, ByteSlice};
use clrr_format::{Process, TraceFile, machine_token, settings};

use super::clock::Clock;
use crate::settings::SETTINGS;
use crate::system;

/// How the names of the variables that steer loaders and drivers begin. No other is stored.
const STEERING: &[&str] = &[
    "OCL_ICD_",
    "OPENCL_VENDOR_PATH",
    "OPENCL_LAYERS",
    "POCL_",
    "RUSTICL_",
    "CLOVER_",
    "OCLGRIND_",
    "CL_CONFIG_",
    "CL_LOG_ERRORS",
    "IGC_",
    "AMD_OCL_",
    "GPU_MAX_",
    "GPU_SINGLE_ALLOC_PERCENT",
    "GPU_FORCE_64BIT_PTR",
    "GPU_DEVICE_ORDINAL",
    "ROCR_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_CACHE_DISABLE",
    "ZE_AFFINITY_MASK",
];
/// These name other machines.
const PRIVATE: &str = "POCL_REMOTE";

pub fn describe(file: &TraceFile, clock: &Clock) -> Process {
    let started = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos() as u64;
    Process {
        pid: std::process::id(),
        parent_pid: system::parent_id(),
        machine: machine_token(file.id()),
        rank: settings::rank(),
        executable: bytes(env::current_exe().unwrap_or_default()),
        command: env::args_os().map(bytes).collect(),
        working_directory: bytes(env::current_dir().unwrap_or_default()),
        environment: environment(),
        os: env::consts::OS.into(),
        architecture: env::consts::ARCH.into(),
        pointer_size: size_of::<usize>() as u8,
        recorder: env!("CARGO_PKG_VERSION").into(),
        has_data: SETTINGS.data,
        started,
        nanoseconds_per_tick: clock.nanoseconds_per_tick(),
    }
}

fn bytes(text: impl AsRef<OsStr>) -> BString {
    text.as_ref().as_encoded_bytes().into()
}

fn environment() -> Vec<(BString, BString)> {
    let steers = |name: &BString| {
        STEERING.iter().any(|start| name.starts_with_str(start)) && !name.starts_with_str(PRIVATE)
    };
    let without_shim = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        if name != "OPENCL_LAYERS" {
            return Some((bytes(name), bytes(value)));
        }
        let others = env::split_paths(&value).filter(|layer| !layer.ends_with(settings::SHIM_FILE));
        let others = env::join_paths(others)
            .ok()
            .filter(|others| !others.is_empty())?;
        Some((bytes(name), bytes(others)))
    };
    let mut variables: Vec<_> = env::vars_os()
        .filter_map(without_shim)
        .filter(|(name, _)| steers(name))
        .collect();
    variables.sort();
    variables
}
