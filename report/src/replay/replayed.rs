//! A replay's report, with what it was about.

use crate::document::Limit;

pub struct Replayed<'a> {
    pub trace: &'a clrr_analysis::Analysis<'a>,
    /// How the suggested commands name the trace.
    pub path: &'a std::path::Path,
    pub scope: &'a clrr_investigate::Scope,
    pub report: &'a clrr_replay::report::ReplayReport,
    pub is_verbose: bool,
}

impl Replayed<'_> {
    pub(super) fn limit(&self, usually: usize) -> Limit {
        Limit::unless_verbose(self.is_verbose, usually)
    }

    /// With one device, there is room to say more about it.
    pub(super) fn is_alone(&self) -> bool {
        self.report.devices.len() == 1
    }
}
