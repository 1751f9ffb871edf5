//! Holds the smallest failing program so far, and judges candidates to replace it.

mod options;
mod source;

use std::sync::Arc;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use clrr_source::{Build, Built, Ending, FileId, Job, Signature, lex, log};

use crate::ddmin::{self, Judge, Start, Step};
use crate::{Halt, Oracle};

/// Names an error at the end of a candidate, so that one which compiles stops before the slow back
/// end. An `#error` would not do: PoCL preprocesses first, and would report only that.
const BARRIER: &str = "clrr_stop_here";

/// A candidate may take this many times as long as the original before it is given up.
const PATIENCE: u32 = 10;
const MIN_LIMIT: Duration = Duration::from_secs(15);
/// While a hang is searched, a build counts as one after this share of the timeout.
const HANG_SHARE: u32 = 10;
const MIN_HANG_LIMIT: Duration = Duration::from_secs(3);

pub(crate) struct Reducer<'a> {
    pub oracle: &'a mut Oracle,
    /// A driver on which each step must build.
    good: Option<&'a mut Oracle>,
    pub target: Signature,
    pub best: Job,
    pub outcome: Arc<Built>,
    /// Each earlier best, oldest first.
    history: Vec<Job>,
    /// The longest that a candidate may take.
    pub limit: Duration,
    uses_barrier: bool,
    /// Whether the source has no part in the failure, and was replaced.
    is_trivial: bool,
    /// Whether the next step may have more errors than the last.
    lenient: bool,
    /// Headers that the original lacked. To lose any other is a new failure with an old message.
    missing: Vec<BString>,
    /// The words that make a kernel exist, when it is its creation that fails.
    required_words: Vec<BString>,
}

fn located_errors(outcome: &Built) -> usize {
    log::errors(&outcome.log)
        .iter()
        .filter(|error| error.place.is_some())
        .count()
}

fn missing_headers(program: &Job) -> impl Iterator<Item = BString> {
    program
        .units
        .iter()
        .flat_map(|unit| unit.reachable().missing)
}

fn has_word(program: &Job, word: &[u8]) -> bool {
    let has = |unit: &Build| {
        unit.files()
            .any(|file| lex::significant(&unit.text(file)).any(|token| token.raw.ends_with(word)))
    };
    program.units.iter().any(has)
}

impl<'a> Reducer<'a> {
    pub fn new(
        oracle: &'a mut Oracle,
        good: Option<&'a mut Oracle>,
        program: &Job,
        outcome: Arc<Built>,
    ) -> Self {
        let limit = match outcome.ending {
            Ending::Hang => (oracle.timeout() / HANG_SHARE).max(MIN_HANG_LIMIT),
            _ => (outcome.elapsed * PATIENCE).max(MIN_LIMIT),
        };
        let kernel = program
            .kernel
            .iter()
            .flat_map(|name| [name.clone(), "kernel".into()]);
        Self {
            limit: limit.min(oracle.timeout()),
            oracle,
            good,
            target: outcome.signature(),
            best: program.clone(),
            outcome,
            history: Vec::new(),
            uses_barrier: false,
            is_trivial: false,
            lenient: false,
            missing: missing_headers(program).collect(),
            required_words: kernel.filter(|word| has_word(program, word)).collect(),
        }
    }

    pub fn announce(&mut self, activity: &'static str) {
        self.oracle.progress.activity = activity;
    }

    /// Errors in the best program's log besides the one that it shows.
    pub fn other_errors(&self) -> usize {
        located_errors(&self.outcome).saturating_sub(1)
    }

    /// Takes `candidate` if it fails in the same way.
    fn offer(&mut self, candidate: Job) -> Result<bool, Halt> {
        match self.admit(candidate) {
            Some(candidate) => Ok(self.judge_all(vec![candidate], Vec::new())?[0]),
            None => Ok(false),
        }
    }

