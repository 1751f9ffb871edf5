//! The failing builds of `tests/cases`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Cmd, Driver, Run, Scratch, copy_folder, program, repo};

/// One folder, as its `case.toml` describes it.
#[derive(Debug, Deserialize)]
pub struct Case {
    #[serde(skip)]
    pub name: String,
    pub fix_edit: Edit,
    status: BTreeMap<String, String>,
}

/// What mends the build.
#[derive(Debug, Deserialize)]
pub struct Edit {
    pub file: String,
}

impl Case {
    pub fn all() -> Vec<Self> {
        let folders = fs::read_dir(repo("tests/cases")).unwrap();
        let mut cases: Vec<_> = folders
            .map(|folder| Self::named(folder.unwrap().file_name().to_str().unwrap()))
            .collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        cases
    }

    pub fn named(name: &str) -> Self {
        let text = fs::read_to_string(repo("tests/cases").join(name).join("case.toml")).unwrap();
        Self {
            name: name.into(),
            ..toml::from_str(&text).unwrap()
        }
    }

    /// A status name such as `CL_SUCCESS`, or `crash` or `hang`.
    pub fn status(&self, driver: Driver) -> &str {
        &self.status[&driver.to_string()]
    }

    /// Copies the case to a folder of its name. `dir.remove(&case.name)` deletes it again.
    pub fn copy_to(&self, dir: &Scratch) -> PathBuf {
        let copy = dir.path(&self.name);
        copy_folder(&repo("tests/cases").join(&self.name), &copy);
        copy
    }

    /// Records `clbuild` on a copy of the case. `trace` is relative to `dir`.
    pub fn record(&self, dir: &Scratch, trace: &str) -> Cmd {
        clbuild(&self.copy_to(dir)).recorded(dir.path(trace))
    }
}

/// `clbuild kernel.cl "$(cat options)"`, inside `folder`.
pub fn clbuild(folder: &Path) -> Cmd {
    let options = fs::read(folder.join("options")).unwrap();
    let length = options
        .iter()
        .rposition(|&byte| byte != b'\n')
        .map_or(0, |last| last + 1);
    Cmd::new(program("clbuild"), folder)
        .arg("kernel.cl")
        .arg(OsStr::from_bytes(&options[..length]))
}

impl Run {
    /// What [`clbuild`] got, in the words of [`Case::status`].
    pub fn build_status(&self) -> &str {
        self.stdout
            .lines()
            .find(|line| line.starts_with("CL_"))
            .unwrap_or("crash")
    }
}
