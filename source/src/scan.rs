//! Gathers every header that a build could read.
//!
//! Another driver takes other branches, so the scan takes each that any OpenCL compiler may, and
//! tries a computed include with each definition that its macros may have there.

mod branches;
mod computed;
mod cycles;
mod files;
mod knowledge;
mod outline;
mod store;

use std::path::Path;
use std::rc::Rc;

use branches::Branches;
use bstr::{BString, ByteSlice};
use computed::Expansions;
use knowledge::{Knowledge, Ways};
use outline::Outline;
use rustc_hash::{FxHashMap, FxHashSet};
use store::Store;

use crate::directive::{self, Directive, HeaderName, Request};
use crate::language::macros::{may_define, may_define_guard};
use crate::macros::{self, Macro, Piece};
use crate::options::{Item, Options};
use crate::path;
use crate::preprocess::Truth;
use crate::search::{SearchPath, WORKING_DIRECTORY, find_embedded};
use crate::{Build, FileId, Header, Includes, PathStyle, Resolver};

pub use files::Files;
pub(crate) use files::read_regular_file;

const MAX_LOOKUPS: usize = 200_000;
const MAX_NAME_BYTES: usize = 4096;
/// How often a computed include may lead to a header that defines the next one.
const MAX_ROUNDS: usize = 64;
/// Headers that are read one inside the other, on a stack that may be an application's.
const MAX_OPEN_HEADERS: usize = 40;
/// What following the order costs, where 8 bytes of text cost one.
const WORK_PER_DIRECTIVE: usize = 16;
const WORK_PER_LOOKUP: usize = 64;

/// The headers of a build that is about to run in `working_directory` on this machine.
pub fn scan_includes(
    strings: &[BString],
    options: &[u8],
    embedded: &[Header],
    working_directory: &Path,
) -> Includes {
    let mut trouble = None;
    let files = Files {
        style: PathStyle::HOST,
        working_directory: &path::to_bytes(working_directory),
        read: &mut |path| {
            let note =
                |error| trouble = Some(format!("{} could not be read: {error}", path.as_bstr()));
            read_regular_file(path).map_err(note).ok()?
        },
    };
    let mut includes = scan_includes_with(strings, options, embedded, files);
    includes.limits.extend(trouble);
    includes
}

/// Like [`scan_includes`], on any file system.
pub fn scan_includes_with(
    strings: &[BString],
    options: &[u8],
    embedded: &[Header],
    files: Files,
) -> Includes {
    let source = bstr::concat(strings);
    scan(&source, options, embedded, files, Reach::AnyCompiler).includes
}

impl Build {
    /// The headers that the present source and options reach, out of those that the build holds.
    pub fn reachable(&self) -> Includes {
        self.rescan(Reach::AnyCompiler, |_| {}).includes
    }

    /// `looked_at` sees each path at which a header is sought.
    pub(crate) fn rescan(&self, reach: Reach, mut looked_at: impl FnMut(&[u8])) -> Scan {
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
            reach,
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// What some OpenCL compiler may read.
    AnyCompiler,
    /// All that the texts mention, with no condition evaluated.
    EveryBranch,
}

#[derive(Default)]
pub(crate) struct Scan {
    pub includes: Includes,
    /// Names that are sought in all include folders, which may be the driver's own too.
    pub searched: FxHashSet<BString>,
    /// Computed includes whose name depends on something that only the driver knows.
    pub unknown: Vec<BString>,
}

/// A file, and the rank of the folder in which the search found it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Hit {
    file: FileId,
    rank: Option<usize>,
}

impl Hit {
    fn unsearched(file: FileId) -> Self {
        Self { file, rank: None }
    }
}

/// What a place in the source wants from a header.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Demand {
    includer: Hit,
    /// Whether it belongs in `missing` when there is none.
    required: bool,
    /// False for `__has_include`.
    wants_text: bool,
    /// `#include_next`, which goes on where the search for the includer ended.
    goes_on: bool,
}

/// The files that different drivers may take a request to mean.
#[derive(Default)]
struct Found {
    hits: Vec<Hit>,
    /// Whether every driver finds one of them.
    is_certain: bool,
}

