//! What a reduction must preserve.

use clrr_source::log::Place;
use clrr_source::preprocess::Predefined;
use clrr_source::{Build, Job};

use crate::Halt;

/// What is known of how the best candidate so far shows the fault.
#[derive(Default)]
pub struct Hints {
    /// What is there stays, as do the names that the message mentions.
    pub place: Option<Place>,
    pub message: String,
    /// Each verdict takes so long that only coarse changes are worth one.
    pub is_slow: bool,
}

/// "Does this candidate still show the fault?" Only [`Predicate::judge`] is needed to answer that;
/// the rest saves tests.
pub trait Predicate {
    /// Whether each does. The first that does becomes the best, and the others that do are asked
    /// about again. `spare` are likely to come next, and are there to keep idle workers busy.
    fn judge(&mut self, candidates: &[Job], spare: &[Job]) -> Result<Vec<bool>, Halt>;

    /// How many candidates can be judged at once.
    fn width(&self) -> usize {
        1
    }

    /// Whether a candidate can be refused without a test.
    fn rules_out(&self, _candidate: &Job) -> bool {
        false
    }

    /// The verdict on a result as it will be handed over, with no short cuts.
    fn confirms(&mut self, result: &Job) -> Result<bool, Halt> {
        Ok(self.judge(std::slice::from_ref(result), &[])?[0])
    }

    fn hints(&self) -> Hints {
        Hints::default()
    }

    /// The macros of the driver that has the fault.
    fn predefined(&mut self, _build: &Build) -> Result<Predefined, Halt> {
        Ok(Predefined::default())
    }

    /// Says what the next candidates come from.
    fn announce(&mut self, _activity: &'static str) {}

    /// While this is on, candidates are the best one preprocessed, and may show errors that it hid.
    fn expect_hidden_errors(&mut self, _is_on: bool) {}
}

impl<F: FnMut(&Job) -> Result<bool, Halt>> Predicate for F {
    fn judge(&mut self, candidates: &[Job], _spare: &[Job]) -> Result<Vec<bool>, Halt> {
        candidates.iter().map(self).collect()
    }
}
