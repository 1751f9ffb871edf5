//! `--options` and `--sources`: the builds as someone has changed them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use bstr::{BString, ByteVec};
use clrr_format::{RecordedBuild, Trace};
use clrr_source::{Build, KERNEL_FILE};
use rustc_hash::FxHashMap;

use crate::export::files::folder_name;

pub fn with_options(trace: &Trace, options: Option<&OsStr>) -> Result<BTreeMap<u64, BString>> {
    let Some(options) = options.map(Vec::from_os_str_lossy) else {
        return Ok(BTreeMap::new());
    };
    let builds = trace.builds()?.into_iter().filter(|it| it.is_from_source());
    let changed: BTreeMap<_, _> = builds
        .map(|it| (it.call.number, options[..].into()))
        .collect();
    ensure!(
        !changed.is_empty(),
        "--options changes nothing: the trace has no build from source"
    );
    Ok(changed)
}

/// `folder` is a whole export, or one build's folder, such as the `fixed` that bisect writes.
pub fn from_folder(trace: &Trace, folder: Option<&Path>) -> Result<BTreeMap<u64, Build>> {
    let mut edited = BTreeMap::new();
    let Some(folder) = folder else {
        return Ok(edited);
    };
    let builds = trace.builds()?;
    let builds: Vec<_> = builds.iter().filter(|it| it.is_from_source()).collect();
    let folders = folders_by_identity(&builds, folder)?;
    for recorded in builds {
        if let Some(folder) = folders.get(&recorded.identity())
            && let Some(build) = trace.load_build(recorded)?
        {
            let changed = build.with_edits_from(folder)?;
            edited.insert(recorded.call.number, changed);
        }
    }
    Ok(edited)
}

fn folders_by_identity(
    builds: &[&RecordedBuild],
    folder: &Path,
) -> Result<FxHashMap<u64, PathBuf>> {
    let name = |build: &RecordedBuild| folder_name(build.call.number);
    if !folder.join(KERNEL_FILE).is_file() {
        let inside = builds
            .iter()
            .map(|build| (build.identity(), folder.join(name(build))));
        let found: FxHashMap<_, _> = inside.filter(|(_, path)| path.is_dir()).collect();
        ensure!(
            !found.is_empty(),
            "{} holds no build of this trace; make it with `clrr export --as files`",
            folder.display()
        );
        return Ok(found);
    }
    let only = |is_candidate: &dyn Fn(&RecordedBuild) -> bool| {
        let mut identities = builds
            .iter()
            .filter(|it| is_candidate(it))
            .map(|it| it.identity());
        identities
            .next()
            .filter(|first| identities.all(|other| other == *first))
    };
    let by_name = only(&|build| folder.ends_with(name(build)));
    match by_name
        .or_else(|| only(&|_| true))
        .or_else(|| only(&|build| build.failed()))
    {
        Some(identity) => Ok([(identity, folder.into())].into_iter().collect()),
        None => bail!(
            "the trace has several builds; name {} `build-N`, where N is the call that it is for",
            folder.display()
        ),
    }
}
