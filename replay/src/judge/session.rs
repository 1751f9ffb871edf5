//! One pass of one worker over one process.

use std::time::Duration;

use clrr_analysis::RecordedDevice;

use super::request::Replay;
use crate::connection::Connection;
use crate::plan::{Edits, Finding, LONGEST_TIMEOUT, Launched, Pass, PassEnd, Plan, Played, Step};
use crate::protocol::{Reply, Work};
use crate::{Result, Target};

/// A target with the trace at hand.
pub struct Session<'a> {
    pub replay: &'a Replay<'a>,
    pub target: &'a Target,
    connection: Connection,
    /// What the current pass has found so far.
    pub findings: Vec<Finding>,
}

/// Why a worker is waiting for the caller.
pub enum Pause {
    End(PassEnd),
    Launched(Box<Launched>),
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

    fn timeout(&self) -> Duration {
        self.replay.timeout.unwrap_or(LONGEST_TIMEOUT)
    }

    pub fn plan(&self, process: usize, pass: Pass, edits: &Edits) -> Plan {
        let recorded = RecordedDevice::of_process(self.replay.trace, process);
        let replay = self.replay;
        Plan {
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

    /// Starts a fresh worker on the plan.
    pub fn begin(&mut self, plan: &Plan) -> Result<Pause> {
        self.findings.clear();
        let environment = &self.replay.trace.processes()[plan.process].environment;
        self.connection.start(self.target, environment)?;
        self.connection
            .ask(Work::Play(plan.clone().into()), self.timeout())?;
        self.pause()
    }

    /// For a pass that does not step.
    pub fn play(&mut self, plan: &Plan) -> Result<Played> {
        match self.begin(plan)? {
            Pause::End(end) => Ok(Played {
                process: plan.process,
                findings: std::mem::take(&mut self.findings),
                end,
            }),
            Pause::Launched(_) => Err(self.connection.lost()),
        }
    }

    pub fn next_launch(&mut self) -> Result<Pause> {
        self.connection
            .ask(Work::Step(Step::Next), self.timeout())?;
        self.pause()
    }

    /// Asks a worker that stands at a launch.
    pub fn ask(&mut self, step: Step) -> Result<Reply> {
        self.connection.ask(Work::Step(step), self.timeout())?;
        self.connection.last_reply()
    }

    fn pause(&mut self) -> Result<Pause> {
        loop {
            match self.connection.receive()? {
                Reply::Progress(call) => (self.replay.on_progress)(self.target, call),
                Reply::Found(finding) => self.findings.push(finding),
                Reply::Played(tally) => return Ok(Pause::End(PassEnd::Finished(tally))),
                Reply::Died(death) => return Ok(Pause::End(PassEnd::Died(death))),
                Reply::Launched(launched) => {
                    (self.replay.on_progress)(self.target, launched.call);
                    return Ok(Pause::Launched(launched));
                }
                _ => return Err(self.connection.lost()),
            }
        }
    }

    /// Whether a launch of this pass ran on other data than the application's.
    pub fn has_run_blind(&self) -> bool {
        self.findings.iter().any(|it| it.blind_launch().is_some())
    }
}
