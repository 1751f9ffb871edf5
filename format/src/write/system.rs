//! What the writer needs to know of the operating system.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

/// For a larger write, Linux caches the file in large runs of pages. A virtual machine tends to
/// have given those back to its host, and getting them again is several times slower than the write.
const LARGEST_WRITE: usize = 64 << 10;

/// Opens a file that, if this creates it, only its owner can read.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options.read(true).write(true).open(path)
}

/// Going past the limit would raise SIGXFSZ, which kills the application.
pub fn check_size_limit(length: u64) -> io::Result<()> {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: 0,
        };
        // SAFETY: `limit` is a valid place for the answer.
        unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
        if length > limit.rlim_cur {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
    }
    let _ = length;
    Ok(())
}

/// Whether stores to a shared mapping of `file` are quick, and cannot fail once its space is
/// written. Network file systems break both rules, and copy-on-write ones the second.
#[cfg(target_os = "linux")]
pub fn is_safe_to_map(file: &File) -> bool {
    use std::os::fd::AsRawFd;
    // SAFETY: all zeroes is a valid `statfs`, and the descriptor is open.
    let kind = unsafe {
        let mut system: libc::statfs = std::mem::zeroed();
        libc::fstatfs(file.as_raw_fd(), &mut system);
        system.f_type
    };
    use libc::{
        EXT4_SUPER_MAGIC, F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC, XFS_SUPER_MAGIC,
    };
    [
        EXT4_SUPER_MAGIC,
        XFS_SUPER_MAGIC,
        TMPFS_MAGIC,
        OVERLAYFS_SUPER_MAGIC,
        F2FS_SUPER_MAGIC,
    ]
    .contains(&kind)
}

#[cfg(target_os = "macos")]
pub fn is_safe_to_map(file: &File) -> bool {
    use std::os::fd::AsRawFd;
    // SAFETY: all zeroes is a valid `statfs`, and the descriptor is open.
    unsafe {
        let mut system: libc::statfs = std::mem::zeroed();
        libc::fstatfs(file.as_raw_fd(), &mut system);
        system.f_flags & libc::MNT_LOCAL as u32 != 0
    }
}

/// Waits until no other open file has the lock. Reads and writes never wait for it: on SMB every
/// lock is mandatory, so it covers one byte that no trace reaches.
#[cfg(target_os = "linux")]
pub fn lock(file: &File) -> io::Result<()> {
    set_lock(file, libc::F_WRLCK)
}

#[cfg(target_os = "linux")]
pub fn unlock(file: &File) -> io::Result<()> {
    set_lock(file, libc::F_UNLCK)
}

#[cfg(target_os = "linux")]
fn set_lock(file: &File, kind: i32) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    // SAFETY: all zeroes is a valid `flock`, which outlives the call, and the descriptor is open.
    let status = unsafe {
        let mut range: libc::flock = std::mem::zeroed();
        (range.l_type, range.l_start, range.l_len) = (kind as i16, 1 << 62, 1);
        libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLKW, &range)
    };
    match status {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Its SMB client knows no other lock. A write that meets one fails, and is made again later.
#[cfg(target_os = "macos")]
pub fn lock(file: &File) -> io::Result<()> {
    file.lock()
}

#[cfg(target_os = "macos")]
pub fn unlock(file: &File) -> io::Result<()> {
    file.unlock()
}

/// Gives `copy` the name `path`, although the file that has it is open.
#[cfg(all(unix, feature = "read"))]
pub fn replace(copy: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    Ok(copy.persist(path).map(drop)?)
}

/// A number that is the same for every process on this machine, and says nothing about it.
pub fn machine_token(trace_id: u64) -> u64 {
    let boot = std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    xxhash_rust::xxh3::xxh3_64_with_seed(&boot, trace_id)
}

pub fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    bytes
        .chunks(LARGEST_WRITE)
        .try_for_each(|part| file.write_all(part))
}

/// Makes the file system set room aside for a range that is still a hole.
pub fn reserve(file: &File, offset: u64, length: usize) -> io::Result<()> {
    // Never written, so that it stays one shared page of zeroes and out of the binary.
    static ZEROES: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| vec![0; 1 << 20]);
    (0..length).step_by(ZEROES.len()).try_for_each(|done| {
        let zeroes = &ZEROES[..ZEROES.len().min(length - done)];
        write_at(file, offset + done as u64, zeroes)
    })
}

/// Runs `work` on a thread that has no descriptors open, for a process that has none to spare.
/// None that it opens is of use afterwards. `None` where there can be no such thread.
pub fn with_own_descriptors<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    std::cfg_select! {
        target_os = "linux" => std::thread::scope(|scope| {
            // SAFETY: the call changes only the new thread's own table of descriptors.
            let is_apart = || unsafe { libc::syscall(libc::SYS_close_range, 0, !0u32, libc::CLOSE_RANGE_UNSHARE) == 0 };
            // SAFETY: both sets are valid. The application's handlers must not run on that thread.
            let thread = unsafe {
                let (mut all, mut before) = std::mem::zeroed();
                libc::sigfillset(&mut all);
                libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
                let thread = std::thread::Builder::new().spawn_scoped(scope, move || is_apart().then(work));
                libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
                thread
            };
            thread.ok()?.join().ok()?
        }),
        _ => {
            drop(work);
            None
        }
    }
}
