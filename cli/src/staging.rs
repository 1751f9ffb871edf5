//! Temporary folders that are removed however clrr ends.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::interrupt::{self, live, remove};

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
