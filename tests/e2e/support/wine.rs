//! Windows programs, run under Wine, whose `OpenCL.dll` reaches the drivers of this machine.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Cmd, Scratch, cached, compile, cross_built};

const COMPILER: &str = "x86_64-w64-mingw32-gcc";
/// Wine's own `OpenCL.dll` would otherwise be taken in place of any other. The rest stops dialogs.
const OVERRIDES: &str = "opencl=n,b;mscoree,mshtml=;winemenubuilder.exe,winedbg.exe=d";

/// Compiles `tests/programs/NAME.c` for Windows.
pub fn compile_for_windows(name: &str, output: &str, flags: &[&str]) -> PathBuf {
    let common = ["-static", "-Iwindows", "-idirafter", "/usr/include"];
    compile(COMPILER, name, output, &[&common, flags].concat())
}

/// `tests/programs/NAME.c`, linked to `OpenCL.dll`.
pub fn windows_program(name: &str) -> PathBuf {
    let loader = drive_c().join("windows/system32/opencl.dll");
    let output = format!("{}.exe", name.trim_start_matches("windows/"));
    compile_for_windows(name, &output, &[loader.to_str().unwrap()])
}

pub fn windows_clrr() -> PathBuf {
    cross_built("x86_64-pc-windows-gnu", "clrr.exe")
}

/// `C:\`, which all tests share.
pub fn drive_c() -> PathBuf {
    let folder = cached("wine", OVERRIDES, |folder| {
        let boot = Cmd::new("wineboot", folder).arg("--init");
        in_prefix(boot, folder).run().exits(0);
        let name = "bcryptprimitives.dll";
        let built = compile_for_windows("windows/bcryptprimitives", name, &["-shared"]);
        let place = folder.join("prefix/drive_c/windows/system32").join(name);
        if !place.exists() {
            fs::copy(built, place).unwrap();
        }
    });
    folder.join("prefix/drive_c")
}

fn in_prefix(command: Cmd, folder: &Path) -> Cmd {
    command
        .env("WINEPREFIX", folder.join("prefix"))
        .env("WINEDEBUG", "-all")
        .env("WINEDLLOVERRIDES", OVERRIDES)
        .env_remove("DISPLAY")
}

impl Scratch {
    /// A Windows program, run in this folder.
    pub fn wine(&self, program: impl AsRef<OsStr>) -> Cmd {
        let command = self.command("wine").arg(program);
        in_prefix(command, drive_c().ancestors().nth(2).unwrap())
    }

    /// `clrr.exe` with `words` split at white space.
    pub fn windows_clrr(&self, words: &str) -> Cmd {
        self.wine(windows_clrr()).words(words)
    }
}
