//! The order in which the source is cut down.

use bstr::BString;
use clrr_source::directive::directives;
use clrr_source::edit::{self, Edit};
use clrr_source::options::Options;
use clrr_source::preprocess::{self, Depth};
use clrr_source::syntax::{identifiers, tidy};
use clrr_source::{Build, FileId, Job, lex, log};
use rustc_hash::FxHashSet;

use super::Reducer;
use crate::ddmin::{Start, Step};
use crate::passes::{self, Pass, Subject};
use crate::{Halt, Predicate};

const TRIVIAL_SOURCE: &str = "kernel void k() {}\n";
/// Above this size, trying each token costs more builds than it is worth.
const MAX_BYTES_FOR_TOKENS: usize = 4000;

/// One text of the program.
type Text = (usize, FileId);

fn with_text(program: &Job, (unit, file): Text, text: BString) -> Job {
    let mut changed = program.clone();
    let unit = &mut changed.units[unit];
    match file {
        FileId::Main => unit.strings = vec![text],
        _ => unit.edit(file, &[Edit::replace(0..unit.text(file).len(), text)]),
    }
    changed
}

impl<P: Predicate> Reducer<P> {
    /// Cuts down the sources, headers and options as far as it can.
    pub fn reduce(&mut self) -> Result<(), Halt> {
        self.predicate.announce("source");
        self.drop_units()?;
        // The passes are for text, so a module is left whole.
        if self.best.units.iter().any(|unit| unit.il.is_some()) {
            return self.reduce_options();
        }
        for unit in 0..self.best.units.len() {
            let is_trivial = self.error_place().is_none() && self.offer_trivial(unit)?;
            if !is_trivial {
                self.flatten(unit)?;
            }
        }
        self.until_stuck(Self::coarse_round)?;
        self.reduce_options()?;
        if !self.predicate.hints().is_slow {
            self.until_stuck(Self::fine_round)?;
        }
        self.run_everywhere(&[passes::SPELLING])?;
        if self.tries_tokens() {
            self.run_everywhere(&[passes::LAST])?;
        }
        self.reduce_options()?;
        self.drop_unread_headers()
    }

    /// Around a macro that the error points at, a lost token gives the same message for another reason.
    fn tries_tokens(&self) -> bool {
        self.best.size() <= MAX_BYTES_FOR_TOKENS
            && !self.predicate.hints().is_slow
            && self.blamed_define().is_none()
    }

    fn until_stuck(&mut self, round: fn(&mut Self) -> Result<(), Halt>) -> Result<(), Halt> {
        loop {
            let before = self.best.size();
            round(self)?;
            if self.best.size() >= before {
                return Ok(());
            }
        }
    }

    fn coarse_round(&mut self) -> Result<(), Halt> {
        for unit in 0..self.best.units.len() {
            let build = &self.best.units[unit];
            let is_raw = |file| directives(&build.text(file)).any(|line| !line.is("pragma"));
            if build.files().any(is_raw) {
                self.empty_headers(unit)?;
                self.run_everywhere(&[passes::LINES])?;
                self.drop_unread_headers()?;
                self.flatten(unit)?;
            }
        }
        self.run_everywhere(&passes::COARSE)
    }

    fn fine_round(&mut self) -> Result<(), Halt> {
        let before = self.best.size();
        self.run_everywhere(&passes::FINE)?;
        self.coarse_round()?;
        if self.best.size() >= before && self.tries_tokens() {
            self.run_everywhere(&[passes::TOKENS])?;
        }
        Ok(())
    }

    fn drop_units(&mut self) -> Result<(), Halt> {
        let base = self.best.clone();
        let steps: Vec<_> = (0..base.units.len()).map(Step::new).collect();
        let make = |dropped: &[&usize]| {
            let kept = base
                .units
                .iter()
                .enumerate()
                .filter(|(index, _)| !dropped.contains(&index));
            let units: Vec<Build> = kept.map(|(_, unit)| unit.clone()).collect();
            (!units.is_empty()).then(|| Job {
                units,
                ..base.clone()
            })
        };
        self.search(&steps, Start::Together, make).map(drop)
    }

    /// For failures that are all in the options.
    fn offer_trivial(&mut self, unit: usize) -> Result<bool, Halt> {
        let mut candidate = with_text(&self.best, (unit, FileId::Main), TRIVIAL_SOURCE.into());
        let build = &mut candidate.units[unit];
        build.embedded.clear();
        build.includes = build.reachable();
        let taken = self.offer(candidate)?;
        self.is_trivial |= taken && self.best.units.len() == 1;
        Ok(taken)
    }

