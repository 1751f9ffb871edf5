//! Gives the search its workers.

use std::time::Duration;

use bstr::BString;
use clrr_bisect::{Compiler, Control, Oracle};
use clrr_replay::{Builder, Target};
use clrr_source::{Built, Job};

/// The search has few builds at a time that do not depend on each other.
const MOST_USEFUL_JOBS: usize = 8;

pub struct Workers<'a> {
    /// In the order that the user gave.
    pub targets: &'a [Target],
    pub environment: &'a [(BString, BString)],
    pub jobs: Option<usize>,
    pub control: Control,
}

impl Workers<'_> {
    /// Workers spread over each machine that has the same driver and device as `target`.
    pub fn pool(&self, target: &Target) -> Oracle {
        let is_twin = |other: &&Target| other.host != target.host && other.name() == target.name();
        let machines: Vec<&Target> = [target]
            .into_iter()
            .chain(self.targets.iter().filter(is_twin))
            .collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self
            .jobs
            .unwrap_or(cores.min(MOST_USEFUL_JOBS).max(machines.len()));
        let workers = machines
            .into_iter()
            .cycle()
            .take(jobs)
            .map(|target| self.worker(target));
        Oracle::new(workers.collect(), self.control.clone())
    }

    /// One worker, whose builds the progress line leaves out.
    pub fn single(&self, target: &Target) -> Oracle {
        let on_progress = Control::default().on_progress;
        Oracle::new(
            vec![self.worker(target)],
            Control {
                on_progress,
                ..self.control.clone()
            },
        )
    }

    fn worker(&self, target: &Target) -> Box<dyn Compiler> {
        Box::new(Worker {
            target: target.clone(),
            environment: self.environment.into(),
            builder: None,
        })
    }
}

/// Starts no process until it is given a job.
struct Worker {
    target: Target,
    environment: Vec<(BString, BString)>,
    builder: Option<Builder>,
}

impl Worker {
    fn builder(&mut self) -> clrr_replay::Result<&mut Builder> {
        let builder = self
            .builder
            .take()
            .map_or_else(|| Builder::new(&self.target, &self.environment), Ok)?;
        Ok(self.builder.insert(builder))
    }
}

impl Compiler for Worker {
    fn build(&mut self, job: &Job, limit: Duration) -> Result<Built, String> {
        let built = self.builder().and_then(|builder| builder.build(job, limit));
        built.map_err(|error| error.to_string())
    }

    fn restart(&mut self) {
        self.builder.iter_mut().for_each(Builder::restart);
    }
}
