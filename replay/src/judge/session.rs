//! One pass of one worker over one process.

use clrr_analysis::RecordedDevice;

use super::request::Replay;
use crate::connection::Connection;
use crate::plan::{
    Edits, Finding, LONGEST_TIMEOUT, PassEnd, PassKind, PlayPlan, Played, StepOrder,
};
use crate::protocol::{Response, Work};
use crate::{Result, Target};

/// A target with the trace at hand.
pub struct Session<'a> {
    pub replay: &'a Replay<'a>,
    pub target: &'a Target,
    connection: Connection,
    /// What the current pass has found so far.
    pub findings: Vec<Finding>,
}

impl<'a> Session<'a> {
    pub fn open(replay: &'a Replay, target: &'a Target) -> Result<Self> {
        let mut connection = Connection::open(&target.host)?;
        connection.share_trace(replay.path)?;
        Ok(Session {
            replay,
            target,
            connection,
            findings: Vec::new(),
        })
    }

    pub fn plan(&self, process: usize, pass: PassKind, edits: &Edits) -> PlayPlan {
        let recorded = RecordedDevice::of_process(self.replay.trace, process);
        let replay = self.replay;
        PlayPlan {
            process,
            device: recorded.map(|it| it.handle).unwrap_or_default(),
            is_same_device: recorded.is_some_and(|it| it.name() == self.target.name()),
            pass,
            until: replay.last_call(),
            focus: replay.call,
            launches_end: u64::MAX,
            has_timeout: replay.timeout.is_some(),
            edits: edits.clone(),
            tolerance: replay.tolerance,
        }
    }

    /// Starts a fresh worker on the plan, and lets it run to its end or to a launch.
    pub fn begin(&mut self, plan: &PlayPlan) -> Result<Response> {
        self.findings.clear();
        let environment = &self.replay.trace.processes()[plan.process].environment;
        self.connection.start(self.target, environment)?;
        self.ask(Work::Play(plan.clone().into()))
    }

    /// For a pass that does not step.
    pub fn play(&mut self, plan: &PlayPlan) -> Result<Played> {
        let end = match self.begin(plan)? {
            Response::Played(tally) => PassEnd::Finished(tally),
            Response::Died(death) => PassEnd::Died(death),
            _ => return Err(self.connection.lost()),
        };
        Ok(Played {
            process: plan.process,
            findings: std::mem::take(&mut self.findings),
            end,
        })
    }

    /// Asks a worker that stands at a launch.
    pub fn step(&mut self, step: StepOrder) -> Result<Response> {
        self.ask(Work::Step(step))
    }

    fn ask(&mut self, work: Work) -> Result<Response> {
        let timeout = self.replay.timeout.unwrap_or(LONGEST_TIMEOUT);
        self.connection.ask(work, timeout)?;
        loop {
            match self.connection.receive()? {
                Response::Progress(call) => (self.replay.on_progress)(self.target, call),
                Response::Found(finding) => self.findings.push(finding),
                Response::Launched(launched) => {
                    (self.replay.on_progress)(self.target, launched.call);
                    return Ok(Response::Launched(launched));
                }
                last => return Ok(last),
            }
        }
    }

    /// Whether a launch of this pass ran on other data than the application's.
    pub fn has_run_blind(&self) -> bool {
        self.findings.iter().any(|it| it.blind_launch().is_some())
    }
}
