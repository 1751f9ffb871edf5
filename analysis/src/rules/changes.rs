//! The ways in which repairs change a program.

use bstr::{BString, ByteSlice};
use clrr_source::edit::Edit;
use clrr_source::fix::Fix;
use clrr_source::lex::{self, Token};
use clrr_source::options::{Item, Options};
use clrr_source::{FileId, Job};

use super::FailedBuild;

const OTHER_CODE: &str = "a macro's value changes, so other code may be compiled";
pub(super) const OTHER_ROUNDING: &str = "floating-point results may differ";
pub(super) const LESS_PRECISION: &str = "some arithmetic has fewer bits than before";
/// Words in the names of options that steer arithmetic.
const ARITHMETIC: [&str; 7] = ["math", "mad", "zero", "precision", "round", "fp", "fma"];

/// Whether these options set the language's version, and the source asks about it.
fn switches_code(job: &Job, options: &str) -> bool {
    let asks =
        |text: &[u8]| text.contains_str("__OPENCL_C_VERSION__") || text.contains_str("__opencl_c_");
    let mut units = job.units.iter();
    options.contains("-cl-std") && units.any(|unit| unit.files().any(|file| asks(&unit.text(file))))
}

/// Removes `items` from one of the job's option strings.
pub(super) fn removal(job: &Job, slot: usize, items: &[&Item]) -> Fix {
    let options = job.options(slot);
    let kept = options.retain(|at| items.iter().all(|it| it.text != options.items[at].text));
    let names = Vec::from_iter(items.iter().map(|item| item.text.to_string())).join(" and ");
    let program = job.with_options(slot, &kept);
    let fix = Fix::new(&names, format!("remove {names}"), program);
    let is_macro = |item: &&Item| item.define().is_some() || item.undefine().is_some();
    if items.iter().any(is_macro) || switches_code(job, &names) {
        fix.risking(OTHER_CODE)
    } else if ARITHMETIC.iter().any(|word| names.contains(word)) {
        fix.risking(OTHER_ROUNDING)
    } else {
        fix
    }
}

impl FailedBuild<'_> {
    pub(super) fn with_options(&self, options: &Options) -> Job {
        self.job.with_options(self.slot, options)
    }

    pub(super) fn without(&self, item: &Item) -> Fix {
        removal(&self.job, self.slot, &[item])
    }

    /// Gives the macro that `item` defines another value.
    pub(super) fn with_value(&self, item: &Item, value: &[u8]) -> Option<Fix> {
        let (old, new) = (&item.text, item.define()?.option_with(value));
        let options = self.options.map(|it| (it == item).then(|| new.clone()));
        let action = format!("use {new} in place of {old}");
        let fix = Fix::new(old.to_string(), action, self.with_options(&options));
        Some(fix.risking(OTHER_CODE).guessed())
    }

    /// Sets a compiler's flag, in place of any that sets the same thing.
    pub(super) fn with_flag(&self, cause: &str, flag: &str) -> Option<Fix> {
        self.unit()?;
        let (name, items) = (flag.split('=').next()?, &self.options.items);
        let sets_another = |at: usize| !items[at].text.starts_with_str(name);
        let mut options = self.options.retain(sets_another);
        options.push(flag);
        let program = self.with_options(&options);
        let mut fix = Fix::new(cause, format!("build with {flag}"), program);
        fix.risks
            .extend(switches_code(&self.job, flag).then_some(OTHER_CODE));
        Some(fix)
    }

    pub(super) fn edit_files(&self, edits: impl Fn(FileId, &[u8]) -> Vec<Edit>) -> Job {
        let mut program = self.job.clone();
        for unit in &mut program.units {
            for file in unit.files() {
                unit.edit(file, &edits(file, &unit.text(file)));
            }
        }
        program
    }

    pub(super) fn edit_file(&self, file: FileId, edit: Edit) -> Job {
        self.edit_files(|other, _| Vec::from_iter((other == file).then(|| edit.clone())))
    }

    pub(super) fn edit_tokens(&self, new: impl Fn(FileId, &Token) -> Option<Vec<u8>>) -> Job {
        self.edit_files(|file, text| {
            let edit = |token: Token| Some(Edit::replace(token.range(), new(file, &token)?));
            lex::tokens(text).filter_map(edit).collect()
        })
    }

    /// For a name that this compiler keeps for itself.
    pub(super) fn rename(&self, old: &[u8]) -> Fix {
        let (old, mut new) = (old.as_bstr(), BString::from(old));
        while new == old || self.find_token(|token| new == token).is_some() {
            new.push(b'_');
        }
        let program = self.edit_tokens(|_, token| (token.raw == old).then(|| new.to_vec()));
        let cause = format!("the name {old}, which this compiler keeps for itself");
        Fix::new(cause, format!("rename {old} to {new}"), program).guessed()
    }
}
