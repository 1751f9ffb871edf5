//! Puts a build's headers under a scratch folder, for a driver to read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use crate::options::Options;
use crate::path::{self, Parts, under};
use crate::relocate::{Relocated, Use, relocate};
use crate::search::SearchPath;
use crate::{Build, Header, PathStyle};

/// The one folder under the scratch root that is written to. It stands for the top of the
/// recorded file system.
const TOP: &str = "files";

#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct FileError {
    action: &'static str,
    pub path: PathBuf,
    pub cause: io::Error,
}

impl FileError {
    pub(crate) fn on(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self {
            action,
            path: path.into(),
            cause,
        }
    }
}

/// What to give the driver in place of the recorded build.
#[derive(Clone, Debug)]
pub struct LaidOut {
    /// The driver must run here.
    pub working_directory: PathBuf,
    pub strings: Vec<BString>,
    pub options: BString,
    pub embedded: Vec<Header>,
    /// What changed besides the prefixes of paths, in words.
    pub adaptations: Vec<String>,
    prefix: BString,
    style: PathStyle,
}

impl LaidOut {
    /// A driver's log, with recorded paths in place of scratch paths.
    pub fn restore_paths(&self, log: &[u8]) -> BString {
        let mut parts = log.split_str(&self.prefix);
        let mut restored = BString::from(parts.next().unwrap_or_default());
        for part in parts {
            match (self.style, part) {
                (PathStyle::Windows, [b'/', b'U', b'N', b'C', rest @ ..]) => {
                    restored.push(b'/');
                    restored.extend_from_slice(rest);
                }
                (PathStyle::Windows, [b'/', drive, rest @ ..]) => {
                    restored.extend_from_slice(&[*drive, b':']);
                    restored.extend_from_slice(rest);
                }
                _ => restored.extend_from_slice(part),
            }
        }
        restored
    }
}

/// Files to write, and folders that must exist though they may be empty.
#[derive(Default)]
pub(crate) struct Tree<'a> {
    files: BTreeMap<PathBuf, &'a [u8]>,
    /// Other spellings of a file, which must be the same file for `#pragma once` to hold.
    links: BTreeMap<PathBuf, PathBuf>,
    folders: Vec<PathBuf>,
    pub clashes: Vec<String>,
}

impl<'a> Tree<'a> {
    /// The headers of `build`, each where `place` says.
    pub fn of(build: &'a Build, place: impl Fn(&Parts) -> PathBuf) -> Self {
        let style = build.includes.style;
        let mut tree = Self::default();
        let mut first_with_key: FxHashMap<BString, (PathBuf, &Header)> = FxHashMap::default();
        for header in &build.includes.headers {
            let walk = style.walk(&header.path);
            tree.folders.extend(walk.left.iter().map(&place));
            let path = place(&walk.end);
            let key = PathStyle::HOST.fold(&style.key(&header.path));
            let (first_path, first) = first_with_key.entry(key).or_insert((path.clone(), header));
            if std::ptr::eq(*first, header) {
                tree.files.insert(path, &header.text);
            } else if first.text != header.text {
                let (this, other) = (&header.path, &first.path);
                tree.clashes.push(format!(
                    "{this} is the same file here as {other}, and is left out"
                ));
            } else if *first_path != path && PathStyle::HOST == PathStyle::Unix {
                tree.links.insert(path, first_path.clone());
            }
        }
        tree
    }

    pub fn add(&mut self, path: PathBuf, text: &'a [u8]) {
        self.files.insert(path, text);
    }

    /// Forgets the files that `folder` already holds as they should be, and removes all others.
    /// Folders stay, since a driver may be running in one.
    fn reconcile(&mut self, folder: &Path) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            let wanted = self.files.get(&path);
            if kind.is_dir() && wanted.is_none() {
                self.reconcile(&path)?;
            } else if kind.is_dir() {
                fs::remove_dir_all(&path)?;
            } else if kind.is_file() && wanted.is_some_and(|text| holds(&path, text)) {
                self.files.remove(&path);
            } else {
                fs::remove_file(&path)?;
            }
        }
        Ok(())
    }

    /// Never replaces a file.
    pub fn write(&self) -> Result<(), FileError> {
        let parents = self
            .files
            .keys()
            .chain(self.links.keys())
            .filter_map(|path| path.parent());
        for folder in self.folders.iter().map(PathBuf::as_path).chain(parents) {
            fs::create_dir_all(folder).map_err(FileError::on("create", folder))?;
        }
        for (path, text) in &self.files {
            fs::File::create_new(path)
                .and_then(|mut file| io::Write::write_all(&mut file, text))
                .map_err(FileError::on("write", path))?;
        }
        for (path, original) in &self.links {
            fs::hard_link(original, path).map_err(FileError::on("write", path))?;
        }
        Ok(())
    }
}

