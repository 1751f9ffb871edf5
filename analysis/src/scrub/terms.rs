//! What scrubbing is asked to do, and what it did.

use std::collections::BTreeSet;
use std::ffi::OsString;

use bstr::BString;
use serde::Serialize;

#[derive(Default)]
pub struct Choices {
    /// Words to replace besides those that are found.
    pub names: Vec<OsString>,
    pub keep_binaries: bool,
    pub keep_data: bool,
}

/// What scrubbing did, and what it could not do.
#[derive(Default, Serialize)]
pub struct Scrubbed {
    pub names: Vec<Replaced>,
    pub data_bytes_dropped: u64,
    /// Whether the copy holds the contents of buffers, images and SVM.
    pub data_kept: bool,
    /// Names in the kept data. Memory that was never written may hold any of the process's text.
    pub names_in_data: BTreeSet<BString>,
    pub binaries_dropped: u64,
    pub binaries_kept: u64,
    /// Files that were only named like a missing header, of which format 1 holds the texts.
    pub unread_files_dropped: u64,
    /// The builds that no longer find every header that they found before.
    pub changed_builds: Vec<u64>,
}

#[derive(Serialize)]
pub struct Replaced {
    pub name: BString,
    pub alias: BString,
    /// The code or the driver uses the word too, so it was replaced in folders' paths only.
    pub stays_in_code: bool,
}
