//! Windows, where a lock stops reads and writes, and an open file may not be replaced.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::OVERLAPPED;

/// The high half of the offset of the one byte that is locked. No trace reaches it.
const LOCKED_BYTE: u32 = 1 << 30;

#[link(name = "ntdll")]
unsafe extern "system" {
    safe fn RtlDllShutdownInProgress() -> u8;
}

pub fn lock(file: &File) -> io::Result<()> {
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = LOCKED_BYTE;
    let mut attempt = |flags| {
        let flags = flags | LOCKFILE_EXCLUSIVE_LOCK;
        // SAFETY: the handle is open and synchronous, so `place` is not used after the call.
        match unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    };
    if RtlDllShutdownInProgress() == 0 {
        return attempt(0);
    }
    // Exit has ended the other threads, and one of them may have had the lock.
    for _ in 0..500 {
        if attempt(LOCKFILE_FAIL_IMMEDIATELY).is_ok() {
            return Ok(());
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    Err(io::ErrorKind::TimedOut.into())
}

pub fn unlock(file: &File) -> io::Result<()> {
    // SAFETY: the handle is open.
    match unsafe { UnlockFile(file.as_raw_handle(), 0, LOCKED_BYTE, 1, 0) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Views of a file on another machine do not stay in step with writes to it.
pub fn is_safe_to_map(file: &File) -> bool {
    let mut protocol = FILE_REMOTE_PROTOCOL_INFO::default();
    // SAFETY: the handle is open, and the buffer has the stated size.
    let is_remote = unsafe {
        GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileRemoteProtocolInfo,
            (&raw mut protocol).cast(),
            size_of_val(&protocol) as u32,
        ) != 0
    };
    !is_remote
}

#[cfg(feature = "read")]
pub fn replace(copy: tempfile::NamedTempFile, path: &std::path::Path) -> io::Result<()> {
    use std::fs::{remove_file, rename};

    let (_, copy) = copy.keep()?;
    // Only NTFS replaces an open file in one step. Any file system lets it be moved aside.
    let in_two_steps = |error| {
        let aside = copy.with_added_extension("old");
        rename(path, &aside).map_err(|_| error)?;
        rename(&copy, path).inspect_err(|_| drop(rename(&aside, path)))?;
        drop(remove_file(aside));
        Ok(())
    };
    rename(&copy, path)
        .or_else(in_two_steps)
        .inspect_err(|_| drop(remove_file(&copy)))
}
