//! What stands out in a trace. Sealing stores it, so that a summary need not read every call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::entries::{Entries, Records};
use super::footprint::{Budget, Footprint};
use crate::api::{Class, Function, Keep, Kind, Returns, Role};
use crate::{Call, Description, Entry, Gap, Handle, Note, Noted, Result, limits};

/// How many kernel creations, and how many messages, of one process are listed.
const LISTED: usize = 10_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// One for each of [`crate::Trace::processes`].
    pub processes: Vec<ProcessOutline>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FunctionStats {
    pub calls: u64,
    pub errors: u64,
    pub ticks: u64,
}

/// Calls that failed alike: one function, one status, one query, one object if it is a device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedCalls {
    pub first: Call,
    pub count: u64,
    /// The number of the last of them.
    pub last: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProcessOutline {
    /// Its calls are numbered from one more than this.
    pub calls_before: u64,
    pub calls: u64,
    pub threads: u32,
    /// When its last call ended.
    pub end_time: u64,
    pub functions: BTreeMap<Function, FunctionStats>,
    /// In order: builds, the creation of contexts, programs and kernels, and fetched addresses.
    pub landmarks: Vec<Call>,
    /// In order of their first calls.
    pub failures: Vec<FailedCalls>,
    /// The calls that never returned.
    pub unfinished: Vec<Call>,
    /// The number of the last call that got on with the job, as queries and releases do not.
    pub last_progress: u64,
    /// All but those about single transfers and launches. Late inputs are here, for replay.
    pub notes: Vec<Noted>,
    pub gaps: Vec<Gap>,
}

impl Outline {
    pub(super) fn budget() -> Budget {
        Budget::new(limits::HELD, "builds, failures and notes")
    }

    pub(super) fn of(records: Records) -> Result<Outline> {
        let (mut budget, mut calls) = (Outline::budget(), 0);
        let processes = (0..records.streams.len()).map(|process| {
            let entries = Entries::new(records, process..process + 1, calls);
            ProcessOutline::of(entries, &mut calls, &mut budget)
        });
        let processes = processes.collect::<Result<_>>()?;
        Ok(Outline { processes })
    }

    /// Checks the texts other than those of builds, which [`crate::Trace::builds`] does.
    pub(super) fn check_texts(&self, mut budget: Budget) -> Result<()> {
        for process in &self.processes {
            let failed = process.failures.iter().map(|failure| &failure.first);
            let calls = process
                .landmarks
                .iter()
                .chain(failed)
                .chain(&process.unfinished);
            for call in calls.filter(|call| call.function.class() != Class::Build) {
                if let Some(position) = call.function.position_of(Role::Text) {
                    budget.spend_on_text(call.arg(position))?;
                }
            }
            for noted in &process.notes {
                if let Note::Message(text) = &noted.note {
                    budget.spend_on_text(text)?;
                }
            }
        }
        Ok(())
    }

    /// Whether a stored outline can be that of so many processes and bytes of records.
    pub(super) fn fits(&self, processes: usize, bytes: u64) -> bool {
        let count = |calls: u64, process: &ProcessOutline| {
            let end = calls.checked_add(process.calls)?;
            (process.calls_before == calls && end <= bytes).then_some(end)
        };
        self.processes.len() == processes && self.processes.iter().try_fold(0, count).is_some()
    }

    pub fn calls(&self) -> u64 {
        self.processes
            .iter()
            .fold(0, |sum, process| process.calls.saturating_add(sum))
    }

    /// The position of the process that made the call with this number.
    pub fn process_of(&self, call: u64) -> Option<usize> {
        let ends_before = |process: &ProcessOutline| process.calls_before + process.calls < call;
        let position = self.processes.partition_point(ends_before);
        (call > 0 && position < self.processes.len()).then_some(position)
    }
}

impl ProcessOutline {
    /// `calls` counts those of the processes so far.
    pub(super) fn of(mut entries: Entries, calls: &mut u64, budget: &mut Budget) -> Result<Self> {
        let mut gatherer = Gatherer::default();
        while let Some(entry) = entries.next_entry()? {
            if gatherer.add(entry) {
                budget.spend(match entry {
                    Entry::Call(call) => call.footprint(),
                    Entry::Note(noted) => noted.footprint(),
                    Entry::Gap(gap) => size_of_val(gap),
                })?;
            }
        }
        Ok(gatherer.finish(calls))
    }

    fn described(&self, kind: Kind) -> impl Iterator<Item = &Description> {
        self.notes
            .iter()
            .filter_map(move |noted| match &noted.note {
                Note::Described(description) | Note::PartlyDescribed(description)
                    if description.handle.kind() == Some(kind) =>
                {
                    Some(description)
                }
                _ => None,
            })
    }

    pub fn platforms(&self) -> impl Iterator<Item = &Description> {
        self.described(Kind::Platform)
    }

    /// Every device that the process could see, used or not, and its sub-devices.
    pub fn devices(&self) -> impl Iterator<Item = &Description> {
        self.described(Kind::Device)
    }

    pub fn description(&self, handle: Handle) -> Option<&Description> {
        let mut all = self.notes.iter().flat_map(|it| it.note.descriptions());
        all.find(|description| description.handle == handle)
    }

