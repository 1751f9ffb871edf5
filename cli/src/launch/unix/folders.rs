//! Folders from which code can safely be loaded.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// Whether only this user and root can change what is in `folder`, and it can be named in LD_PRELOAD.
fn is_safe_for_code(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    const OTHERS_WRITE: u32 = 0o022;
    const STICKY: u32 = 0o1000;
    let is_guarded = |path: &Path| {
        path.metadata().is_ok_and(|entry| {
            let is_shared =
                entry.mode() & OTHERS_WRITE != 0 && (path == folder || entry.mode() & STICKY == 0);
            [0, user_id()].contains(&entry.uid()) && !is_shared
        })
    };
    // The dynamic linker splits its list at spaces and colons.
    let can_be_listed = !folder
        .as_os_str()
        .as_encoded_bytes()
        .iter()
        .any(|byte| b" :".contains(byte));
    can_be_listed && folder.ancestors().all(is_guarded)
}

fn user_id() -> u32 {
    // SAFETY: it has no arguments and cannot fail.
    unsafe { libc::geteuid() }
}

/// Where the shim can go if the user has no folder for it.
pub fn spare_folders() -> impl Iterator<Item = PathBuf> {
    [std::env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()]
        .into_iter()
        .map(|base| base.join(format!("clrr-{}", user_id())))
}

/// Creates `folder`, and returns its real path if code can safely be loaded from there.
pub fn folder_for_code(folder: &Path) -> Result<PathBuf> {
    std::os::unix::fs::DirBuilderExt::mode(std::fs::DirBuilder::new().recursive(true), 0o700)
        .create(folder)?;
    let folder = folder.canonicalize()?;
    ensure!(
        is_safe_for_code(&folder),
        "other users can write there, or its path has a space or a colon"
    );
    Ok(folder)
}

/// Fails on a file system that is mounted `noexec`.
pub fn check_loadable(library: &Path) -> io::Result<()> {
    let file = std::fs::File::open(library)?;
    // macOS maps code only once its signature has been registered, which is the loader's work.
    if cfg!(target_os = "macos") {
        return Ok(());
    }
    // SAFETY: the mapping is dropped unread.
    unsafe { memmap2::MmapOptions::new().map_exec(&file) }.map(drop)
}
