//! Single builds on a warm worker.

use std::time::{Duration, Instant};

use bstr::{BString, ByteSlice};
use clrr_source::{Build, Built, Ending, Job};

use crate::confine::denial;
use crate::connection::Connection;
use crate::protocol::{Response, Work};
use crate::{Error, Result, Target};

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
        let built = match self.connection.last_reply()? {
            Response::Built(built) => built,
            Response::Died(death) => {
                self.restart();
                Built {
                    ending: death.ending,
                    log: BString::default(),
                    stderr: death.stderr,
                    elapsed: started.elapsed(),
                }
            }
            _ => return Err(self.connection.lost()),
        };
        let is_quoted = |words: &str| {
            let has = |unit: &Build| unit.files().any(|file| unit.text(file).contains_str(words));
            job.units.iter().any(has)
        };
        let is_suspect = built.ending != Ending::SUCCESS && !self.target.host.is_trusting;
        match denial([&built.log, &built.stderr], is_quoted).filter(|_| is_suspect) {
            Some(why) => Err(Error::Confinement(why)),
            None => Ok(built),
        }
    }
}