struct Scanner<'a, 'f> {
    files: Files<'f>,
    reach: Reach,
    search: SearchPath,
    source: &'a [u8],
    embedded: &'a [Header],
    result: Scan,
    store: Store,
    lookups: usize,
    missing: FxHashSet<BString>,
    knowledge: Knowledge,
    expansions: Expansions,
    open_headers: usize,
    /// Each file that is included, and not only asked about.
    included: FxHashMap<FileId, Rc<Outline>>,
    /// Once the order is given up, each file is read once more and computed includes come last.
    queued: FxHashSet<FileId>,
    unread: Vec<FileId>,
    computed: Vec<(Vec<Piece>, Demand)>,
    /// Includes that nothing guards: from which header, to which.
    unguarded: Vec<(usize, usize)>,
}

fn scan(source: &[u8], options: &[u8], embedded: &[Header], files: Files, reach: Reach) -> Scan {
    let options = Options::parse(options);
    let mut scanner = Scanner {
        search: SearchPath::new(files.style, files.working_directory, &options),
        files,
        reach,
        source,
        embedded,
        result: Scan::default(),
        store: Store::default(),
        lookups: 0,
        missing: FxHashSet::default(),
        knowledge: Knowledge::new(&options),
        expansions: Expansions::default(),
        open_headers: 0,
        included: FxHashMap::default(),
        queued: FxHashSet::default(),
        unread: Vec::new(),
        computed: Vec::new(),
        unguarded: Vec::new(),
    };
    if reach == Reach::EveryBranch {
        scanner.knowledge.give_up_order();
        for index in 0..embedded.len() {
            scanner.enter(Hit::unsearched(FileId::Embedded(index)));
        }
    }
    scanner.read_forced_includes(&options);
    scanner.read(Hit::unsearched(FileId::Main));
    scanner.follow_unordered();
    scanner.finish()
}

impl Scanner<'_, '_> {
    fn limit(&mut self, reason: String) {
        let limits = &mut self.result.includes.limits;
        if limits.len() < 16 && !limits.contains(&reason) {
            limits.push(reason);
        }
    }

    fn read_forced_includes(&mut self, options: &Options) {
        for name in options.items.iter().filter_map(Item::forced_include) {
            let demand = Demand {
                includer: Hit::unsearched(FileId::Main),
                required: true,
                wants_text: true,
                goes_on: false,
            };
            let found = self.find(&HeaderName { name, quoted: true }, demand);
            // Like a `-D`, the option may be left out.
            self.include(&found.hits, true);
        }
    }

    fn read(&mut self, place: Hit) {
        let outline = self.outline(place.file);
        let text = &outline.directives;
        if outline.pops_unseen {
            self.knowledge.give_up_order();
        }
        self.knowledge.spend(text.len() / 8);
        let (mut branches, mut once) = (Branches::default(), false);
        for directive in directive::directives(text) {
            self.knowledge.spend(WORK_PER_DIRECTIVE);
            once |= directive.is_pragma_once();
            if directive.opens_conditional() || directive.continues_conditional() {
                if branches.start(&directive, &mut self.knowledge) {
                    let truth = self.holds(&directive, place);
                    branches.decide(&directive, truth, &mut self.knowledge);
                }
            } else if directive.is("endif") {
                branches.close(&mut self.knowledge);
            } else if !branches.is_live() {
                self.pass_over(&directive);
            } else if let Some(request) = directive.include() {
                let is_unguarded = branches.is_unconditional() && !once;
                self.read_include(&directive, request, place, is_unguarded);
            } else {
                self.obey(&directive, place);
            }
        }
        while branches.close(&mut self.knowledge) {}
    }

    fn holds(&mut self, directive: &Directive, place: Hit) -> Truth {
        let includes = self.probe(directive, place);
        match self.reach {
            Reach::AnyCompiler => self.knowledge.holds(directive, includes),
            Reach::EveryBranch => Truth::Maybe,
        }
    }

    /// A macro that the source sets for other compilers, such as `IS_HOST`, is no one else's.
    fn pass_over(&mut self, directive: &Directive) {
        if let Some(name) = directive.operands.first().map(|word| word.text())
            && directive.is("define")
            && !may_define(&name)
        {
            self.knowledge.presume_own(&name);
        }
    }

    fn obey(&mut self, directive: &Directive, place: Hit) {
        self.probe(directive, place);
        match (&*directive.name, &directive.operands[..]) {
            (b"define", operands) => {
                if let Some(definition) = Macro::parse(operands) {
                    self.knowledge.define(definition);
                }
            }
            (b"undef", [name, ..]) => self.knowledge.undefine(&name.text()),
            (b"pragma", [word, _, name, ..]) if word.is("pop_macro") => {
                self.knowledge.restore(name.text().trim_with(|c| c == '"'));
            }
            _ if directive.is_pragma_once() => {
                self.knowledge.assume(&self.once_mark(place.file), true);
            }
            _ => {}
        }
    }

