//! Tries the fixes that the likely causes of a failed build suggest.

use clrr_analysis::rules::FailedBuild;
use clrr_replay::report::{ProvedCause, ReplayReport, Verdict};
use clrr_replay::{Edits, Replay, Target};

use crate::Result;

/// A cause is proved if the failure reproduces, and goes away with the cause alone changed.
/// Only the first reproduced failure is tried, as each try is a build.
pub fn prove_causes(replay: &Replay, targets: &[Target], report: &mut ReplayReport) -> Result<()> {
    let devices = report.devices.iter_mut().zip(targets);
    let mut verdicts = devices.flat_map(|(device, target)| {
        device
            .builds
            .iter_mut()
            .zip(&report.builds)
            .map(move |(verdict, facts)| (verdict, facts, target))
    });
    let reproduced =
        verdicts.find(|(it, facts, _)| it.verdict == Verdict::Reproduced && !facts.carried_on);
    let Some((verdict, _, target)) = reproduced.filter(|_| replay.edits.is_empty()) else {
        return Ok(());
    };
    let build = replay.trace.build_at(verdict.call);
    let Some(build) = build.filter(|it| it.is_from_source()) else {
        return Ok(());
    };
    for cause in FailedBuild::of(replay.trace, build)?.causes() {
        let Some(fixed_options) = cause.fixed_options else {
            continue;
        };
        let edits = Edits {
            options: [(verdict.call, fixed_options.clone())].into(),
            ..Edits::default()
        };
        let trial = Replay {
            call: Some(verdict.call),
            edits,
            ..*replay
        }
        .run(std::slice::from_ref(target))?;
        if trial.devices[0]
            .builds
            .iter()
            .any(|it| it.verdict == Verdict::PassesHere)
        {
            verdict.proved_causes.push(ProvedCause {
                claim: cause.claim,
                fixed_options,
            });
        }
    }
    Ok(())
}
