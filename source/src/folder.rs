//! A build as a folder that a person can read, edit, move and compile.

use std::fs;
use std::path::Path;

use bstr::{BString, ByteSlice};

use crate::layout::{FileError, Tree};
use crate::options::Options;
use crate::path::{self, Parts, under};
use crate::relocate::{Use, relocate};
use crate::scan::{Reach, read_regular_file};
use crate::search::SearchPath;
use crate::{Build, FileId, Files, Header, Includes, KERNEL_FILE, PathStyle, scan_includes_with};

pub const IL_FILE: &str = "program.spv";
pub const OPTIONS_FILE: &str = "options";
/// For headers that cannot stay where they were relative to the working directory.
const HEADERS: &str = "headers";
const EMBEDDED: &str = "embedded";
/// Stands in for folders that hold no header.
const ABSENT: &str = "absent";

/// Maps the recorded folder `base` to the folder itself, or to `headers` in it.
struct Placement {
    style: PathStyle,
    base: Parts,
    in_place: bool,
}

impl Placement {
    fn choose(build: &Build) -> Self {
        let includes = &build.includes;
        let style = includes.style;
        let directory = style.walk(&includes.working_directory).end;
        let mut folders = folders_in_use(build);
        let base_of = |folders: &[Parts]| {
            let mut base = folders.first().cloned().unwrap_or_default();
            for folder in folders {
                base.truncate(shared_length(style, &base, folder));
            }
            base
        };
        if folders.is_empty() {
            folders.push(directory.clone());
        }
        let mut base = base_of(&folders);
        let is_inside = shared_length(style, &base, &directory) == directory.len();
        let takes_our_name = includes.headers.iter().any(|header| {
            let name = style
                .walk(&header.path)
                .end
                .get(directory.len())
                .map(|n| style.fold(n));
            name.is_some_and(|name| name == KERNEL_FILE || name == OPTIONS_FILE)
        });
        // A name that troubles drivers may be the very failure, so it stays in the path.
        let troublesome = base.iter().position(|name| path::is_troublesome(name));
        let spelled_out = troublesome.filter(|&at| build.options.contains_str(&base[at]));
        let in_place =
            is_inside && !takes_our_name && spelled_out.is_none_or(|at| at >= directory.len());
        if in_place {
            base = directory;
        } else if let Some(at) = spelled_out {
            base.truncate(at);
        }
        Self {
            style,
            base,
            in_place,
        }
    }

    fn place(&self, parts: &Parts) -> Parts {
        if shared_length(self.style, &self.base, parts) < self.base.len() {
            return [ABSENT.into()]
                .into_iter()
                .chain(parts.last().cloned())
                .collect();
        }
        let top = (!self.in_place).then(|| HEADERS.into());
        top.into_iter()
            .chain(parts[self.base.len()..].iter().cloned())
            .collect()
    }

    fn spell(&self, path: &[u8]) -> BString {
        let parts = self.place(&self.style.walk(path).end);
        let mut text = bstr::join("/", parts.iter().map(|name| path::host_name(name)));
        if text.is_empty() {
            text.push(b'.');
        }
        if self.style.split(path).1.is_empty() {
            text.push(b'/');
        }
        text.into()
    }
}

fn shared_length(style: PathStyle, a: &Parts, b: &Parts) -> usize {
    let same = |(a, b): &(&BString, &BString)| style.fold(a) == style.fold(b);
    a.iter().zip(b).take_while(same).count()
}

/// The folders that hold a header, and those through which one is reached.
fn folders_in_use(build: &Build) -> Vec<Parts> {
    let style = build.includes.style;
    let mut folders = Vec::new();
    let resolver = crate::Resolver::new(build);
    let mut found = Vec::new();
    let scan = build.rescan(Reach::EveryBranch, |path| {
        found.extend(resolver.at(path).map(|_| BString::from(path)))
    });
    let recorded = build.includes.headers.iter().map(|header| &header.path);
    for path in recorded.chain(&found) {
        let walk = style.walk(style.split(path).0);
        folders.extend(walk.left.into_iter().chain([walk.end]));
    }
    let options = Options::parse(&build.options);
    let search = SearchPath::new(style, &build.includes.working_directory, &options);
    for folder in search.folders() {
        let mut names = scan.searched.iter().filter(|name| !style.is_absolute(name));
        if names.any(|name| resolver.at(&style.join(folder, name)).is_some()) {
            folders.push(style.walk(folder).end);
        }
    }
    // A macro may name a folder some way above the headers.
    for value in options.defines().filter_map(|define| define.value) {
        let folder = style.walk(&value).end;
        if style.is_absolute(&value) && folders.iter().any(|used| used.starts_with(&folder)) {
            folders.push(folder);
        }
    }
    folders
}