    /// The platforms of which more is to be known: their own answers, their devices or those devices' answers.
    pub fn partly_described(&self) -> impl Iterator<Item = &Description> {
        self.platforms().filter(|platform| {
            self.notes.iter().any(|noted| {
                matches!(&noted.note, Note::PartlyDescribed(it) if [it.handle, it.platform].contains(&platform.handle))
            })
        })
    }

    pub fn is_mimicked(&self) -> bool {
        self.notes
            .iter()
            .any(|it| matches!(it.note, Note::Mimicked(_)))
    }

    /// Under `clrr mimic`, the device that did the work. The application did not see it.
    pub fn local_device(&self) -> Option<&Description> {
        self.notes.iter().find_map(|noted| match &noted.note {
            Note::Mimicked(Some(local)) => Some(&local[1]),
            _ => None,
        })
    }

    /// The device that really did what the application gave to `device`. Null if none did.
    pub fn working_for(&self, device: Handle) -> Handle {
        match self.is_mimicked() {
            true => self.local_device().map_or(Handle::NULL, |it| it.handle),
            false => device,
        }
    }

    pub fn has_launches(&self) -> bool {
        self.functions
            .keys()
            .any(|function| function.class() == Class::Launch)
    }
}

#[derive(Default)]
struct Gatherer {
    outline: ProcessOutline,
    /// By function, as a look-up in the map would cost more than reading the call.
    stats: Vec<FunctionStats>,
    failures: BTreeMap<(Function, i32, Option<u32>, Handle), usize>,
    listed_calls: usize,
    messages: usize,
    /// The position among the notes of each platform's and device's description.
    described: BTreeMap<Handle, usize>,
}

impl Gatherer {
    /// Returns whether the entry is now held.
    #[inline]
    fn add(&mut self, entry: Entry) -> bool {
        match entry {
            Entry::Call(call) => return self.add_call(call),
            Entry::Gap(gap) => self.outline.gaps.push(gap.clone()),
            Entry::Note(noted) => {
                match noted.note {
                    Note::EventReached { .. }
                    | Note::KernelTime { .. }
                    | Note::Data {
                        is_input: false, ..
                    } => return false,
                    Note::Message(_) | Note::KernelName { .. } if !has_room(&mut self.messages) => {
                        return false;
                    }
                    Note::Described(ref it) | Note::PartlyDescribed(ref it) => {
                        self.add_description(it.handle, noted)
                    }
                    _ => self.outline.notes.push(noted.clone()),
                };
            }
        }
        true
    }

    /// The first description of an object gives its place, and the last of the fullest its answers.
    fn add_description(&mut self, handle: Handle, noted: &Noted) {
        let notes = &mut self.outline.notes;
        let position = *self.described.entry(handle).or_insert(notes.len());
        match (notes.get_mut(position).map(|it| &mut it.note), &noted.note) {
            (Some(Note::Described(_)), Note::PartlyDescribed(_)) => {}
            (Some(earlier), later) => *earlier = later.clone(),
            (None, _) => notes.push(noted.clone()),
        }
    }

    #[inline]
    fn add_call(&mut self, call: &Call) -> bool {
        let (outline, function) = (&mut self.outline, call.function);
        outline.calls += 1;
        outline.threads = outline.threads.max(call.thread);
        outline.end_time = outline
            .end_time
            .max(call.time.saturating_add(call.duration));
        if self.stats.is_empty() {
            self.stats = vec![FunctionStats::default(); Function::ALL.len()];
        }
        let stats = &mut self.stats[function as usize];
        stats.calls += 1;
        stats.ticks = stats.ticks.saturating_add(call.duration);

        let mut is_held = match (function.keep(), function.returns()) {
            (Keep::Newest, _) => false,
            (Keep::Always, _) => true,
            (_, Returns::New(Kind::Kernel) | Returns::Address) => has_room(&mut self.listed_calls),
            _ => function == Function::clCreateKernelsInProgram && has_room(&mut self.listed_calls),
        };
        if is_held {
            outline.landmarks.push(call.clone());
        }
        match call.status {
            Some(0)
                if matches!(
                    function.class(),
                    Class::Query | Class::Retain | Class::Release | Class::Wait
                ) => {}
            Some(0) => outline.last_progress = call.number,
            Some(status) => {
                stats.errors += 1;
                is_held |= self.add_failure(call, status);
            }
            None => {
                outline.unfinished.push(call.clone());
                is_held = true;
            }
        }
        is_held
    }

    fn add_failure(&mut self, call: &Call, status: i32) -> bool {
        let subject = call.arg(0).handle();
        let subject = if matches!(subject.kind(), Some(Kind::Platform | Kind::Device)) {
            subject
        } else {
            Handle::NULL
        };
        let failures = &mut self.outline.failures;
        let index = *self
            .failures
            .entry((call.function, status, call.query(), subject))
            .or_insert(failures.len());
        let is_new = index == failures.len();
        if is_new {
            failures.push(FailedCalls {
                first: call.clone(),
                count: 0,
                last: 0,
            });
        }
        failures[index].count += 1;
        failures[index].last = call.number;
        is_new
    }

    fn finish(mut self, calls: &mut u64) -> ProcessOutline {
        self.outline.calls_before = *calls;
        *calls += self.outline.calls;
        self.outline.functions = Function::ALL
            .iter()
            .copied()
            .zip(self.stats)
            .filter(|(_, stats)| stats.calls > 0)
            .collect();
        self.outline
    }
}

fn has_room(listed: &mut usize) -> bool {
    *listed += 1;
    *listed <= LISTED
}
