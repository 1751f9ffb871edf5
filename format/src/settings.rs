//! The environment variables through which the shim is told what to do.

/// The name that the shim is unpacked under. On Windows it takes the loader's.
pub const SHIM_FILE: &str = std::cfg_select! {
    windows => "OpenCL.dll",
    target_os = "macos" => "libclrr_shim.dylib",
    _ => "libclrr_shim.so",
};

/// The trace to append to. Without it, the shim records nothing.
pub const TRACE: &str = "CLRR_TRACE";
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
    let from = |name| std::env::var(name).ok()?.parse().ok();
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
