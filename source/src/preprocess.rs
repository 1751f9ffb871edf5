//! Turns a build into one file, doing as much of the preprocessor's work as is asked.
//!
//! The result is only ever a candidate: the driver says whether it still fails. With no driver to
//! ask for its macros, [`surely_read`] goes by the branches that any would take.

mod condition;
mod predefined;
mod value;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use bstr::{BStr, BString};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directive::{Directive, HeaderName, Request, directives};
use crate::language::macros::may_define_guard;
use crate::macros::{self, Macro, Piece};
use crate::options::{Item, Options};
use crate::{Build, FileId, Resolver, lex};

pub(crate) use condition::{Scope, holds};
pub use predefined::{Predefined, probe};
pub(crate) use value::{Truth, Value};

const MAX_INCLUDE_DEPTH: usize = 64;
/// Bytes that may be read and produced. Past this the source is reduced without expanding it.
const FUEL: usize = 200 << 20;
/// The same for a look at the source with no driver, which nobody expects to wait for.
const QUICK_FUEL: usize = 8 << 20;
const FUEL_PER_LINE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Headers are pasted in.
    Includes,
    /// Branches that are not taken are dropped too.
    Branches,
    /// Macros are expanded too.
    Macros,
}

/// `None` if the source is too large or too broken for that. The macro `spared` is not expanded.
pub fn flatten(
    build: &Build,
    depth: Depth,
    predefined: &Predefined,
    spared: Option<&BString>,
) -> Option<Build> {
    let options = Options::parse(&build.options);
    let options = options.retain(|index| options.items[index].forced_include().is_none());
    let mut flat = Build::of(
        run(build, depth, Some(predefined), spared)?.output,
        options.join(),
    );
    flat.includes.style = build.includes.style;
    flat.includes.working_directory = build.includes.working_directory.clone();
    Some(flat)
}

/// The names on which it depends which branches the driver takes.
pub fn tested_names(build: &Build, predefined: &Predefined) -> Option<FxHashSet<BString>> {
    let state = run(build, Depth::Branches, Some(predefined), None)?;
    Some(state.tested.into_inner())
}

/// The file and offset of the first token that passes, among those that a driver reads whatever
/// macros it has of its own.
pub fn surely_read(build: &Build, test: impl Fn(&[u8]) -> bool) -> Option<(FileId, usize)> {
    let mut live = run(build, Depth::Branches, None, None)?.live.into_iter();
    let texts: FxHashMap<_, _> = build.files().map(|it| (it, build.text(it))).collect();
    live.find_map(|(file, range)| {
        let token = lex::significant(&texts[&file][range.clone()]).find(|it| test(it.raw))?;
        Some((file, range.start + token.start))
    })
}

fn run<'a>(
    build: &'a Build,
    depth: Depth,
    predefined: Option<&'a Predefined>,
    spared: Option<&'a BString>,
) -> Option<Preprocessor<'a>> {
    let options = Options::parse(&build.options);
    let mut state = Preprocessor {
        build,
        resolver: Resolver::new(build),
        depth,
        predefined,
        spared,
        macros: FxHashMap::default(),
        tested: RefCell::default(),
        doubted: FxHashSet::default(),
        live: Vec::new(),
        read_once: FxHashSet::default(),
        open: Vec::new(),
        pending: Vec::new(),
        output: BString::default(),
        fuel: predefined.map_or(QUICK_FUEL, |_| FUEL),
    };
    for item in &options.items {
        state.read_option(item);
    }
    for name in options.items.iter().filter_map(Item::forced_include) {
        let wanted = HeaderName { name, quoted: true };
        state.read(state.resolver.resolve(&wanted, FileId::Main)?)?;
    }
    state.read(FileId::Main)?;
    state.flush()?;
    Some(state)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Taken,
    /// No branch of this group has been taken yet.
    Waiting,
    Done,
    /// This one or an earlier one may be taken.
    InDoubt,
}

struct Preprocessor<'a> {
    build: &'a Build,
    resolver: Resolver<'a>,
    depth: Depth,
    /// `None` for a driver of which nothing is known.
    predefined: Option<&'a Predefined>,
    spared: Option<&'a BString>,
    /// `None` for a name that was undefined, which hides the driver's macro too.
    macros: FxHashMap<Rc<[u8]>, Option<Rc<Macro>>>,
    tested: RefCell<FxHashSet<BString>>,
    /// Macros that are set on a branch which such a driver may or may not take.
    doubted: FxHashSet<BString>,
    /// What such a driver reads, in order.
    live: Vec<(FileId, Range<usize>)>,
    read_once: FxHashSet<FileId>,
    open: Vec<FileId>,
    /// Text to expand. A macro's arguments may run across conditionals, so it waits.
    pending: Vec<Piece>,
    output: BString,
    fuel: usize,
}

