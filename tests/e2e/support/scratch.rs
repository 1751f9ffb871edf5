//! A folder of one test's own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use tempfile::TempDir;

use super::{CLRR, Cmd};

/// Deleted when the test passes, and kept when it fails.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("clrr-test-").unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    /// Writes a file, and creates the folders above it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    #[track_caller]
    pub fn read_bytes(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&self.read_bytes(name)).into_owned()
    }

    /// Deletes a file or a whole folder.
    #[track_caller]
    pub fn remove(&self, name: impl AsRef<Path>) {
        let path = self.path(name);
        if path.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        }
        .unwrap();
    }

    /// Any program, run in this folder.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Cmd {
        Cmd::new(program, self.root())
    }

    /// `clrr` with `words` split at white space. [`Cmd::arg`] adds paths and arguments with spaces.
    pub fn clrr(&self, words: &str) -> Cmd {
        self.command(CLRR).words(words)
    }

    /// `clrr record -o TRACE -- PROGRAM`.
    pub fn record(&self, trace: &str, program: impl AsRef<OsStr>) -> Cmd {
        self.command(program).recorded(trace)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("the test's files are kept in {}", self.root().display());
        }
    }
}
