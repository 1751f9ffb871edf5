//! Where each system keeps its drivers.

use std::path::{Path, PathBuf};
use std::{env, fs};

use bstr::ByteVec;
use rustc_hash::FxHashSet;

use super::library::library_of;
use crate::Driver;

#[cfg(target_os = "macos")]
pub const SYSTEM_LIBRARY: &str = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#[cfg(windows)]
pub const SYSTEM_LIBRARY: &str = "OpenCL.dll";
#[cfg(not(any(windows, target_os = "macos")))]
pub const SYSTEM_LIBRARY: &str = "libOpenCL.so.1";

const VENDORS: &str = "/etc/OpenCL/vendors";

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

pub fn is_icd_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}
