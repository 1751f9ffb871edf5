//! Counting calls, and telling the caller of those that did not simply succeed twice.

use std::cell::{Cell, RefCell, RefMut};

use clrr_format::api::{Class, Function, Kind, Returns};
use clrr_format::{Call, Handle};
use opencl_sys::CL_SUCCESS;
use rustc_hash::{FxHashMap, FxHashSet};

use super::skip::{Skip, Tried};
use crate::Result;
use crate::plan::{Finding, PassKind, PlayPlan, Status, Tally};
use crate::protocol::Response;
use crate::worker::channel::Channel;

/// What makes calls alike.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Status(Function, Option<u32>, Option<Handle>, [Option<i32>; 2]),
    Unjudged(Function, String),
}

/// Every part of the player holds it, so it changes behind a shared reference.
pub struct Reporter<'a> {
    channel: &'a Channel,
    plan: &'a PlayPlan,
    tally: RefCell<Tally>,
    first_calls: RefCell<FxHashMap<Likeness, u64>>,
    adaptations: RefCell<FxHashSet<String>>,
    /// Whether something already told of explains why an object is missing.
    has_lost_objects: Cell<bool>,
    /// Whether memory may hold other data than it did for the application.
    pub is_blind: Cell<bool>,
}

/// Whether later calls can do without this one.
fn is_dispensable(call: &Call) -> bool {
    let class = call.function.class();
    matches!(class, Class::Query | Class::Retain | Class::Release)
}

impl<'a> Reporter<'a> {
    pub fn new(channel: &'a Channel, plan: &'a PlayPlan, has_data: bool) -> Self {
        Reporter {
            channel,
            plan,
            tally: RefCell::default(),
            first_calls: RefCell::default(),
            adaptations: RefCell::default(),
            has_lost_objects: matches!(plan.pass, PassKind::Builds(_)).into(),
            is_blind: (!has_data).into(),
        }
    }

    #[inline]
    pub fn tally(&self) -> RefMut<'_, Tally> {
        self.tally.borrow_mut()
    }

    pub fn tell(&self, finding: Finding) -> Result<()> {
        self.channel.send(&Response::Found(finding))
    }

    pub fn adapted(&self, what: impl Into<String>) -> Result<()> {
        let what = what.into();
        match self.adaptations.borrow_mut().insert(what.clone()) {
            true => self.tell(Finding::Adapted(what)),
            false => Ok(()),
        }
    }

    /// Builds and their kernels are each judged alone.
    fn tell_once(&self, call: &Call, likeness: Likeness, finding: Finding) -> Result<()> {
        let is_of_a_build = match call.function.class() {
            Class::Create if call.function.subject() == Some(Kind::Program) => true,
            Class::Build => true,
            _ => call.function.returns() == Returns::New(Kind::Program) && call.succeeded(),
        };
        if !is_of_a_build {
            if !self.plan.is_about(call.number) {
                return Ok(());
            }
            let mut first_calls = self.first_calls.borrow_mut();
            let first = *first_calls.entry(likeness).or_insert(call.number);
            if first != call.number {
                *self.tally().repeats.entry(first).or_insert(1) += 1;
                return Ok(());
            }
        }
        self.tell(finding)
    }

    fn status(&self, call: &Call, here: Option<i32>, reason: Option<String>) -> Result<()> {
        let it = Status::of(call, here, reason);
        let likeness = Likeness::Status(it.function, it.query, it.device, [it.recorded, here]);
        self.tell_once(call, likeness, Finding::Status(it))
    }

    pub fn unjudged(&self, call: &Call, reason: String) -> Result<()> {
        let likeness = Likeness::Unjudged(call.function, reason.clone());
        let finding = Finding::Unjudged(call.number, call.function, reason);
        self.tell_once(call, likeness, finding)
    }

    #[inline]
    pub fn ended(&self, call: &Call, here: Tried<i32>) -> Result<()> {
        let is_routine = call.succeeded() && self.plan.focus != Some(call.number);
        match here {
            Ok(CL_SUCCESS) if is_routine => self.tally().issued += 1,
            Err(Skip::AsRecorded) if is_routine || call.status.is_none() => {
                self.tally().issued += 1
            }
            Err(Skip::LeftOut) if is_routine => self.tally().left_out += 1,
            Ok(status) => return self.ended_otherwise(call, status),
            Err(skip) => return self.skipped(call, skip, is_routine),
        }
        Ok(())
    }

    /// The call failed, here or in the recording, or it is the one call that is asked about.
    #[cold]
    fn ended_otherwise(&self, call: &Call, status: i32) -> Result<()> {
        self.tally().issued += 1;
        let did_work = call.succeeded() != (status == CL_SUCCESS) && call.status.is_some();
        if did_work && !is_dispensable(call) {
            self.has_lost_objects.set(true);
            let touches_memory = matches!(call.function.class(), Class::Enqueue | Class::Launch);
            self.is_blind
                .update(|was| was || call.succeeded() || touches_memory);
        }
        match call.function.class() {
            Class::Build => Ok(()),
            _ => self.status(call, Some(status), None),
        }
    }

    #[cold]
    fn skipped(&self, call: &Call, skip: Skip, is_routine: bool) -> Result<()> {
        let reason = match skip {
            Skip::Error(error) => return Err(*error),
            Skip::AsRecorded => {
                self.tally().issued += 1;
                return self.status(call, call.status, None);
            }
            Skip::LeftOut => None,
            Skip::Missing if self.has_lost_objects.get() => None,
            Skip::Missing => {
                Some("it was given a handle that is released, unknown or of another kind".into())
            }
            Skip::Unsafe(why) => Some(why.into()),
            Skip::Cannot(why) => Some(why),
        };
        self.tally().left_out += 1;
        if !is_routine {
            return self.status(call, None, reason);
        }
        if is_dispensable(call) {
            return Ok(());
        }
        self.has_lost_objects.set(true);
        self.is_blind.set(true);
        reason.map_or(Ok(()), |reason| self.unjudged(call, reason))
    }

    /// The call is issued, but what it puts in memory is not what the application put there.
    pub fn go_blind(&self, call: &Call, reason: &str) -> Result<()> {
        if !call.succeeded() || self.is_blind.replace(true) {
            return Ok(());
        }
        self.unjudged(call, reason.into())
    }

    pub fn lack_data(&self, call: &Call) -> Result<()> {
        self.go_blind(call, "the trace does not hold its data")
    }
}
