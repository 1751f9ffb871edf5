//! The files that the user names on the command line.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clrr_format::{Trace, limits};
use tempfile::TempDir;

use crate::output::note;

/// How many damaged places are named one by one.
const NAMED_DAMAGE: usize = 5;

/// Opens a trace, and tells the user of whatever keeps it from being whole.
pub fn open_trace(path: &Path) -> Result<Trace> {
    let name = path.display();
    let trace = Trace::open(path).with_context(|| format!("cannot read {name}"))?;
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
        note(format_args!("{name}: the recording ended early, as {stop}"));
    }
    Ok(trace)
}

/// How much text a command goes through. Content is stored once, so a tiny file can name terabytes.
pub struct Allowance(u64);

impl Allowance {
    pub fn of(trace: &Trace) -> Allowance {
        let expanded = trace.size().saturating_mul(limits::EXPANSION);
        Allowance(expanded.saturating_add(4 * limits::TEXT as u64))
    }

    pub fn take(&mut self, bytes: u64) -> Result<()> {
        let refusal = "the trace repeats far more content than any recording of its size";
        self.0 = self.0.checked_sub(bytes).context(refusal)?;
        Ok(())
    }
}

/// A file or folder that appears at its path only once it is whole. Dropping it leaves nothing.
pub struct Draft {
    path: PathBuf,
    force: bool,
    is_folder: bool,
    /// On the same file system as `path`, so that finishing is a rename.
    staging: TempDir,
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
        let absolute = std::path::absolute(path)?;
        let beside = absolute.parent().filter(|_| !path.is_dir());
        let parent = beside.unwrap_or(&absolute);
        if !parent.is_dir() {
            let (path, parent) = (path.display(), parent.display());
            bail!("cannot write {path}: there is no folder {parent}");
        }
        let staging = tempfile::Builder::new()
            .prefix(".clrr-")
            .tempdir_in(parent)
            .with_context(|| format!("cannot write {}", path.display()))?;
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
            self.move_entries()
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
