//! Puts programs to a pool of workers, and remembers the answers.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clrr_source::{Built, Ending, Job};
use rustc_hash::FxHashMap;

/// One worker with one driver.
pub trait Compiler: Send {
    /// A build that takes longer than `limit` is a hang. `Err` says why the worker can answer no
    /// more; a driver's crash is an outcome.
    fn build(&mut self, program: &Job, limit: Duration) -> Result<Built, String>;

    /// Makes the next build run in a new process.
    fn restart(&mut self) {}
}

impl<F: FnMut(&Job) -> Built + Send> Compiler for F {
    fn build(&mut self, program: &Job, _limit: Duration) -> Result<Built, String> {
        Ok(self(program))
    }
}

/// Why a search ended before it was done.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    #[error("interrupted")]
    Interrupted,
    #[error("the time budget ran out")]
    OutOfTime,
    #[error("{0}")]
    WorkersLost(String),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub activity: &'static str,
    pub builds: usize,
    /// Of the smallest failing program so far.
    pub bytes: usize,
}

/// The caller's hold on a running search.
#[derive(Clone)]
pub struct Control {
    /// The longest that one build may take.
    pub timeout: Duration,
    pub deadline: Option<Instant>,
    pub interrupted: Arc<AtomicBool>,
    pub on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Default for Control {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            deadline: None,
            interrupted: Arc::default(),
            on_progress: Arc::new(|_| {}),
        }
    }
}

impl Control {
    /// How long the search may go on.
    fn time_left(&self) -> Result<Duration, Halt> {
        if self.interrupted.load(Ordering::Relaxed) {
            return Err(Halt::Interrupted);
        }
        let left = |deadline: Instant| deadline.checked_duration_since(Instant::now());
        self.deadline
            .map_or(Some(Duration::MAX), left)
            .ok_or(Halt::OutOfTime)
    }
}

/// Workers that all have the same driver.
pub struct Oracle {
    workers: Vec<Box<dyn Compiler>>,
    control: Control,
    /// Each with the limit that it was asked under.
    answers: FxHashMap<u128, (Arc<Built>, Duration)>,
    pub(crate) progress: Progress,
    lost: Vec<String>,
}

fn key(program: &Job) -> u128 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    program.hash(&mut hasher);
    hasher.digest128()
}

impl Oracle {
    pub fn new(workers: Vec<Box<dyn Compiler>>, control: Control) -> Self {
        Self {
            workers,
            control,
            answers: FxHashMap::default(),
            progress: Progress::default(),
            lost: Vec::new(),
        }
    }

    /// How many programs went to a driver.
    pub fn builds(&self) -> usize {
        self.progress.builds
    }

    /// Why each worker that dropped out did so.
    pub fn lost_workers(&self) -> &[String] {
        &self.lost
    }

    pub(crate) fn width(&self) -> usize {
        self.workers.len().max(1)
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.control.timeout
    }

    pub(crate) fn known(&self, program: &Job, limit: Duration) -> Option<Arc<Built>> {
        let (outcome, asked_under) = self.answers.get(&key(program))?;
        (outcome.ending != Ending::Hang || *asked_under >= limit).then(|| outcome.clone())
    }

    /// One build, under the full timeout.
    pub fn ask(&mut self, program: &Job) -> Result<Arc<Built>, Halt> {
        self.ask_within(program, self.timeout())
    }

    pub(crate) fn ask_within(&mut self, job: &Job, limit: Duration) -> Result<Arc<Built>, Halt> {
        Ok(self.ask_all(&[job], limit)?.remove(0))
    }

    /// Whether `program` fails in any of as many builds as `tries`.
    pub fn fails_within(&mut self, program: &Job, tries: usize) -> Result<bool, Halt> {
        self.progress.activity = "reproducing";
        for _ in 0..tries {
            if !self.ask_again(program)?.is_success() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Asks whatever was answered before.
    pub(crate) fn ask_again(&mut self, program: &Job) -> Result<Arc<Built>, Halt> {
        self.answers.remove(&key(program));
        self.ask(program)
    }

    /// Asks again, in a new process.
    pub(crate) fn ask_afresh(&mut self, program: &Job) -> Result<Arc<Built>, Halt> {
        if let Some(first) = self.workers.first_mut() {
            first.restart();
        }
        self.ask_again(program)
    }

    pub(crate) fn ask_all(
        &mut self,
        programs: &[&Job],
        limit: Duration,
    ) -> Result<Vec<Arc<Built>>, Halt> {
        loop {
            let known: Vec<_> = programs
                .iter()
                .map(|program| self.known(program, limit))
                .collect();
            let open = programs
                .iter()
                .zip(&known)
                .filter(|(_, known)| known.is_none());
            let open: Vec<&Job> = open.map(|(program, _)| *program).collect();
            if open.is_empty() {
                return Ok(known.into_iter().flatten().collect());
            }
            self.run_round(&open, limit)?;
        }
    }

    /// Gives each worker one of `programs`.
    fn run_round(&mut self, programs: &[&Job], limit: Duration) -> Result<(), Halt> {
        let allowed = limit.min(self.control.time_left()?);
        if self.workers.is_empty() {
            return Err(Halt::WorkersLost(
                self.lost.last().cloned().unwrap_or_default(),
            ));
        }
        (self.control.on_progress)(self.progress);
        let answers: Vec<_> = std::thread::scope(|scope| {
            let jobs = self.workers.iter_mut().zip(programs);
            let threads: Vec<_> = jobs
                .map(|(worker, program)| scope.spawn(move || worker.build(program, allowed)))
                .collect();
            let join = |thread: std::thread::ScopedJoinHandle<_>| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().map(join).collect()
        });
        self.progress.builds += answers.len();
        // A build that was cut short by Ctrl-C or the deadline says nothing about the driver.
        self.control.time_left()?;
        for (index, answer) in answers.into_iter().enumerate().rev() {
            match answer {
                Ok(outcome) => {
                    self.answers
                        .insert(key(programs[index]), (outcome.into(), limit));
                }
                Err(reason) => {
                    self.workers.remove(index);
                    self.lost.push(reason);
                }
            }
        }
        Ok(())
    }
}
