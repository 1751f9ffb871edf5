//! Standing between the user and the application without getting in the way of either.

mod inherited;
mod relay;
pub mod signals;
mod witness;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use clrr_format::Exit;

pub use self::witness::serve_if_witness;
use super::Variables;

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
        variables: &Variables,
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
    let is_zombie = std::fs::read_to_string(format!("/proc/{pid}/status"))
        .is_ok_and(|status| status.contains("\nState:\tZ"));
    // SAFETY: signal 0 only asks whether the process exists.
    pid != 0 && !is_zombie && unsafe { libc::kill(pid as libc::pid_t, 0) } == 0
}

/// Whether only this user and root can change what is in `folder`, and it can be named in LD_PRELOAD.
fn is_safe_for_code(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    const OTHERS_WRITE: u32 = 0o022;
    const STICKY: u32 = 0o1000;
    let is_guarded = |path: &Path| {
        path.metadata().is_ok_and(|entry| {
            let is_shared =
                entry.mode() & OTHERS_WRITE != 0 && (path == folder || entry.mode() & STICKY == 0);
            [0, user_id()].contains(&entry.uid()) && !is_shared
        })
    };
    // The dynamic linker splits its list at spaces and colons.
    let can_be_listed = !folder
        .as_os_str()
        .as_encoded_bytes()
        .iter()
        .any(|byte| b" :".contains(byte));
    can_be_listed && folder.ancestors().all(is_guarded)
}

fn user_id() -> u32 {
    // SAFETY: it has no arguments and cannot fail.
    unsafe { libc::geteuid() }
}

/// Where the shim can go if the user has no folder for it.
pub fn spare_folders() -> impl Iterator<Item = PathBuf> {
    [std::env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()]
        .into_iter()
        .map(|base| base.join(format!("clrr-{}", user_id())))
}

/// Creates `folder`, and returns its real path if code can safely be loaded from there.
pub fn folder_for_code(folder: &Path) -> Result<PathBuf> {
    std::os::unix::fs::DirBuilderExt::mode(std::fs::DirBuilder::new().recursive(true), 0o700)
        .create(folder)?;
    let folder = folder.canonicalize()?;
    ensure!(
        is_safe_for_code(&folder),
        "other users can write there, or its path has a space or a colon"
    );
    Ok(folder)
}

/// Fails on a file system that is mounted `noexec`.
pub fn check_loadable(library: &Path) -> io::Result<()> {
    let file = std::fs::File::open(library)?;
    // macOS maps code only once its signature has been registered, which is the loader's work.
    if cfg!(target_os = "macos") {
        return Ok(());
    }
    // SAFETY: the mapping is dropped unread.
    unsafe { memmap2::MmapOptions::new().map_exec(&file) }.map(drop)
}
