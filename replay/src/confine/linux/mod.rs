//! Landlock bounds the files that a worker can reach, and seccomp everything else.

mod files;
mod installation;
mod syscalls;

use std::error::Error;
use std::{env, io, ptr};

use landlock::ABI;

pub use self::installation::loaded_libraries;
use super::Guard;
use crate::protocol::Setup;

/// Makes the kernel look older than it is, to test that. With 0 it has no Landlock.
const ABI_CAP: &str = "CLRR_LANDLOCK_ABI";
const NEWEST_ABI_TESTED: i32 = 9;

pub(super) fn confine(setup: &Setup) -> crate::Result<Guard> {
    let abi = landlock_abi();
    if abi == ABI::Unsupported {
        let why = "this kernel has no Landlock, which came with Linux 5.13";
        return Ok(Guard::Checks(why));
    }
    let Ok(processor) = env::consts::ARCH.try_into() else {
        let why = "there is no system call filter for this processor";
        return Ok(Guard::Checks(why));
    };
    let restrict = || -> Result<(), Box<dyn Error>> {
        keep_one_capability()?;
        files::restrict(setup, abi)?;
        syscalls::restrict(processor)
    };
    // The process may be half confined by now, so it cannot go on with checks alone.
    let broken = |why| crate::Error::Confinement(format!("the driver cannot be confined: {why}"));
    restrict().map_err(broken)?;
    Ok(Guard::Confined {
        can_move_files: abi >= ABI::V2,
    })
}

fn landlock_abi() -> ABI {
    const ASK_VERSION: u32 = 1;
    let call = libc::SYS_landlock_create_ruleset;
    // SAFETY: with this flag the call reads no memory.
    let kernel = unsafe { libc::syscall(call, ptr::null::<u8>(), 0usize, ASK_VERSION) } as i32;
    let cap = env::var(ABI_CAP).ok().and_then(|text| text.parse().ok());
    kernel.min(cap.unwrap_or(NEWEST_ABI_TESTED)).into()
}

/// Root still gets past file modes, within what Landlock allows, and loses its other powers.
fn keep_one_capability() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    const DAC_OVERRIDE: u32 = 1 << 1;
    // The header is a version and a process. Each half of the sets is effective, permitted, inheritable.
    let (mut header, mut sets) = ([VERSION_3, 0], [[0u32; 3]; 2]);
    // SAFETY: both arrays have the layout that this version of the calls takes.
    let status = unsafe {
        libc::syscall(libc::SYS_capget, &raw mut header, &raw mut sets);
        let kept = sets[0][0] & DAC_OVERRIDE;
        sets = [[kept, kept, 0], [0; 3]];
        libc::syscall(libc::SYS_capset, &raw mut header, &raw const sets)
    };
    match status {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
