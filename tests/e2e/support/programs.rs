//! The C programs of `tests/programs`, compiled on first use.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Cmd, Driver, cached, repo};

/// `tests/programs/NAME.c`, linked to the system's loader.
pub fn program(name: &str) -> PathBuf {
    compile("cc", name, name, &["-lOpenCL"])
}

/// Small runs whose right verdict is known.
pub fn scenes() -> PathBuf {
    compile("cc", "../verdicts/scenes", "scenes", &["-lOpenCL", "-lm"])
}

/// Compiles `tests/programs/NAME.c` to a file named `output`. `flags` follow the source.
pub fn compile(compiler: &str, name: &str, output: &str, flags: &[&str]) -> PathBuf {
    let folder = repo("tests/programs");
    let key = (compiler, output, flags, sources(&folder));
    let built = cached(output, key, |built| {
        Cmd::new(compiler, &folder)
            .words("-O1 -Wall -Werror -pthread -o")
            .arg(built.join(output))
            .arg(format!("{name}.c"))
            .args(flags)
            .run()
            .exits(0);
    });
    built.join(output)
}

/// Programs include and link one another, so a change to any of them rebuilds all.
fn sources(folder: &Path) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut sources: Vec<_> = entries
        .filter(|path| path.is_file())
        .map(|path| fs::read(path).unwrap())
        .collect();
    sources.sort();
    sources
}

/// What `faulty_driver.c` does wrong.
#[derive(Clone, Copy, Debug)]
pub enum Fault<'a> {
    /// `CL_INVALID_BUILD_OPTIONS` and an empty log for two spaces in a row.
    RefusesDoubledSpaces,
    /// With `option` present, the first `+` operator in `kernel`'s body becomes `-`.
    Miscompiles { kernel: &'a str, option: &'a str },
    /// A failed build has an empty log. Its errors go to the context's callback.
    ErrorsOnlyThroughCallback,
    /// Each process's first, third, fifth… build fails.
    FailsEveryOtherBuild,
    /// Each build calls `clGetProgramInfo`, and `clGetContextInfo` from a thread, by their global symbols.
    CallsOpenCl,
    /// Answers `CL_DEVICE_VENDOR` with this.
    ReportsVendor(&'a str),
    /// Has no platform unless it can read this file.
    NeedsFile(&'a Path),
    /// Aborts unless it can read `/proc`, name a thread and listen on an abstract socket.
    StartsLikeNvidia,
    /// Writes what it is asked to the file `driver-log`, under this name.
    Logs(&'a str),
    /// Aborts when asked for its devices.
    AbortsOnStart,
    /// Adds mipmaps, semaphores and the other extensions of `newer_features.h`.
    HasNewerFeatures,
}

/// The `.icd` file of a driver that is `real` but for `fault`.
pub fn faulty_driver(real: Driver, fault: Fault) -> PathBuf {
    let text = |name: &str, value: &str| format!("-D{name}={value:?}");
    let switches = match fault {
        Fault::RefusesDoubledSpaces => vec!["-DREFUSE_DOUBLED_SPACES".into()],
        Fault::Miscompiles { kernel, option } => {
            vec![
                text("MISCOMPILE_KERNEL", kernel),
                text("MISCOMPILE_OPTION", option),
            ]
        }
        Fault::ErrorsOnlyThroughCallback => vec!["-DERRORS_ONLY_THROUGH_CALLBACK".into()],
        Fault::FailsEveryOtherBuild => vec!["-DFAIL_EVERY_OTHER_BUILD".into()],
        Fault::ReportsVendor(vendor) => vec![text("DEVICE_VENDOR", vendor)],
        Fault::NeedsFile(path) => vec![text("NEEDS_FILE", path.to_str().unwrap())],
        Fault::StartsLikeNvidia => vec!["-DSTART_LIKE_NVIDIA".into()],
        Fault::Logs(name) => vec![text("LOG_AS", name)],
        Fault::AbortsOnStart => vec!["-DABORT_ON_START".into()],
        Fault::HasNewerFeatures => vec!["-DNEWER_FEATURES".into()],
        Fault::CallsOpenCl => vec!["-DCALL_OPENCL".into()],
    };
    let real_library = text("REAL_DRIVER", &real.library());
    let mut flags = vec!["-shared", "-fPIC", "-ldl", &real_library];
    flags.extend(switches.iter().map(String::as_str));
    let library = compile("cc", "faulty_driver", "libfaulty.so", &flags);
    let icd = "faulty.icd";
    let write =
        |folder: &Path| fs::write(folder.join(icd), format!("{}\n", library.display())).unwrap();
    cached("icd", &library, write).join(icd)
}

/// `ranks.c`, compiled with MPI.
pub fn mpi_program() -> PathBuf {
    compile("mpicc", "ranks", "ranks", &["-lOpenCL"])
}

impl Cmd {
    /// Puts `mpirun` in front.
    pub fn mpirun(self, ranks: u32) -> Self {
        let flags = "--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader";
        self.under(format!("mpirun {flags} -n {ranks}").split(' '))
    }
}

/// A layer that adds a byte to the file `counted-calls` for each call.
pub fn counting_layer() -> PathBuf {
    compile(
        "cc",
        "counting_layer",
        "libcounting.so",
        &["-shared", "-fPIC", "-Wl,-z,nodelete"],
    )
}
