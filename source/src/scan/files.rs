//! The file system, as the scan sees it.

use std::fs::{self, File};
use std::io::Read;

use super::MAX_FILE_BYTES;
use crate::{PathStyle, path};

/// A file system to scan.
pub struct Files<'a> {
    pub style: PathStyle,
    pub working_directory: &'a [u8],
    /// The content of the regular file at a path, if there is one.
    pub read: &'a mut dyn FnMut(&[u8]) -> Option<Vec<u8>>,
}

/// Never opens a FIFO or a device, which could block or have effects.
pub(crate) fn read_regular_file(path: &[u8]) -> Option<Vec<u8>> {
    let path = path::to_path(path);
    let length = fs::metadata(&path)
        .ok()
        .filter(fs::Metadata::is_file)?
        .len();
    if length > MAX_FILE_BYTES as u64 {
        // Enough to be refused as too large, in pages that are never touched.
        return Some(vec![0; MAX_FILE_BYTES + 1]);
    }
    // Stopping at the stated length keeps out files that the kernel makes up as they are read.
    let mut text = Vec::with_capacity(length as usize);
    File::open(path)
        .ok()?
        .take(length)
        .read_to_end(&mut text)
        .ok()?;
    Some(text)
}
