//! One trace under investigation, and replaying it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use clrr_analysis::Analysis;
use clrr_replay::report::ReplayReport;
use clrr_replay::{Edits, Replay, Target};

use crate::error::require;
use crate::{Error, Observer, Progress, Result, Silent, proof};

#[derive(Clone)]
pub struct Investigation<'a> {
    pub trace: &'a Analysis<'a>,
    /// Where the trace was opened from. Workers open it again.
    pub path: &'a Path,
    /// After how long a call is a hang. With none, a minute, or more if the recording was slow too.
    pub timeout: Option<Duration>,
    /// The relative error that floating-point results may have. With none, each type has its own.
    pub tolerance: Option<f64>,
    pub observer: Arc<dyn Observer>,
}

/// What to replay. The default is all of the trace, as it was recorded.
#[derive(Clone, Default)]
pub struct Scope {
    /// The one call to judge.
    pub call: Option<u64>,
    /// The last call to issue.
    pub until: Option<u64>,
    pub edits: Edits,
    /// Run launch by launch, even if no read-back gives cause to.
    pub steps: bool,
}

impl Scope {
    /// Fails if the trace has no such calls, or nothing to step through.
    pub fn check(&self, trace: &Analysis) -> Result<()> {
        let calls = trace.outline.calls();
        for number in [self.call, self.until].into_iter().flatten() {
            require(
                (1..=calls).contains(&number),
                format_args!(
                    "there is no call {number}: the trace has {calls}, which `clrr dump` lists"
                ),
            )?;
        }
        require(
            self.call <= self.until.or(self.call),
            "--call lies after --until",
        )?;
        let lacks_data = "--step needs a trace with data; record with `clrr record --data`";
        require(!self.steps || trace.has_data(), lacks_data)?;
        let why = "the trace holds no OpenCL call, so there is nothing to replay";
        (calls > 0)
            .then_some(())
            .ok_or(Error::Unjudgeable(why.into()))
    }
}

impl<'a> Investigation<'a> {
    pub fn new(trace: &'a Analysis, path: &'a Path) -> Self {
        Investigation {
            trace,
            path,
            timeout: None,
            tolerance: None,
            observer: Arc::new(Silent),
        }
    }

    /// Re-issues the calls on each target, compares them with the recording, and tries to prove
    /// the likely cause of a build that fails again.
    pub fn replay(&self, targets: &[Target], scope: &Scope) -> Result<ReplayReport> {
        scope.check(self.trace)?;
        self.with_replay(scope, |replay| {
            let mut report = replay.run(targets)?;
            proof::prove_causes(replay, targets, &mut report)?;
            Ok(report)
        })
    }

    pub(crate) fn with_replay<T>(&self, scope: &Scope, work: impl FnOnce(&Replay) -> T) -> T {
        work(&Replay {
            trace: self.trace,
            path: self.path,
            timeout: self.timeout,
            call: scope.call,
            until: scope.until,
            edits: scope.edits.clone(),
            tolerance: self.tolerance,
            always_steps: scope.steps,
            on_progress: &|target, call| self.observer.progress(Progress::Replaying(target, call)),
        })
    }
}
