//! Temporary folders that are removed however clrr ends.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use crate::interrupt;

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Staging {
    folder: TempDir,
    /// Removes the folder when its input ends, should clrr be killed or crash.
    janitor: Option<Child>,
}

impl Staging {
    /// A hidden folder in `parent`, from which a finished file is then moved.
    pub fn inside(parent: &Path) -> io::Result<Staging> {
        interrupt::clear_up_on_signals()?;
        let mut live = live();
        let folder = TempDir::with_prefix_in(".clrr-", parent)?;
        live.push(folder.path().into());
        Ok(Staging {
            janitor: start_janitor(folder.path()).ok(),
            folder,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A signal waits for `work`.
    pub fn uninterrupted<T>(&self, work: impl FnOnce() -> T) -> T {
        let _live = live();
        work()
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let mut live = live();
        live.retain(|path| path != self.folder.path());
        remove(self.folder.path());
        if let Some(janitor) = &mut self.janitor {
            let _ = janitor.kill();
            let _ = janitor.wait();
        }
    }
}

/// Removes every folder and calls `end`. No other thread gets further meanwhile than its next error.
#[cfg(unix)]
pub fn remove_all_and(end: impl FnOnce()) {
    let live = live();
    live.iter().for_each(|path| remove(path));
    end();
}

/// Another thread may still be adding files.
fn remove(folder: &Path) {
    let _ = (0..10).find(|_| std::fs::remove_dir_all(folder).is_ok() || !folder.exists());
}

fn start_janitor(folder: &Path) -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    clrr_replay::separate(command.args(["janitor", "--"]).arg(folder));
    let quiet = command.stdout(Stdio::null()).stderr(Stdio::null());
    quiet.stdin(Stdio::piped()).spawn()
}

/// This is `clrr janitor`.
pub fn serve_as_janitor(folder: &Path) -> io::Result<()> {
    let name = folder.file_name().unwrap_or_default();
    if !name.as_encoded_bytes().starts_with(b".clrr-") {
        return Err(io::Error::other("that is no temporary folder of clrr's"));
    }
    io::stdin().read_to_end(&mut Vec::new())?;
    remove(folder);
    Ok(())
}