    /// `#pragma once` works as a guard of this name, which no macro can have.
    fn once_mark(&self, file: FileId) -> Vec<u8> {
        let key = match file {
            FileId::Header(index) => self.files.style.key(&self.store.headers[index].path),
            _ => format!("\0{file:?}").into(),
        };
        [b"\0", &key[..]].concat()
    }

    /// Answers each `__has_include`. A driver may have headers of its own, so never with a no.
    fn probe(&mut self, directive: &Directive, includer: Hit) -> Vec<Truth> {
        let mut words = directive.operands.iter();
        let goes_on = words.any(|word| word.is("__has_include_next"));
        let demand = Demand {
            includer,
            required: false,
            wants_text: false,
            goes_on,
        };
        let answer = |probe| {
            // The line may have probes of both kinds.
            let plain = Demand {
                goes_on: false,
                ..demand
            };
            if goes_on {
                self.request(Request::clone(&probe), demand);
            }
            Truth::of(true, !self.request(probe, plain).is_certain || goes_on)
        };
        directive.probes().map(answer).collect()
    }

    fn read_include(&mut self, line: &Directive, request: Request, place: Hit, is_unguarded: bool) {
        let is_plain = line.is("include") && matches!(request, Request::Literal(..));
        let demand = Demand {
            includer: place,
            required: true,
            wants_text: true,
            goes_on: line.is("include_next"),
        };
        let hits = self.request(request, demand).hits;
        if let (FileId::Header(from), Some(FileId::Header(to)), true) = (
            place.file,
            hits.first().map(|hit| hit.file),
            is_plain && is_unguarded,
        ) {
            self.unguarded.push((from, to));
        }
        self.include(&hits, line.is("import"));
    }

    /// Reads each of `hits` as the one that a compiler took.
    fn include(&mut self, hits: &[Hit], mut may_be_skipped: bool) {
        let mut ways = Ways::default();
        for &hit in hits {
            let mark = self.once_mark(hit.file);
            self.knowledge.presume_own(&mark);
            let was_read = self.knowledge.is_defined(&mark);
            may_be_skipped |= was_read != Truth::No;
            if was_read != Truth::Yes {
                self.knowledge.start_way();
                self.enter(hit);
                self.knowledge.end_way(&mut ways);
            }
        }
        if may_be_skipped {
            self.knowledge.start_way();
            self.knowledge.end_way(&mut ways);
        }
        self.knowledge.merge(ways);
    }

    fn outline(&mut self, file: FileId) -> Rc<Outline> {
        let text = match file {
            FileId::Main => self.source,
            FileId::Header(index) => &self.store.headers[index].text,
            FileId::Embedded(index) => &self.embedded[index].text,
        };
        let outline = self.included.entry(file);
        let outline = outline.or_insert_with(|| Outline::of(text).into());
        if let Some(name) = &outline.guard
            && !may_define_guard(name)
        {
            self.knowledge.presume_own(name);
        }
        outline.clone()
    }

    fn enter(&mut self, hit: Hit) {
        if self.open_headers == MAX_OPEN_HEADERS {
            self.knowledge.give_up_order();
        }
        let guard = self.outline(hit.file).guard.clone();
        if !self.knowledge.follows_order() {
            let is_new = self.queued.insert(hit.file);
            self.unread.extend(is_new.then_some(hit.file));
        } else if guard.is_none_or(|name| self.knowledge.is_defined(&name) != Truth::Yes) {
            self.open_headers += 1;
            self.read(hit);
            self.open_headers -= 1;
        }
    }

    fn request(&mut self, request: Request, demand: Demand) -> Found {
        let operands = match request {
            Request::Literal(name, _) => return self.find(&name, demand),
            Request::Computed(tokens) => macros::pieces(&tokens),
        };
        let mut found = Found::default();
        if self.knowledge.follows_order() {
            found.hits = self.find_computed(&operands, demand, &mut FxHashSet::default());
        } else {
            self.computed.push((operands, demand));
        }
        found
    }

    fn follow_unordered(&mut self) {
        let mut tried = FxHashSet::default();
        for _ in 0..MAX_ROUNDS {
            while let Some(file) = self.unread.pop() {
                self.read(Hit::unsearched(file));
            }
            self.result.unknown.clear();
            let computed = std::mem::take(&mut self.computed);
            for (operands, demand) in &computed {
                let hits = self.find_computed(operands, *demand, &mut tried);
                if demand.wants_text {
                    self.include(&hits, false);
                }
            }
            self.computed = computed;
            if self.unread.is_empty() {
                return;
            }
        }
        self.limit(format!(
            "computed includes are nested more than {MAX_ROUNDS} deep"
        ));
    }

