//! Which drivers a machine has, and the library of each. Nothing here loads one.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use bstr::{BString, ByteSlice, ByteVec};
use clrr_source::lex::BOM;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

#[cfg(target_os = "macos")]
const SYSTEM_LIBRARY: &str = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#[cfg(windows)]
const SYSTEM_LIBRARY: &str = "OpenCL.dll";
#[cfg(not(any(windows, target_os = "macos")))]
const SYSTEM_LIBRARY: &str = "libOpenCL.so.1";

const VENDORS: &str = "/etc/OpenCL/vendors";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Driver {
    /// An `.icd` file or a library, as the worker's machine names it.
    File(BString),
    /// The system's own OpenCL library, on macOS and Windows.
    System,
}

impl fmt::Display for Driver {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Driver::File(path) => path.fmt(out),
            Driver::System => out.write_str("the system's OpenCL"),
        }
    }
}

/// The path or the name to give to the dynamic linker.
pub fn library_of(driver: &Driver) -> Result<PathBuf, String> {
    let Driver::File(path) = driver else {
        return Ok(SYSTEM_LIBRARY.into());
    };
    let path = path.to_path_lossy();
    if !is_icd_file(&path) {
        return Ok(path.canonicalize().unwrap_or(path.into()));
    }
    let text = fs::read(&path).map_err(|cause| format!("cannot read {driver}: {cause}"))?;
    let text = text.strip_prefix(BOM).unwrap_or(&text).trim_ascii();
    match text.lines().next() {
        Some(line) => Ok(line.trim_ascii().to_path_lossy().into()),
        None => Err(format!("{driver} is empty; it should name a library")),
    }
}

/// The drivers that a loader would find, honouring the variables of both common loaders.
pub fn installed_drivers() -> Vec<Driver> {
    if cfg!(any(windows, target_os = "macos")) {
        return vec![Driver::System];
    }
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let folder = PathBuf::from(variable("OPENCL_VENDOR_PATH").unwrap_or(VENDORS.into()));
    let mut files: Vec<PathBuf> = variable("OCL_ICD_FILENAMES")
        .map(|list| env::split_paths(&list).collect())
        .unwrap_or_default();
    match variable("OCL_ICD_VENDORS").map(PathBuf::from) {
        None => files.extend(icd_files_in(&folder)),
        Some(path) if path.is_dir() => files.extend(icd_files_in(&path)),
        Some(name) if folder.join(&name).is_file() => files.push(folder.join(name)),
        Some(path) => files.push(path),
    }
    let driver = |path| Driver::File(Vec::from_path_buf(path).unwrap_or_default().into());
    let mut drivers: Vec<_> = files.into_iter().map(driver).collect();
    // A library may be named both by a variable and by an `.icd` file.
    let mut seen = FxHashSet::default();
    let real_path = |library: PathBuf| library.canonicalize().unwrap_or(library);
    drivers.retain(|driver| library_of(driver).map_or(true, |it| seen.insert(real_path(it))));
    drivers
}

fn icd_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|path| is_icd_file(path));
    files.sort();
    files
}

fn is_icd_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}
