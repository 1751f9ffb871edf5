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
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clrr_analysis::quote;
use clrr_format::settings::SHIM_FILE;
use clrr_format::{Exit, is_named_as_a_trace};

pub use self::family::{exit_as, is_running, survive_size_limit};
#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(target_os = "macos")]
use self::macos as system;
pub use self::shell::Shell;
#[cfg(unix)]
use self::unix as family;
#[cfg(unix)]
pub use self::unix::{serve_if_witness, signals};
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

pub fn is_command(name: &OsStr) -> bool {
    family::find_program(name).is_ok()
}

/// What the user most likely meant by a word that is no command.
fn why_no_command(name: &OsStr) -> String {
    let (path, word) = (Path::new(name), name.as_encoded_bytes());
    let here = Path::new(".").join(path);
    if is_named_as_a_trace(path) {
        "that is a trace, not a command. The order is `clrr record -o TRACE -- COMMAND`, \
         or `clrr mimic TRACE -- COMMAND`"
            .into()
    } else if is_command(here.as_os_str()) {
        format!(
            "it is not in PATH; for the one here, write {}",
            quote::path(&here)
        )
    } else if path.is_dir() {
        "it is a folder; name the program".into()
    } else if path.exists() {
        "it is not executable; put its interpreter in front, or `chmod +x` it".into()
    } else if word.contains(&b' ') {
        "there is no such command. If that is a command with its arguments, leave out the quotes"
            .into()
    } else if word.contains(&b'=') {
        "there is no such command. To set a variable, put that in front of clrr".into()
    } else {
        "there is no such command; check its name, or give its path".into()
    }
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
        let program = family::find_program(name)
            .ok()
            .with_context(|| format!("cannot run {}: {}", name.display(), why_no_command(name)))?;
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
