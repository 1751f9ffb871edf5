//! Verdicts on single calls.

use clrr_analysis::{Analysis, RecordedDevice, RunEnd, device_in};
use clrr_format::api::{Class, Function, enum_name};
use clrr_format::{Call, Entry, FailedCalls, ProcessOutline};
use clrr_source::Ending;

use crate::Result;
use crate::plan::{Status, could_be_from_a_kernel};
use crate::report::{CallEnd, CallVerdict, Fate, Verdict};

pub const NOT_REACHED: &str = "a call that it needs failed or was not replayed";

/// The outcome of a call that was in flight when its process ended.
pub fn never_returned(end: RunEnd) -> CallEnd {
    let ending = match end {
        RunEnd::Crashed(signal) => Ending::Signal(signal),
        _ => Ending::Hang,
    };
    CallEnd {
        status: Fate::NeverReturned,
        ..CallEnd::new(ending)
    }
}

pub fn verdict(recorded: &CallEnd, here: &CallEnd) -> Verdict {
    let is_same = match (recorded.ending, here.ending) {
        (Ending::Status(_), _) | (_, Ending::Status(_)) => {
            recorded.signature() == here.signature() && recorded.kernel == here.kernel
        }
        // All that the trace shows is that the call did not return.
        (Ending::Hang, _) => true,
        (recorded, here) => recorded == here,
    };
    match (recorded.is_success(), here.is_success()) {
        (true, true) => Verdict::SameSuccess,
        (true, false) => Verdict::NewFailure,
        (false, true) => Verdict::PassesHere,
        (false, false) if is_same => Verdict::Reproduced,
        (false, false) => Verdict::FailsDifferently,
    }
}

pub fn unjudged(call: u64, function: Function, reason: String) -> CallVerdict {
    CallVerdict {
        call,
        count: 1,
        function: function.name().into(),
        query: None,
        device: None,
        verdict: Verdict::CannotBeJudged,
        recorded: None,
        here: None,
        reason: Some(reason),
        carried_on: false,
    }
}

/// Judges the calls of one process.
pub struct CallJudge<'a> {
    trace: &'a Analysis<'a>,
    process: usize,
    pub outline: &'a ProcessOutline,
}

impl<'a> CallJudge<'a> {
    pub fn of(trace: &'a Analysis<'a>, process: usize) -> Self {
        CallJudge {
            trace,
            process,
            outline: &trace.outline.processes[process],
        }
    }

    pub fn find(&self, number: u64) -> Result<Option<Call>> {
        let mut entries = self.trace.entries_of(self.process)?;
        while let Some(entry) = entries.next_entry()? {
            match entry {
                Entry::Call(call) if call.number == number => return Ok(Some(call.clone())),
                _ => {}
            }
        }
        Ok(None)
    }

    /// For a call that did not return here.
    pub fn died_in(&self, call: &Call, here: CallEnd) -> CallVerdict {
        CallVerdict {
            carried_on: false,
            ..self.judge(&Status::of(call, None, None), Some(here), false)
        }
    }

    /// `is_blind` is whether kernels had run by then without the application's data.
    pub fn judge(&self, status: &Status, here: Option<CallEnd>, is_blind: bool) -> CallVerdict {
        let recorded = status.recorded.map(CallEnd::returned);
        let recorded = recorded.unwrap_or_else(|| never_returned(self.trace.end));
        let mut verdict = here
            .as_ref()
            .map_or(Verdict::CannotBeJudged, |here| verdict(&recorded, here));
        let mut reason = here
            .is_none()
            .then_some(status.reason.as_deref().unwrap_or(NOT_REACHED));
        let runs_kernels = !matches!(status.function.class(), Class::Query | Class::Retain);
        if is_blind
            && runs_kernels
            && status.recorded.is_none_or(could_be_from_a_kernel)
            && !verdict.fails_here()
        {
            verdict = Verdict::CannotBeJudged;
            reason = Some(
                "a kernel may have caused it, and the trace lacks the data. Record with `clrr record --data`",
            );
        }
        let device = status
            .device
            .and_then(|it| RecordedDevice::with_handle(self.outline, it));
        CallVerdict {
            query: status.query.map(query_name),
            device: device.map(|device| device.name()),
            verdict,
            carried_on: !recorded.is_success() && self.was_survived(status),
            recorded: Some(recorded),
            here,
            reason: reason.map(Into::into),
            ..unjudged(status.call, status.function, String::new())
        }
    }

    /// Like calls count as one.
    fn was_survived(&self, status: &Status) -> bool {
        let failures = &self.outline.failures;
        let is_alike = |failure: &&FailedCalls| {
            let first = &failure.first;
            (first.function, first.status, first.query())
                == (status.function, status.recorded, status.query)
                && (first.function.subject().is_none()
                    || device_in(first) == status.device
                    || first.query().is_none())
        };
        let course = self.trace.course(self.process);
        match status.recorded {
            None => !course.of_unfinished().matters,
            Some(_) => failures
                .iter()
                .filter(is_alike)
                .all(|it| !course.of_failed(it).matters),
        }
    }
}

pub fn query_name(query: u32) -> String {
    enum_name(query.into()).map_or(format!("{query:#x}"), Into::into)
}
