//! What is known of each macro at the place that the scan has reached.
//!
//! Each branch is followed in a layer of its own, and the layers of one conditional are merged.
//! When that costs too much the order is given up: from then on, a macro may have any definition
//! that it has anywhere, and only the compilers' own macros decide a condition.

use std::cell::Cell;
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directive::Directive;
use crate::language::macros::{CHANGED_BY_CPP, FIRST_VERSION, OF_OTHER_LANGUAGES, VERSIONS};
use crate::macros::Macro;
use crate::options::{Item, Options};
use crate::preprocess::{Scope, Truth, Value, holds};

/// The work for which the order is followed. It is enough for some 500,000 directives.
const FUEL: usize = 16 << 20;
const FUEL_PER_CONDITION: usize = 1 << 16;
const MAX_LAYERS: usize = 256;

/// All that a name may stand for.
#[derive(Clone)]
pub(super) struct Meaning {
    pub definitions: Vec<Rc<Macro>>,
    may_be_undefined: bool,
    /// It may have a definition from the driver, or from other options.
    may_be_foreign: bool,
}

impl Meaning {
    const UNDEFINED: Self = Self::without_definitions(true, false);
    const FOREIGN: Self = Self::without_definitions(false, true);
    const UNKNOWN: Self = Self::without_definitions(true, true);

    const fn without_definitions(may_be_undefined: bool, may_be_foreign: bool) -> Self {
        Self {
            definitions: Vec::new(),
            may_be_undefined,
            may_be_foreign,
        }
    }

    /// Whether it surely has one of `definitions`.
    pub fn is_listed(&self) -> bool {
        !self.may_be_undefined && !self.may_be_foreign
    }

    fn is_defined(&self) -> Truth {
        let may_be_defined = self.may_be_foreign || !self.definitions.is_empty();
        Truth::of(may_be_defined, self.may_be_undefined)
    }

    /// Gives the work that it took.
    fn widen(&mut self, other: &Self) -> usize {
        self.may_be_undefined |= other.may_be_undefined;
        self.may_be_foreign |= other.may_be_foreign;
        for new in &other.definitions {
            if !self.definitions.iter().any(|old| Rc::ptr_eq(old, new)) {
                self.definitions.push(new.clone());
            }
        }
        1 + self.definitions.len() * other.definitions.len()
    }
}

type Meanings = FxHashMap<Rc<[u8]>, Meaning>;

/// The ways through a conditional or an include, of which a compiler takes one.
#[derive(Default)]
pub(super) struct Ways {
    count: usize,
    /// Each name that any of them changes, and how many do.
    changed: FxHashMap<Rc<[u8]>, (Meaning, usize)>,
}

pub(super) struct Knowledge {
    at_start: Meanings,
    layers: Vec<Meanings>,
    anywhere: Meanings,
    /// So that equal definitions have one address.
    definitions: FxHashSet<Rc<Macro>>,
    unknown: Meaning,
    fuel: usize,
}

impl Knowledge {
    /// A `-D` or `-U` settles nothing, because bisect and replay try the build without it.
    pub fn new(options: &Options) -> Self {
        let always = VERSIONS.map(|name| (name, Meaning::FOREIGN));
        let never = OF_OTHER_LANGUAGES.map(|name| (name, Meaning::UNDEFINED));
        let facts = always.into_iter().chain(never);
        let mut knowledge = Self {
            at_start: facts
                .map(|(name, it)| (name.as_bytes().into(), it))
                .collect(),
            layers: vec![Meanings::default()],
            anywhere: Meanings::default(),
            definitions: FxHashSet::default(),
            unknown: Meaning::UNKNOWN,
            fuel: FUEL,
        };
        for (index, item) in options.items.iter().enumerate() {
            if item.define().is_some() {
                let readings = options.with_strays(index);
                for reading in readings.iter().chain([item]) {
                    knowledge.read_define(reading);
                }
            } else if let Some(name) = item.undefine() {
                knowledge.unsettle(&name);
            } else if item.include_folder().is_none() && item.text.contains_str("++") {
                for name in CHANGED_BY_CPP {
                    knowledge.unsettle(name.as_bytes());
                }
            }
        }
        knowledge
    }

    fn unsettle(&mut self, name: &[u8]) -> &mut Meaning {
        let meaning = self.at_start.entry(name.into()).or_insert(Meaning::UNKNOWN);
        meaning.widen(&Meaning::UNKNOWN);
        meaning
    }

    /// Some drivers strip the quotes in `-DNAME="value"` and some keep them, so both count.
    fn read_define(&mut self, item: &Item) {
        let Some(mut define) = item.define() else {
            return;
        };
        let mut readings = vec![Macro::from_option(&define)];
        if let Some((_, written)) = item.text.split_once_str("=")
            && written.starts_with(b"\"")
        {
            define.value = Some(written.into());
            readings.push(Macro::from_option(&define));
        }
        for definition in readings.into_iter().flatten().map(Rc::new) {
            if self.definitions.insert(definition.clone()) {
                self.unsettle(&definition.name).definitions.push(definition);
            }
        }
    }

    pub fn follows_order(&self) -> bool {
        self.fuel > 0
    }

    pub fn give_up_order(&mut self) {
        self.fuel = 0;
    }

    pub fn spend(&mut self, work: usize) {
        self.fuel = self.fuel.saturating_sub(work);
    }

    pub fn meaning(&self, name: &[u8]) -> &Meaning {
        let changed = match self.follows_order() {
            true => self.layers.iter().rev().find_map(|layer| layer.get(name)),
            false => self.anywhere.get(name),
        };
        changed.or(self.at_start.get(name)).unwrap_or(&self.unknown)
    }

