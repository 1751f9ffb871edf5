//! The files that a confined worker can reach.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, mem};

use bstr::ByteSlice;
use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetStatus, Scope, make_bitflags,
};

use super::installation;
use crate::Driver;
use crate::protocol::{Rights, Setup};

const LIST: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadDir});
const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
const RUN: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir | Execute});
const USE: BitFlags<AccessFs> =
    make_bitflags!(AccessFs::{ReadFile | ReadDir | WriteFile | Truncate | IoctlDev});
/// No symbolic links or pipes: the keeper, which is not confined, opens files in the scratch folder.
const OWN: BitFlags<AccessFs> = make_bitflags!(AccessFs::{
    ReadFile | ReadDir | Execute | WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir
        | Refer
});

/// What describes the machine and its drivers, and holds no secret.
const DESCRIPTIONS: &str = "/sys \
    /etc/OpenCL /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/ld.so.preload \
    /etc/locale.alias /etc/localtime /etc/os-release /etc/lsb-release /etc/debian_version /etc/redhat-release \
    /etc/drirc /etc/nvidia /etc/amd /etc/clang \
    /proc/self /proc/driver /proc/bus/pci /proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg \
    /proc/uptime /proc/version /proc/devices /proc/misc /proc/modules /proc/filesystems \
    /proc/cgroups /proc/sys/vm /proc/sys/kernel /proc/sys/fs /dev/random /dev/urandom";

/// The starts of names in `/dev`: those of GPUs, and the files that hold nothing.
const DEVICES: [&str; 10] = [
    "nvidia", "nvgpu", "nvhost", "nvmap", "kfd", "dri", "dxg", "mali", "null", "zero",
];

pub fn restrict(setup: &Setup, abi: ABI) -> Result<(), Box<dyn Error>> {
    let software = match &setup.start.rights {
        Rights::Confined(libraries) => installation::software(libraries),
        Rights::Full => Vec::new(),
    };
    narrow_search_path(&software)?;
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
    if abi >= ABI::V4 {
        ruleset = ruleset.handle_access(AccessNet::from_all(ABI::V4))?;
    }
    if abi >= ABI::V6 {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let mut ruleset = ruleset.create()?;
    for (path, mut access) in grants(setup, software) {
        let Ok(file) = PathFd::new(&path) else {
            continue;
        };
        access &= match path.is_dir() {
            true => AccessFs::from_all(abi),
            false => AccessFs::from_file(abi),
        };
        ruleset = ruleset.add_rule(PathBeneath::new(&file, access))?;
        // A rule is tied to an inode, and /proc makes a new one for an entry that nobody holds.
        if path.starts_with("/proc") {
            mem::forget(file);
        }
    }
    match ruleset.restrict_self()?.ruleset {
        RulesetStatus::NotEnforced => Err("the kernel did not take the rules".into()),
        _ => Ok(()),
    }
}

fn grants(setup: &Setup, software: Vec<PathBuf>) -> Vec<(PathBuf, BitFlags<AccessFs>)> {
    let mut grants: Vec<_> = software.into_iter().map(|path| (path, RUN)).collect();
    grants.extend(DESCRIPTIONS.split(' ').map(|path| (path.into(), READ)));
    grants.extend(devices().map(|path| (path, USE)));
    grants.extend([
        ("/dev".into(), LIST),
        // NVIDIA's driver does not start unless it can name its threads.
        ("/proc/self/task".into(), USE),
        (setup.scratch.to_path_lossy().into(), OWN),
    ]);
    let driver = match &setup.start.driver {
        Driver::File(path) => Some(path),
        Driver::System => None,
    };
    let inputs = driver.into_iter().chain(&setup.start.trace);
    let inputs = inputs.map(|path| path.to_path_lossy().into_owned());
    grants.extend(inputs.filter(|it| it.is_file()).map(|it| (it, READ)));
    grants
}

fn devices() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir("/dev").into_iter().flatten().flatten();
    let wanted = entries.filter(|entry| {
        let name = entry.file_name();
        let mut starts = DEVICES.iter();
        starts.any(|start| name.as_encoded_bytes().starts_with_str(start))
    });
    wanted.map(|entry| entry.path())
}

/// Otherwise a driver could pick a linker that it is then not allowed to run.
fn narrow_search_path(software: &[PathBuf]) -> Result<(), env::JoinPathsError> {
    let is_allowed = |folder: &Path| software.iter().any(|root| folder.starts_with(root));
    let all = env::var_os("PATH").unwrap_or_default();
    let kept =
        env::split_paths(&all).filter(|it| it.canonicalize().is_ok_and(|it| is_allowed(&it)));
    let kept = env::join_paths(kept)?;
    // SAFETY: the process has one thread.
    unsafe { env::set_var("PATH", kept) };
    Ok(())
}
