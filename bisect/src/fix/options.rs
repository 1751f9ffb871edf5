//! Changes to what the options say.

use bstr::{BString, ByteSlice};
use clrr_source::lex::{self, Kind};
use clrr_source::options::{Item, Options};
use clrr_source::{Build, Ending, Job};

use super::{Case, Fix, Remedy, remedy};
use crate::ddmin;

const OTHER_CODE: &str = "a macro's value changes, so other code may be compiled";
const OTHER_ROUNDING: &str = "floating-point results may differ";
/// Words in the names of options that steer arithmetic.
const ARITHMETIC: [&str; 7] = ["math", "mad", "zero", "precision", "round", "fp", "fma"];
const MAX_SIBLINGS: usize = 3;

/// One option string of the program.
pub(super) struct Slot<'a> {
    pub case: &'a Case<'a>,
    pub index: usize,
    pub options: Options,
}

fn slots<'a>(case: &'a Case) -> impl Iterator<Item = Slot<'a>> {
    let slot = move |index| Slot {
        case,
        index,
        options: case.program.options(index),
    };
    (0..case.program.option_strings().len()).map(slot)
}

pub(super) fn each_slot(case: &Case, rule: impl Fn(&Slot) -> Vec<Fix>) -> Vec<Fix> {
    let mut fixes: Vec<Fix> = slots(case).flat_map(|slot| rule(&slot)).collect();
    fixes.retain(|fix| fix.program != *case.program);
    fixes
}

/// Each option that the failure needs, removed or switched off.
pub(super) fn removals(case: &Case) -> Vec<Fix> {
    each_slot(case, |slot| {
        let (defines, flags): (Vec<usize>, Vec<usize>) = slot
            .suspects()
            .partition(|&index| slot.item(index).define().is_some());
        let mut fixes: Vec<Fix> = flags.iter().map(|&index| slot.without(&[index])).collect();
        for &index in &defines {
            fixes.extend(slot.is_on(index).then(|| slot.with_value(index, b"0")));
            fixes.push(slot.without(&[index]).guessed());
        }
        fixes
    })
}

/// Other versions of the language.
pub(super) fn dialects(case: &Case) -> Vec<Fix> {
    each_slot(case, |slot| {
        let versions = ["CL1.2", "CL2.0", "CL3.0"]
            .into_iter()
            .filter(|_| slot.unit().is_some());
        versions
            .map(|version| {
                slot.with_flag(
                    "the version of OpenCL C that the driver assumes",
                    &format!("-cl-std={version}"),
                )
            })
            .collect()
    })
}

/// Other values for macros, and less work for the compiler.
pub(super) fn last_resorts(case: &Case) -> Vec<Fix> {
    each_slot(case, |slot| {
        let mut fixes = Vec::new();
        let in_error = |&index: &usize| {
            slot.item(index)
                .define()
                .is_some_and(|define| slot.is_implicated(&define.name))
        };
        let (implicated, others): (Vec<usize>, Vec<usize>) =
            (0..slot.options.items.len()).partition(in_error);
        // A hang or a crash points at nothing, so any macro that picks among functions may be at fault.
        let has_no_place = !matches!(case.signature.ending, Ending::Status(_));
        for &index in implicated
            .iter()
            .chain(others.iter().filter(|_| has_no_place))
        {
            fixes.extend(
                slot.siblings(index)
                    .iter()
                    .map(|value| slot.with_value(index, value)),
            );
        }
        for &index in &implicated {
            fixes.extend([
                slot.without(&[index]).guessed(),
                slot.with_value(index, b"1"),
            ]);
        }

        if slot.unit().is_some() {
            if case.signature.error.contains("ambiguous") || case.signature.error.contains("double")
            {
                fixes.push(
                    slot.with_flag(
                        "a constant that is a double",
                        "-cl-single-precision-constant",
                    )
                    .risking(OTHER_ROUNDING),
                );
            }
            fixes.push(slot.with_flag("the optimiser", "-cl-opt-disable"));
        }
        fixes
    })
}

/// For options that each cause the failure alone: removes all flags, or all switches too, and then
/// puts back as many as still let `builds` hold.
pub(super) fn joint_removal<E>(
    case: &Case,
    mut builds: impl FnMut(&Job) -> Result<bool, E>,
) -> Result<Option<Fix>, E> {
    let is_flag = |item: &Item| item.flag_and_argument().is_none();
    let is_switch =
        |item: &Item| is_flag(item) || item.define().is_some_and(|define| define.value.is_none());
    for slot in slots(case) {
        for is_removable in [&is_flag as &dyn Fn(&Item) -> bool, &is_switch] {
            let all = 0..slot.options.items.len();
            let removable: Vec<usize> = all
                .filter(|&index| is_removable(slot.item(index)))
                .collect();
            let without = |chosen: &[usize]| {
                slot.without(&Vec::from_iter(chosen.iter().map(|&at| removable[at])))
            };
            if builds(&slot.without(&removable).program)? {
                let fewest =
                    ddmin::minimise(removable.len(), |chosen| builds(&without(chosen).program))?;
                return Ok(Some(without(&fewest)));
            }
        }
    }
    Ok(None)
}

