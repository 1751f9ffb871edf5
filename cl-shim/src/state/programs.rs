//! The sources of programs, and the headers that their builds were found to read.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use bstr::BString;
use clrr_format::{Value, lock};
use clrr_source::Includes;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Programs {
    /// By address, while the application holds a reference.
    pub sources: Mutex<FxHashMap<u64, Source>>,
    /// By a hash of all that went into them.
    pub scans: Mutex<FxHashMap<u64, Arc<Scan>>>,
}

pub struct Source {
    pub strings: Arc<[BString]>,
    pub references: u32,
    /// The latest build's options and scan.
    pub built: Option<(BString, Arc<Scan>)>,
}

pub struct Scan {
    pub attachment: Value,
    /// Only if some are missing: a failed build then looks for those elsewhere.
    pub includes: Option<Includes>,
    /// The headers and the searched folders, which an application may change between builds.
    pub stamps: Vec<(PathBuf, Stamp)>,
}

pub type Stamp = Option<(u64, SystemTime)>;

impl Programs {
    pub fn strings(&self, program: u64) -> Option<Arc<[BString]>> {
        Some(lock(&self.sources).get(&program)?.strings.clone())
    }
}
