//! Failures that confinement may have caused, which are no verdict on the driver.

use bstr::ByteSlice;

use super::builds::LikeBuilds;
use crate::confine::denial;
use crate::report::{DeviceReport, Outcome, Verdict};

pub fn excuse(report: &mut DeviceReport, groups: &[LikeBuilds]) {
    let builds = report.builds.iter_mut().zip(groups).map(|(it, group)| {
        let why = why_denied(it.here.as_ref(), Some(&group.facts.recorded));
        (why, &mut it.verdict, &mut it.reason)
    });
    let calls = report.calls.iter_mut().map(|it| {
        let why = why_denied(it.here.as_ref(), it.recorded.as_ref());
        (why, &mut it.verdict, &mut it.reason)
    });
    for (why, verdict, reason) in builds.chain(calls) {
        if why.is_some() && verdict.fails_here() {
            (*verdict, *reason) = (Verdict::CannotBeJudged, why);
        }
    }
}

fn why_denied(here: Option<&Outcome>, recorded: Option<&Outcome>) -> Option<String> {
    let was_recorded = |words: &str| recorded.is_some_and(|it| it.log.contains_str(words));
    denial([&here?.log, &here?.stderr], was_recorded)
}
