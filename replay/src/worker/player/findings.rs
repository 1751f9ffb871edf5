//! Telling the caller of calls that did not simply succeed twice.

use std::collections::hash_map::Entry;

use clrr_format::api::{Class, Function, Kind, Returns};
use clrr_format::{Call, Handle};
use opencl_sys::CL_SUCCESS;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Player, Skip};
use crate::Result;
use crate::plan::{Finding, Pass, Plan, Status, Tally};
use crate::protocol::Reply;
use crate::worker::Worker;
use clrr_analysis::device_in;

/// What makes calls alike.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Status(Function, Option<u32>, Option<Handle>, [Option<i32>; 2]),
    Unjudged(Function, String),
}

pub struct Findings<'a> {
    worker: &'a Worker,
    plan: &'a Plan,
    pub tally: Tally,
    first_calls: FxHashMap<Likeness, u64>,
    adaptations: FxHashSet<String>,
    /// Whether something already told of explains why an object is missing.
    has_lost_objects: bool,
}

impl<'a> Findings<'a> {
    pub fn new(worker: &'a Worker, plan: &'a Plan) -> Self {
        Findings {
            worker,
            plan,
            tally: Tally::default(),
            first_calls: FxHashMap::default(),
            adaptations: FxHashSet::default(),
            has_lost_objects: matches!(plan.pass, Pass::Builds(_)),
        }
    }

    pub fn tell(&self, finding: Finding) -> Result<()> {
        self.worker.channel.send(&Reply::Found(finding))
    }

    pub fn is_asked_about(&self, call: u64) -> bool {
        self.plan.focus.is_none_or(|focus| focus == call)
    }

    pub fn adapted(&mut self, what: impl Into<String>) -> Result<()> {
        let what = what.into();
        match self.adaptations.insert(what.clone()) {
            true => self.tell(Finding::Adapted(what)),
            false => Ok(()),
        }
    }

    /// Builds and their kernels are each judged alone.
    fn tell_once(&mut self, call: &Call, likeness: Likeness, finding: Finding) -> Result<()> {
        let kind = (call.function.class(), call.function.subject());
        if matches!(
            kind,
            (Class::Build, _) | (Class::Create, Some(Kind::Program))
        ) || (call.function.returns() == Returns::New(Kind::Program) && call.succeeded())
        {
            return self.tell(finding);
        }
        if !self.is_asked_about(call.number) {
            return Ok(());
        }
        match self.first_calls.entry(likeness) {
            Entry::Occupied(first) => *self.tally.repeats.entry(*first.get()).or_insert(1) += 1,
            Entry::Vacant(place) => {
                place.insert(call.number);
                return self.tell(finding);
            }
        }
        Ok(())
    }

    pub fn status(&mut self, call: &Call, here: Option<i32>) -> Result<()> {
        self.tell_status(call, here, None)
    }

    fn tell_status(
        &mut self,
        call: &Call,
        here: Option<i32>,
        reason: Option<String>,
    ) -> Result<()> {
        let (function, query, device) = (call.function, call.query(), device_in(call));
        let status = Status {
            call: call.number,
            function,
            query,
            device,
            recorded: call.status,
            here,
            reason,
        };
        let likeness = Likeness::Status(function, query, device, [call.status, here]);
        self.tell_once(call, likeness, Finding::Status(status))
    }

    pub fn unjudged(&mut self, call: &Call, reason: String) -> Result<()> {
        let likeness = Likeness::Unjudged(call.function, reason.clone());
        let finding = Finding::Unjudged {
            call: call.number,
            function: call.function,
            reason,
        };
        self.tell_once(call, likeness, finding)
    }
}

/// Whether later calls can do without this one.
fn is_dispensable(call: &Call) -> bool {
    let class = call.function.class();
    matches!(class, Class::Query | Class::Retain | Class::Release)
}

impl Player<'_> {
    /// The call failed, here or in the recording, or it is the one call that is asked about.
    #[cold]
    pub(super) fn ended_otherwise(&mut self, call: &Call, status: i32) -> Result<()> {
        self.findings.tally.issued += 1;
        let did_work = call.succeeded() != (status == CL_SUCCESS) && call.status.is_some();
        if did_work && !is_dispensable(call) {
            self.findings.has_lost_objects = true;
            let touches_memory = matches!(call.function.class(), Class::Enqueue | Class::Launch);
            self.is_blind |= call.succeeded() || touches_memory;
        }
        if call.function.class() == Class::Build {
            return Ok(());
        }
        self.findings.status(call, Some(status))
    }

    #[cold]
    pub(super) fn skipped(&mut self, call: &Call, skip: Skip) -> Result<()> {
        let is_routine = call.succeeded() && self.plan.focus != Some(call.number);
        let reason = match skip {
            Skip::Error(error) => return Err(*error),
            Skip::AsRecorded if is_routine || call.status.is_none() => {
                self.findings.tally.issued += 1;
                return Ok(());
            }
            Skip::AsRecorded => {
                self.findings.tally.issued += 1;
                return self.findings.status(call, call.status);
            }
            Skip::LeftOut if is_routine => {
                self.findings.tally.left_out += 1;
                return Ok(());
            }
            Skip::LeftOut => None,
            Skip::Missing if self.findings.has_lost_objects => None,
            Skip::Missing => {
                Some("it was given a handle that is released, unknown or of another kind".into())
            }
            Skip::Unsafe(why) => Some(why.into()),
            Skip::Cannot(why) => Some(why),
        };
        self.findings.tally.left_out += 1;
        if !is_routine {
            return self.findings.tell_status(call, None, reason);
        }
        if is_dispensable(call) {
            return Ok(());
        }
        (self.findings.has_lost_objects, self.is_blind) = (true, true);
        reason.map_or(Ok(()), |reason| self.findings.unjudged(call, reason))
    }

    /// The call is issued, but what it puts in memory is not what the application put there.
    pub(super) fn go_blind(&mut self, call: &Call, reason: &str) -> Result<()> {
        if self.is_blind || !call.succeeded() {
            return Ok(());
        }
        self.is_blind = true;
        self.findings.unjudged(call, reason.into())
    }

    pub(super) fn lack_data(&mut self, call: &Call) -> Result<()> {
        self.go_blind(call, "the trace does not hold its data")
    }
}
