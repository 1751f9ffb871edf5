//! The environment variables through which the shim is told what to do, and those that it reads.

use std::env;
use std::ffi::OsString;

use bstr::{BString, ByteSlice};

/// The name that the shim is unpacked under. On Windows it takes the loader's.
pub const SHIM_FILE: &str = std::cfg_select! {
    windows => "OpenCL.dll",
    target_os = "macos" => "libclrr_shim.dylib",
    _ => "libclrr_shim.so",
};

/// The trace to append to. Without it, the shim records nothing.
pub const TRACE: &str = "CLRR_TRACE";
/// The id that the trace must have, in hexadecimal, lest a run join one that has replaced its own.
pub const TRACE_ID: &str = "CLRR_TRACE_ID";
/// Set to record the contents of buffers, images and SVM.
pub const DATA: &str = "CLRR_DATA";
/// The bound on the trace, in bytes.
pub const MAX_SIZE: &str = "CLRR_MAX_SIZE";
/// Set to refuse program binaries, so that the application builds from source.
pub const NO_BINARIES: &str = "CLRR_NO_BINARIES";
/// Set to write as on a network file system, whatever the file system is.
pub const NO_MAPPING: &str = "CLRR_NO_MAPPING";
/// Set when `clrr record` will tell the user if recording stops, so that the shim need not.
pub const SUPERVISED: &str = "CLRR_SUPERVISED";
/// The folder that holds the machine to mimic. See [`crate::persona`].
pub const MIMIC: &str = "CLRR_MIMIC";

pub const fn default_max_size(has_data: bool) -> u64 {
    if has_data { 16 << 30 } else { 1 << 30 }
}

/// The rank that an MPI launcher or Slurm gave this process.
pub fn rank() -> Option<u32> {
    let from = |name| env::var(name).ok()?.parse().ok();
    let from_mpi = [
        "OMPI_COMM_WORLD_RANK",
        "PMIX_RANK",
        "PMI_RANK",
        "MV2_COMM_WORLD_RANK",
        "PALS_RANKID",
    ]
    .into_iter()
    .find_map(from);
    // A batch script has a task number too, but only a task that `srun` started has a step.
    from_mpi.or_else(|| from("SLURM_STEP_ID").and(from("SLURM_PROCID")))
}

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

/// The variables of this process that steer loaders and drivers, in order.
pub fn steering_variables() -> Vec<(BString, BString)> {
    let bytes = |text: OsString| BString::from(text.into_encoded_bytes());
    let steers = |name: &BString| {
        STEERING.iter().any(|start| name.starts_with_str(start)) && !name.starts_with_str(PRIVATE)
    };
    let without_shim = |(name, value): (OsString, OsString)| {
        if name != "OPENCL_LAYERS" {
            return Some((bytes(name), bytes(value)));
        }
        let others = env::split_paths(&value).filter(|layer| !layer.ends_with(SHIM_FILE));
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