    /// Does as much of the preprocessor's work as leaves the failure in place.
    fn flatten(&mut self, unit: usize) -> Result<(), Halt> {
        self.predicate.announce("preprocessing");
        let build = self.best.units[unit].clone();
        let predefined = self.predicate.predefined(&build)?;
        let blamed = self.blamed_define();
        self.predicate.expect_hidden_errors(true);
        for depth in [Depth::Macros, Depth::Branches, Depth::Includes] {
            if let Some(flat) = preprocess::flatten(&build, depth, &predefined, blamed.as_ref())
                && self.offer_flat(unit, flat)?
            {
                break;
            }
        }
        self.predicate.expect_hidden_errors(false);
        Ok(())
    }

    /// The `-D` macro that the error points at. It stays an option, since that is where the fault is.
    pub(super) fn blamed_define(&self) -> Option<BString> {
        let (file, offset) = self.error_place()?;
        let unit = &self.best.units[0];
        let name = identifiers(&unit.text(file)[offset..])
            .next()
            .filter(|name| unit.text(file)[offset..].starts_with(name))?;
        Options::parse(&unit.options)
            .defines()
            .map(|define| define.identifier())
            .find(|defined| *defined == name)
    }

    /// Also true if the program is already that flat.
    fn offer_flat(&mut self, unit: usize, mut flat: Build) -> Result<bool, Halt> {
        let options = Options::parse(&flat.options);
        let used: FxHashSet<BString> = identifiers(&flat.source()).collect();
        let unspent = options.retain(|index| {
            let item = &options.items[index];
            item.include_folder().is_none()
                && item
                    .define()
                    .is_none_or(|define| used.contains(&define.identifier()))
        });
        flat.strings = vec![tidy(&flat.source())];
        for options in [unspent, options] {
            flat.options = options.join();
            let candidate = self.best.with_unit(unit, flat.clone());
            if candidate == self.best || self.offer(candidate)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn empty_headers(&mut self, unit: usize) -> Result<(), Halt> {
        let base = self.best.clone();
        let steps: Vec<_> = base.units[unit].files().skip(1).map(Step::new).collect();
        let make = |emptied: &[&FileId]| {
            let empty =
                |program: Job, file: &&FileId| with_text(&program, (unit, **file), "\n".into());
            Some(emptied.iter().fold(base.clone(), empty))
        };
        self.search(&steps, Start::Together, make)?;
        self.drop_unread_headers()
    }

    fn drop_unread_headers(&mut self) -> Result<(), Halt> {
        let mut candidate = self.best.clone();
        for unit in &mut candidate.units {
            unit.includes.headers = unit.reachable().headers;
        }
        self.offer(candidate).map(drop)
    }

    fn run_everywhere(&mut self, passes: &[Pass]) -> Result<(), Halt> {
        let units = self
            .best
            .units
            .iter()
            .enumerate()
            .filter(|_| !self.is_trivial);
        let texts: Vec<Text> = units
            .flat_map(|(index, unit)| unit.files().map(move |file| (index, file)))
            .collect();
        for text in texts {
            let content = self.best.units[text.0].text(text.1);
            let tidied = Some(tidy(&content)).filter(|tidied| **tidied != *content);
            if let Some(tidied) = tidied
                && !self.offer(with_text(&self.best, text, tidied))?
            {
                self.run(&passes::BLANKS, text)?;
            }
            for pass in passes {
                self.run(pass, text)?;
            }
        }
        Ok(())
    }

    fn run(&mut self, pass: &Pass, text: Text) -> Result<(), Halt> {
        self.predicate.announce(pass.activity);
        let base = self.best.clone();
        let content = base.units[text.0].text(text.1);
        let error_at = self
            .error_place()
            .filter(|(file, _)| *file == text.1)
            .map(|(_, offset)| offset);
        let mentioned = self.mentioned_names();
        let subject = Subject::new(&content, error_at, &mentioned);
        let is_plausible = subject.plausibility(pass.may_undeclare);
        // If the layout is part of the failure, it has to stay.
        let is_tidy = tidy(&content) == *content;
        let make = |changes: &[&Vec<Edit>]| {
            let changed = edit::apply(&content, changes.iter().copied().flatten());
            let changed = is_plausible(&changed).then_some(changed)?;
            Some(with_text(
                &base,
                text,
                if is_tidy { tidy(&changed) } else { changed },
            ))
        };
        self.search(&pass.changes(&subject), pass.start, make)
            .map(drop)
    }

    /// The words that the error quotes, or all its words if it quotes none, and the kernel's name.
    fn mentioned_names(&self) -> FxHashSet<BString> {
        let message = self.predicate.hints().message;
        let mut parts: Vec<&[u8]> = log::quoted(message.as_bytes()).collect();
        if parts.is_empty() {
            parts.push(message.as_bytes());
        }
        let words = parts.into_iter().flat_map(lex::words).map(BString::from);
        words.chain(self.best.kernel.clone()).collect()
    }
}
