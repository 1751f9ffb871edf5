//! A copy of a trace with no personal names and, unless asked, no data.

mod copy;
mod discover;
mod names;
#[cfg(test)]
mod tests;
mod texts;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use bstr::BString;
use clrr_format::{Result, Trace};
use discover::Discovery;
use rustc_hash::FxHashSet;
use serde::Serialize;
use texts::visit_texts;

use crate::Allowance;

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
