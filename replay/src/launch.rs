//! How a keeper starts and stops a worker: its command, environment and scratch folder.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command};
use std::{env, io};

use bstr::ByteSlice;
use tempfile::TempDir;

use crate::protocol::{Rights, Startup};

/// The starts of the names of the user's own variables that a confined worker inherits.
const INHERITED: &str = "LANG LC_ LD_ DYLD_ CLRR_ RUST_BACKTRACE ASAN_ UBSAN_ TSAN_ LSAN_ MALLOC_ \
    GLIBC_ OCL OPENCL_ CL_ POCL_ HWLOC_ RUSTICL_ CLC_ MESA_ GALLIUM_ LP_ NIR_ DRI_ LIBGL_ LLVM_ CLVK_ \
    VK_ CUDA_ NVIDIA_ __NV __GL AMD_ GPU_ HSA_ HIP_ ROC NEO IGC_ INTEL ZE_ TBB_ OMP_ KMP_ \
    SYSTEMROOT SYSTEMDRIVE WINDIR WINE PROGRAMFILES PROGRAMDATA";
/// A name with one of these in it is never inherited.
const SECRET_WORDS: [&str; 7] = ["KEY", "TOKEN", "SECRET", "PASSW", "CRED", "AUTH", "LICENSE"];

/// Tells a confined worker the user's home and temporary folders, which it must keep closed.
pub const USER_FOLDERS: &str = "CLRR_USER_FOLDERS";

/// Recorded variables that choose among a driver's devices or modes. None loads code or is a path.
const SAFE_VARIABLES: [&str; 7] = [
    "POCL_WORK_GROUP_METHOD",
    "POCL_MAX_WORK_GROUP_SIZE",
    "POCL_WORK_GROUP_SPECIALIZATION",
    "RUSTICL_FEATURES",
    "CL_CONFIG_USE_VECTORIZER",
    "CL_CONFIG_CPU_VECTORIZER_MODE",
    "CL_CONFIG_CPU_TARGET_ARCH",
];

const CACHES_OFF: [(&str, &str); 5] = [
    ("POCL_KERNEL_CACHE", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("NEO_CACHE_PERSISTENT", "0"),
    ("AMD_COMGR_CACHE", "0"),
];

/// Variables that name a folder which drivers write to.
const PRIVATE_FOLDERS: [&str; 5] = ["TMPDIR", "TMP", "TEMP", "XDG_CACHE_HOME", "POCL_CACHE_DIR"];

/// rusticl shows no device until it is told to.
const RUSTICL_DEVICES: &str = "llvmpipe,iris,radeonsi,nouveau,panfrost,asahi,freedreno";

/// In the temporary folder, unless that is `noexec`: drivers load the code that they make from here.
pub(crate) fn new_scratch() -> io::Result<TempDir> {
    let new_in = |folder: &Path| {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder
            .prefix("clrr-")
            .tempdir_in(std::path::absolute(folder)?)
    };
    let usual = new_in(&env::temp_dir())?;
    if !cfg!(target_os = "linux") || try_to_run_code_in(&usual).is_ok() {
        return Ok(usual);
    }
    let others = [Some("/var/tmp".into()), env::home_dir()]
        .into_iter()
        .flatten();
    let mut others = others.filter_map(|folder| new_in(&folder).ok());
    Ok(others
        .find(|it| try_to_run_code_in(it).is_ok())
        .unwrap_or(usual))
}

fn try_to_run_code_in(folder: &TempDir) -> io::Result<()> {
    let file = tempfile::tempfile_in(folder)?;
    // SAFETY: the mapping is dropped unread.
    unsafe { memmap2::MmapOptions::new().len(1).map_exec(&file) }.map(drop)
}

/// Runs on the keeper's machine.
pub(crate) fn worker_command(scratch: &Path, start: &Startup) -> io::Result<Command> {
    let private = scratch.join("tmp");
    std::fs::create_dir_all(&private)?;
    let mut command = Command::new(env::current_exe()?);
    command.args(["worker", "--in-driver"]);
    separate(&mut command);
    if let Rights::Confined(_) = start.rights {
        let own = env::home_dir().into_iter().chain([env::temp_dir()]);
        command
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| is_inherited(name)))
            .env(USER_FOLDERS, env::join_paths(own).unwrap_or_default())
            .env("HOME", &private);
    }
    let safe = start.environment.iter().filter_map(|(name, value)| {
        let name = SAFE_VARIABLES.into_iter().find(|safe| name == safe)?;
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b",_-".contains(byte);
        Some((
            name,
            value.to_str().ok().filter(|_| value.iter().all(is_plain))?,
        ))
    });
    let defaults = safe.chain([("RUSTICL_ENABLE", RUSTICL_DEVICES)]);
    command
        .envs(defaults.filter(|(name, _)| env::var_os(name).is_none()))
        .envs(CACHES_OFF)
        .envs(PRIVATE_FOLDERS.map(|name| (name, &private)));
    Ok(command)
}

fn is_inherited(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    let is_wanted = name == "PATH" || INHERITED.split(' ').any(|start| name.starts_with(start));
    is_wanted && !SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// Gives the process a group of its own, out of Ctrl-C's reach, and none of the shell's open files.
pub fn separate(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, which takes no pointer.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::syscall(libc::SYS_close_range, 3, !0u32, libc::CLOSE_RANGE_CLOEXEC);
            Ok(())
        });
    }
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
}

/// Ends a worker, and whatever it started. A confined process cannot leave its group.
pub(crate) fn stop(worker: &mut Child) {
    #[cfg(unix)]
    // SAFETY: it takes no pointer.
    unsafe {
        libc::killpg(worker.id() as i32, libc::SIGKILL);
    }
    let _ = worker.kill();
    let _ = worker.wait();
}
