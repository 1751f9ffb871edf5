//! What a worker is told to replay, and what it tells of that.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bstr::BString;
use clrr_analysis::device_in;
use clrr_format::api::Function;
use clrr_format::{Call, Handle};
use clrr_source::{Build, Built, Ending};
use opencl_sys::*;
use serde::{Deserialize, Serialize};

use crate::report::{Divergence, FirstNan, HostNan, KernelTime, ReadBacks, WrongReadBack};

/// How long a call may take, unless the user says otherwise or the recording was slow too.
pub const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
/// No recorded time earns a call more than this.
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);

/// Changes to the recorded builds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Edits {
    /// In place of the options of the source builds of these calls.
    pub options: BTreeMap<u64, BString>,
    /// In place of the builds of these calls.
    pub builds: BTreeMap<u64, Build>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.options.is_empty() && self.builds.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayPlan {
    pub process: usize,
    /// The recorded device whose answers are compared.
    pub device: Handle,
    /// Whether the device here has that one's name and driver version.
    pub is_same_device: bool,
    pub pass: PassKind,
    /// The last call to issue.
    pub until: u64,
    /// The one call to tell of.
    pub focus: Option<u64>,
    /// Launches from this call on are left out.
    pub launches_end: u64,
    /// Whether the user's timeout holds for every call.
    pub has_timeout: bool,
    pub edits: Edits,
    pub tolerance: Option<f64>,
}

impl PlayPlan {
    pub(crate) fn is_about(&self, call: u64) -> bool {
        self.focus.is_none_or(|focus| focus == call)
    }

