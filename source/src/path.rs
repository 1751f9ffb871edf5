//! Paths of the recording system, which may not be this one.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice, ByteVec};

use crate::PathStyle;

/// The names from the top of the file system down, with no `.` or `..`.
/// On Windows the first is the drive's letter, or `UNC`.
pub(crate) type Parts = Vec<BString>;

/// Where following a path leads.
#[derive(Default)]
pub(crate) struct Walk {
    pub end: Parts,
    /// Each folder that a `..` leaves. It must exist for the path to work.
    pub left: Vec<Parts>,
    /// Whether a `..` tried to go above the top.
    pub overshoots: bool,
}

pub(crate) fn to_bytes(path: &Path) -> BString {
    Vec::from_path_lossy(path).into_owned().into()
}

#[cfg(not(windows))]
pub(crate) fn to_path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

/// A name that is not UTF-8 is in the system's code page, as a C program's options are.
#[cfg(windows)]
#[allow(unsafe_code)]
pub(crate) fn to_path(bytes: &[u8]) -> PathBuf {
    use std::os::windows::ffi::OsStringExt;
    use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};

    let decode = |name: &[u8]| -> Vec<u16> {
        if let Ok(name) = name.to_str() {
            return name.encode_utf16().collect();
        }
        let (mut wide, length) = (vec![0; name.len()], name.len() as i32);
        // SAFETY: both buffers have this length.
        let used = unsafe {
            MultiByteToWideChar(CP_ACP, 0, name.as_ptr(), length, wide.as_mut_ptr(), length)
        };
        wide.truncate(used as usize);
        wide
    };
    let names = bytes.split_inclusive(|byte| b"/\\".contains(byte));
    std::ffi::OsString::from_wide(&names.flat_map(decode).collect::<Vec<_>>()).into()
}

/// Whether `path` holds something that drivers are known to stumble over.
pub(crate) fn is_troublesome(path: &[u8]) -> bool {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/\\:._-+~".contains(byte);
    !path.iter().all(plain)
}

fn has_drive(path: &[u8]) -> bool {
    matches!(path, [letter, b':', ..] if letter.is_ascii_alphabetic())
}

impl PathStyle {
    /// The style of this system.
    pub const HOST: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Mac
    } else {
        Self::Unix
    };

    fn is_separator(self, byte: u8) -> bool {
        byte == b'/' || (self == Self::Windows && byte == b'\\')
    }

    pub fn is_absolute(self, path: &[u8]) -> bool {
        path.first().is_some_and(|&byte| self.is_separator(byte))
            || (self == Self::Windows && has_drive(path))
    }

    /// `name` as seen from `folder`, with nothing resolved.
    pub fn join(self, folder: &[u8], name: &[u8]) -> BString {
        let windows = self == Self::Windows;
        let parts: [&[u8]; 3] = if !self.is_absolute(name) {
            let ends_open = folder.last().is_some_and(|&byte| !self.is_separator(byte));
            let separator: &[u8] = if windows { b"\\" } else { b"/" };
            [folder, if ends_open { separator } else { b"" }, name]
        } else if windows && has_drive(folder) && !has_drive(name) && !self.is_unc(name) {
            [&folder[..2], b"", name]
        } else {
            [b"", b"", name]
        };
        parts.concat().into()
    }

    fn is_unc(self, path: &[u8]) -> bool {
        self == Self::Windows
            && matches!(path, [a, b, ..] if self.is_separator(*a) && self.is_separator(*b))
    }

    /// The folder, with its last separator, and the file's name.
    pub fn split(self, path: &[u8]) -> (&[u8], &[u8]) {
        let last = path.iter().rposition(|&byte| self.is_separator(byte));
        path.split_at(last.map_or(0, |at| at + 1))
    }

    pub(crate) fn names(self, path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
        path.split(move |&byte| self.is_separator(byte))
            .filter(|name| !matches!(*name, b"" | b"."))
    }

    pub(crate) fn with_slashes(self, path: &[u8]) -> BString {
        let slash = |&byte: &u8| if self.is_separator(byte) { b'/' } else { byte };
        path.iter().map(slash).collect()
    }

    pub(crate) fn walk(self, mut path: &[u8]) -> Walk {
        let mut walk = Walk::default();
        if self == Self::Windows {
            if let Some(verbatim) = path.strip_prefix(br"\\?\") {
                path = verbatim;
            }
            if has_drive(path) {
                walk.end.push(path[..1].to_ascii_uppercase().into());
                path = &path[2..];
            } else if self.is_unc(path) {
                walk.end.push("UNC".into());
            }
        }
        let top = walk.end.len();
        for name in self.names(path) {
            if name != b".." {
                walk.end.push(name.into());
            } else if walk.end.len() > top {
                walk.left.push(walk.end.clone());
                walk.end.pop();
            } else {
                walk.overshoots = true;
            }
        }
        walk
    }

    /// Equal for paths that name the same file, symlinks aside.
    pub fn key(self, path: &[u8]) -> BString {
        self.fold(&bstr::join("/", self.walk(path).end))
    }

    pub(crate) fn fold(self, name: &[u8]) -> BString {
        match self {
            Self::Unix => name.into(),
            Self::Mac | Self::Windows => name.to_ascii_lowercase().into(),
        }
    }

    /// The folder that holds the file at `path` under the relative `name`, if there is one.
    pub fn folder_holding(self, path: &[u8], name: &[u8]) -> Option<BString> {
        let mut folder = path;
        for wanted in self.names(name).rev() {
            let (parent, last) = self.split(folder);
            if self.fold(last) != self.fold(wanted) {
                return None;
            }
            let end = parent.iter().rposition(|&byte| !self.is_separator(byte));
            folder = end.map_or(parent, |end| &parent[..=end]);
        }
        (folder.len() < path.len()).then(|| folder.into())
    }
}

/// `parts` below `root` on this system. No name can lead anywhere else.
pub(crate) fn under(root: &Path, parts: &[BString]) -> PathBuf {
    let mut path = root.to_path_buf();
    path.extend(parts.iter().map(|name| to_path(&host_name(name))));
    path
}

/// `name`, with `_` for each byte that this system does not take as part of a file's name.
pub(crate) fn host_name(name: &[u8]) -> BString {
    let forbidden: &[u8] = if cfg!(windows) {
        b"\0/\\:*?\"<>|"
    } else {
        b"\0/"
    };
    // Windows drops trailing dots and spaces, which would turn `.. ` into `..`.
    let only_dots = cfg!(windows) && name.iter().all(|byte| b". ".contains(byte));
    let safe = |byte: &u8| {
        if only_dots || forbidden.contains(byte) {
            b'_'
        } else {
            *byte
        }
    };
    name.iter().map(safe).collect()
}
