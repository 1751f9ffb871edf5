//! How a keeper and a worker are started: their commands, environment and scratch folder.

use std::path::Path;
use std::process::Command;
use std::{env, fmt, io};

use bstr::{BString, ByteSlice};
use tempfile::TempDir;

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

/// A machine that workers run on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Host {}

impl Host {
    pub fn local() -> Host {
        Host {}
    }

    /// Whether a path here names the same file there.
    pub(crate) fn shares_files(&self) -> bool {
        true
    }

    pub(crate) fn keeper_command(&self) -> io::Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("worker");
        outlive_interrupts(&mut command);
        Ok(command)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("this machine")
    }
}

/// Ctrl-C then reaches the caller alone. The keeper sees its input end, and clears up.
fn outlive_interrupts(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
}

pub(crate) fn new_scratch() -> io::Result<TempDir> {
    TempDir::with_prefix_in("clrr-", std::path::absolute(env::temp_dir())?)
}

/// Runs on the keeper's machine.
pub(crate) fn worker_command(
    scratch: &Path,
    recorded: &[(BString, BString)],
) -> io::Result<Command> {
    let private = scratch.join("tmp");
    std::fs::create_dir_all(&private)?;
    let mut command = Command::new(env::current_exe()?);
    command.args(["worker", "--in-driver"]);
    let safe = recorded.iter().filter_map(|(name, value)| {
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
