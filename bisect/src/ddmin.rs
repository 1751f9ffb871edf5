//! Delta debugging: makes as many of a list of changes as a test allows, in few tests.

use std::collections::VecDeque;
use std::marker::PhantomData;

/// A change, and lesser ones to try if it is refused.
pub struct Step<T> {
    pub change: T,
    pub fallbacks: Vec<Step<T>>,
}

impl<T> Step<T> {
    pub fn new(change: T) -> Self {
        let fallbacks = Vec::new();
        Self { change, fallbacks }
    }

    pub fn or(mut self, fallbacks: impl IntoIterator<Item = Self>) -> Self {
        self.fallbacks.extend(fallbacks);
        self
    }
}

/// How the changes are first tried.
#[derive(Clone, Copy)]
pub enum Start {
    /// All at once, for changes of which most will be allowed.
    Together,
    /// One by one or a few at a time, for changes of which many will be refused.
    Apart,
}

/// With [`Start::Apart`], about this many groups are tried first.
const FIRST_GROUPS: usize = 12;

pub trait Judge<T> {
    type Candidate;
    type Error;

    /// How many candidates can be judged at once.
    fn width(&self) -> usize;

    /// The start with `changes` made, or `None` if that is sure to be refused.
    fn prepare(&mut self, changes: &[&T]) -> Option<Self::Candidate>;

    /// Whether each is allowed. The first that is allowed is taken. `spare` are likely to be asked
    /// about next, and are there to keep idle workers busy.
    fn judge(
        &mut self,
        candidates: Vec<Self::Candidate>,
        spare: Vec<Self::Candidate>,
    ) -> Result<Vec<bool>, Self::Error>;
}

/// Gives the changes that were made. A refused group is halved until the changes at fault are alone.
pub fn make_most<'a, T, J: Judge<T>>(
    steps: &'a [Step<T>],
    start: Start,
    judge: &mut J,
) -> Result<Vec<&'a T>, J::Error> {
    let mut state = State {
        made: Vec::new(),
        queue: VecDeque::new(),
        next_level: steps.iter().collect(),
    };
    while !state.next_level.is_empty() {
        let level = std::mem::take(&mut state.next_level);
        let size = match start {
            Start::Together => level.len(),
            Start::Apart => (level.len() / FIRST_GROUPS).max(1),
        };
        state.queue = level.chunks(size).map(<[_]>::to_vec).collect();
        while !state.queue.is_empty() {
            state.round(judge)?;
        }
    }
    Ok(state.made)
}

type Group<'a, T> = Vec<&'a Step<T>>;

struct State<'a, T> {
    made: Vec<&'a T>,
    queue: VecDeque<Group<'a, T>>,
    next_level: Group<'a, T>,
}

impl<'a, T> State<'a, T> {
    fn with(&self, group: &[&'a Step<T>]) -> Vec<&'a T> {
        self.made
            .iter()
            .copied()
            .chain(group.iter().map(|step| &step.change))
            .collect()
    }

    fn round<J: Judge<T>>(&mut self, judge: &mut J) -> Result<(), J::Error> {
        let (mut groups, mut candidates) = (Vec::new(), Vec::new());
        while groups.len() < judge.width()
            && let Some(group) = self.queue.pop_front()
        {
            match judge.prepare(&self.with(&group)) {
                Some(candidate) => {
                    groups.push(group);
                    candidates.push(candidate);
                }
                None => self.refuse(group),
            }
        }
        let halves = groups.iter().filter(|group| group.len() > 1);
        let halves = halves.flat_map(|group| group.chunks(group.len().div_ceil(2)));
        let halves = halves.take(judge.width().saturating_sub(groups.len()));
        let spare = halves
            .filter_map(|half| judge.prepare(&self.with(half)))
            .collect();

        let verdicts = judge.judge(candidates, spare)?;
        let (allowed, refused): (Vec<_>, Vec<_>) = groups
            .into_iter()
            .zip(verdicts)
            .partition(|(_, allowed)| *allowed);
        for (group, _) in refused.into_iter().rev() {
            self.refuse(group);
        }
        let mut allowed = allowed.into_iter().map(|(group, _)| group);
        if let Some(first) = allowed.next() {
            self.made = self.with(&first);
        }
        // The others were allowed without the first, and must be tried again with it.
        let again: Group<T> = allowed.flatten().collect();
        if !again.is_empty() {
            self.queue.push_front(again);
        }
        Ok(())
    }

    fn refuse(&mut self, mut group: Group<'a, T>) {
        if let [step] = group[..] {
            self.next_level.extend(&step.fallbacks);
        } else {
            self.queue
                .push_front(group.split_off(group.len().div_ceil(2)));
            self.queue.push_front(group);
        }
    }
}

/// A subset of `0..count` for which `holds`, and from which no single index can be dropped.
/// `holds` is taken to be true of the whole, and is never asked the same twice.
pub fn minimise<E>(
    count: usize,
    holds: impl FnMut(&[usize]) -> Result<bool, E>,
) -> Result<Vec<usize>, E> {
    let mut judge = Subsets {
        kept: (0..count).collect(),
        refused: Vec::new(),
        holds,
        error: PhantomData,
    };
    loop {
        let steps: Vec<_> = judge.kept.iter().copied().map(Step::new).collect();
        if make_most(&steps, Start::Together, &mut judge)?.is_empty() {
            return Ok(judge.kept);
        }
    }
}

struct Subsets<F, E> {
    kept: Vec<usize>,
    refused: Vec<Vec<usize>>,
    holds: F,
    error: PhantomData<E>,
}

impl<F: FnMut(&[usize]) -> Result<bool, E>, E> Judge<usize> for Subsets<F, E> {
    type Candidate = Vec<usize>;
    type Error = E;

    fn width(&self) -> usize {
        1
    }

    fn prepare(&mut self, dropped: &[&usize]) -> Option<Vec<usize>> {
        let mut subset = self.kept.clone();
        subset.retain(|index| !dropped.contains(&index));
        (!self.refused.contains(&subset)).then_some(subset)
    }

    fn judge(&mut self, subsets: Vec<Vec<usize>>, _: Vec<Vec<usize>>) -> Result<Vec<bool>, E> {
        let mut verdicts = Vec::new();
        for subset in subsets {
            let holds = (self.holds)(&subset)?;
            if holds {
                self.kept = subset;
            } else {
                self.refused.push(subset);
            }
            verdicts.push(holds);
        }
        Ok(verdicts)
    }
}