    fn find_computed(
        &mut self,
        operands: &[Piece],
        demand: Demand,
        tried: &mut FxHashSet<(HeaderName, Demand)>,
    ) -> Vec<Hit> {
        let names = self.expansions.names(operands, &mut self.knowledge);
        if names.cut_short {
            let operands = macros::spell(&operands[..operands.len().min(12)]);
            self.limit(format!("#include {operands} expands too far to follow"));
        }
        if names.depends_on_driver {
            self.result.unknown.push(macros::spell(operands));
        }
        let mut hits = Vec::new();
        for (name, all_defined) in names.found {
            let required = demand.required && all_defined;
            let demand = Demand { required, ..demand };
            if tried.insert((name.clone(), demand)) {
                hits.append(&mut self.find(&name, demand).hits);
            }
        }
        hits
    }

    fn find(&mut self, wanted: &HeaderName, demand: Demand) -> Found {
        let (mut beside, mut beside_embedded) = (None, None);
        match demand.includer.file {
            FileId::Main => {}
            FileId::Header(index) => beside = Some(&self.store.headers[index].path[..]),
            FileId::Embedded(index) => beside_embedded = Some(&self.embedded[index].path[..]),
        }
        let mut found = Found::default();
        if self.lookups > MAX_LOOKUPS || wanted.name.len() > MAX_NAME_BYTES {
            self.limit("there are too many includes, or one has too long a name".into());
            return found;
        }
        let mut candidates = self.search.candidates(wanted, beside);
        // Without the order, it is not known where the search for the includer ended.
        let wants_all = demand.goes_on && !self.knowledge.follows_order();
        if let Some(ended) = demand
            .includer
            .rank
            .filter(|_| demand.goes_on && !wants_all)
        {
            candidates.retain(|it| it.rank == Some(WORKING_DIRECTORY) || it.rank > Some(ended));
        }
        let embedded = find_embedded(self.embedded, &wanted.name, beside_embedded);
        if embedded.is_some() && !demand.goes_on && self.reach == Reach::AnyCompiler {
            // An embedded header hides those in the include folders.
            candidates.retain(|it| it.rank <= Some(WORKING_DIRECTORY));
        }
        for candidate in candidates {
            if candidate.rank.is_some() && !self.result.searched.contains(&wanted.name) {
                self.result.searched.insert(wanted.name.clone());
            }
            let file = self.look_up(candidate.path).map(FileId::Header);
            let Some(file) = file.filter(|&file| !demand.goes_on || file != demand.includer.file)
            else {
                continue;
            };
            // Compilers differ in where they go on from a header that was found beside another.
            let is_in_doubt = demand.goes_on && demand.includer.rank.is_none();
            found.hits.push(Hit {
                file,
                rank: candidate.rank,
            });
            found.is_certain |= candidate.certain;
            if candidate.certain && !wants_all && !is_in_doubt {
                break;
            }
        }
        let embedded = embedded.map(FileId::Embedded).map(Hit::unsearched);
        found.hits.extend(embedded);
        if found.hits.is_empty() && demand.required && self.missing.insert(wanted.name.clone()) {
            self.result.includes.missing.push(wanted.name.clone());
        }
        found
    }

    fn look_up(&mut self, path: BString) -> Option<usize> {
        self.lookups += usize::from(!self.knowledge.follows_order());
        self.knowledge.spend(WORK_PER_LOOKUP);
        let found = self.store.look_up(&mut self.files, path);
        found.map_err(|reason| self.limit(reason)).ok()?
    }

    fn finish(mut self) -> Scan {
        if let Some(index) = cycles::find(self.store.headers.len(), &self.unguarded) {
            let path = &self.store.headers[index].path;
            self.limit(format!("{path} is part of an include cycle with no guard"));
        }
        let includes = &mut self.result.includes;
        includes.headers = self.store.headers;
        for (index, header) in includes.headers.iter_mut().enumerate() {
            // Of a header that is only asked about, it matters only that it exists.
            if !self.included.contains_key(&FileId::Header(index)) {
                header.text.clear();
            }
        }
        includes.style = self.files.style;
        includes.working_directory = self.files.working_directory.into();
        self.result
    }
}
