//! The same small job, reaching OpenCL in each way that applications do.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Cmd, Scratch, cached, compile, program};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WayIn {
    Linked,
    /// Linked, with an RPATH to its own copy of the system's loader.
    Rpath,
    /// `dlopen("libOpenCL.so.1")` and `dlsym`.
    Dlopen,
    /// `dlopen` of a copy of the system's loader by its path, and `dlsym`.
    DlopenPrivate,
    /// A plug-in loaded with `RTLD_DEEPBIND`.
    DeepBind,
    /// A statically linked loader that supports layers.
    Static,
    /// Linked, with an RPATH to a `libOpenCL.so.1` that knows no layers.
    NoLayers,
    /// `dlopen` of that loader by its path, and `dlsym`.
    DlopenNoLayers,
    /// A statically linked loader that knows no layers.
    StaticNoLayers,
}

impl WayIn {
    pub const ALL: [Self; 9] = [
        Self::Linked,
        Self::Rpath,
        Self::Dlopen,
        Self::DlopenPrivate,
        Self::DeepBind,
        Self::Static,
        Self::NoLayers,
        Self::DlopenNoLayers,
        Self::StaticNoLayers,
    ];

    /// Prints `result: 42` and its count of calls.
    pub fn job(self, dir: &Scratch) -> Cmd {
        let job = |flags: &[&str]| compile("cc", "job", "job", flags);
        let dlopen = || dir.command(compile("cc", "job_dlopen", "job_dlopen", &[]));
        let with_rpath = |loader: PathBuf| {
            let rpath = format!(
                "-Wl,--disable-new-dtags,-rpath,{}",
                loader.parent().unwrap().display()
            );
            dir.command(job(&[loader.to_str().unwrap(), &rpath]))
        };
        match self {
            Self::Linked => dir.command(program("job")),
            Self::Rpath => with_rpath(loader_copy()),
            Self::Dlopen => dlopen(),
            Self::DlopenPrivate => dlopen().arg(loader_copy()),
            Self::DeepBind => dir
                .command(compile("cc", "plugin_host", "plugin_host", &[]))
                .arg(job(&["-shared", "-fPIC", "-lOpenCL"])),
            Self::Static => dir.command(job(&["tiny_loader.c", "-DWITH_LAYERS"])),
            Self::NoLayers => with_rpath(loader_without_layers()),
            Self::DlopenNoLayers => dlopen().arg(loader_without_layers()),
            Self::StaticNoLayers => dir.command(job(&["tiny_loader.c"])),
        }
    }
}

const LOADER: &str = "libOpenCL.so.1";

fn loader_copy() -> PathBuf {
    let copy = |folder: &Path| {
        let found = Cmd::new("cc", folder)
            .arg(format!("-print-file-name={LOADER}"))
            .run();
        fs::copy(found.stdout.trim(), folder.join(LOADER)).unwrap();
    };
    cached("loader", (), copy).join(LOADER)
}

fn loader_without_layers() -> PathBuf {
    compile(
        "cc",
        "tiny_loader",
        LOADER,
        &["-shared", "-fPIC", &format!("-Wl,-soname,{LOADER}")],
    )
}
