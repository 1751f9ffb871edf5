//! The fewest and plainest options that still fail.

use bstr::BString;
use clrr_source::options::{Item, Options};
use clrr_source::preprocess::{self, Predefined};
use clrr_source::syntax::identifiers;
use clrr_source::{Build, Job};
use rustc_hash::FxHashSet;

use super::Reducer;
use crate::ddmin::{Start, Step};
use crate::{Halt, Predicate};

/// The names that a unit's source spells.
#[derive(Default)]
struct SpelledNames {
    /// Those that a conditional tests, directly or through a macro.
    tested: FxHashSet<BString>,
    used: FxHashSet<BString>,
}

impl SpelledNames {
    fn of(unit: &Build, predefined: &Predefined) -> Self {
        let mut used = FxHashSet::default();
        for file in unit.files() {
            used.extend(identifiers(&unit.text(file)));
        }
        for value in Options::parse(&unit.options)
            .defines()
            .filter_map(|define| define.value)
        {
            used.extend(identifiers(&value));
        }
        let tested = preprocess::tested_names(unit, predefined).unwrap_or_else(|| used.clone());
        Self { tested, used }
    }

    /// Whether the option only supplies headers or a value, and selects no code.
    fn takes_for_granted(&self, item: &Item) -> bool {
        let name = item.define().map(|define| define.identifier());
        item.include_folder().is_some()
            || name.is_some_and(|name| self.used.contains(&name) && !self.tested.contains(&name))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Simplification {
    /// One space before an item.
    Space(usize),
    NoTrailingSpace,
    Unquote(usize),
    /// `-DNAME` for `-DNAME=value`.
    NoValue(usize),
}

impl Simplification {
    fn apply(self, options: &mut Options) {
        match self {
            Self::Space(index) => {
                options.items[index].before = if index == 0 { "" } else { " " }.into()
            }
            Self::NoTrailingSpace => options.trailing.clear(),
            Self::Unquote(index) => options.items[index].text = options.items[index].unquoted(),
            Self::NoValue(index) => {
                if let Some(define) = options.items[index]
                    .define()
                    .filter(|define| define.value.is_some())
                {
                    options.items[index].text = [b"-D", define.name.as_slice()].concat().into();
                }
            }
        }
    }
}

impl<P: Predicate> Reducer<P> {
    /// Drops the options that the whole program fails without, and gives those that it needs.
    /// Include folders and the values that the source reads are not in question.
    pub fn find_needed_options(&mut self) -> Result<Vec<BString>, Halt> {
        self.predicate.announce("options");
        let mut needed = Vec::new();
        for slot in 0..self.best.option_strings().len() {
            let names = match self.best.units.get(slot).cloned() {
                Some(unit) => SpelledNames::of(&unit, &self.predicate.predefined(&unit)?),
                None => SpelledNames::default(),
            };
            let in_question = |item: &Item| !names.takes_for_granted(item);
            self.drop_options(slot, &in_question)?;
            let kept = self
                .best
                .options(slot)
                .items
                .into_iter()
                .filter(in_question);
            needed.extend(kept.map(|item| item.text));
        }
        Ok(needed)
    }

    pub(super) fn reduce_options(&mut self) -> Result<(), Halt> {
        self.predicate.announce("options");
        for slot in 0..self.best.option_strings().len() {
            self.drop_options(slot, &|_| true)?;
            self.simplify_options(slot)?;
        }
        Ok(())
    }

    fn drop_options(
        &mut self,
        slot: usize,
        in_question: &dyn Fn(&Item) -> bool,
    ) -> Result<(), Halt> {
        let (base, options) = (self.best.clone(), self.best.options(slot));
        let indices = (0..options.items.len()).filter(|&index| in_question(&options.items[index]));
        let steps: Vec<_> = indices.map(Step::new).collect();
        let make = |dropped: &[&usize]| {
            Some(base.with_options(slot, &options.retain(|index| !dropped.contains(&&index))))
        };
        self.search(&steps, Start::Together, make).map(drop)
    }

    fn simplify_options(&mut self, slot: usize) -> Result<(), Halt> {
        use Simplification::{NoTrailingSpace, NoValue, Space, Unquote};
        let (base, options) = (self.best.clone(), self.best.options(slot));
        let each = (0..options.items.len())
            .flat_map(|index| [Space(index), NoValue(index), Unquote(index)]);
        // The value of a macro that the error points at is the fault, though another may give the same message.
        let is_blamed = self.blamed_define().is_some();
        let each = each.filter(|change| !is_blamed || !matches!(change, NoValue(_)));
        let steps: Vec<_> = each.chain([NoTrailingSpace]).map(Step::new).collect();
        let make = |chosen: &[&Simplification]| -> Option<Job> {
            let mut simpler = options.clone();
            chosen.iter().for_each(|change| change.apply(&mut simpler));
            // Without its quotes a value may fall into several words, which is another failure.
            let is_whole = Options::parse(&simpler.join()).items.len() == options.items.len();
            is_whole.then(|| base.with_options(slot, &simpler))
        };
        self.search(&steps, Start::Together, make).map(drop)
    }
}
