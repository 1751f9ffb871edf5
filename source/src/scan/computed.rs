//! The names that a computed include can have, over all definitions of its macros.

use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directive::HeaderName;
use crate::macros::{self, Macro, Piece};
use crate::options::Item;

/// Bytes of expansion for one include, so that one runaway macro does not starve the others.
const FUEL_PER_INCLUDE: usize = 200_000;
const FUEL_PER_SCAN: usize = 4_000_000;

#[derive(Default)]
pub(super) struct Definitions {
    by_name: FxHashMap<Rc<[u8]>, Vec<Rc<Macro>>>,
    known: FxHashSet<Rc<Macro>>,
    fuel_used: usize,
}

#[derive(Default)]
pub(super) struct Names {
    /// Each with whether it came about with all its macros defined.
    pub found: Vec<(HeaderName, bool)>,
    pub cut_short: bool,
    pub depends_on_driver: bool,
}

/// Which definition a macro has in one attempt. One past the last stands for none.
struct Choice<'a> {
    definitions: &'a [Rc<Macro>],
    chosen: usize,
}

impl Definitions {
    pub fn add(&mut self, definition: Option<Macro>) {
        if let Some(definition) = definition.map(Rc::new)
            && self.known.insert(definition.clone())
        {
            let name = definition.name.clone();
            self.by_name.entry(name).or_default().push(definition);
        }
    }

    /// Some drivers strip the quotes in `-DNAME="value"` and some keep them, so both count.
    pub fn add_option(&mut self, item: &Item) {
        let Some(mut define) = item.define() else {
            return;
        };
        self.add(Macro::from_option(&define));
        if let Some((_, written)) = item.text.split_once_str("=")
            && written.starts_with(b"\"")
        {
            define.value = Some(written.into());
            self.add(Macro::from_option(&define));
        }
    }

    pub fn names(&mut self, operands: &[Piece]) -> Names {
        let allowance = FUEL_PER_INCLUDE.min(FUEL_PER_SCAN - self.fuel_used);
        let mut fuel = allowance;
        let mut names = Names::default();
        let mut choices: Vec<Choice> = Vec::new();
        loop {
            let mut definition = |name: &[u8]| {
                let Some(definitions) = self.by_name.get(name) else {
                    names.depends_on_driver |= name.starts_with(b"__");
                    return None;
                };
                choose(&mut choices, definitions)
            };
            let Ok(expanded) = macros::expand(operands, &mut definition, &mut fuel) else {
                names.cut_short = true;
                break;
            };
            let all_defined = choices.iter().all(|c| c.chosen < c.definitions.len());
            let name = HeaderName::parse(&macros::spell(&expanded));
            let name = name.filter(|(name, _)| !name.name.is_empty());
            names
                .found
                .extend(name.map(|(name, _)| (name, all_defined)));
            if !advance(&mut choices) {
                break;
            }
        }
        self.fuel_used += allowance - fuel;
        names.depends_on_driver |= names.found.is_empty();
        names
    }
}

fn choose<'a>(choices: &mut Vec<Choice<'a>>, definitions: &'a [Rc<Macro>]) -> Option<Rc<Macro>> {
    let made = choices
        .iter()
        .find(|c| std::ptr::eq(c.definitions, definitions));
    let chosen = made.map(|choice| choice.chosen).unwrap_or_else(|| {
        choices.push(Choice {
            definitions,
            chosen: 0,
        });
        0
    });
    definitions.get(chosen).cloned()
}

/// Steps to the next combination, like an odometer. False once all have been tried.
fn advance(choices: &mut Vec<Choice>) -> bool {
    while let Some(last) = choices.last_mut() {
        last.chosen += 1;
        if last.chosen <= last.definitions.len() {
            return true;
        }
        choices.pop();
    }
    false
}
