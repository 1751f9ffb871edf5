//! What a replay found. These are the structures of `clrr replay --json`.

use std::fmt;

use bstr::BString;
use clrr_format::api::status_name;
use clrr_source::{Ending, Signature};
use serde::{Deserialize, Serialize};

use crate::DeviceName;
pub use crate::compare::Mismatch;

#[derive(Clone, Debug, Serialize)]
pub struct ReplayReport {
    pub conclusion: Conclusion,
    pub recorded_on: Option<DeviceName>,
    pub has_data: bool,
    /// The distinct builds that were asked about.
    pub builds: Vec<BuildFacts>,
    pub devices: Vec<DeviceReport>,
    /// One for each pair of devices that was stepped.
    pub steps: Vec<Stepped>,
}

/// In rising order of weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    NothingFails,
    #[default]
    CannotBeJudged,
    Fails,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    SameSuccess,
    PassesHere,
    Reproduced,
    FailsDifferently,
    NewFailure,
    CannotBeJudged,
}

impl Verdict {
    pub fn fails_here(self) -> bool {
        use Verdict::*;
        matches!(self, Reproduced | FailsDifferently | NewFailure)
    }

    /// `is_intended` is for an error that the application provoked and carried on from.
    pub(crate) fn conclusion(self, is_intended: bool) -> Conclusion {
        match self {
            _ if is_intended => Conclusion::NothingFails,
            Verdict::CannotBeJudged => Conclusion::CannotBeJudged,
            _ if self.fails_here() => Conclusion::Fails,
            _ => Conclusion::NothingFails,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Verdict::SameSuccess => "same success",
            Verdict::PassesHere => "passes here",
            Verdict::Reproduced => "reproduced",
            Verdict::FailsDifferently => "fails differently",
            Verdict::NewFailure => "new failure",
            Verdict::CannotBeJudged => "cannot be judged",
        })
    }
}

/// Whether a call returned. It is shown, also in JSON, as a status's name or as words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Returned(i32),
    Crashed,
    Hung,
    /// In the recording, which does not show why.
    NeverReturned,
}

impl fmt::Display for Fate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Fate::Returned(status) => out.pad(&status_name(status)),
            Fate::Crashed => out.pad("crash"),
            Fate::Hung => out.pad("hang"),
            Fate::NeverReturned => out.pad("never returned"),
        }
    }
}

impl Serialize for Fate {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// How a call ended, in the recording or here.
#[derive(Clone, Debug, Serialize)]
pub struct CallEnd {
    pub status: Fate,
    pub ending: Ending,
    /// The kernel that could not be created, although its program was built.
    pub kernel: Option<BString>,
    pub log: BString,
    pub stderr: BString,
}

impl CallEnd {
    pub fn new(ending: Ending) -> CallEnd {
        CallEnd {
            status: match ending {
                Ending::Status(status) => Fate::Returned(status),
                Ending::Signal(_) | Ending::Exit(_) => Fate::Crashed,
                Ending::Hang => Fate::Hung,
            },
            ending,
            kernel: None,
            log: BString::default(),
            stderr: BString::default(),
        }
    }

    pub(crate) fn returned(status: i32) -> CallEnd {
        CallEnd::new(Ending::Status(status))
    }

    pub fn is_success(&self) -> bool {
        self.ending == Ending::SUCCESS
    }