    /// Makes as many of `steps` as keep the failure. `make` applies some to where the search began.
    pub fn search<'s, T>(
        &mut self,
        steps: &'s [Step<T>],
        start: Start,
        make: impl Fn(&[&T]) -> Option<Job>,
    ) -> Result<Vec<&'s T>, Halt> {
        ddmin::make_most(
            steps,
            start,
            &mut Trial {
                reducer: self,
                make,
            },
        )
    }

    /// `None` for a candidate that can be refused without a build.
    fn admit(&self, candidate: Job) -> Option<Job> {
        let known = self.oracle.known(&self.question(&candidate), self.limit);
        let is_worthy = candidate != self.best
            && known.is_none_or(|outcome| self.still_fails(&self.answer(outcome)))
            && missing_headers(&candidate).all(|name| self.missing.contains(&name))
            && self
                .required_words
                .iter()
                .all(|word| has_word(&candidate, word));
        is_worthy.then_some(candidate)
    }

    fn question(&self, candidate: &Job) -> Job {
        let mut question = candidate.clone();
        if self.uses_barrier {
            question.units[0]
                .strings
                .push(format!("\n\ntypedef char {BARRIER}[-1];\n").into());
        }
        question
    }

    fn answer(&self, outcome: Arc<Built>) -> Arc<Built> {
        if !self.uses_barrier {
            return outcome;
        }
        let lines = outcome.log.lines_with_terminator();
        let log = bstr::concat(lines.map(|line| {
            if line.contains_str(BARRIER) {
                b"\n"
            } else {
                line
            }
        }));
        Arc::new(Built {
            log: log.into(),
            ..Built::clone(&outcome)
        })
    }

    fn still_fails(&self, outcome: &Built) -> bool {
        outcome.signature() == self.target
            && (self.lenient || located_errors(outcome) <= located_errors(&self.outcome))
    }

    fn judge_all(&mut self, candidates: Vec<Job>, spare: Vec<Job>) -> Result<Vec<bool>, Halt> {
        let questions: Vec<Job> = candidates
            .iter()
            .chain(&spare)
            .map(|one| self.question(one))
            .collect();
        // Spare candidates only ride along with a build that has to be waited for anyway.
        let is_known = |question: &Job| self.oracle.known(question, self.limit).is_some();
        let asked = if questions[..candidates.len()].iter().all(is_known) {
            candidates.len()
        } else {
            questions.len()
        };
        let outcomes = self
            .oracle
            .ask_all(&questions[..asked].iter().collect::<Vec<_>>(), self.limit)?;

        let mut verdicts = Vec::new();
        let mut taken = None;
        for (candidate, outcome) in candidates.into_iter().zip(outcomes) {
            let outcome = self.answer(outcome);
            // Only the one that is taken needs the good driver's word now.
            let fails = self.still_fails(&outcome)
                && (taken.is_some() || self.builds_on_good(&candidate)?);
            verdicts.push(fails);
            if fails && taken.is_none() {
                taken = Some((candidate, outcome));
            }
        }
        if let Some((candidate, outcome)) = taken {
            self.oracle.progress.bytes = self.oracle.progress.bytes.min(candidate.size());
            self.history
                .push(std::mem::replace(&mut self.best, candidate));
            self.outcome = outcome;
        }
        Ok(verdicts)
    }

    fn builds_on_good(&mut self, candidate: &Job) -> Result<bool, Halt> {
        self.good
            .as_mut()
            .map_or(Ok(true), |good| Ok(good.ask(candidate)?.is_success()))
    }

    /// Uses the barrier from here on, if the failure comes before it.
    pub fn try_barrier(&mut self) -> Result<(), Halt> {
        if self.best.units.len() == 1 && located_errors(&self.outcome) > 0 {
            self.uses_barrier = true;
            let outcome = self
                .oracle
                .ask_all(&[&self.question(&self.best)], self.limit)?
                .remove(0);
            self.uses_barrier = self.still_fails(&self.answer(outcome));
        }
        Ok(())
    }

    /// The file and offset that the error points at.
    fn error_place(&self) -> Option<(FileId, usize)> {
        let [unit] = self.best.units.as_slice() else {
            return None;
        };
        let location = unit.locate(log::errors(&self.outcome.log).first()?.place.as_ref()?)?;
        Some((location.file, location.offset))
    }

    /// Goes back to the latest best that fails as it will be handed over: in a new process, with
    /// relative paths, no barrier and the whole timeout. False if not even the original does.
    pub fn confirm(&mut self) -> Result<bool, Halt> {
        self.announce("confirming");
        (self.uses_barrier, self.limit) = (false, self.oracle.timeout());
        let mut states: Vec<Job> = std::mem::take(&mut self.history);
        states.push(self.best.clone());
        let (mut failing, mut passing, mut next) = (0, states.len() + 1, states.len());
        while next > failing {
            let outcome = self.oracle.ask_afresh(&states[next - 1].portable())?;
            if outcome.signature() == self.target {
                (failing, self.best, self.outcome) = (next, states[next - 1].portable(), outcome);
            } else {
                passing = next;
            }
            next = failing.midpoint(passing);
        }
        Ok(failing > 0)
    }
}

struct Trial<'r, 'a, F> {
    reducer: &'r mut Reducer<'a>,
    make: F,
}

impl<T, F: Fn(&[&T]) -> Option<Job>> Judge<T> for Trial<'_, '_, F> {
    type Candidate = Job;
    type Error = Halt;

    fn width(&self) -> usize {
        self.reducer.oracle.width()
    }

    fn prepare(&mut self, changes: &[&T]) -> Option<Job> {
        self.reducer.admit((self.make)(changes)?)
    }

    fn judge(&mut self, candidates: Vec<Job>, spare: Vec<Job>) -> Result<Vec<bool>, Halt> {
        self.reducer.judge_all(candidates, spare)
    }
}
