//! What to bisect, and where the results go.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clrr_analysis::Analysis;

use crate::Choice;

/// What is written in the folder.
pub const MINIMAL: &str = "minimal";
pub const FIXED: &str = "fixed";
pub const LAUNCH: &str = "launch.cltrace";
/// Not written here, as wording it is not this library's job.
pub const REPORT: &str = "report.md";

pub struct Request<'a> {
    /// The first of these devices on which something fails is worked on.
    pub devices: &'a Choice,
    /// A device on which the reproducer must keep building, or whose results are taken as right.
    pub good_device: Option<&'a Choice>,
    /// A run that worked, to find which difference from it causes the failure.
    pub good_trace: Option<&'a Analysis<'a>>,
    /// The build to work on. With none, the last whose failure matters.
    pub call: Option<u64>,
    /// How many builds run at once. With none, one for each core.
    pub jobs: Option<usize>,
    /// When this is spent, or `interrupted` is set, the search ends with the best result so far.
    pub budget: Option<Duration>,
    pub interrupted: Arc<AtomicBool>,
    /// An empty folder to write in, and what it will be called, if it is to be moved.
    pub folder: &'a Path,
    pub final_folder: &'a Path,
}
