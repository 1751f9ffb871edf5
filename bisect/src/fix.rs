//! Looks for the least change that makes the whole program build.
//!
//! It is handed its proposals, safe ones first. Only a change that was built counts as a fix.

use std::sync::Arc;
use std::time::Duration;

use clrr_source::fix::{Clues, Fix};
use clrr_source::{Built, Job, Signature};

use crate::{Halt, Oracle, ddmin};

/// How many failures, one behind the other, a fix may have to get past.
const MAX_STEPS: usize = 4;

/// Gives the changes to try on a program that failed so. Only the first failure has clues.
pub type Propose<'a> = &'a dyn Fn(&Job, &Built, Option<&Clues>) -> Vec<Fix>;

/// Begins with `proposals`, which are for a failure with the signature `first`. A fixed program may
/// take up to `limit` to build.
pub(crate) fn search(
    oracle: &mut Oracle,
    limit: Duration,
    first: Signature,
    mut proposals: Vec<Fix>,
    propose: Propose,
) -> Result<Option<Fix>, Halt> {
    let (mut steps, mut risks, mut seen) = (Vec::new(), Vec::new(), vec![first]);
    while seen.len() <= MAX_STEPS
        && let Some((mut fix, outcome)) = attempt(oracle, limit, proposals, &seen)?
    {
        steps.append(&mut fix.steps);
        risks.append(&mut fix.risks);
        if outcome.is_success() {
            risks.dedup();
            (fix.steps, fix.risks) = (steps, risks);
            return Ok(Some(fix));
        }
        seen.push(outcome.signature());
        proposals = propose(&fix.program, &outcome, None);
    }
    Ok(None)
}

/// The first change that builds, or else a sound one that leads to a new failure, or else as little
/// of a sweeping one as builds.
fn attempt(
    oracle: &mut Oracle,
    limit: Duration,
    proposals: Vec<Fix>,
    seen: &[Signature],
) -> Result<Option<(Fix, Arc<Built>)>, Halt> {
    let (sweeping, plain): (Vec<_>, Vec<_>) = proposals.iter().partition(|it| it.parts.is_some());
    let mut advance = None;
    // A whole program is slow to build, so no more are tried at once than there are workers.
    for batch in plain.chunks(oracle.width()) {
        let programs: Vec<&Job> = batch.iter().map(|fix| &fix.program).collect();
        for (&fix, outcome) in batch.iter().zip(oracle.ask_all(&programs, limit)?) {
            if outcome.is_success() {
                return Ok(Some((fix.clone(), outcome)));
            } else if fix.is_sound && !seen.contains(&outcome.signature()) {
                advance.get_or_insert((fix.clone(), outcome));
            }
        }
    }
    let mut build = |fix: &Fix| oracle.ask_within(&fix.program, limit);
    for fix in sweeping.into_iter().filter(|_| advance.is_none()) {
        if let Some((count, with)) = &fix.parts
            && build(fix)?.is_success()
        {
            let builds = |parts: &[usize]| build(&with(parts)).map(|it| it.is_success());
            let least = with(&ddmin::minimise(*count, builds)?);
            return build(&least).map(|outcome| Some((least, outcome)));
        }
    }
    Ok(advance)
}
