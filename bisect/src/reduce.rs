//! Holds the smallest program so far that shows the fault, and offers candidates to replace it.

mod options;
mod source;

use clrr_source::{FileId, Job};

use crate::ddmin::{self, Judge, Start, Step};
use crate::{Halt, Predicate};

/// Whenever it is halted, `best` is a result.
pub struct Reducer<P> {
    pub predicate: P,
    pub best: Job,
    /// Each earlier best, oldest first.
    history: Vec<Job>,
    /// Whether the source has no part in the fault, and was replaced.
    is_trivial: bool,
}

impl<P: Predicate> Reducer<P> {
    /// `predicate` is taken to hold of `program`.
    pub fn new(predicate: P, program: &Job) -> Self {
        Self {
            predicate,
            best: program.clone(),
            history: Vec::new(),
            is_trivial: false,
        }
    }

    /// Takes `candidate` if it shows the fault.
    fn offer(&mut self, candidate: Job) -> Result<bool, Halt> {
        Ok(self.admits(&candidate) && self.judge(vec![candidate], &[])?[0])
    }

    /// Makes as many of `steps` as keep the fault. `make` applies some to where the search began.
    pub fn search<'s, T>(
        &mut self,
        steps: &'s [Step<T>],
        start: Start,
        make: impl Fn(&[&T]) -> Option<Job>,
    ) -> Result<Vec<&'s T>, Halt> {
        let reducer = self;
        ddmin::make_most(steps, start, &mut Trial { reducer, make })
    }

    fn admits(&self, candidate: &Job) -> bool {
        *candidate != self.best && !self.predicate.rules_out(candidate)
    }

    fn judge(&mut self, mut candidates: Vec<Job>, spare: &[Job]) -> Result<Vec<bool>, Halt> {
        let verdicts = self.predicate.judge(&candidates, spare)?;
        if let Some(taken) = verdicts.iter().position(|holds| *holds) {
            let earlier = std::mem::replace(&mut self.best, candidates.swap_remove(taken));
            self.history.push(earlier);
        }
        Ok(verdicts)
    }

    /// The file and offset that the error points at.
    fn error_place(&self) -> Option<(FileId, usize)> {
        let [unit] = self.best.units.as_slice() else {
            return None;
        };
        let location = unit.locate(&self.predicate.hints().place?)?;
        Some((location.file, location.offset))
    }

    /// Goes back to the latest best that the predicate confirms with relative paths. False if it
    /// confirms not even the original.
    pub fn confirm(&mut self) -> Result<bool, Halt> {
        self.predicate.announce("confirming");
        let mut states: Vec<Job> = std::mem::take(&mut self.history);
        states.push(self.best.clone());
        let (mut failing, mut passing, mut next) = (0, states.len() + 1, states.len());
        while next > failing {
            let state = states[next - 1].portable();
            if self.predicate.confirms(&state)? {
                (failing, self.best) = (next, state);
            } else {
                passing = next;
            }
            next = failing.midpoint(passing);
        }
        Ok(failing > 0)
    }
}

struct Trial<'r, P, F> {
    reducer: &'r mut Reducer<P>,
    make: F,
}

impl<T, P: Predicate, F: Fn(&[&T]) -> Option<Job>> Judge<T> for Trial<'_, P, F> {
    type Candidate = Job;
    type Error = Halt;

    fn width(&self) -> usize {
        self.reducer.predicate.width()
    }

    fn prepare(&mut self, changes: &[&T]) -> Option<Job> {
        (self.make)(changes).filter(|candidate| self.reducer.admits(candidate))
    }

    fn judge(&mut self, candidates: Vec<Job>, spare: Vec<Job>) -> Result<Vec<bool>, Halt> {
        self.reducer.judge(candidates, &spare)
    }
}
