//! Running a command with the shim in it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", all(unix, test)))]
mod macos;
mod shell;
#[cfg(unix)]
mod unix;
mod unpack;
#[cfg(windows)]
mod windows;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clrr_format::Exit;
use clrr_format::settings::SHIM_FILE;

pub use self::family::{exit_as, is_running, survive_size_limit};
#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(target_os = "macos")]
use self::macos as system;
pub use self::shell::Shell;
#[cfg(unix)]
use self::unix as family;
#[cfg(windows)]
use self::{windows as family, windows as system};

pub type Variables = Vec<(&'static str, OsString)>;

/// The variables that load the shim into any program from now on.
pub fn shim_variables() -> Result<Variables> {
    loading(system::LISTS, &unpack::shim()?, env::var_os)
}

/// Adds the shim to each of these lists of libraries, keeping what the user has in them.
fn loading(
    lists: &[&'static str],
    shim: &Path,
    variable: impl Fn(&'static str) -> Option<OsString>,
) -> Result<Variables> {
    let with_shim = |&name| {
        let list = variable(name).unwrap_or_default();
        let others = env::split_paths(&list)
            .filter(|path| !path.as_os_str().is_empty() && !path.ends_with(SHIM_FILE));
        // Last: a sanitizer must be loaded first, and the last layer is nearest the application.
        Ok((name, env::join_paths(others.chain([shim.into()]))?))
    };
    lists.iter().map(with_shim).collect()
}

/// A command that is known to exist.
pub struct Application<'a> {
    pub words: &'a [OsString],
    program: PathBuf,
    loan: family::Loan,
}

impl<'a> Application<'a> {
    pub fn find(words: &'a [OsString]) -> Result<Self> {
        let name = words.first().context("no command was given")?;
        let program = family::find_program(name).ok().with_context(|| {
            format!(
                "cannot run {}: there is no such command, or it is not executable",
                name.display()
            )
        })?;
        Ok(Application {
            words,
            program,
            loan: Default::default(),
        })
    }

    /// The variables that load the shim into this one run.
    pub fn shim_variables(&self) -> Result<Variables> {
        loading(system::LISTS, &self.loan.shim()?, env::var_os)
    }

    /// Runs it to its end, on this terminal.
    pub fn run(&self, variables: &Variables) -> Result<Exit> {
        self.loan
            .run(&self.program, self.words, variables)
            .with_context(|| format!("cannot run {}", self.words[0].display()))
    }

    /// What may have kept the shim out, and what to do about it.
    pub fn why_nothing_was_recorded(&self) -> String {
        system::obstacle(&self.program)
    }
}