impl Build {
    /// The build as [`Build::write_folder`] writes it: in the working directory `/`, with relative
    /// paths in its options, and its embedded headers as files.
    pub fn portable(&self) -> Build {
        let (style, directory) = (self.includes.style, &self.includes.working_directory);
        let placement = Placement::choose(self);
        let mut build = relocate(self, &|path, purpose| {
            let full = style.join(directory, path);
            let stays = placement.in_place && !style.names(path).any(|name| name == b"..");
            if !style.is_absolute(path) && (purpose == Use::Name || stays) {
                style.with_slashes(path)
            } else {
                placement.spell(&full)
            }
        })
        .build;

        let mut headers = std::mem::take(&mut build.includes.headers);
        for header in &mut headers {
            let walk = style.walk(&header.path);
            let mut path = Vec::new();
            for left in walk.left.iter().map(|left| placement.place(left)) {
                path.extend(left.iter().cloned().chain(left.iter().map(|_| "..".into())));
            }
            path.extend(placement.place(&walk.end));
            header.path = PathStyle::Unix.join(b"/", &bstr::join("/", path));
        }
        build.includes = Includes {
            style: if style == PathStyle::Unix {
                style
            } else {
                PathStyle::Mac
            },
            working_directory: "/".into(),
            headers,
            ..self.includes.clone()
        };
        build.embed_as_files();
        if !placement.in_place {
            build.search_also_if_needed(&placement.spell(directory));
        }
        build
    }

    fn embed_as_files(&mut self) {
        if self.embedded.is_empty() {
            return;
        }
        let files = self.embedded.drain(..).map(|Header { path, text }| Header {
            path: bstr::concat([b"/", EMBEDDED.as_bytes(), b"/", &PathStyle::Unix.key(&path)])
                .into(),
            text,
        });
        self.includes.headers.extend(files);
        let separator = if self.options.is_empty() { "" } else { " " };
        self.options
            .splice(..0, format!("-I {EMBEDDED}{separator}").into_bytes());
    }

    /// For headers that the driver used to find in the working directory.
    fn search_also_if_needed(&mut self, folder: &[u8]) {
        let quote: &[u8] = if folder.contains(&b' ') { b"\"" } else { b"" };
        let mut options = Options::parse(&self.options);
        options.push([b"-I ", quote, folder, quote].concat());
        let reached = self.reachable().headers.len();
        let before = std::mem::replace(&mut self.options, options.join());
        if self.reachable().headers.len() <= reached {
            self.options = before;
        }
    }

    /// Writes `kernel.cl` or `program.spv`, `options` and the headers, so that the build works from
    /// inside `folder` wherever that is moved. Fails rather than replace a file.
    pub fn write_folder(&self, folder: &Path) -> Result<(), FileError> {
        let build = self.portable();
        let source = build.text(FileId::Main);
        let mut tree = Tree::of(&build, |parts| under(folder, parts));
        match &build.il {
            Some(il) => tree.add(folder.join(IL_FILE), il),
            None => tree.add(folder.join(KERNEL_FILE), &source),
        }
        tree.add(folder.join(OPTIONS_FILE), &build.options);
        tree.write()
    }

    /// The build that is now in a folder that [`Build::write_folder`] wrote.
    /// Nothing outside the folder is read.
    pub fn with_edits_from(&self, folder: &Path) -> Result<Build, FileError> {
        let read = |name| {
            let path = folder.join(name);
            fs::read(&path).map_err(FileError::on("read", &path))
        };
        let (source, mut options) = (read(KERNEL_FILE)?, read(OPTIONS_FILE)?);
        let written = self.portable();
        if options != written.options {
            // Editors end a file with a newline, and some begin it with a mark.
            let edited = options.strip_prefix(crate::lex::BOM).unwrap_or(&options);
            options = edited.trim_end_with(|c| c == '\n' || c == '\r').to_vec();
        }
        let strings = if written.source() == source {
            written.strings
        } else {
            vec![source.into()]
        };
        let style = PathStyle::Unix;
        let files = Files {
            style,
            working_directory: b"/",
            read: &mut |path| {
                read_regular_file(&path::to_bytes(&under(folder, &style.walk(path).end))).ok()?
            },
        };
        Ok(Build {
            includes: scan_includes_with(&strings, &options, &[], files),
            strings,
            options: options.into(),
            ..Build::default()
        })
    }
}