pub(super) fn flag(name: &str, argument: &[u8]) -> BString {
    [name.as_bytes(), argument].concat().into()
}

impl Slot<'_> {
    pub fn item(&self, index: usize) -> &Item {
        &self.options.items[index]
    }

    /// `None` for the options of a link.
    pub fn unit(&self) -> Option<&Build> {
        self.case.program.units.get(self.index)
    }

    pub fn fix(&self, step: Remedy, options: &Options) -> Fix {
        Fix::new(step, self.case.program.with_options(self.index, options))
    }

    /// The options that the failure is known to need, or that its message names.
    fn suspects(&self) -> impl Iterator<Item = usize> {
        (0..self.options.items.len()).filter(|&index| {
            let item = self.item(index);
            match self.case.clues {
                Some(clues) => clues.needed_options.contains(&item.text),
                None => {
                    item.flag_and_argument().is_none()
                        || item.define().is_some_and(|define| define.value.is_none())
                }
            }
        })
    }

    /// Whether the driver's words or the reproducer's options name a macro.
    fn is_implicated(&self, name: &[u8]) -> bool {
        let is_in = |text: &[u8]| {
            text.split(|&byte| !lex::is_word(byte))
                .any(|word| word == name)
        };
        let minimal = self
            .case
            .clues
            .iter()
            .flat_map(|clues| clues.minimal.option_strings());
        let mut defines =
            minimal.flat_map(|text| Options::parse(text).defines().collect::<Vec<_>>());
        is_in(self.case.signature.error.as_bytes())
            || is_in(&super::source::error_line(self.case))
            || defines.any(|define| define.name == name)
    }

    fn without(&self, indices: &[usize]) -> Fix {
        let names: Vec<String> = indices
            .iter()
            .map(|&index| self.item(index).text.to_string())
            .collect();
        let fix = self.fix(
            remedy(
                names.join(" and "),
                format!("remove {}", names.join(" and ")),
            ),
            &self.options.retain(|index| !indices.contains(&index)),
        );
        let mut items = indices.iter().map(|&index| self.item(index));
        if items
            .clone()
            .any(|item| item.define().is_some() || item.undefine().is_some())
        {
            fix.risking(OTHER_CODE)
        } else if items.any(|item| ARITHMETIC.iter().any(|word| item.text.contains_str(word))) {
            fix.risking(OTHER_ROUNDING)
        } else {
            fix
        }
    }

    fn is_on(&self, index: usize) -> bool {
        self.item(index)
            .define()
            .is_some_and(|define| define.value.is_some_and(|value| value == "1"))
    }

    fn with_value(&self, index: usize, value: &[u8]) -> Fix {
        let mut options = self.options.clone();
        let name = self
            .item(index)
            .define()
            .map(|define| define.name)
            .unwrap_or_default();
        options.items[index].text = flag("-D", &[name.as_slice(), b"=", value].concat());
        let step = remedy(
            self.item(index).text.to_string(),
            format!(
                "use {} in place of {}",
                options.items[index].text,
                self.item(index).text
            ),
        );
        self.fix(step, &options).risking(OTHER_CODE).guessed()
    }

    /// Sets an option, in place of any that sets the same thing.
    fn with_flag(&self, cause: &str, text: &str) -> Fix {
        let name = text.split('=').next().unwrap_or(text);
        let mut options = self
            .options
            .retain(|index| !self.item(index).text.starts_with_str(name));
        options.push(text);
        self.fix(remedy(cause, format!("build with {text}")), &options)
            .guessed()
    }

    /// For a macro whose value is a name such as `pass_64`: the first others in the source that
    /// begin alike.
    fn siblings(&self, index: usize) -> Vec<BString> {
        let value = self
            .item(index)
            .define()
            .and_then(|define| define.value)
            .unwrap_or_default();
        let stem = value
            .rfind_byte(b'_')
            .map_or(value.trim_end_with(|c| c.is_ascii_digit()), |at| {
                &value[..=at]
            });
        let mut siblings: Vec<BString> = Vec::new();
        for unit in self
            .unit()
            .filter(|_| !stem.is_empty() && stem != value)
            .iter()
        {
            for file in unit.files() {
                let text = unit.text(file);
                for token in lex::significant(&text).filter(|token| token.kind == Kind::Identifier)
                {
                    if token.raw.starts_with(stem)
                        && token.raw != value
                        && !siblings.iter().any(|known| known == token.raw)
                    {
                        siblings.push(token.raw.into());
                    }
                }
            }
        }
        siblings.truncate(MAX_SIBLINGS);
        siblings
    }
}