    /// A trace holds no standard error, so that has no part in it.
    pub(crate) fn signature(&self) -> Signature {
        Signature::new(self.ending, &self.log, b"")
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct BuildFacts {
    pub call: u64,
    pub function: String,
    /// How many builds of the trace are identical to it, itself included.
    pub copies: usize,
    pub kernels: Vec<BString>,
    pub options: BString,
    pub recorded: CallEnd,
    /// It failed, and the application had allowed for that.
    pub carried_on: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct DeviceReport {
    pub device: DeviceName,
    pub icd: String,
    /// `None` for this machine.
    pub host: Option<String>,
    pub conclusion: Conclusion,
    /// Why the replay could not be finished, such as a lost connection.
    pub error: Option<String>,
    /// One for each of [`ReplayReport::builds`].
    pub builds: Vec<BuildVerdict>,
    /// Other calls that failed in the recording or here, or cannot be judged.
    pub calls: Vec<CallVerdict>,
    /// Those that the options or sources seem to depend on come first.
    pub answers: Vec<AnswerDifference>,
    /// `None` if a crash or a hang cut the count short.
    pub issued: Option<u64>,
    pub left_out: u64,
    pub read_backs: ReadBacks,
    /// The first read-backs that differ from the recording.
    pub wrong_results: Vec<WrongReadBack>,
    pub first_nan: Option<FirstNan>,
    pub host_nan: Option<HostNan>,
    /// The first launch whose outputs differ between two runs here on equal inputs.
    pub unrepeatable: Option<Divergence>,
    /// The launch that crashes or hangs when each is run alone.
    pub fatal_launch: Option<u64>,
    /// The calls after which a gap in the trace hides something that matters.
    pub gaps: Vec<u64>,
    pub kernel_times: Vec<KernelTime>,
    /// What had to be adapted, and what was not replayed.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct BuildVerdict {
    pub call: u64,
    pub verdict: Verdict,
    pub here: Option<CallEnd>,
    /// Why it cannot be judged.
    pub reason: Option<String>,
    /// What the failure is due to, where changing just that made the build succeed here.
    pub proved_causes: Vec<ProvedCause>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ProvedCause {
    pub claim: String,
    pub fixed_options: BString,
}

#[derive(Clone, Debug, Serialize)]
pub struct CallVerdict {
    /// The first of `count` like calls.
    pub call: u64,
    pub count: u64,
    pub function: String,
    pub query: Option<String>,
    /// The recorded device that it was about.
    pub device: Option<DeviceName>,
    pub verdict: Verdict,
    pub recorded: Option<CallEnd>,
    pub here: Option<CallEnd>,
    pub reason: Option<String>,
    /// It failed in the recording, and the application went on.
    pub carried_on: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct AnswerDifference {
    pub query: String,
    /// Of a list of words, only those that the other side lacks.
    pub recorded: String,
    pub here: String,
    /// The text of an option or a source that seems to come from the recorded answer.
    pub used_in: Option<BString>,
}

/// How the data that the application read back compares with the recording.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ReadBacks {
    pub equal: u64,
    pub within_tolerance: u64,
    /// Different only in bytes that were never written.
    pub unwritten: u64,
    /// Different between two runs here as well.
    pub noisy: u64,
    pub different: u64,
    pub unjudged: u64,
}

impl ReadBacks {
    pub fn total(&self) -> u64 {
        let excused = self.within_tolerance + self.unwritten + self.noisy;
        self.equal + excused + self.different + self.unjudged
    }

    pub(crate) fn add(&mut self, other: ReadBacks) {
        self.equal += other.equal;
        self.within_tolerance += other.within_tolerance;
        self.unwritten += other.unwritten;
        self.noisy += other.noisy;
        self.different += other.different;
        self.unjudged += other.unjudged;
    }
}

/// One argument of one launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    /// The call of the launch.
    pub call: u64,
    pub kernel: BString,
    pub index: u32,
    /// Empty if the driver does not tell.
    pub name: BString,
    pub type_name: BString,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrongReadBack {
    pub call: u64,
    pub function: String,
    /// The last launch that was given the memory.
    pub last_used_as: Option<Argument>,
    /// `expected` is the recorded value.
    pub difference: Mismatch,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FirstNan {
    pub argument: Argument,
    /// Which launch of this kernel it is, from 1.
    pub launch: u64,
    pub element: u64,
    pub count: u64,
    /// Whether the launch's floating-point arguments held only finite numbers.
    pub from_finite_inputs: bool,
}

/// A NaN that the application wrote to the device before it had read any back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostNan {
    pub call: u64,
    pub function: String,
    pub element: u64,
    pub last_used_as: Argument,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelTime {
    pub kernel: BString,
    pub launches: u64,
    pub recorded_nanoseconds: Option<u64>,
    pub nanoseconds: Option<u64>,
}

impl KernelTime {
    pub(crate) fn add(&mut self, other: &KernelTime) {
        let sum = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
        self.launches += other.launches;
        self.nanoseconds = sum(self.nanoseconds, other.nanoseconds);
        self.recorded_nanoseconds = sum(self.recorded_nanoseconds, other.recorded_nanoseconds);
    }
}

/// Two devices, run launch by launch on equal inputs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stepped {
    /// Positions in [`ReplayReport::devices`].
    pub devices: [usize; 2],
    pub launches: u64,
    /// Launches whose outputs differ, but also between two runs on one device.
    pub noisy: u64,
    pub parting: Option<Divergence>,
    /// Why not every launch was compared.
    pub incomplete: Option<String>,
}

/// The first launch whose outputs differ.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Divergence {
    pub argument: Argument,
    /// Which launch of this kernel it is, from 1.
    pub launch: u64,
    /// `expected` is the value of the first device, or of the first run.
    pub difference: Mismatch,
}