    /// As much as a condition may count on.
    fn reliable(&self, name: &[u8]) -> &Meaning {
        let mut of_compilers = VERSIONS.iter().chain(&OF_OTHER_LANGUAGES);
        match self.follows_order() || of_compilers.any(|it| it.as_bytes() == name) {
            true => self.meaning(name),
            false => &self.unknown,
        }
    }

    pub fn is_defined(&self, name: &[u8]) -> Truth {
        self.reliable(name).is_defined()
    }

    /// Takes it that the driver does not define `name`. The options still may.
    pub fn presume_own(&mut self, name: &[u8]) {
        self.at_start
            .entry(name.into())
            .or_insert(Meaning::UNDEFINED);
    }

    fn set(&mut self, name: Rc<[u8]>, meaning: Meaning) {
        self.spend(self.layers.len() + meaning.definitions.len());
        if let Some(layer) = self.layers.last_mut().filter(|_| self.fuel > 0) {
            layer.insert(name, meaning);
        }
    }

    fn meaning_anywhere(&mut self, name: &[u8]) -> &mut Meaning {
        let at_start = || self.at_start.get(name).unwrap_or(&self.unknown).clone();
        self.anywhere.entry(name.into()).or_insert_with(at_start)
    }

    pub fn define(&mut self, definition: Macro) {
        let definition = self
            .definitions
            .get(&definition)
            .cloned()
            .unwrap_or_else(|| {
                let new = Rc::new(definition);
                self.definitions.insert(new.clone());
                self.meaning_anywhere(&new.name)
                    .definitions
                    .push(new.clone());
                new
            });
        let mut meaning = Meaning::without_definitions(false, false);
        meaning.definitions.push(definition.clone());
        self.set(definition.name.clone(), meaning);
    }

    pub fn undefine(&mut self, name: &[u8]) {
        self.meaning_anywhere(name).may_be_undefined = true;
        self.set(name.into(), Meaning::UNDEFINED);
    }

    /// For `#pragma pop_macro`, which brings back some earlier meaning.
    pub fn restore(&mut self, name: &[u8]) {
        if self.follows_order() {
            let meaning = self.meaning_anywhere(name).clone();
            self.set(name.into(), meaning);
        }
    }

    /// What a branch knows from having been taken.
    pub fn assume(&mut self, name: &[u8], is_defined: bool) {
        if !self.follows_order() {
            return;
        }
        let meaning = match (is_defined, self.is_defined(name)) {
            (false, _) => Meaning::UNDEFINED,
            (true, Truth::No) => Meaning::FOREIGN,
            (true, _) => Meaning {
                may_be_undefined: false,
                ..self.meaning(name).clone()
            },
        };
        self.set(name.into(), meaning);
    }

    pub fn start_way(&mut self) {
        self.layers.push(Meanings::default());
        if self.layers.len() > MAX_LAYERS {
            self.give_up_order();
        }
    }

    pub fn abandon_way(&mut self) {
        self.layers.pop();
    }

    pub fn end_way(&mut self, ways: &mut Ways) {
        ways.count += 1;
        for (name, meaning) in self.layers.pop().unwrap_or_default() {
            if self.follows_order() {
                let none = (Meaning::without_definitions(false, false), 0);
                let (all, count) = ways.changed.entry(name).or_insert(none);
                *count += 1;
                self.spend(all.widen(&meaning));
            }
        }
    }

    pub fn merge(&mut self, ways: Ways) {
        for (name, (mut meaning, count)) in ways.changed {
            if count < ways.count && self.follows_order() {
                let work = meaning.widen(self.meaning(&name));
                self.spend(work);
            }
            self.set(name, meaning);
        }
    }

    /// `includes` answers each `__has_include` of the directive.
    pub fn holds(&mut self, directive: &Directive, includes: Vec<Truth>) -> Truth {
        let scope = Condition {
            knowledge: self,
            may_regroup: Cell::new(false),
        };
        let mut fuel = FUEL_PER_CONDITION;
        let truth = holds(directive, &scope, &mut includes.into_iter(), &mut fuel);
        let truth = truth.filter(|_| !scope.may_regroup.get());
        self.spend(FUEL_PER_CONDITION - fuel);
        truth.unwrap_or(Truth::Maybe)
    }
}

struct Condition<'a> {
    knowledge: &'a Knowledge,
    /// A macro is taken for one operand, which it is not in `0 && X` if `X` is `A || B`.
    may_regroup: Cell<bool>,
}

impl Scope for Condition<'_> {
    fn is_defined(&self, name: &[u8]) -> Truth {
        self.knowledge.is_defined(name)
    }

    fn definition(&self, name: &[u8]) -> Option<Rc<Macro>> {
        let meaning = self.knowledge.reliable(name);
        let only = meaning.definitions.first();
        only.filter(|_| meaning.is_listed() && meaning.definitions.len() == 1)
            .cloned()
    }

    fn value(&self, name: &[u8]) -> Value {
        let meaning = self.knowledge.reliable(name);
        let bodies = meaning.definitions.iter().flat_map(|it| &it.body);
        // One that is too long to look through counts as well.
        let mut bodies = bodies.enumerate();
        if bodies.any(|(index, piece)| piece.is("||") || piece.is("?") || index > 256) {
            self.may_regroup.set(true);
        }
        let is_version = VERSIONS.iter().any(|it| it.as_bytes() == name);
        match meaning.is_defined() {
            Truth::No => Value::exactly(0),
            _ if !meaning.definitions.is_empty() => Value::ANY,
            Truth::Yes if is_version => Value::at_least(FIRST_VERSION),
            _ if name == b"false" => Value::exactly(0),
            _ => Value::ANY,
        }
    }

    fn has_feature(&self) -> Truth {
        Truth::Maybe
    }
}
