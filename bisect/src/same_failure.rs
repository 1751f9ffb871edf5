//! The predicate for a build that fails: a candidate must fail with the same signature.

use std::sync::Arc;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use clrr_source::preprocess::{self, Predefined};
use clrr_source::{Build, Built, Ending, Job, Signature, lex, log};

use crate::{Halt, Hints, Oracle, Predicate};

/// Names an error at the end of a candidate, so that one which compiles stops before the slow back
/// end. An `#error` would not do: PoCL preprocesses first, and would report only that.
const BARRIER: &str = "clrr_stop_here";

/// A candidate may take this many times as long as the original before it is given up.
const PATIENCE: u32 = 10;
const MIN_LIMIT: Duration = Duration::from_secs(15);
/// While a hang is searched, a build counts as one after this share of the timeout.
const HANG_SHARE: u32 = 10;
const MIN_HANG_LIMIT: Duration = Duration::from_secs(3);

pub(crate) struct SameFailure<'a> {
    pub oracle: &'a mut Oracle,
    /// A driver on which each step must build.
    pub good: Option<&'a mut Oracle>,
    target: Signature,
    /// That of the best candidate so far.
    pub outcome: Arc<Built>,
    /// The longest that a candidate may take.
    pub limit: Duration,
    uses_barrier: bool,
    /// Whether the next step may have more errors than the last.
    lenient: bool,
    /// Headers that the original lacked. To lose any other is a new failure with an old message.
    missing: Vec<BString>,
    /// The words that make a kernel exist, when it is its creation that fails.
    required_words: Vec<BString>,
}

fn located_errors(outcome: &Built) -> usize {
    let errors = log::errors(&outcome.log).into_iter();
    errors.filter(|error| error.place.is_some()).count()
}

fn missing_headers(program: &Job) -> impl Iterator<Item = BString> {
    program.units.iter().flat_map(|it| it.reachable().missing)
}

fn has_word(program: &Job, word: &[u8]) -> bool {
    let has = |unit: &Build| {
        unit.files()
            .any(|file| lex::significant(&unit.text(file)).any(|token| token.raw.ends_with(word)))
    };
    program.units.iter().any(has)
}

impl<'a> SameFailure<'a> {
    pub fn new(oracle: &'a mut Oracle, program: &Job, outcome: Arc<Built>) -> Self {
        let limit = match outcome.ending {
            Ending::Hang => (oracle.timeout() / HANG_SHARE).max(MIN_HANG_LIMIT),
            _ => (outcome.elapsed * PATIENCE).max(MIN_LIMIT),
        };
        let kernel = program.kernel.iter();
        let kernel = kernel.flat_map(|name| [name.clone(), "kernel".into()]);
        Self {
            limit: limit.min(oracle.timeout()),
            oracle,
            good: None,
            target: outcome.signature(),
            outcome,
            uses_barrier: false,
            lenient: false,
            missing: missing_headers(program).collect(),
            required_words: kernel.filter(|word| has_word(program, word)).collect(),
        }
    }

    /// Errors in the best program's log besides the one that it shows.
    pub fn other_errors(&self) -> usize {
        located_errors(&self.outcome).saturating_sub(1)
    }

    /// Uses the barrier from here on, if the failure of `program` comes before it.
    pub fn try_barrier(&mut self, program: &Job) -> Result<(), Halt> {
        if program.units.len() == 1 && located_errors(&self.outcome) > 0 {
            self.uses_barrier = true;
            let outcome = self
                .oracle
                .ask_within(&self.question(program), self.limit)?;
            self.uses_barrier = self.still_fails(&self.answer(outcome));
        }
        Ok(())
    }

    fn question(&self, candidate: &Job) -> Job {
        let mut question = candidate.clone();
        if self.uses_barrier {
            let barrier = format!("\n\ntypedef char {BARRIER}[-1];\n");
            question.units[0].strings.push(barrier.into());
        }
        question
    }

    fn answer(&self, mut outcome: Arc<Built>) -> Arc<Built> {
        if self.uses_barrier {
            let lines = outcome.log.lines_with_terminator();
            let log = bstr::concat(lines.map(|line| match line.contains_str(BARRIER) {
                true => b"\n",
                false => line,
            }));
            Arc::make_mut(&mut outcome).log = log.into();
        }
        outcome
    }

    fn still_fails(&self, outcome: &Built) -> bool {
        outcome.signature() == self.target
            && (self.lenient || located_errors(outcome) <= located_errors(&self.outcome))
    }

    fn builds_on_good(&mut self, candidate: &Job) -> Result<bool, Halt> {
        let good = self.good.as_mut();
        good.map_or(Ok(true), |good| Ok(good.ask(candidate)?.is_success()))
    }
}

impl Predicate for SameFailure<'_> {
    fn judge(&mut self, candidates: &[Job], spare: &[Job]) -> Result<Vec<bool>, Halt> {
        let mut questions: Vec<Job> = candidates.iter().map(|it| self.question(it)).collect();
        // Spare candidates only ride along with a build that has to be waited for anyway.
        let is_known = |question: &Job| self.oracle.known(question, self.limit).is_some();
        if !questions.iter().all(is_known) {
            questions.extend(spare.iter().map(|it| self.question(it)));
        }
        let outcomes = self
            .oracle
            .ask_all(&Vec::from_iter(&questions), self.limit)?;

        let (mut verdicts, mut taken) = (Vec::new(), None);
        for (candidate, outcome) in candidates.iter().zip(outcomes) {
            let outcome = self.answer(outcome);
            // Only the one that is taken needs the good driver's word now.
            let fails = self.still_fails(&outcome)
                && (taken.is_some() || self.builds_on_good(candidate)?);
            verdicts.push(fails);
            taken = taken.or(fails.then_some((candidate, outcome)));
        }
        if let Some((candidate, outcome)) = taken {
            self.oracle.progress.bytes = self.oracle.progress.bytes.min(candidate.size());
            self.outcome = outcome;
        }
        Ok(verdicts)
    }

    fn width(&self) -> usize {
        self.oracle.width()
    }

    fn rules_out(&self, candidate: &Job) -> bool {
        let known = self.oracle.known(&self.question(candidate), self.limit);
        known.is_some_and(|outcome| !self.still_fails(&self.answer(outcome)))
            || missing_headers(candidate).any(|name| !self.missing.contains(&name))
            || !self.required_words.iter().all(|it| has_word(candidate, it))
    }

    /// In a new process, with no barrier and the whole timeout.
    fn confirms(&mut self, result: &Job) -> Result<bool, Halt> {
        let outcome = self.oracle.ask_afresh(result)?;
        let is_same = outcome.signature() == self.target;
        if is_same {
            self.outcome = outcome;
        }
        Ok(is_same)
    }

    fn hints(&self) -> Hints {
        let first = log::errors(&self.outcome.log).into_iter().next();
        Hints {
            place: first.and_then(|error| error.place),
            message: self.target.error.clone(),
            is_slow: self.target.ending == Ending::Hang,
        }
    }

    fn predefined(&mut self, build: &Build) -> Result<Predefined, Halt> {
        let Some(probe) = preprocess::probe(build) else {
            return Ok(Predefined::default());
        };
        Ok(Predefined::from_log(&self.oracle.ask(&Job::of(probe))?.log))
    }

    fn announce(&mut self, activity: &'static str) {
        self.oracle.progress.activity = activity;
    }

    fn expect_hidden_errors(&mut self, is_on: bool) {
        self.lenient = is_on && self.other_errors() > 0;
    }
}
