//! A copy of a trace with no personal names and, unless asked, no data.

mod copy;
mod discover;
mod names;
mod terms;
#[cfg(test)]
mod tests;
mod texts;

use std::path::Path;

use clrr_format::{Result, Trace};
use discover::Discovery;
use rustc_hash::FxHashSet;
use texts::visit_texts;

use crate::Allowance;

pub use terms::{Choices, Replaced, Scrubbed};

/// Writes the copy to `path`. `on_progress` hears the number of a call now and then.
pub fn scrub(
    trace: &Trace,
    choices: &Choices,
    path: &Path,
    on_progress: &dyn Fn(u64),
) -> Result<Scrubbed> {
    let mut discovery = Discovery::of_this_machine();
    for name in &choices.names {
        discovery.add_name(name.as_encoded_bytes());
    }
    visit_texts(trace, &mut |kind, text| discovery.look_at(kind, text))?;
    let mut names = discovery.finish()?;
    let data_kept = choices.keep_data && trace.processes().iter().any(|it| it.has_data);
    names.keeps_results = data_kept;
    visit_texts(trace, &mut |kind, text| names.look_at(kind, text))?;

    let mut scrubbed = copy::write(trace, &names, choices, path, on_progress)?;
    scrubbed.data_kept = data_kept;
    for (name, alias, stays_in_code) in names.found() {
        let (name, alias) = (name.clone(), alias.clone());
        scrubbed.names.push(Replaced {
            name,
            alias,
            stays_in_code,
        });
    }
    scrubbed.changed_builds = changed_builds(trace, &Trace::open(path)?)?;
    Ok(scrubbed)
}

fn changed_builds(before: &Trace, after: &Trace) -> Result<Vec<u64>> {
    let (mut changed, mut seen) = (Vec::new(), FxHashSet::default());
    let mut allowance = Allowance::of(before);
    for (old, new) in before.builds()?.iter().zip(&after.builds()?) {
        if seen.insert(old.identity())
            && let Ok(Some(old_build)) = before.load_build(old)
            && let Some(new_build) = after.load_build(new)?
            && old_build != new_build
        {
            allowance.take(old_build.size() as u64)?;
            if new_build.reachable().headers.len() != old_build.reachable().headers.len() {
                changed.push(old.call.number);
            }
        }
    }
    Ok(changed)
}