    /// In milliseconds; 0 leaves it to the keeper's timeout.
    pub(crate) fn usual_patience(&self) -> u64 {
        match self.has_timeout {
            true => 0,
            false => USUAL_TIMEOUT.as_millis() as u64,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PassKind {
    /// These builds, and what they need.
    Builds(BTreeSet<u64>),
    /// Every call, with fresh memory zeroed. Read-backs that differ are kept as suspects.
    First,
    /// Every call again, with fresh memory poisoned, to judge the suspects.
    Second,
    /// Stops after each launch. With `reruns`, runs each twice from the same inputs.
    Step { reruns: bool },
}

impl PassKind {
    pub fn is_step(&self) -> bool {
        matches!(self, PassKind::Step { .. })
    }
}

/// Sent as it is found, so that a crash loses none. Of like calls, only the first is sent.
#[derive(Debug, Serialize, Deserialize)]
pub enum Finding {
    Built {
        call: u64,
        built: Built,
    },
    /// A call that failed in the recording or here.
    Status(Status),
    /// With the reason.
    Unjudged(u64, Function, String),
    Answer(OtherAnswer),
    Adapted(String),
    /// This launch, and each later one, runs on other data than the application's.
    Blind(u64),
    /// This call's read-back differs from the recording.
    Suspect(u64),
    Wrong(WrongReadBack),
    HostNan(HostNan),
    /// All of this read-back is still the fill, although a launch was given its memory.
    Untouched(u64, Function),
    /// A read-back holds a NaN.
    Nan,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub call: u64,
    pub function: Function,
    pub query: Option<u32>,
    pub device: Option<Handle>,
    /// `None` if it never returned.
    pub recorded: Option<i32>,
    /// `None` if it was not issued.
    pub here: Option<i32>,
    /// Why not, unless an earlier finding tells.
    pub reason: Option<String>,
}

/// The first answer to a query that differs from the recorded one.
#[derive(Debug, Serialize, Deserialize)]
pub struct OtherAnswer {
    pub query: u32,
    pub recorded: BString,
    pub here: Result<BString, i32>,
}

impl Status {
    pub fn of(call: &Call, here: Option<i32>, reason: Option<String>) -> Status {
        Status {
            call: call.number,
            function: call.function,
            query: call.query(),
            device: device_in(call),
            recorded: call.status,
            here,
            reason,
        }
    }
}

impl Finding {
    /// The call that it is a verdict on.
    pub fn call(&self) -> Option<u64> {
        match self {
            Finding::Built { call, .. } | Finding::Unjudged(call, ..) => Some(*call),
            Finding::Status(status) => Some(status.call),
            _ => None,
        }
    }

    pub fn blind_launch(&self) -> Option<u64> {
        match self {
            Finding::Blind(call) => Some(*call),
            _ => None,
        }
    }

    pub fn suspect(&self) -> Option<u64> {
        match self {
            Finding::Suspect(call) => Some(*call),
            _ => None,
        }
    }
}

/// What a replay that reached its end counted.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub issued: u64,
    pub left_out: u64,
    /// How many like calls each finding stands for, by its call.
    pub repeats: BTreeMap<u64, u64>,
    pub read_backs: ReadBacks,
    pub kernel_times: Vec<KernelTime>,
    /// The first launch that was left out to save time.
    pub launches_ended: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Death {
    pub ending: Ending,
    /// The number of the call in flight, or 0.
    pub call: u64,
    pub stderr: BString,
}

/// All that a worker told of one pass over one process.
pub struct Played {
    pub process: usize,
    pub findings: Vec<Finding>,
    pub end: PassEnd,
}

pub enum PassEnd {
    Finished(Tally),
    Died(Death),
}

/// Whether a kernel that went astray could cause this status, unlike a wrong argument.
pub fn could_be_from_a_kernel(status: i32) -> bool {
    let is_refusal = status == CL_SUCCESS
        || (CL_MAX_SIZE_RESTRICTION_EXCEEDED..=CL_INVALID_VALUE).contains(&status);
    let is_of_a_build = [
        CL_BUILD_PROGRAM_FAILURE,
        CL_COMPILE_PROGRAM_FAILURE,
        CL_LINK_PROGRAM_FAILURE,
    ];
    status == CL_INVALID_COMMAND_QUEUE || !(is_refusal || is_of_a_build.contains(&status))
}

/// The most bytes of a buffer that one message carries.
pub const STRETCH: usize = 16 << 20;

/// A launch that a stepping worker has run, and now stands at.
#[derive(Debug, Serialize, Deserialize)]
pub struct Launched {
    pub call: u64,
    /// Which launch of this kernel it is, from 1.
    pub launch: u64,
    pub buffers: Vec<Touched>,
    pub nan: Option<FirstNan>,
    pub unrepeatable: Option<Divergence>,
}

/// Memory that a launch was given. The hashes are of its contents.
#[derive(Debug, Serialize, Deserialize)]
pub struct Touched {
    pub handle: Handle,
    pub access: Access,
    pub length: usize,
    pub before: u64,
    pub after: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Moment {
    Before,
    After,
    /// After the launch has been run once more from the same inputs.
    Again,
}

/// What a worker that stands at a launch can be asked. Buffers go by position in [`Launched`].
#[derive(Debug, Serialize, Deserialize)]
pub enum StepOrder {
    /// Answered by the argument and what it holds.
    Describe(usize),
    /// Answered by a stretch of bytes from this offset.
    Fetch(usize, Moment, usize),
    /// Replaces the buffer's contents from this offset.
    Put(usize, usize, BString),
    Next,
}

/// How all of a buffer, an image or an allocation is read and written.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Access {
    Buffer,
    Image([u64; 3]),
    /// With this `memcpy`.
    Pointer(Function),
}

impl Access {
    pub(crate) fn transfer(self, is_write: bool) -> Function {
        match (self, is_write) {
            (Access::Buffer, true) => Function::clEnqueueWriteBuffer,
            (Access::Buffer, false) => Function::clEnqueueReadBuffer,
            (Access::Image(_), true) => Function::clEnqueueWriteImage,
            (Access::Image(_), false) => Function::clEnqueueReadImage,
            (Access::Pointer(copy), _) => copy,
        }
    }
}

/// The flags that would keep a step from reading and writing an object.
pub const HOST_ACCESS: u64 = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
