//! What is put to a driver, and what it answers.

use std::time::Duration;

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::options::Options;
use crate::{Build, Ending, Signature};

/// The calls that turn a job's units into a program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Steps {
    /// `clBuildProgram`.
    #[default]
    Build,
    /// `clCompileProgram`.
    Compile,
    /// `clCompileProgram` for each unit, then `clLinkProgram` with these options.
    Link(BString),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    /// Never empty. Only a link has more than one.
    pub units: Vec<Build>,
    pub steps: Steps,
    /// A kernel to create from the program.
    pub kernel: Option<BString>,
}

/// How a job's first failing call ended, or else its last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    pub ending: Ending,
    /// With recorded paths, and with what the driver said through the context callback.
    pub log: BString,
    pub stderr: BString,
    pub elapsed: Duration,
}

impl Built {
    /// An answer that took no time and printed nothing.
    pub fn of(ending: Ending, log: impl Into<BString>) -> Self {
        Self {
            ending,
            log: log.into(),
            stderr: BString::default(),
            elapsed: Duration::ZERO,
        }
    }

    pub fn is_success(&self) -> bool {
        self.ending == Ending::SUCCESS
    }

    pub fn signature(&self) -> Signature {
        Signature::new(self.ending, &self.log, &self.stderr)
    }
}

impl Job {
    pub fn of(build: Build) -> Self {
        Self {
            units: vec![build],
            ..Self::default()
        }
    }

    /// The bytes in all sources and headers.
    pub fn size(&self) -> usize {
        self.units.iter().map(Build::size).sum()
    }

    /// The options of each unit, then those of the link.
    pub fn option_strings(&self) -> Vec<&BString> {
        let link = match &self.steps {
            Steps::Link(options) => Some(options),
            _ => None,
        };
        self.units
            .iter()
            .map(|unit| &unit.options)
            .chain(link)
            .collect()
    }

    /// `slot` is an index into [`Job::option_strings`].
    pub fn options(&self, slot: usize) -> Options {
        Options::parse(self.option_strings()[slot])
    }

    pub fn with_options(&self, slot: usize, options: &Options) -> Self {
        let mut changed = self.clone();
        match changed.units.get_mut(slot) {
            Some(unit) => unit.options = options.join(),
            None => changed.steps = Steps::Link(options.join()),
        }
        changed
    }

    pub fn with_unit(&self, index: usize, unit: Build) -> Self {
        let mut changed = self.clone();
        changed.units[index] = unit;
        changed
    }

    /// Each unit as it is written to a folder.
    pub fn portable(&self) -> Self {
        Self {
            units: self.units.iter().map(Build::portable).collect(),
            ..self.clone()
        }
    }
}
