//! The names that a computed include can have, over all definitions that its macros may have.

use std::rc::Rc;

use super::knowledge::{Knowledge, Meaning};
use crate::directive::HeaderName;
use crate::macros::{self, Macro, Piece};

/// Bytes of expansion for one include, so that one runaway macro does not starve the others.
const FUEL_PER_INCLUDE: usize = 200_000;
const FUEL_PER_SCAN: usize = 4_000_000;

#[derive(Default)]
pub(super) struct Expansions {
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
    meaning: &'a Meaning,
    chosen: usize,
}

impl Expansions {
    pub fn names(&mut self, operands: &[Piece], knowledge: &mut Knowledge) -> Names {
        let allowance = FUEL_PER_INCLUDE.min(FUEL_PER_SCAN - self.fuel_used);
        let mut fuel = allowance;
        let mut names = Names::default();
        let mut choices: Vec<Choice> = Vec::new();
        loop {
            let mut definition = |name: &[u8]| {
                let meaning = knowledge.meaning(name);
                if meaning.definitions.is_empty() {
                    names.depends_on_driver |= name.starts_with(b"__");
                    return None;
                }
                choose(&mut choices, meaning)
            };
            let Ok(expanded) = macros::expand(operands, &mut definition, &mut fuel) else {
                names.cut_short = true;
                break;
            };
            let all_defined = choices
                .iter()
                .all(|c| c.chosen < c.meaning.definitions.len());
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
        // Following the order repeats expansions, so it must end well before their fuel does.
        knowledge.spend(16 * (allowance - fuel));
        names.depends_on_driver |= names.found.is_empty();
        names
    }
}

fn choose<'a>(choices: &mut Vec<Choice<'a>>, meaning: &'a Meaning) -> Option<Rc<Macro>> {
    let made = choices.iter().find(|c| std::ptr::eq(c.meaning, meaning));
    let chosen = made.map(|choice| choice.chosen).unwrap_or_else(|| {
        choices.push(Choice { meaning, chosen: 0 });
        0
    });
    meaning.definitions.get(chosen).cloned()
}

/// Steps to the next combination, like an odometer. False once all have been tried.
fn advance(choices: &mut Vec<Choice>) -> bool {
    while let Some(last) = choices.last_mut() {
        last.chosen += 1;
        if last.chosen < last.meaning.definitions.len() + usize::from(!last.meaning.is_listed()) {
            return true;
        }
        choices.pop();
    }
    false
}