fn holds(path: &Path, text: &[u8]) -> bool {
    fs::read(path).is_ok_and(|content| content == text)
}

impl Build {
    /// Writes the headers under `root/files`, in place of those of any earlier build, and points
    /// the build's paths at them. `root` must be absolute.
    pub fn lay_out(&self, root: &Path) -> Result<LaidOut, FileError> {
        let (style, top) = (self.includes.style, root.join(TOP));
        let recorded_directory = style.walk(&self.includes.working_directory).end;
        let mut prefix = PathStyle::HOST.with_slashes(&path::to_bytes(&top));
        if path::is_troublesome(&prefix) {
            // A space in the scratch folder's name would add a failure of our own.
            prefix = format!("{}../{TOP}", "../".repeat(recorded_directory.len())).into();
        }
        let Relocated { build, changes } = self.moved_under(&prefix);

        let working_directory = under(&top, &recorded_directory);
        let mut tree = Tree::of(&build, |parts| under(&top, parts));
        tree.folders.push(working_directory.clone());
        fs::create_dir_all(&top)
            .and_then(|()| tree.reconcile(&top))
            .map_err(FileError::on("prepare", &top))?;
        tree.write()?;
        self.create_include_folders(&top);

        let mut adaptations = tree.clashes;
        if style == PathStyle::Windows && changes.iter().any(|(old, _)| old.contains(&b'\\')) {
            adaptations.push("backslashes in Windows paths became slashes".into());
        }
        Ok(LaidOut {
            working_directory,
            strings: build.strings,
            options: build.options,
            embedded: build.embedded,
            adaptations,
            prefix,
            style,
        })
    }

    /// A folder that cannot be made holds no header, so the build loses nothing by it.
    fn create_include_folders(&self, top: &Path) {
        let includes = &self.includes;
        let options = Options::parse(&self.options);
        for folder in
            SearchPath::new(includes.style, &includes.working_directory, &options).folders()
        {
            let walk = includes.style.walk(folder);
            for parts in walk.left.iter().chain([&walk.end]) {
                let _ = fs::create_dir_all(under(top, parts));
            }
        }
    }

    /// The header that `name` found with more `..` than there were folders above it.
    fn found_past_the_top(&self, name: &[u8]) -> Option<&BString> {
        let style = self.includes.style;
        let mut paths = self.includes.headers.iter().map(|header| &header.path);
        let is_it = |path: &&BString| path.ends_with(name) && style.walk(path).overshoots;
        style.walk(name).overshoots.then(|| paths.find(is_it))?
    }

    /// The build with `prefix` before each absolute path.
    pub(crate) fn moved_under(&self, prefix: &[u8]) -> Relocated {
        let style = self.includes.style;
        relocate(self, &|path, purpose| {
            let climber = self
                .found_past_the_top(path)
                .filter(|_| purpose == Use::Name);
            let full = style.join(
                &self.includes.working_directory,
                climber.map_or(path, |it| it),
            );
            let walk = style.walk(&full);
            let would_escape = walk.overshoots && (purpose == Use::Folder || climber.is_some());
            if !style.is_absolute(path) && !would_escape {
                return style.with_slashes(path);
            }
            if style != PathStyle::Windows && !walk.overshoots && !cfg!(windows) {
                return [prefix, path].concat().into();
            }
            let mut moved = BString::from(prefix);
            for name in &walk.end {
                moved.push(b'/');
                moved.extend_from_slice(&path::host_name(name));
            }
            if style.split(path).1.is_empty() {
                moved.push(b'/');
            }
            moved
        })
    }
}
