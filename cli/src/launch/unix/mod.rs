//! Standing between the user and the application without getting in the way of either.

pub(super) mod folders;
mod inherited;
mod relay;
pub mod signals;
mod witness;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Result;
use clrr_format::Exit;

pub use self::witness::serve_if_witness;

pub fn find_program(name: &OsStr) -> which::Result<PathBuf> {
    which::which(name)
}

/// The shim for one run. Here it is the one that stays.
#[derive(Default)]
pub struct Loan(());

impl Loan {
    pub fn shim(&self) -> Result<PathBuf> {
        super::unpack::shim()
    }

    /// Runs the program to its end. It is told the name that the user gave it.
    pub fn run(
        &self,
        _program: &Path,
        words: &[OsString],
        variables: &[(&str, OsString)],
    ) -> io::Result<Exit> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).envs(variables.iter().cloned());
        relay::run(command, words)
    }
}

/// Makes a write past `ulimit -f` an error rather than the end of clrr.
pub fn survive_size_limit() {
    signals::set_ignored(libc::SIGXFSZ, true);
}

/// Ends as the application did, by its signal if it had one.
pub fn exit_as(exit: Exit) -> ExitCode {
    match exit {
        Exit::Code(code) => ExitCode::from(code as u8),
        Exit::Signal(signal) => {
            let none = libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            };
            // SAFETY: it touches no memory but the limit. A core of clrr would replace the application's.
            unsafe { libc::setrlimit(libc::RLIMIT_CORE, &none) };
            signals::obey(signal);
            ExitCode::from(128 + signal as u8)
        }
    }
}

pub fn is_running(pid: u32) -> bool {
    // In a container, nothing may ever reap an orphan.
    let is_zombie = signals::state(pid) == Some('Z');
    // SAFETY: signal 0 only asks whether the process exists.
    pid != 0 && !is_zombie && unsafe { libc::kill(pid as libc::pid_t, 0) } == 0
}
