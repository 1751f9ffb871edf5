//! Everything that a compiler reads for one build.

use std::borrow::Cow;

use bstr::{BStr, BString};
use serde::{Deserialize, Serialize};

pub const KERNEL_FILE: &str = "kernel.cl";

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
    /// The module given to `clCreateProgramWithIL`. Such a build has no text but its options.
    pub il: Option<BString>,
}

/// One of the texts of a [`Build`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FileId {
    Main,
    /// An index into [`Includes::headers`].
    Header(usize),
    /// An index into [`Build::embedded`].
    Embedded(usize),
}

impl Build {
    /// A build of one string, with no headers.
    pub fn of(source: impl Into<BString>, options: impl Into<BString>) -> Self {
        Self {
            strings: vec![source.into()],
            options: options.into(),
            ..Self::default()
        }
    }

    /// The main source as the compiler sees it.
    pub fn source(&self) -> BString {
        bstr::concat(&self.strings).into()
    }

    /// The main source, then each header.
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        std::iter::once(FileId::Main)
            .chain((0..self.includes.headers.len()).map(FileId::Header))
            .chain((0..self.embedded.len()).map(FileId::Embedded))
    }

    /// `None` for the main source.
    pub fn header(&self, file: FileId) -> Option<&Header> {
        match file {
            FileId::Main => None,
            FileId::Header(index) => self.includes.headers.get(index),
            FileId::Embedded(index) => self.embedded.get(index),
        }
    }

    pub fn text(&self, file: FileId) -> Cow<'_, [u8]> {
        match (self.header(file), self.strings.as_slice()) {
            (Some(Header { text, .. }), _) | (None, [text]) => Cow::Borrowed(text),
            (None, _) => Cow::Owned(self.source().into()),
        }
    }

    /// A header's recorded path, or `kernel.cl` for the main source.
    pub fn name(&self, file: FileId) -> &BStr {
        self.header(file)
            .map_or(KERNEL_FILE.into(), |header| header.path.as_ref())
    }

    /// The bytes in the main source and all headers, or in the module.
    pub fn size(&self) -> usize {
        let texts: usize = self.files().map(|file| self.text(file).len()).sum();
        texts + self.il.as_ref().map_or(0, |il| il.len())
    }
}
