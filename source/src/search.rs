//! Where compilers look for a header.

use bstr::BString;
use rustc_hash::FxHashMap;

use crate::directive::HeaderName;
use crate::options::Options;
use crate::{Build, FileId, PathStyle};

/// A path at which a header may be.
pub(crate) struct Candidate {
    pub path: BString,
    /// Whether every driver looks here, so that a hit hides all later candidates.
    pub certain: bool,
    /// The position of its folder in the search. `None` beside the header that asks.
    pub rank: Option<usize>,
}

/// The rank of the working directory, which some drivers search unasked.
pub(crate) const WORKING_DIRECTORY: usize = 0;
/// Compilers search the folders of each flag in this order, wherever the flags stand.
const FLAG_ORDER: [&str; 4] = ["-iquote", "-I", "-isystem", "-idirafter"];

struct Folder {
    path: BString,
    certain: bool,
    is_for_quoted_names: bool,
}

pub(crate) struct SearchPath {
    style: PathStyle,
    folders: Vec<Folder>,
}

impl SearchPath {
    pub fn new(style: PathStyle, working_directory: &[u8], options: &Options) -> Self {
        let mut folders = vec![Folder {
            path: working_directory.into(),
            certain: false,
            is_for_quoted_names: false,
        }];
        let items = options.items.iter().enumerate();
        let mut named: Vec<_> = items
            .filter_map(|(index, item)| {
                let (flag, _) = item.flag_and_argument()?;
                let order = FLAG_ORDER.iter().position(|known| *known == flag)?;
                Some((order, index, flag, item.include_folder()?))
            })
            .collect();
        named.sort();
        for (_, index, flag, name) in named {
            let folder = |name: &[u8], certain| Folder {
                path: style.join(working_directory, name),
                certain,
                is_for_quoted_names: flag == "-iquote",
            };
            folders.push(folder(&name, !options.items[index].is_quoted()));
            let joined = options.with_strays(index);
            let joined = joined.iter().filter_map(|item| item.include_folder());
            folders.extend(joined.map(|name| folder(&name, false)));
        }
        Self { style, folders }
    }

    pub fn folders(&self) -> impl Iterator<Item = &BString> {
        self.folders.iter().map(|folder| &folder.path)
    }

    /// In the order of the search. `includer` is the path of the header that asks.
    pub fn candidates(&self, wanted: &HeaderName, includer: Option<&[u8]>) -> Vec<Candidate> {
        let beside = includer.filter(|_| wanted.quoted);
        let beside = beside.map(|path| (self.style.split(path).0, true, None));
        let folders = self.folders.iter().enumerate();
        let folders = folders
            .filter(|(_, folder)| wanted.quoted || !folder.is_for_quoted_names)
            .map(|(rank, folder)| (folder.path.as_slice(), folder.certain, Some(rank)));
        let count = if self.style.is_absolute(&wanted.name) {
            1
        } else {
            usize::MAX
        };
        let candidate = |(folder, certain, rank)| Candidate {
            path: self.style.join(folder, &wanted.name),
            certain,
            rank,
        };
        beside
            .into_iter()
            .chain(folders)
            .take(count)
            .map(candidate)
            .collect()
    }
}

/// Finds, among a build's own headers, the one that an `#include` means.
pub struct Resolver<'a> {
    build: &'a Build,
    search: SearchPath,
    by_key: FxHashMap<BString, usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(build: &'a Build) -> Self {
        let includes = &build.includes;
        let options = Options::parse(&build.options);
        let headers = includes.headers.iter().enumerate().rev();
        Self {
            build,
            search: SearchPath::new(includes.style, &includes.working_directory, &options),
            by_key: headers
                .map(|(index, header)| (includes.style.key(&header.path), index))
                .collect(),
        }
    }

    /// The header at a recorded path, however that is spelled.
    pub fn at(&self, path: &[u8]) -> Option<FileId> {
        let includes = &self.build.includes;
        let path = includes.style.join(&includes.working_directory, path);
        let index = self.by_key.get(&includes.style.key(&path))?;
        Some(FileId::Header(*index))
    }

    /// What a compiler that understands all the options finds.
    pub fn resolve(&self, wanted: &HeaderName, includer: FileId) -> Option<FileId> {
        self.embedded(wanted, includer).or_else(|| {
            let on_disk = self.build.header(includer);
            let on_disk = on_disk.filter(|_| matches!(includer, FileId::Header(_)));
            let path = on_disk.map(|header| header.path.as_slice());
            let candidates = self.search.candidates(wanted, path);
            candidates
                .iter()
                .find_map(|candidate| self.at(&candidate.path))
        })
    }

    fn embedded(&self, wanted: &HeaderName, includer: FileId) -> Option<FileId> {
        let beside = matches!(includer, FileId::Embedded(_)).then(|| self.build.name(includer));
        let beside = beside.map(|name| name.as_ref());
        find_embedded(&self.build.embedded, &wanted.name, beside).map(FileId::Embedded)
    }
}

/// `includer` is the name of the embedded header that asks, if one does.
pub(crate) fn find_embedded(
    embedded: &[crate::Header],
    name: &[u8],
    includer: Option<&[u8]>,
) -> Option<usize> {
    let style = PathStyle::Unix;
    let beside = includer.map(|path| style.join(style.split(path).0, name));
    beside.into_iter().chain([name.into()]).find_map(|name| {
        let key = style.key(&name);
        embedded
            .iter()
            .position(|header| style.key(&header.path) == key)
    })
}
