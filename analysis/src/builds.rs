//! Whether each build failed, and whether that matters.

use std::fmt;
use std::ops::Deref;

use bstr::{BString, ByteSlice};
use clrr_format::api::{Arg, Function, status_name};
use clrr_format::{Call, RecordedBuild, Result, Trace, Value, until_nul};
use clrr_source::{Ending, Signature};
use opencl_sys::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::bearing::{Bearing, Course, Outcome};
use crate::ending::RunEnd;

/// Statuses that say that the call was made wrongly, and nothing of the program.
const MISUSES: [i32; 5] = [
    CL_INVALID_VALUE,
    CL_INVALID_DEVICE,
    CL_INVALID_CONTEXT,
    CL_INVALID_PROGRAM,
    CL_INVALID_OPERATION,
];

/// What a program was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Source,
    Binary,
    Il,
    BuiltInKernels,
    /// For a link.
    Programs,
    Unknown,
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(
            [
                "source",
                "binary",
                "IL",
                "built-in kernels",
                "programs",
                "unknown",
            ][*self as usize],
        )
    }
}

impl Serialize for Origin {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[derive(Clone, Debug)]
pub struct JudgedBuild<'t> {
    recorded: RecordedBuild<'t>,
    /// The build's own call, or the creation of a kernel from it, and what came of that.
    failure: Option<(&'t Call, Bearing)>,
}

impl<'t> Deref for JudgedBuild<'t> {
    type Target = RecordedBuild<'t>;

    fn deref(&self) -> &Self::Target {
        &self.recorded
    }
}

/// The source, binary or IL that a program was made from.
pub(crate) fn input_of(creation: Option<&Call>) -> Option<&Value> {
    let mut given = creation.into_iter().flat_map(|call| &call.args);
    given.find(|value| value.content_length().is_some())
}

/// Equal for builds of the same text, binary or programs, whatever their options.
fn material<'t>(build: &RecordedBuild<'t>) -> (Function, &'t Value) {
    let input = input_of(build.creation).unwrap_or(build.call.named(Arg::programs));
    (build.call.function, input)
}

/// Judges the builds of one process.
pub(crate) fn judge<'t>(builds: &[RecordedBuild<'t>], course: Course) -> Vec<JudgedBuild<'t>> {
    // For each material, its last build that compiled, and whether any gave a kernel.
    let mut successes: FxHashMap<_, (u64, bool)> = FxHashMap::default();
    for build in builds.iter().filter(|build| build.compiled()) {
        let (last, gave_a_kernel) = successes.entry(material(build)).or_default();
        *last = build.call.number;
        *gave_a_kernel |= build.kernels.iter().any(|call| call.succeeded());
    }
    let judge = |recorded: &RecordedBuild<'t>| {
        let (last, gave_a_kernel) = successes
            .get(&material(recorded))
            .copied()
            .unwrap_or_default();
        let ended_well = course.end == RunEnd::Well;
        // An application may try a kernel's name to see if it is there, and end well with others.
        let is_fault = |call: &&Call| !(call.succeeded() || (ended_well && gave_a_kernel));
        let failing = match recorded.compiled() {
            true => recorded.kernels.iter().copied().find(is_fault),
            false => Some(recorded.call),
        };
        let mut build = JudgedBuild {
            recorded: recorded.clone(),
            failure: None,
        };
        let was_mended = ended_well && !recorded.compiled() && last > recorded.call.number;
        build.failure = failing.map(|call| (call, build.bearing_of(call, course, was_mended)));
        build
    };
    builds.iter().map(judge).collect()
}

impl<'t> JudgedBuild<'t> {
    /// A failed build counts even if the application went on, as many fall back to the CPU in silence.
    fn bearing_of(&self, call: &Call, course: Course, was_mended: bool) -> Bearing {
        if call.status.is_none() {
            return Bearing {
                outcome: Outcome::InFlight,
                matters: true,
            };
        }
        let is_allowed_for = self.origin() == Origin::Binary || self.was_called_wrongly();
        // A run that ends badly after a failed build from source most likely does so for it.
        let went_on = course.went_on_after(call.number)
            && (is_allowed_for || matches!(course.end, RunEnd::Well | RunEnd::Unknown));
        Bearing {
            outcome: if went_on {
                Outcome::CarriedOn
            } else {
                Outcome::Fatal
            },
            matters: !(was_mended || (is_allowed_for && went_on)),
        }
    }