impl Scope for Preprocessor<'_> {
    fn is_defined(&self, name: &[u8]) -> Truth {
        match self.definition(name) {
            None if self.is_in_doubt(name) => Truth::Maybe,
            definition => definition.is_some().into(),
        }
    }

    fn definition(&self, name: &[u8]) -> Option<Rc<Macro>> {
        self.tested.borrow_mut().insert(name.into());
        self.look_up(name).filter(|_| !self.is_in_doubt(name))
    }

    fn value(&self, name: &[u8]) -> Value {
        match self.is_in_doubt(name) {
            true => Value::ANY,
            false => Value::exactly((name == b"true").into()),
        }
    }

    fn has_feature(&self) -> Truth {
        Truth::of(self.predefined.is_none(), true)
    }
}

impl Preprocessor<'_> {
    fn is_in_doubt(&self, name: &[u8]) -> bool {
        let may_be_foreign = || !self.macros.contains_key(name) && may_define_guard(name);
        self.predefined.is_none() && (self.doubted.contains(BStr::new(name)) || may_be_foreign())
    }

    fn mark_live(&mut self, file: FileId, range: Range<usize>) {
        if self.predefined.is_none() {
            self.live.push((file, range));
        }
    }

    fn read_option(&mut self, item: &Item) {
        self.define(item.define().and_then(|define| Macro::from_option(&define)));
        if let Some(name) = item.undefine() {
            self.macros.insert(name.as_slice().into(), None);
        }
    }

    fn define(&mut self, definition: Option<Macro>) {
        if let Some(definition) = definition {
            self.macros
                .insert(definition.name.clone(), Some(definition.into()));
        }
    }

    fn read(&mut self, file: FileId) -> Option<()> {
        let text = self.build.text(file);
        let text = &*text;
        self.fuel = self.fuel.checked_sub(text.len() + 1)?;
        self.open.push(file);
        let mut branches = Vec::new();
        let mut done = text.len() - text.strip_prefix(lex::BOM).unwrap_or(text).len();
        for directive in directives(text) {
            let is_live = branches.iter().all(|branch| *branch == Branch::Taken);
            if is_live {
                self.text(&text[done..directive.range.start]);
                self.mark_live(file, done..directive.range.end);
            } else if branches.contains(&Branch::InDoubt)
                && (directive.is("define") || directive.is("undef"))
            {
                self.doubted
                    .extend(directive.operands.first().map(|it| it.raw.into()));
            }
            done = directive.range.end;
            let handled =
                self.depth >= Depth::Branches && self.branch(&directive, &mut branches, is_live)?;
            if is_live && !handled {
                self.directive(&directive, text, file)?;
            }
        }
        self.text(&text[done..]);
        self.mark_live(file, done..text.len());
        self.text(b"\n");
        self.open.pop();
        branches.is_empty().then_some(())
    }

    fn text(&mut self, text: &[u8]) {
        if self.depth < Depth::Macros {
            return self.output.extend_from_slice(text);
        }
        // The blank keeps a byte order mark from being at the start, where it is allowed.
        let text = [b" ", text].concat();
        let mut pieces = macros::pieces(&lex::significant(&text).collect::<Vec<_>>());
        if let Some(first) = pieces.first_mut() {
            first.spaced = true;
        }
        self.pending.append(&mut pieces);
    }

    fn flush(&mut self) -> Option<()> {
        let is_spared = |name: &[u8]| self.spared.is_some_and(|spared| spared == name);
        let mut own = |name: &[u8]| self.macros.get(name).cloned()?.filter(|_| !is_spared(name));
        let pending = std::mem::take(&mut self.pending);
        for piece in macros::expand(&pending, &mut own, &mut self.fuel).ok()? {
            self.output.push(b' ');
            self.output.extend_from_slice(&piece.text);
            if piece.is(";")
                || piece.kind == lex::Kind::String
                || piece.kind == lex::Kind::Character
            {
                self.output.push(b'\n');
            }
        }
        Some(())
    }

    /// Whether the directive is part of a conditional, which is then done with.
    fn branch(
        &mut self,
        directive: &Directive,
        branches: &mut Vec<Branch>,
        is_live: bool,
    ) -> Option<bool> {
        if directive.opens_conditional() {
            branches.push(if is_live {
                Branch::Waiting
            } else {
                Branch::Done
            });
        } else if directive.is("endif") {
            return branches.pop().map(|_| true);
        } else if !directive.is("elif") && !directive.is("else") {
            return Some(false);
        }
        let branch = branches.last_mut()?;
        *branch = match branch {
            Branch::Waiting => match self.holds(directive)? {
                Truth::No => Branch::Waiting,
                Truth::Maybe if self.predefined.is_none() => Branch::InDoubt,
                // Only arithmetic that wraps is in doubt here, and a wrong guess costs one build.
                _ => Branch::Taken,
            },
            Branch::InDoubt => Branch::InDoubt,
            Branch::Taken | Branch::Done => Branch::Done,
        };
        Some(true)
    }

    fn look_up(&self, name: &[u8]) -> Option<Rc<Macro>> {
        self.macros
            .get(name)
            .cloned()
            .unwrap_or_else(|| self.predefined?.get(name))
    }

    fn expand(&self, pieces: &[Piece]) -> Option<Vec<Piece>> {
        macros::expand(pieces, &mut |name| self.look_up(name), &mut {
            FUEL_PER_LINE
        })
        .ok()
    }

    fn holds(&mut self, directive: &Directive) -> Option<Truth> {
        let mut probes = directive.probes().map(|it| self.find(it).is_some().into());
        let mut left = FUEL_PER_LINE;
        let truth = holds(directive, self, &mut probes, &mut left);
        drop(probes);
        self.fuel = self.fuel.checked_sub(FUEL_PER_LINE - left)?;
        truth
    }

    fn find(&self, request: Request) -> Option<FileId> {
        let wanted = match request {
            Request::Literal(name, _) => name,
            Request::Computed(tokens) => {
                HeaderName::parse(&macros::spell(&self.expand(&macros::pieces(&tokens))?))?.0
            }
        };
        self.resolver.resolve(&wanted, *self.open.last()?)
    }

    fn directive(&mut self, directive: &Directive, text: &[u8], file: FileId) -> Option<()> {
        self.flush()?;
        if let Some(header) = directive.include().and_then(|request| self.find(request)) {
            return self.include(header);
        }
        let mut line = Cow::Borrowed(&text[directive.range.clone()]);
        let mut keep = self.depth < Depth::Macros;
        match &*directive.name {
            b"define" => self.define(Macro::parse(&directive.operands)),
            b"undef" => {
                let name = directive.operands.first()?.text();
                keep |= self.predefined.is_some_and(|it| it.get(&name).is_some());
                self.macros.insert(name.into(), None);
            }
            _ if directive.is_pragma_once() => {
                self.read_once.insert(file);
                keep = false;
            }
            // They would move the places in the log away from the text.
            b"line" | [b'0'..=b'9', ..] => keep = false,
            name @ (b"include" | b"pragma") if !keep => {
                line = self
                    .with_macros_expanded(name, directive)
                    .map_or(line, Cow::Owned);
                keep = true;
            }
            _ => keep = true,
        }
        if keep {
            self.output.extend([b"\n", &*line, b"\n"].concat());
        }
        Some(())
    }

    /// For the two directives whose operands are expanded: `#include NAME` and `#pragma unroll N`.
    fn with_macros_expanded(&self, name: &[u8], directive: &Directive) -> Option<Vec<u8>> {
        let is_computed = matches!(directive.include(), Some(Request::Computed(_)));
        let operands = macros::pieces(&directive.operands);
        (is_computed || operands.first()?.is("unroll")).then_some(())?;
        Some([b"#", name, b" ", &macros::spell(&self.expand(&operands)?)].concat())
    }

    fn include(&mut self, header: FileId) -> Option<()> {
        // While conditionals stay, a guard is taken to end any cycle.
        let is_cycle = self.depth == Depth::Includes && self.open.contains(&header);
        if is_cycle || self.read_once.contains(&header) {
            return Some(());
        }
        (self.open.len() < MAX_INCLUDE_DEPTH).then(|| self.read(header))?
    }
}
