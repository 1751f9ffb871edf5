//! The whole search, from a failing program to its findings.

use std::sync::Arc;
use std::time::Duration;

use bstr::BString;
use clrr_source::fix::{Clues, Fix};
use clrr_source::{Built, Ending, Job, Signature};

use crate::same_failure::SameFailure;
use crate::{Difference, Halt, Oracle, Predicate, Propose, Reducer, against, fix};

/// How often a failure must repeat before it is reduced.
const REPEATS: usize = 3;
/// A build that takes longer than this is repeated only once.
const SLOW: Duration = Duration::from_secs(5);

/// Why nothing was reduced.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the program builds here")]
    Builds,
    #[error("the failure comes and goes: one build gave \"{0}\", and another gave \"{1}\"")]
    Flaky(Signature, Signature),
    #[error("the program fails on the good driver too ({0})")]
    FailsOnGoodDriver(Signature),
    #[error("the good trace's build fails here too ({0})")]
    GoodProgramFails(Signature),
    #[error("the search stopped before the failure was reproduced: {0}")]
    Halted(#[from] Halt),
}

pub struct Findings {
    pub signature: Signature,
    /// What the driver made of the original.
    pub outcome: Arc<Built>,
    /// The options without any one of which the whole program no longer fails in this way.
    pub needed_options: Vec<BString>,
    /// Which of the differences from the good program cause the failure.
    pub differences: Vec<Difference>,
    /// A change that makes the whole program build.
    pub fix: Option<Fix>,
    pub minimal: Job,
    pub minimal_outcome: Arc<Built>,
    /// Errors in the reproducer's log that could not be separated from the one that it shows.
    pub other_errors: usize,
    /// Whether the reproducer failed again in a new process, as it is written to its folder.
    pub confirmed: bool,
    /// If set, the rest is the best found until then.
    pub halted: Option<Halt>,
}

pub struct Search<'a> {
    pub oracle: &'a mut Oracle,
    pub propose: Propose<'a>,
    /// A driver on which each step of the reduction must build.
    pub good_driver: Option<&'a mut Oracle>,
    /// A like program that builds.
    pub good_program: Option<&'a Job>,
}

impl<'a> Search<'a> {
    pub fn new(oracle: &'a mut Oracle, propose: Propose<'a>) -> Self {
        Self {
            oracle,
            propose,
            good_driver: None,
            good_program: None,
        }
    }

    pub fn run(mut self, program: &Job) -> Result<Findings, Refusal> {
        let outcome = self.reproduce(program)?;
        let mut findings = Findings {
            signature: outcome.signature(),
            outcome: outcome.clone(),
            needed_options: Vec::new(),
            differences: Vec::new(),
            fix: None,
            minimal: program.clone(),
            minimal_outcome: outcome.clone(),
            other_errors: 0,
            confirmed: false,
            halted: None,
        };
        let mut predicate = SameFailure::new(self.oracle, program, outcome);
        predicate.good = self.good_driver;
        let mut reducer = Reducer::new(predicate, program);
        let (good, propose) = (self.good_program, self.propose);
        findings.halted = investigate(&mut reducer, program, good, propose, &mut findings).err();
        findings.other_errors = reducer.predicate.other_errors();
        (findings.minimal, findings.minimal_outcome) = (reducer.best, reducer.predicate.outcome);
        Ok(findings)
    }

    fn reproduce(&mut self, program: &Job) -> Result<Arc<Built>, Refusal> {
        self.oracle.progress.activity = "reproducing";
        self.oracle.progress.bytes = program.size();
        let outcome = self.oracle.ask(program)?;
        let repeats = match outcome.ending {
            Ending::SUCCESS => return Err(Refusal::Builds),
            Ending::Hang => 0,
            _ if outcome.elapsed > SLOW => 1,
            _ => REPEATS,
        };
        for _ in 0..repeats {
            let again = self.oracle.ask_again(program)?.signature();
            if again != outcome.signature() {
                return Err(Refusal::Flaky(outcome.signature(), again));
            }
        }
        if let Some(good) = &mut self.good_driver {
            expect_success(good.ask(program)?, Refusal::FailsOnGoodDriver)?;
        }
        if let Some(good) = self.good_program {
            expect_success(self.oracle.ask(good)?, Refusal::GoodProgramFails)?;
        }
        Ok(outcome)
    }
}

fn expect_success(outcome: Arc<Built>, refusal: fn(Signature) -> Refusal) -> Result<(), Refusal> {
    if outcome.is_success() {
        Ok(())
    } else {
        Err(refusal(outcome.signature()))
    }
}

fn investigate(
    reducer: &mut Reducer<SameFailure>,
    program: &Job,
    good: Option<&Job>,
    propose: Propose,
    findings: &mut Findings,
) -> Result<(), Halt> {
    let (outcome, mut proposals) = (&findings.outcome, Vec::new());
    if let Some(good) = good {
        let culprits = against::find_culprits(reducer.predicate.oracle, program, outcome, good)?;
        (findings.differences, proposals) = (culprits.differences, vec![culprits.fix]);
    }
    reducer.predicate.try_barrier(program)?;
    reducer.reduce()?;

    // Builds of the whole program are the slow ones, so a short budget is not spent on them first.
    let mut whole = SameFailure::new(reducer.predicate.oracle, program, outcome.clone());
    whole.try_barrier(program)?;
    findings.needed_options = Reducer::new(whole, program).find_needed_options()?;

    reducer.predicate.announce("fixes");
    let clues = Clues {
        needed_options: &findings.needed_options,
        minimal: &reducer.best,
    };
    proposals.extend(propose(program, outcome, Some(&clues)));
    let oracle = &mut *reducer.predicate.oracle;
    let limit = match outcome.ending {
        Ending::Hang => oracle.timeout().min(reducer.predicate.limit * 2),
        _ => oracle.timeout(),
    };
    findings.fix = fix::search(oracle, limit, outcome.signature(), proposals, propose)?;
    findings.confirmed = reducer.confirm()?;
    Ok(())
}
