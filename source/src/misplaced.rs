//! Looks nearby for headers that the options did not reach.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::BString;
use rustc_hash::FxHashSet;

use crate::options::Options;
use crate::path::{to_bytes, to_path};
use crate::search::SearchPath;
use crate::{Header, Includes, scan_includes};

const MAX_NAMES: usize = 16;
/// Steps up or down from a starting folder.
const MAX_DISTANCE: usize = 5;
const MAX_STEPS_UP: usize = 2;
const MAX_FOLDERS: usize = 1000;
const MAX_ENTRIES_PER_FOLDER: usize = 500;

/// The nearest file for each name in `includes.missing`, and the headers that those include.
/// The search starts from the working directory, the include folders and `also_under`.
pub fn find_misplaced(includes: &Includes, options: &[u8], also_under: &[PathBuf]) -> Vec<Header> {
    let style = includes.style;
    let search = SearchPath::new(style, &includes.working_directory, &Options::parse(options));
    let starts = search.folders().map(|folder| to_path(folder));
    let mut wanted: Vec<&BString> = includes.missing.iter().take(MAX_NAMES).collect();
    wanted.retain(|name| !style.is_absolute(name) && !style.names(name).any(|part| part == b".."));

    let mut known: FxHashSet<_> = includes
        .headers
        .iter()
        .map(|h| style.key(&h.path))
        .collect();
    let mut found = Vec::new();
    let mut folders = nearby(starts.chain(also_under.iter().cloned()));
    while !wanted.is_empty()
        && let Some(folder) = folders.next()
    {
        for name in wanted.extract_if(.., |name| folder.join(to_path(name)).is_file()) {
            let headers = with_nested(name, &folder, includes, options);
            found.extend(
                headers
                    .into_iter()
                    .filter(|h| known.insert(style.key(&h.path))),
            );
        }
    }
    found
}

fn with_nested(name: &[u8], folder: &Path, includes: &Includes, options: &[u8]) -> Vec<Header> {
    let source = bstr::concat([b"#include \"", name, b"\"\n"]);
    let options = bstr::concat([b"-I\"", &to_bytes(folder)[..], b"\" ", options]);
    let working_directory = to_path(&includes.working_directory);
    scan_includes(&[source.into()], &options, &[], &working_directory).headers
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
