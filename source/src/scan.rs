//! Gathers every header that a build could read.
//!
//! No condition is evaluated, because another driver takes other branches. Each file is read
//! once, and a computed include is tried with every definition that its macros have anywhere.

mod computed;
mod cycles;
mod files;

use std::path::Path;
use std::rc::Rc;

use bstr::BString;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directive::{self, Directive, HeaderName, Request};
use crate::macros::{self, Macro, Piece};
use crate::options::{Item, Options};
use crate::path::{self, Parts};
use crate::search::{SearchPath, find_embedded};
use crate::{Build, FileId, Header, Includes, PathStyle, Resolver};
use computed::Definitions;
pub use files::Files;
pub(crate) use files::read_regular_file;

pub(crate) const MAX_FILE_BYTES: usize = 64 << 20;
const MAX_TOTAL_BYTES: usize = 256 << 20;
const MAX_HEADERS: usize = 4096;
const MAX_LOOKUPS: usize = 200_000;
const MAX_NAME_BYTES: usize = 4096;
/// How often a computed include may lead to a header that defines the next one.
const MAX_ROUNDS: usize = 64;

/// The headers of a build that is about to run in `working_directory` on this machine.
pub fn scan_includes(
    strings: &[BString],
    options: &[u8],
    embedded: &[Header],
    working_directory: &Path,
) -> Includes {
    let files = Files {
        style: PathStyle::HOST,
        working_directory: &path::to_bytes(working_directory),
        read: &mut read_regular_file,
    };
    scan_includes_with(strings, options, embedded, files)
}

/// Like [`scan_includes`], on any file system.
pub fn scan_includes_with(
    strings: &[BString],
    options: &[u8],
    embedded: &[Header],
    files: Files,
) -> Includes {
    scan(&bstr::concat(strings), options, embedded, files).includes
}

impl Build {
    /// The headers that the present source and options reach, out of those that the build holds.
    pub fn reachable(&self) -> Includes {
        self.rescan(|_| {}).includes
    }

    /// `looked_at` sees each path at which a header is sought.
    pub(crate) fn rescan(&self, mut looked_at: impl FnMut(&[u8])) -> Scan {
        let resolver = Resolver::new(self);
        let files = Files {
            style: self.includes.style,
            working_directory: &self.includes.working_directory,
            read: &mut |path| {
                looked_at(path);
                resolver.at(path).map(|file| self.text(file).into_owned())
            },
        };
        scan(
            &self.text(FileId::Main),
            &self.options,
            &self.embedded,
            files,
        )
    }
}

#[derive(Default)]
pub(crate) struct Scan {
    pub includes: Includes,
    /// Names that are sought in all include folders, which may be the driver's own too.
    pub searched: FxHashSet<BString>,
    /// Computed includes whose name depends on something that only the driver knows.
    pub unknown: Vec<BString>,
}

/// What a place in the source wants from a header.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Demand {
    includer: FileId,
    /// Whether it belongs in `missing` when there is none.
    required: bool,
    /// `#include_next`, which looks past the first hit.
    all_hits: bool,
}

struct Scanner<'a, 'f> {
    files: Files<'f>,
    search: SearchPath,
    embedded: &'a [Header],
    result: Scan,
    /// The texts of `result.includes.headers`, until the scan ends.
    texts: Vec<Rc<Vec<u8>>>,
    total_bytes: usize,
    looked_up: FxHashMap<BString, Option<usize>>,
    lookups: usize,
    by_place: FxHashMap<Parts, usize>,
    folders_left: FxHashSet<Parts>,
    missing: FxHashSet<BString>,
    unread: Vec<usize>,
    definitions: Definitions,
    computed: Vec<(Vec<Piece>, Demand)>,
    /// Includes that nothing guards: from which header, to which.
    unguarded: Vec<(usize, usize)>,
}

