//! Windows: the shim is an `OpenCL.dll` that is found before the system's, and is also a layer for
//! programs that open a loader by its path.

pub(super) mod folders;
mod imports;

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode};
use std::{env, io};

use anyhow::{Context, Result};
use clrr_format::Exit;
use clrr_format::settings::SHIM_FILE;
use tempfile::TempDir;
use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::LibraryLoader::{
    GetModuleHandleA, GetProcAddress, SetDllDirectoryW,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};
use windows_sys::core::s;

pub const LISTS: &[&str] = &["OPENCL_LAYERS"];

pub fn obstacle(_program: &Path) -> String {
    "If it does use OpenCL, check that its options select it, and that it is a 64-bit program. If it \
     only starts another program, record that one."
        .into()
}

/// As cmd does, this looks in the current folder first.
pub fn find_program(name: &OsStr) -> which::Result<PathBuf> {
    which::which(Path::new(".").join(name)).or_else(|_| which::which(name))
}

/// The shim for one run, in a folder that is removed after it.
#[derive(Default)]
pub struct Loan(Cell<Option<TempDir>>);

impl Loan {
    pub fn shim(&self) -> Result<PathBuf> {
        let folder = TempDir::with_prefix("clrr-")
            .context("there is nowhere to unpack the recorder; set TMP to a folder of your own")?;
        let shim = super::unpack::unpack_in(folder.path())?;
        let name = folder.path().as_os_str().encode_wide().chain([0]);
        // Children inherit it, and search it before System32. They search PATH only after.
        // SAFETY: the name ends in a zero.
        if unsafe { SetDllDirectoryW(name.collect::<Vec<_>>().as_ptr()) } == 0 {
            return Err(io::Error::last_os_error().into());
        }
        self.0.set(Some(folder));
        Ok(shim)
    }

    /// Runs the program to its end, and removes the shim.
    pub fn run(
        &self,
        program: &Path,
        words: &[OsString],
        variables: &[(&str, OsString)],
    ) -> io::Result<Exit> {
        // By its name alone, a batch file or a program in the current folder would not be found.
        let mut command = Command::new(program);
        command.args(&words[1..]).envs(variables.iter().cloned());
        let folder = self.0.take();
        if folder.is_some() {
            command.env("PATH", path_and_current_folder()?);
        }
        wait(match &folder {
            Some(folder) if would_miss_the_shim(program) => {
                imports::spawn_importing(&mut command, &folder.path().join(SHIM_FILE))?
            }
            _ => command.spawn()?,
        })
    }
}

/// `SetDllDirectory` takes the current folder out of the search for libraries. This puts it back.
fn path_and_current_folder() -> io::Result<OsString> {
    let mut path = env::var_os("PATH").unwrap_or_default();
    path.extend([OsStr::new(";"), env::current_dir()?.as_os_str()]);
    Ok(path)
}

/// A program's own folder is searched before the shim's, and under Wine no child inherits that.
fn would_miss_the_shim(program: &Path) -> bool {
    // SAFETY: both names end in a zero, and every process has this library.
    let wine = unsafe { GetProcAddress(GetModuleHandleA(s!("ntdll")), s!("wine_get_version")) };
    wine.is_some() || program.with_file_name(SHIM_FILE).exists()
}

/// Windows has no such limit.
pub fn survive_size_limit() {}

/// Waits for the application. Ctrl-C reaches it from the console, and clrr stays to seal the trace.
fn wait(mut child: Child) -> io::Result<Exit> {
    extern "system" fn stay(event: u32) -> i32 {
        matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT).into()
    }
    // SAFETY: the handler touches nothing.
    unsafe { SetConsoleCtrlHandler(Some(stay), true.into()) };
    Ok(Exit::Code(child.wait()?.code().unwrap_or(1)))
}

/// An `ExitCode` has 8 bits, and a crash is told by all 32.
pub fn exit_as(exit: Exit) -> ExitCode {
    let (Exit::Code(code) | Exit::Signal(code)) = exit;
    std::process::exit(code)
}

pub fn is_running(pid: u32) -> bool {
    // SAFETY: the call returns a handle that is the caller's to close, or null.
    let process =
        unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, 0, pid)) };
    OwnedHandle::try_from(process).is_ok_and(|process| {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT }
    })
}
