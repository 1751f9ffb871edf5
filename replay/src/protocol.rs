//! The messages between the caller, the keeper and the worker. None assumes a shared file system.

use std::io::{self, Read, Write};
use std::time::Duration;

use bstr::BString;
use clrr_format::{Description, codec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::compare::Element;
use crate::plan::{Death, Finding, Launched, PlayPlan, StepOrder, Tally};
use crate::report::Argument;
use crate::{Built, Driver, Error, Job};

/// The keeper's first line. The number after the version counts changes to these messages.
pub const GREETING: &str = concat!("clrr worker ", env!("CARGO_PKG_VERSION"), "/2");
pub const GREETING_START: &str = "clrr worker ";

const LONGEST_MESSAGE: usize = 120 << 20;

/// From the caller to the keeper.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Answered by [`Response::Drivers`].
    Installed,
    /// Appends to the keeper's own copy of the trace. Not answered.
    TracePiece(BString),
    /// Replaces the worker. Answered by [`Response::Devices`].
    Start(Startup),
    /// `timeout` bounds each driver call.
    Work { work: Work, timeout: Duration },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Startup {
    pub driver: Driver,
    /// The position of the device among those of the driver.
    pub device: usize,
    /// Variables of the recorded process. The keeper picks the safe ones.
    pub environment: Vec<(BString, BString)>,
    /// The trace's path on the keeper's machine, if it is not sent in pieces.
    pub trace: Option<BString>,
    pub rights: Rights,
}

/// What a worker may do.
#[derive(Clone, Serialize, Deserialize)]
pub enum Rights {
    /// All that its user may.
    Full,
    /// No more than the driver that is made of these libraries needs.
    Confined(Vec<BString>),
}

/// The keeper's first message to a worker. Each later one is a [`Work`].
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub start: Startup,
    pub scratch: BString,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    /// Answered by [`Response::Built`].
    Build(Job),
    /// Answered by findings, then by [`Response::Launched`] or [`Response::Played`].
    Play(Box<PlayPlan>),
    Step(StepOrder),
}

#[derive(Serialize, Deserialize)]
pub enum Response {
    Drivers(Vec<Driver>),
    Devices(Loaded),
    Built(Built),
    /// More follows.
    Found(Finding),
    Played(Tally),
    Launched(Box<Launched>),
    Described(Argument, Element),
    Bytes(BString),
    /// The number of the call in flight. More follows.
    Progress(u64),
    Died(Death),
    DriverError(String),
    ConfinementError(String),
    Unable(String),
}

impl From<Error> for Response {
    fn from(error: Error) -> Response {
        match error {
            Error::Driver(why) => Response::DriverError(why),
            Error::Confinement(why) => Response::ConfinementError(why),
            other => Response::Unable(other.to_string()),
        }
    }
}

impl Response {
    /// Whether the worker now waits for the caller.
    pub fn is_last(&self) -> bool {
        !matches!(self, Response::Progress(_) | Response::Found(_))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Loaded {
    /// The platform and the device, for each device of the driver.
    pub devices: Vec<(Description, Description)>,
    pub libraries: Vec<BString>,
}

pub fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = codec::encode(message);
    check_length(bytes.len())?;
    out.write_all(&(bytes.len() as u32).to_le_bytes())?;
    out.write_all(&bytes)?;
    out.flush()
}

pub fn receive<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let mut bytes = vec![0; check_length(u32::from_le_bytes(length) as usize)?];
    input.read_exact(&mut bytes)?;
    codec::decode(&bytes).map_err(io::Error::other)
}

fn check_length(length: usize) -> io::Result<usize> {
    if length > LONGEST_MESSAGE {
        let why = format!("a worker takes at most {LONGEST_MESSAGE} bytes at once, not {length}");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
    }
    Ok(length)
}
