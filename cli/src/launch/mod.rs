//! Running a command with the shim in it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod unix;
mod unpack;

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};
use clrr_format::Exit;

#[cfg(target_os = "linux")]
use self::linux as system;
pub use self::system::why_nothing_was_recorded;
#[cfg(unix)]
pub use self::unix::{exit_as, is_running, survive_size_limit};

pub type Variables = Vec<(&'static str, OsString)>;

/// The variables that load the shim into a program, keeping what the user has in them.
pub fn shim_variables() -> Result<Variables> {
    system::loading(&unpack::shim()?)
}

/// A command that is known to exist.
pub struct Application<'a> {
    pub words: &'a [OsString],
}

impl<'a> Application<'a> {
    pub fn find(words: &'a [OsString]) -> Result<Self> {
        let name = words.first().context("no command was given")?;
        which::which(name).ok().with_context(|| {
            format!(
                "cannot run {}: there is no such command, or it is not executable",
                name.display()
            )
        })?;
        Ok(Application { words })
    }

    /// Runs it to its end, on this terminal.
    pub fn run(&self, variables: &Variables) -> Result<Exit> {
        let mut command = Command::new(&self.words[0]);
        command
            .args(&self.words[1..])
            .envs(variables.iter().cloned());
        let child = command
            .spawn()
            .with_context(|| format!("cannot run {}", self.words[0].display()))?;
        Ok(unix::wait(child)?)
    }
}

/// The entries of a list of paths in the environment, less any copy of the shim.
fn others_in(variable: &str) -> Vec<std::path::PathBuf> {
    let list = std::env::var_os(variable).unwrap_or_default();
    let is_other = |path: &std::path::PathBuf| {
        !path.as_os_str().is_empty() && !path.ends_with(unpack::file_name())
    };
    std::env::split_paths(&list).filter(is_other).collect()
}