fn scan(source: &[u8], options: &[u8], embedded: &[Header], files: Files) -> Scan {
    let options = Options::parse(options);
    let mut scanner = Scanner {
        search: SearchPath::new(files.style, files.working_directory, &options),
        files,
        embedded,
        result: Scan::default(),
        texts: Vec::new(),
        total_bytes: 0,
        looked_up: FxHashMap::default(),
        lookups: 0,
        by_place: FxHashMap::default(),
        folders_left: FxHashSet::default(),
        missing: FxHashSet::default(),
        unread: Vec::new(),
        definitions: Definitions::default(),
        computed: Vec::new(),
        unguarded: Vec::new(),
    };
    scanner.read_options(&options);
    scanner.read(source, FileId::Main);
    for (index, header) in embedded.iter().enumerate() {
        scanner.read(&header.text, FileId::Embedded(index));
    }
    scanner.follow_all();
    scanner.finish()
}

impl Scanner<'_, '_> {
    fn limit(&mut self, reason: String) {
        let limits = &mut self.result.includes.limits;
        if limits.len() < 16 && !limits.contains(&reason) {
            limits.push(reason);
        }
    }

    fn read_options(&mut self, options: &Options) {
        for (index, item) in options.items.iter().enumerate() {
            if item.define().is_some() {
                let readings = options.with_strays(index);
                for reading in readings.iter().chain([item]) {
                    self.definitions.add_option(reading);
                }
            }
        }
        for name in options.items.iter().filter_map(Item::forced_include) {
            let demand = Demand {
                includer: FileId::Main,
                required: true,
                all_hits: false,
            };
            self.follow(&HeaderName { name, quoted: true }, demand);
        }
    }

    fn read(&mut self, text: &[u8], file: FileId) {
        let (mut depth, mut once) = (0_usize, false);
        for directive in directive::directives(text) {
            once |= directive.is_pragma_once();
            if directive.opens_conditional() {
                depth += 1;
            } else if directive.is("endif") {
                depth = depth.saturating_sub(1);
            } else if directive.is("define") {
                self.definitions.add(Macro::parse(&directive.operands));
            }
            let found = self.read_requests(&directive, file);
            if let (FileId::Header(from), Some(to), 0, false) = (file, found, depth, once) {
                self.unguarded.push((from, to));
            }
        }
    }

    /// Gives the header that the directive includes, if that is plain to see.
    fn read_requests(&mut self, directive: &Directive, includer: FileId) -> Option<usize> {
        let mut demand = Demand {
            includer,
            required: false,
            all_hits: true,
        };
        for probe in directive.probes() {
            self.request(probe, demand);
        }
        demand.required = true;
        demand.all_hits = directive.is("include_next");
        let found = self.request(directive.include()?, demand);
        found.filter(|_| directive.is("include"))
    }

    fn request(&mut self, request: Request, demand: Demand) -> Option<usize> {
        match request {
            Request::Literal(name, _) => self.follow(&name, demand),
            Request::Computed(tokens) => {
                self.computed.push((macros::pieces(&tokens), demand));
                None
            }
        }
    }

    fn follow_all(&mut self) {
        let mut tried = FxHashSet::default();
        for _ in 0..MAX_ROUNDS {
            while let Some(index) = self.unread.pop() {
                let text = self.texts[index].clone();
                self.read(&text, FileId::Header(index));
            }
            self.follow_computed(&mut tried);
            if self.unread.is_empty() {
                return;
            }
        }
        self.limit(format!(
            "computed includes are nested more than {MAX_ROUNDS} deep"
        ));
    }

    fn follow_computed(&mut self, tried: &mut FxHashSet<(HeaderName, Demand)>) {
        self.result.unknown.clear();
        let computed = std::mem::take(&mut self.computed);
        for (operands, demand) in &computed {
            let names = self.definitions.names(operands);
            if names.cut_short {
                let operands = macros::spell(&operands[..operands.len().min(12)]);
                self.limit(format!("#include {operands} expands too far to follow"));
            }
            if names.depends_on_driver {
                self.result.unknown.push(macros::spell(operands));
            }
            for (name, all_defined) in names.found {
                let required = demand.required && all_defined;
                let demand = Demand {
                    required,
                    ..*demand
                };
                if tried.insert((name.clone(), demand)) {
                    self.follow(&name, demand);
                }
            }
        }
        self.computed = computed;
    }

