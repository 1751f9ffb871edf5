//! Looks nearby for files that are named like a header which the compiler missed.
//!
//! Such a file may belong to anything, so it is never opened.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashSet;

use crate::Includes;
use crate::options::Options;
use crate::path::{to_bytes, to_path};
use crate::search::SearchPath;

const MAX_NAMES: usize = 16;
/// Steps up or down from a starting folder.
const MAX_DISTANCE: usize = 5;
const MAX_STEPS_UP: usize = 2;
const MAX_FOLDERS: usize = 1000;
const MAX_ENTRIES_PER_FOLDER: usize = 500;

/// The path of the nearest file for each name in `includes.missing` that `log` complains of.
/// The search starts from the working directory, the include folders and `also_under`.
pub fn find_look_alikes(
    includes: &Includes,
    options: &[u8],
    log: &[u8],
    also_under: &[PathBuf],
) -> Vec<BString> {
    let style = includes.style;
    let search = SearchPath::new(style, &includes.working_directory, &Options::parse(options));
    let starts = search.folders().map(|folder| to_path(folder));
    let is_wanted = |name: &&BString| {
        let is_quoted_by = |quote: &[u8]| log.contains_str([quote, name, quote].concat());
        (is_quoted_by(b"'") || is_quoted_by(b"\""))
            && !style.is_absolute(name)
            && !style.names(name).any(|part| part == b"..")
    };
    let wanted = includes.missing.iter().filter(is_wanted);
    let mut wanted: Vec<&BString> = wanted.take(MAX_NAMES).collect();

    let mut found = Vec::new();
    let mut folders = nearby(starts.chain(also_under.iter().cloned()));
    while !wanted.is_empty()
        && let Some(folder) = folders.next()
    {
        let here = wanted.extract_if(.., |name| folder.join(to_path(name)).is_file());
        found.extend(here.map(|name| style.join(&to_bytes(&folder), name)));
    }
    found
}

/// Folders in order of distance. Hidden ones, symlinks and the top of the file system are left out.
fn nearby(starts: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let mut queue: VecDeque<_> = starts.map(|start| (start, 0, true)).collect();
    let mut seen = FxHashSet::default();
    let next = move || {
        let (folder, distance, may_climb) = std::iter::from_fn(|| queue.pop_front())
            .find(|(folder, ..)| seen.insert(folder.clone()))?;
        let Some(parent) = folder.parent() else {
            return Some(folder);
        };
        if distance < MAX_DISTANCE && queue.len() < MAX_FOLDERS {
            queue.extend(
                subfolders(&folder)
                    .into_iter()
                    .map(|sub| (sub, distance + 1, false)),
            );
        }
        // The folders just below the top are shared with other users and programs.
        if may_climb && distance < MAX_STEPS_UP && parent.ancestors().count() > 2 {
            queue.push_back((parent.to_path_buf(), distance + 1, true));
        }
        Some(folder)
    };
    std::iter::from_fn(next).take(MAX_FOLDERS)
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries
        .take(MAX_ENTRIES_PER_FOLDER)
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .collect();
    folders.sort();
    folders
}
