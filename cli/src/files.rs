//! The files that the user names on the command line.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clrr_format::{EXTENSION, Error, Trace, is_named_as_a_trace};

use crate::launch;
use crate::output::note;
use crate::staging::Staging;

const ARCHIVES: [&str; 7] = ["7z", "bz2", "gz", "tgz", "xz", "zip", "zst"];
const PIPED: &str = "a trace cannot come from a pipe; save it as a file first";
/// How many damaged places are named one by one.
const NAMED_DAMAGE: usize = 5;

/// Opens a trace, and tells the user of whatever keeps it from being whole.
pub fn open_trace(path: &Path) -> Result<Trace> {
    let name = path.display();
    let trace = Trace::open(path).map_err(|error| match advice(path, &error) {
        Some(advice) => anyhow!("cannot read {name}: {advice}"),
        None => anyhow!(error).context(format!("cannot read {name}")),
    })?;
    let damage = trace.damage();
    for damage in damage.iter().take(NAMED_DAMAGE) {
        note(format_args!("{name}: {damage}"));
    }
    if damage.len() > NAMED_DAMAGE {
        note(format_args!(
            "{name}: {} more places are damaged",
            damage.len() - NAMED_DAMAGE
        ));
    }
    if let Some(stop) = trace.stop() {
        note(format_args!(
            "{name}: some of the run was not recorded, as {stop}"
        ));
    }
    Ok(trace)
}

/// Why `path` did not open and what to do, where the error does not tell.
fn advice(path: &Path, error: &Error) -> Option<String> {
    let with_extension = path.with_added_extension(EXTENSION);
    let is_archive = ARCHIVES
        .iter()
        .any(|it| path.extension() == Some(it.as_ref()));
    let kind = match error {
        Error::Io(error) => Some(error.kind()),
        Error::Foreign => None,
        _ => return None,
    };
    let advice = match kind {
        _ if path.is_dir() => "it is a folder; name the .cltrace file",
        _ if with_extension.is_file() => {
            return Some(format!("it is no trace; try {}", with_extension.display()));
        }
        _ if !is_named_as_a_trace(path) && !is_archive && launch::is_command(path.as_os_str()) => {
            "it is a program, not a clrr trace; make one with `clrr record -o TRACE -- COMMAND`"
        }
        Some(ErrorKind::NotSeekable) => PIPED,
        Some(ErrorKind::NotFound) if path == Path::new("-") => PIPED,
        Some(ErrorKind::PermissionDenied) => {
            "permission denied. A trace is made readable by its owner only, who can `chmod a+r` it"
        }
        None if is_archive => "it is an archive, not a clrr trace; unpack it first",
        _ => return None,
    };
    Some(advice.into())
}

/// A file or folder that appears at its path only once it is whole. Dropping it leaves nothing.
pub struct Draft {
    path: PathBuf,
    force: bool,
    is_folder: bool,
    /// On the same file system as `path`, so that finishing is a rename.
    staging: Staging,
}

impl Draft {
    /// Refuses an existing file, unless `force` is set.
    pub fn file(path: &Path, force: bool) -> Result<Draft> {
        Draft::new(path, force, false)
    }

    /// A file that is made from `trace`, and so must not take its place.
    pub fn beside_trace(path: &Path, force: bool, trace: &Path) -> Result<Draft> {
        if path
            .canonicalize()
            .is_ok_and(|path| trace.canonicalize().is_ok_and(|trace| trace == path))
        {
            bail!(
                "{} is the trace itself; choose another name",
                path.display()
            );
        }
        Draft::file(path, force)
    }

    /// Refuses a folder that holds anything, unless `force` is set. Even then, only what has the
    /// name of a new entry is replaced.
    pub fn folder(path: &Path, force: bool) -> Result<Draft> {
        let draft = Draft::new(path, force, true)?;
        fs::create_dir(draft.path())?;
        Ok(draft)
    }

    fn new(path: &Path, force: bool, is_folder: bool) -> Result<Draft> {
        check_free(path, force, is_folder)?;
        let parent = match path.is_dir() {
            true => std::path::absolute(path)?,
            false => folder_of(path)?,
        };
        let staging =
            Staging::inside(&parent).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Draft {
            path: path.into(),
            force,
            is_folder,
            staging,
        })
    }

    /// Where to write. A folder is there already; a file is not.
    pub fn path(&self) -> PathBuf {
        self.staging.path().join("draft")
    }

    /// Writes the file, and finishes.
    pub fn write(self, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, File::create_new(self.path())?);
        content(&mut out)
            .and_then(|()| Ok(out.flush()?))
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        drop(out);
        self.finish()
    }

    pub fn finish(self) -> Result<()> {
        let moved = if self.is_folder && self.path.is_dir() {
            self.staging.uninterrupted(|| self.move_entries())
        } else {
            // Something may have taken the name meanwhile.
            check_free(&self.path, self.force, self.is_folder)?;
            fs::rename(self.path(), &self.path)
        };
        moved.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn move_entries(&self) -> io::Result<()> {
        let replaced = self.staging.path().join("replaced");
        fs::create_dir(&replaced)?;
        for entry in fs::read_dir(self.path())?.collect::<io::Result<Vec<_>>>()? {
            let target = self.path.join(entry.file_name());
            if target.symlink_metadata().is_ok() {
                if !self.force {
                    return Err(io::ErrorKind::AlreadyExists.into());
                }
                fs::rename(&target, replaced.join(entry.file_name()))?;
            }
            fs::rename(entry.path(), target)?;
        }
        Ok(())
    }
}

/// The folder that `path` is to be written in, which must exist.
pub fn folder_of(path: &Path) -> Result<PathBuf> {
    let mut folder = std::path::absolute(path)?;
    folder.pop();
    if !folder.is_dir() {
        let (path, folder) = (path.display(), folder.display());
        bail!("cannot write {path}: there is no folder {folder}; make it, or choose another name");
    }
    Ok(folder)
}

fn check_free(path: &Path, force: bool, is_folder: bool) -> Result<()> {
    let name = path.display();
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    match is_folder {
        true if !path.is_dir() => bail!("{name} exists and is not a folder; choose another name"),
        false if !path.is_file() => bail!("{name} exists and is not a file; choose another name"),
        true if fs::read_dir(path)?.next().is_none() => Ok(()),
        _ if force => Ok(()),
        _ => bail!("{name} exists already; choose another name, or pass --force to write over it"),
    }
}
