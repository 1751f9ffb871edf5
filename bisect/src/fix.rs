//! Looks for the least change that makes the whole program build.
//!
//! Rules propose changes, safe ones first. Only a change that was built counts as a fix.

mod options;
mod source;
mod spelling;

use std::sync::Arc;
use std::time::Duration;

use bstr::BString;
use clrr_source::{Built, Job, Signature};

use crate::{Halt, Oracle};

/// How many failures, one behind the other, a fix may have to get past.
const MAX_STEPS: usize = 4;

/// Each is tried only if those before it gave no fix.
const TIERS: [fn(&Case) -> Vec<Fix>; 6] = [
    spelling::repairs,
    source::repairs,
    options::removals,
    options::dialects,
    source::rewrites,
    options::last_resorts,
];

#[derive(Clone, Debug, serde::Serialize)]
pub struct Remedy {
    /// What is wrong: "the option -DX".
    pub cause: String,
    /// What to do: "remove -DX".
    pub action: String,
}

pub(crate) fn remedy(cause: impl Into<String>, action: impl Into<String>) -> Remedy {
    Remedy {
        cause: cause.into(),
        action: action.into(),
    }
}

#[derive(Clone, Debug)]
pub struct Fix {
    /// One for each failure that it gets past.
    pub steps: Vec<Remedy>,
    /// Why the fixed program may compute something else.
    pub risks: Vec<&'static str>,
    pub program: Job,
    /// Whether it is worth keeping when it only leads to another failure.
    is_sound: bool,
}

impl Fix {
    pub(crate) fn new(step: Remedy, program: Job) -> Self {
        Self {
            steps: vec![step],
            risks: Vec::new(),
            program,
            is_sound: true,
        }
    }

    /// For a change that nothing points to, and that may as well break the program.
    fn guessed(mut self) -> Self {
        self.is_sound = false;
        self
    }

    fn risking(mut self, risk: &'static str) -> Self {
        self.risks.push(risk);
        self
    }

    fn after(mut self, earlier: &Self) -> Self {
        self.steps.splice(..0, earlier.steps.iter().cloned());
        self.risks.splice(..0, earlier.risks.iter().copied());
        self.risks.dedup();
        self
    }
}

/// What the reduction found out.
pub(crate) struct Clues<'a> {
    pub needed_options: &'a [BString],
    pub minimal: &'a Job,
    /// The longest that a fixed program may take to build.
    pub limit: Duration,
}

/// What a rule goes by.
struct Case<'a> {
    program: &'a Job,
    outcome: &'a Built,
    signature: Signature,
    /// `None` behind the first failure, of which alone they tell.
    clues: Option<&'a Clues<'a>>,
}

enum Attempt {
    Fixed(Fix),
    /// A sound change that leads to another failure.
    Advanced(Fix, Arc<Built>),
    Stuck,
}

/// `suggested` are tried before any rule.
pub(crate) fn search(
    oracle: &mut Oracle,
    program: &Job,
    outcome: &Arc<Built>,
    clues: &Clues,
    mut suggested: Vec<Fix>,
) -> Result<Option<Fix>, Halt> {
    let mut so_far = Fix {
        steps: Vec::new(),
        risks: Vec::new(),
        program: program.clone(),
        is_sound: true,
    };
    let mut outcome = outcome.clone();
    let mut seen = Vec::new();
    for step in 0..MAX_STEPS {
        seen.push(outcome.signature());
        let case = Case {
            program: &so_far.program,
            outcome: &outcome,
            signature: outcome.signature(),
            clues: (step == 0).then_some(clues),
        };
        let tiers = std::iter::once(std::mem::take(&mut suggested))
            .chain(TIERS.iter().map(|tier| tier(&case)));
        match attempt(oracle, tiers, &seen, clues.limit)? {
            Attempt::Fixed(fix) => return Ok(Some(fix.after(&so_far))),
            Attempt::Advanced(fix, next) => (so_far, outcome) = (fix.after(&so_far), next),
            Attempt::Stuck => {
                let builds = |job: &Job| Ok(oracle.ask_all(&[job], clues.limit)?[0].is_success());
                return Ok(options::joint_removal(&case, builds)?.map(|fix| fix.after(&so_far)));
            }
        }
    }
    Ok(None)
}

fn attempt(
    oracle: &mut Oracle,
    tiers: impl Iterator<Item = Vec<Fix>>,
    seen: &[Signature],
    limit: Duration,
) -> Result<Attempt, Halt> {
    let mut fallback = Attempt::Stuck;
    for tier in tiers {
        // Rules list their best change first, and a whole program is slow to build.
        for batch in tier.chunks(oracle.width()) {
            let programs: Vec<&Job> = batch.iter().map(|fix| &fix.program).collect();
            for (fix, outcome) in batch.iter().zip(oracle.ask_all(&programs, limit)?) {
                if outcome.is_success() {
                    return Ok(Attempt::Fixed(fix.clone()));
                }
                if fix.is_sound
                    && matches!(fallback, Attempt::Stuck)
                    && !seen.contains(&outcome.signature())
                {
                    fallback = Attempt::Advanced(fix.clone(), outcome);
                }
            }
        }
    }
    Ok(fallback)
}
