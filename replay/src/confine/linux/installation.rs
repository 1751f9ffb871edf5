//! The folders that the system's software and a driver are installed in.

use std::path::{Path, PathBuf};
use std::{env, fs};

use bstr::{BString, ByteSlice};

const SYSTEM_PREFIXES: [&str; 4] = ["/", "/usr", "/usr/local", "/usr/local/nvidia"];
const PACKAGE_STORES: [&str; 2] = ["/nix/store", "/gnu/store"];
const LIBRARY_FOLDERS: [&str; 3] = ["lib", "lib32", "lib64"];
const OTHER_SOFTWARE_FOLDERS: [&str; 6] = [
    "bin",
    "sbin",
    "libexec",
    "include",
    "share/pocl",
    "share/clc",
];
const BUILD_TREE_MARKS: [&str; 2] = ["CMakeCache.txt", "meson-info"];
/// Folders that hold anyone's files.
const COMMON_FOLDERS: [&str; 7] = [
    "/home", "/root", "/tmp", "/var/tmp", "/dev/shm", "/etc", "/run",
];

/// Each file that this process runs code from, other than clrr itself.
pub fn loaded_libraries() -> Vec<BString> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let own = env::current_exe().unwrap_or_default();
    let is_code = |line: &&[u8]| {
        line.split_str(" ")
            .nth(1)
            .is_some_and(|mode| mode.contains(&b'x'))
    };
    let paths = maps.lines().filter(is_code);
    let paths = paths.filter_map(|line| Some(&line[line.find_byte(b'/')?..]));
    let is_library = |path: &Path| path != own && path.is_file();
    let libraries = paths.filter(|path| is_library(&path.to_path_lossy()));
    libraries.map(BString::from).collect()
}

/// What the system, and a driver made of `libraries`, may need to read and run.
pub fn software(libraries: &[BString]) -> Vec<PathBuf> {
    let system = SYSTEM_PREFIXES.iter().map(Path::new);
    let mut found: Vec<_> = system.flat_map(software_under).collect();
    found.extend(PACKAGE_STORES.map(PathBuf::from));
    let search_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    found.extend(env::split_paths(&search_path).filter(|folder| folder.is_absolute()));
    for library in libraries {
        found.extend(around(&library.to_path_lossy()));
    }
    found.sort();
    found.dedup();
    let real = found.iter().filter_map(|path| path.canonicalize().ok());
    real.filter(|path| !is_too_wide(path)).collect()
}

fn around(library: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> = library.ancestors().take(2).map(PathBuf::from).collect();
    let mut folders = library.ancestors().skip(1);
    let is_build_tree = |folder: &&Path| {
        let mut marks = BUILD_TREE_MARKS.iter();
        !is_too_wide(folder) && marks.any(|mark| folder.join(mark).exists())
    };
    let is_for_libraries =
        |folder: &&Path| LIBRARY_FOLDERS.iter().any(|name| folder.ends_with(name));
    if let Some(tree) = folders.clone().find(is_build_tree) {
        found.push(tree.into());
        found.extend(source_of(tree).map(|source| source.join("include")));
    }
    let prefixes = folders.clone().filter(is_for_libraries);
    found.extend(prefixes.filter_map(Path::parent).flat_map(software_under));
    // A vendor's package, such as ROCm, has a layout of its own.
    let package = folders.find(|folder| folder.parent() == Some(Path::new("/opt")));
    found.extend(package.map(PathBuf::from));
    found
}

/// A driver that is run where it was built reads its headers from its sources.
fn source_of(build_tree: &Path) -> Option<PathBuf> {
    let cache = fs::read(build_tree.join("CMakeCache.txt")).ok()?;
    let mut lines = cache.lines();
    let source = lines.find_map(|line| line.strip_prefix(b"CMAKE_HOME_DIRECTORY:INTERNAL="))?;
    Some(source.to_path_lossy().into())
}

fn software_under(prefix: &Path) -> Vec<PathBuf> {
    let mut names = [&LIBRARY_FOLDERS[..], &OTHER_SOFTWARE_FOLDERS].concat();
    // `~/.local/share` is where programs keep a user's own data.
    if !prefix.ends_with(".local") && !is_too_wide(prefix) {
        names.push("share");
    }
    let conda_tools = format!("{}-conda-linux-gnu", env::consts::ARCH);
    names.push(&conda_tools);
    names.iter().map(|name| prefix.join(name)).collect()
}

/// Whether it is, or holds, a home folder or a folder that everyone uses.
fn is_too_wide(path: &Path) -> bool {
    // The worker's own variables name its scratch folder, so the keeper passes on the real ones.
    let own = env::var_os(crate::launch::USER_FOLDERS).unwrap_or_default();
    let common = COMMON_FOLDERS.map(PathBuf::from);
    let mut private = env::split_paths(&own).chain(common);
    path.parent() == Some(Path::new("/home"))
        || private.any(|folder| folder.canonicalize().is_ok_and(|it| it.starts_with(path)))
}
