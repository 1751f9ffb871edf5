//! What is to be replayed, and how.

use std::path::Path;
use std::time::Duration;

use clrr_analysis::Analysis;

use crate::{Edits, Target};

pub struct Replay<'a> {
    pub trace: &'a Analysis<'a>,
    /// Where `trace` was opened from.
    pub path: &'a Path,
    /// For one call. With none, each gets a minute, or more if the recording was slow too.
    pub timeout: Option<Duration>,
    /// The one call to judge.
    pub call: Option<u64>,
    /// The last call to issue.
    pub until: Option<u64>,
    pub edits: Edits,
    /// Relative, for every floating-point type.
    pub tolerance: Option<f64>,
    /// Step through the launches even if no read-back gives cause to.
    pub always_steps: bool,
    /// Hears the number of the call in flight now and then.
    pub on_progress: &'a (dyn Fn(&Target, u64) + Sync),
}

impl Replay<'_> {
    pub(super) fn last_call(&self) -> u64 {
        let bounds = self.until.into_iter().chain(self.call);
        bounds.min().unwrap_or(u64::MAX)
    }

    /// Whether the call is one that the user asked to have issued.
    pub(super) fn reaches(&self, call: u64) -> bool {
        self.until.is_none_or(|until| call <= until)
    }
}
