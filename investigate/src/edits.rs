//! `--options` and `--sources`: the builds as someone has changed them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteVec};
use clrr_analysis::{Analysis, JudgedBuild, folder_name};
use clrr_source::{Build, KERNEL_FILE};
use rustc_hash::FxHashMap;

use crate::error::require;
use crate::{Error, Result};

/// Gives every build from source these options.
pub fn with_options(trace: &Analysis, options: Option<&OsStr>) -> Result<BTreeMap<u64, BString>> {
    let Some(options) = options.map(Vec::from_os_str_lossy) else {
        return Ok(BTreeMap::new());
    };
    let builds = trace.builds.iter().filter(|it| it.is_from_source());
    let changed: BTreeMap<_, _> = builds
        .map(|it| (it.call.number, options[..].into()))
        .collect();
    require(
        !changed.is_empty(),
        "--options changes nothing: the trace has no build from source",
    )?;
    Ok(changed)
}

/// `folder` is a whole export, or one build's folder, such as the `fixed` that bisect writes.
pub fn from_folder(trace: &Analysis, folder: Option<&Path>) -> Result<BTreeMap<u64, Build>> {
    let mut edited = BTreeMap::new();
    let Some(folder) = folder else {
        return Ok(edited);
    };
    let builds: Vec<_> = trace
        .builds
        .iter()
        .filter(|it| it.is_from_source())
        .collect();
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

fn folders_by_identity(builds: &[&JudgedBuild], folder: &Path) -> Result<FxHashMap<u64, PathBuf>> {
    let name = |build: &JudgedBuild| folder_name(build.call.number);
    if !folder.join(KERNEL_FILE).is_file() {
        let inside = builds
            .iter()
            .map(|build| (build.identity(), folder.join(name(build))));
        let found: FxHashMap<_, _> = inside.filter(|(_, path)| path.is_dir()).collect();
        require(
            !found.is_empty(),
            format_args!(
                "{} holds no build of this trace; make it with `clrr export --as files`",
                folder.display()
            ),
        )?;
        return Ok(found);
    }
    let only = |is_candidate: &dyn Fn(&JudgedBuild) -> bool| {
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
        .or_else(|| only(&|build| build.matters()))
    {
        Some(identity) => Ok([(identity, folder.into())].into_iter().collect()),
        None => Err(Error::Request(format!(
            "the trace has several builds; name {} `build-N`, where N is the call that it is for",
            folder.display()
        ))),
    }
}