    /// Records each header that some driver could take `wanted` to mean, and gives the first.
    fn follow(&mut self, wanted: &HeaderName, demand: Demand) -> Option<usize> {
        let (mut beside, mut beside_embedded) = (None, None);
        match demand.includer {
            FileId::Main => {}
            FileId::Header(index) => beside = Some(&self.result.includes.headers[index].path[..]),
            FileId::Embedded(index) => beside_embedded = Some(&self.embedded[index].path[..]),
        }
        if self.lookups > MAX_LOOKUPS || wanted.name.len() > MAX_NAME_BYTES {
            self.limit("there are too many includes, or one has too long a name".into());
            return None;
        }
        let is_embedded = find_embedded(self.embedded, &wanted.name, beside_embedded).is_some();
        let starts_beside = beside.is_some() && wanted.quoted;
        let mut first = None;
        for (rank, candidate) in self
            .search
            .candidates(wanted, beside)
            .into_iter()
            .enumerate()
        {
            if rank == usize::from(starts_beside) {
                self.result.searched.insert(wanted.name.clone());
            }
            let hit = self.look_up(candidate.path);
            first = first.or(hit);
            if hit.is_some() && candidate.certain && !demand.all_hits {
                break;
            }
        }
        let is_missing = first.is_none() && demand.required && !is_embedded;
        if is_missing && self.missing.insert(wanted.name.clone()) {
            self.result.includes.missing.push(wanted.name.clone());
        }
        first
    }

    fn look_up(&mut self, path: BString) -> Option<usize> {
        self.lookups += 1;
        if let Some(known) = self.looked_up.get(&path) {
            return *known;
        }
        let found = self.load(&path);
        self.looked_up.insert(path, found);
        found
    }

    fn load(&mut self, path: &BString) -> Option<usize> {
        if self.texts.len() >= MAX_HEADERS || self.total_bytes > MAX_TOTAL_BYTES {
            let size = MAX_TOTAL_BYTES >> 20;
            self.limit(format!(
                "there are more than {MAX_HEADERS} headers or {size} MiB of them"
            ));
            return None;
        }
        let text = (self.files.read)(path)?;
        self.total_bytes += text.len();
        if text.len() > MAX_FILE_BYTES {
            self.limit(format!(
                "{path} is larger than {} MiB",
                MAX_FILE_BYTES >> 20
            ));
            return None;
        }
        // A second spelling of a path matters only if it passes through a folder of its own.
        let walk = self.files.style.walk(path);
        let known = self.by_place.get(&walk.end).copied();
        let known = known.filter(|&index| *self.texts[index] == text);
        let mut needs_folder = false;
        for folder in walk.left {
            needs_folder |= !walk.end.starts_with(&folder) && self.folders_left.insert(folder);
        }
        if known.is_some() && !needs_folder {
            return known;
        }
        let index = self.texts.len();
        self.by_place.entry(walk.end).or_insert(index);
        self.texts.push(Rc::new(text));
        self.result.includes.headers.push(Header {
            path: path.clone(),
            text: BString::default(),
        });
        self.unread.push(index);
        Some(index)
    }

    fn finish(mut self) -> Scan {
        if let Some(index) = cycles::find(self.texts.len(), &self.unguarded) {
            let path = &self.result.includes.headers[index].path;
            self.limit(format!("{path} is part of an include cycle with no guard"));
        }
        let includes = &mut self.result.includes;
        for (header, text) in includes.headers.iter_mut().zip(self.texts) {
            header.text = Rc::unwrap_or_clone(text).into();
        }
        includes.style = self.files.style;
        includes.working_directory = self.files.working_directory.into();
        self.result
    }
}
