//! Putting the embedded shim where a program can load it and no other user can swap it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, bail, ensure};

use super::unix;

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim"));

pub fn file_name() -> String {
    format!("{DLL_PREFIX}clrr_shim{DLL_SUFFIX}")
}

/// The shim's path. It stays there, for `clrr env` and for processes that outlive clrr.
pub fn shim() -> Result<PathBuf> {
    // The home folder comes first, as the other nodes of a cluster can see it.
    let own = [dirs::cache_dir(), dirs::runtime_dir()]
        .into_iter()
        .flatten()
        .map(|base| base.join("clrr"));
    let shared = [env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()]
        .map(|base| base.join(format!("clrr-{}", unix::user_id())));
    let mut reasons = Vec::new();
    for base in own.chain(shared) {
        match unpack_under(&base) {
            Ok(path) => return Ok(path),
            Err(error) => reasons.push(format!("{}: {error}", base.display())),
        }
    }
    bail!(
        "there is nowhere to unpack the recorder; set XDG_CACHE_HOME to a folder of your own ({})",
        reasons.join("; ")
    )
}

fn unpack_under(base: &Path) -> Result<PathBuf> {
    let folder = base.join(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(SHIM)));
    unix::create_private_folder(&folder)?;
    let folder = folder.canonicalize()?;
    ensure!(
        unix::is_safe_for_code(&folder),
        "other users can write there, or its path has a space or a colon"
    );
    let path = folder.join(file_name());
    if !fs::read(&path).is_ok_and(|found| found == SHIM) {
        // Many ranks may do this at once.
        let mut copy = tempfile::NamedTempFile::new_in(&folder)?;
        copy.write_all(SHIM)?;
        copy.persist(&path)?;
    }
    unix::check_loadable(&path)?;
    Ok(path)
}
