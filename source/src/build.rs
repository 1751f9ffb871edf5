//! Everything that a compiler reads for one build.

use bstr::BString;
use serde::{Deserialize, Serialize};

/// How the recording system spells and compares paths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PathStyle {
    #[default]
    Unix,
    /// Forward slashes, and names that match whatever their case.
    Mac,
    /// Drive letters, UNC paths, either slash, and names that match whatever their case.
    Windows,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Header {
    /// The path as the compiler would compose it: absolute, with `..` and symlinks unresolved.
    /// For an embedded header, the name given to `clCompileProgram`.
    pub path: BString,
    pub text: BString,
}

/// The files around a build, as they were on the recording machine.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Includes {
    pub style: PathStyle,
    pub working_directory: BString,
    /// Each header that the build could read, on any branch.
    pub headers: Vec<Header>,
    /// Names that some `#include` asks for and that no searched folder holds.
    pub missing: Vec<BString>,
    /// Why `headers` may be incomplete: each limit that the scan reached.
    pub limits: Vec<String>,
}

/// A build that stands alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Build {
    /// The strings given to `clCreateProgramWithSource`, kept apart.
    pub strings: Vec<BString>,
    pub options: BString,
    pub includes: Includes,
    /// Headers given to `clCompileProgram` as programs.
    pub embedded: Vec<Header>,
}

impl Build {
    /// The main source as the compiler sees it.
    pub fn source(&self) -> BString {
        bstr::concat(&self.strings).into()
    }
}
