//! Single builds on a warm worker.

use std::time::{Duration, Instant};

use bstr::BString;
use clrr_source::{Built, Job};

use crate::connection::Connection;
use crate::protocol::{Reply, Work};
use crate::{Result, Target};

/// Keeps one driver loaded, and loads it again after a crash or a hang.
pub struct Builder {
    target: Target,
    environment: Vec<(BString, BString)>,
    connection: Connection,
    is_warm: bool,
}

impl Builder {
    /// `environment` is that of the recorded process. Only its safe variables are applied.
    pub fn new(target: &Target, environment: &[(BString, BString)]) -> Result<Builder> {
        Ok(Builder {
            target: target.clone(),
            environment: environment.into(),
            connection: Connection::open(&target.host)?,
            is_warm: false,
        })
    }

    /// Makes the next job run in a fresh process.
    pub fn restart(&mut self) {
        self.is_warm = false;
    }

    /// A crash or a hang is a result. An error says nothing about the driver.
    pub fn build(&mut self, job: &Job, timeout: Duration) -> Result<Built> {
        if !self.is_warm {
            self.connection.start(&self.target, &self.environment)?;
            self.is_warm = true;
        }
        let started = Instant::now();
        self.connection.ask(Work::Build(job.clone()), timeout)?;
        match self.connection.last_reply()? {
            Reply::Built(built) => Ok(built),
            Reply::Died(death) => {
                self.restart();
                Ok(Built {
                    ending: death.ending,
                    log: BString::default(),
                    stderr: death.stderr,
                    elapsed: started.elapsed(),
                })
            }
            _ => Err(self.connection.lost()),
        }
    }
}
