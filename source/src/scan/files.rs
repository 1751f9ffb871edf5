//! The file system, as the scan sees it.

use std::fs::{self, File};
use std::io::{self, Read};

use crate::{PathStyle, path};

pub(crate) const MAX_FILE_BYTES: usize = 64 << 20;

/// A file system to scan.
pub struct Files<'a> {
    pub style: PathStyle,
    pub working_directory: &'a [u8],
    /// The content of the regular file at a path, if there is one.
    pub read: &'a mut dyn FnMut(&[u8]) -> Option<Vec<u8>>,
}

/// Never opens a FIFO or a device, which could block or have effects.
/// `None` if no compiler could read it either, and an error if the trouble may pass.
pub(crate) fn read_regular_file(path: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let path = path::to_path(path);
    let Some(file) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) else {
        return Ok(None);
    };
    if file.len() > MAX_FILE_BYTES as u64 {
        // Enough to be refused as too large, in pages that are never touched.
        return Ok(Some(vec![0; MAX_FILE_BYTES + 1]));
    }
    // Stopping at the stated length keeps out files that the kernel makes up as they are read.
    let mut text = Vec::with_capacity(file.len() as usize);
    match File::open(path).and_then(|it| it.take(file.len()).read_to_end(&mut text)) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        read => read.map(|_| Some(text)),
    }
}
