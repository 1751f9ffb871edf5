//! Putting the embedded shim where a program can load it and no other user can swap it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clrr_format::settings::SHIM_FILE;

use super::family::folders;

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim"));

/// The shim's path. It stays there, for `clrr env` and for processes that outlive clrr.
pub fn shim() -> Result<PathBuf> {
    // The home folder comes first, as the other nodes of a cluster can see it.
    let own = [dirs::cache_dir(), dirs::runtime_dir()]
        .into_iter()
        .flatten()
        .map(|base| base.join("clrr"));
    let mut reasons = Vec::new();
    for base in own.chain(folders::spare_folders()) {
        match unpack_under(&base) {
            Ok(path) => return Ok(path),
            Err(error) => reasons.push(format!("{}: {error}", base.display())),
        }
    }
    bail!(
        "there is nowhere to unpack the recorder; set {} to a folder of your own ({})",
        if cfg!(target_os = "linux") {
            "XDG_CACHE_HOME"
        } else if cfg!(windows) {
            "TMP"
        } else {
            "TMPDIR"
        },
        reasons.join("; ")
    )
}

fn unpack_under(base: &Path) -> Result<PathBuf> {
    let folder = base.join(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(SHIM)));
    unpack_in(&folders::folder_for_code(&folder)?)
}

pub fn unpack_in(folder: &Path) -> Result<PathBuf> {
    let path = folder.join(SHIM_FILE);
    if !fs::read(&path).is_ok_and(|found| found == SHIM) {
        // Many ranks may do this at once.
        let mut copy = tempfile::NamedTempFile::new_in(folder)?;
        copy.write_all(SHIM)?;
        copy.persist(&path)?;
    }
    #[cfg(unix)]
    folders::check_loadable(&path)?;
    Ok(path)
}