    pub fn was_called_wrongly(&self) -> bool {
        self.call.status.is_some_and(|it| MISUSES.contains(&it))
    }

    pub fn origin(&self) -> Origin {
        match self.creation.map(|call| call.function) {
            Some(Function::clCreateProgramWithSource) => Origin::Source,
            Some(Function::clCreateProgramWithBinary) => Origin::Binary,
            Some(Function::clCreateProgramWithBuiltInKernels) => Origin::BuiltInKernels,
            Some(Function::clCreateProgramWithIL | Function::clCreateProgramWithILKHR) => {
                Origin::Il
            }
            _ if self.call.function == Function::clLinkProgram => Origin::Programs,
            _ => Origin::Unknown,
        }
    }

    /// A kernel that cannot be created counts as a failed build, as does a call that never returned.
    pub fn failed(&self) -> bool {
        self.failure.is_some()
    }

    /// `None` unless it failed.
    pub fn bearing(&self) -> Option<Bearing> {
        self.failure.map(|(_, bearing)| bearing)
    }

    /// Whether it failed in a way that matters.
    pub fn matters(&self) -> bool {
        self.bearing().is_some_and(|bearing| bearing.matters)
    }

    /// The call that failed, or else its own.
    pub fn telling_call(&self) -> &'t Call {
        self.failure.map_or(self.call, |(call, _)| call)
    }

    /// The creation of the kernel that could not be made, if that is how it failed.
    pub fn failed_kernel(&self) -> Option<&'t Call> {
        Some(self.telling_call()).filter(|call| call.number != self.call.number)
    }

    /// The creations of kernels that are part of it. The others are probes, or follow from its failure.
    pub fn own_kernels(&self) -> impl Iterator<Item = &'t Call> {
        let is_faulty = self.failed_kernel().is_some();
        let kernels = self.kernels.iter().copied();
        kernels.filter(move |call| is_faulty || call.status.is_none_or(|it| it == CL_SUCCESS))
    }

    /// What its telling call returned, or for a build with a callback, would have.
    pub fn status(&self) -> Option<i32> {
        Some(match (self.telling_call().status?, self.call.function) {
            (status, _) if status != CL_SUCCESS || !self.failed() => status,
            (_, Function::clCompileProgram) => CL_COMPILE_PROGRAM_FAILURE,
            (_, Function::clLinkProgram) => CL_LINK_PROGRAM_FAILURE,
            _ => CL_BUILD_PROGRAM_FAILURE,
        })
    }

    /// Its status in words, and whether the application allowed for it.
    pub fn status_text(&self) -> String {
        let mut text = self
            .status()
            .map_or("never returned".into(), status_name)
            .into_owned();
        if let Some(kernel) = self.failed_kernel() {
            text += &format!(" from {}", kernel.function);
        }
        if self.failed() && !self.matters() {
            text += ", which the application allowed for";
        }
        text
    }

    /// With what the driver said through the context callback. What damage took is left out.
    pub fn log(&self, trace: &Trace) -> BString {
        let text = |value| until_nul(&trace.content(value).unwrap_or_default()).to_owned();
        let log = self.telling_result().map(|result| text(result.log));
        with_messages(
            log.unwrap_or_default(),
            self.messages.iter().copied().map(text),
        )
    }

    /// `None` if it never returned.
    pub fn signature(&self, trace: &Trace) -> Option<Signature> {
        Some(Signature::new(
            Ending::Status(self.status()?),
            &self.log(trace),
            b"",
        ))
    }

    pub fn options(&self, trace: &Trace) -> Result<BString> {
        trace.content(self.call.named(Arg::options))
    }
}

/// Adds each message that the log does not already hold.
pub fn with_messages(mut log: BString, messages: impl IntoIterator<Item = BString>) -> BString {
    for message in messages {
        if !log.contains_str(message.trim_ascii()) {
            if !log.is_empty() && !log.ends_with(b"\n") {
                log.push(b'\n');
            }
            log.extend_from_slice(&message);
        }
    }
    log
}

/// What the folder of an exported build is called, and so that of every later one like it.
pub fn folder_name(call: u64) -> String {
    format!("build-{call}")
}
