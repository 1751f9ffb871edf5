//! The five real drivers.

use std::fmt;
use std::path::{Path, PathBuf};

use super::lab;

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Driver {
    Pocl3,
    Pocl7,
    Intel,
    Rusticl,
    /// The quickest to start.
    Oclgrind,
}

impl Driver {
    pub const ALL: [Self; 5] = [
        Self::Pocl3,
        Self::Pocl7,
        Self::Intel,
        Self::Rusticl,
        Self::Oclgrind,
    ];

    /// Turns rusticl's device on and every driver's cache off. Each [`super::Cmd`] has these set.
    pub const ENVIRONMENT: [(&str, &str); 4] = [
        ("RUSTICL_ENABLE", "llvmpipe"),
        ("POCL_KERNEL_CACHE", "0"),
        ("MESA_SHADER_CACHE_DISABLE", "true"),
        ("PYOPENCL_NO_CACHE", "1"),
    ];

    pub fn icd(self) -> PathBuf {
        lab(format!("icd/{self}.icd"))
    }

    /// The library that the `.icd` file names: a path, or a name for the dynamic linker to find.
    pub fn library(self) -> String {
        std::fs::read_to_string(self.icd())
            .unwrap()
            .trim()
            .to_owned()
    }
}

/// The name in `case.toml`.
impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A driver, or the path of an `.icd` file.
pub trait Icd {
    fn icd_file(&self) -> PathBuf;
}

impl Icd for Driver {
    fn icd_file(&self) -> PathBuf {
        self.icd()
    }
}

impl<P: AsRef<Path> + ?Sized> Icd for &P {
    fn icd_file(&self) -> PathBuf {
        self.as_ref().to_owned()
    }
}
