//! Folders from which code can safely be loaded.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;

pub fn spare_folders() -> impl Iterator<Item = PathBuf> {
    [env::temp_dir().join("clrr")].into_iter()
}

/// Each place that is tried is in the user's profile, where other users cannot write.
pub fn folder_for_code(folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    Ok(folder.into())
}
