//! Where the checkout, the installed tools and cached build products are.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, process};

/// The program under test.
pub const CLRR: &str = env!("CARGO_BIN_EXE_clrr");

/// A path in the checkout.
pub fn repo(path: impl AsRef<Path>) -> PathBuf {
    let cli = Path::new(env!("CARGO_MANIFEST_DIR"));
    cli.parent().unwrap().join(path)
}

/// A path that `scripts/setup` installs, such as `cross/bin/cargo`.
#[track_caller]
pub fn lab(path: impl AsRef<Path>) -> PathBuf {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let cache =
        variable("XDG_CACHE_HOME").unwrap_or_else(|| env::home_dir().unwrap().join(".cache"));
    let path = variable("CLRR_LAB")
        .unwrap_or(cache.join("clrr-lab"))
        .join(path);
    assert!(
        path.exists(),
        "{} is missing: run scripts/setup",
        path.display()
    );
    path
}

/// A file that `scripts/cross` builds for another system.
#[track_caller]
pub fn cross_built(target: &str, name: &str) -> PathBuf {
    let path = repo(format!("target/cross/{target}/debug/{name}"));
    assert!(
        path.exists(),
        "{} is missing: run scripts/cross",
        path.display()
    );
    path
}

/// The interpreter that has pyopencl, OpenMM and NumPy.
pub fn python() -> PathBuf {
    lab("python/bin/python")
}

/// A folder that `fill` fills once for each `key`, however many tests and processes ask.
pub fn cached(name: &str, key: impl Hash, fill: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{:016x}", hasher.finish()));
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join(".lock")).unwrap();
    lock.lock().unwrap();
    let done = folder.join(".done");
    if !done.exists() {
        fill(&folder);
        File::create(done).unwrap();
    }
    lock.unlock().unwrap();
    folder
}

/// Copies the contents of a folder into another, which is created if need be.
#[track_caller]
pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    let copy = process::Command::new("cp")
        .arg("-RL")
        .arg(from.join("."))
        .arg(to)
        .status();
    assert!(copy.unwrap().success(), "cannot copy {}", from.display());
}
