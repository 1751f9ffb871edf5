//! What is known of faults: how to detect each, explain a failure by it, and repair it.
//!
//! A [`Rule`] is one value in one file. It explains only when the trace ties it to the failure, as
//! no cause is better than a wrong one. It may repair on less, since each fix is tried by a build.

mod calls;
mod changes;
mod failed_build;
mod failed_call;
mod headers;
mod language;
mod options;
mod prelude;
mod rule;
mod text;

use bstr::BString;
use clrr_source::fix::{Clues, Fix};
use clrr_source::{Build, Built, Job};
use serde::Serialize;

use self::rule::{Explain, Explanation};
use crate::quote::one_line;

pub use failed_build::FailedBuild;
pub use failed_call::FailedCall;
pub use headers::LookAlike;
pub use rule::{Rule, Tier};

/// Under the manual's headings. Causes, and the fixes of one [`Tier`], come in this order.
pub const TOPICS: [(&str, &[Rule]); 5] = [
    ("Options", options::RULES),
    ("Headers", headers::RULES),
    ("Source text", text::RULES),
    ("Language and device", language::RULES),
    ("Other calls", calls::RULES),
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    TOPICS.into_iter().flat_map(|(_, rules)| rules)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cause {
    /// The name under which `docs/causes.md` lists it.
    pub rule: &'static str,
    /// These three are sentences, safe for a terminal.
    pub claim: String,
    pub evidence: String,
    pub advice: String,
    /// The build's options without the cause, if it lies in them. A build that fails with the
    /// recorded options and succeeds with these proves the claim.
    pub fixed_options: Option<BString>,
}

impl Cause {
    fn new(rule: &Rule, told: &Explanation, fixed_options: Option<BString>) -> Self {
        Cause {
            rule: rule.name,
            claim: one_line(told.claim.as_bytes()),
            evidence: one_line(told.evidence.as_bytes()),
            advice: one_line(told.advice.as_bytes()),
            fixed_options,
        }
    }
}

/// What may trouble another driver in a build that this one took, each with its rule's name.
pub fn detect(build: &Build) -> impl Iterator<Item = (&'static str, String)> {
    all().filter_map(|rule| Some((rule.name, (rule.detect)(build)?)))
}

/// The changes that may make `program` build, the safest first.
pub fn repairs(program: &Job, outcome: &Built, clues: Option<&Clues>) -> Vec<Fix> {
    let mut facts = FailedBuild::new(program.clone(), outcome);
    facts.clues = clues;
    let mut fixes = Vec::new();
    for slot in 0..program.option_strings().len() {
        (facts.slot, facts.options) = (slot, program.options(slot));
        fixes.extend(all().flat_map(|rule| rule.fixes(&facts).map(|fix| (rule.tier, fix))));
    }
    fixes.sort_by_key(|(tier, _)| *tier);
    fixes.into_iter().map(|(_, fix)| fix).collect()
}

impl FailedBuild<'_> {
    /// Each that applies, as one failure may have several. If none does, the first weak one.
    pub fn causes(&self) -> Vec<Cause> {
        let cause = |rule: &Rule, explain: Explain| {
            let told = explain(self)?;
            let is_gone = |fixed: &Self| explain(fixed).as_ref() != Some(&told);
            Some(Cause::new(rule, &told, self.fixed_options(rule, is_gone)))
        };
        let mut causes: Vec<Cause> = all().filter_map(|it| cause(it, it.explain)).collect();
        if causes.is_empty() {
            causes.extend(all().find_map(|it| cause(it, it.suspect)));
        }
        causes
    }

    /// Those of the rule's first sound fix that changes nothing else, and does away with the cause.
    fn fixed_options(&self, rule: &Rule, is_gone: impl Fn(&Self) -> bool) -> Option<BString> {
        let mut fixed = self.clone();
        rule.fixes(self).find(|fix| {
            fixed.options = fix.program.options(self.slot);
            fixed.job = self.with_options(&fixed.options);
            fix.is_sound && fix.program == fixed.job && is_gone(&fixed)
        })?;
        Some(fixed.options.join())
    }
}

impl FailedCall<'_> {
    pub fn cause(&self) -> Option<Cause> {
        all().find_map(|rule| Some(Cause::new(rule, &(rule.explain_call)(self)?, None)))
    }
}
