//! What a trace says: its calls, and what the shim noted beside them.

use bstr::BString;
use clrr_source::PathStyle;
use serde::{Deserialize, Serialize};

use crate::api::{Arg, Arguments, Extent, Function, ImageKind, Role, Shape};
use crate::{Blob, Description, Handle, Value};

static ABSENT: Value = Value::Null;

/// One call of the application.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// Its place in the trace, from 1: process by process, and in each by the time of entry.
    pub number: u64,
    /// From 1 in each process, in the order of the threads' first calls.
    pub thread: u32,
    /// In the ticks of its [`Process`].
    pub time: u64,
    pub duration: u64,
    pub function: Function,
    /// One for each argument, then the input attachment if the function has one.
    pub args: Vec<Value>,
    /// `None` if the call never returned.
    pub status: Option<i32>,
    /// One for each argument that has an output, then the result and the output attachment if
    /// the function has them.
    pub outputs: Vec<Value>,
}

impl Call {
    #[inline]
    pub fn arg(&self, position: usize) -> &Value {
        self.args.get(position).unwrap_or(&ABSENT)
    }

    /// The argument called `name` in the table; `Null` if the function has none.
    pub fn named(&self, name: Arg) -> &Value {
        self.function
            .position(name)
            .map_or(&ABSENT, |position| self.arg(position))
    }

    /// Changes that argument, if the function has it.
    pub fn set(&mut self, name: Arg, value: Value) {
        if let Some(position) = self.function.position(name) {
            self.args[position] = value;
        }
    }

    /// The output of the argument at `position`.
    pub fn output(&self, position: usize) -> &Value {
        let params = self.function.params();
        if !params
            .get(position)
            .is_some_and(|param| param.role.has_output())
        {
            return &ABSENT;
        }
        let earlier = params[..position]
            .iter()
            .filter(|param| param.role.has_output())
            .count();
        self.outputs.get(earlier).unwrap_or(&ABSENT)
    }

    pub fn named_output(&self, name: Arg) -> &Value {
        self.function
            .position(name)
            .map_or(&ABSENT, |position| self.output(position))
    }

    /// The new object, or whether an address was returned.
    pub fn result(&self) -> &Value {
        let after = usize::from(self.function.has_output_attachment());
        self.outputs
            .iter()
            .nth_back(after)
            .filter(|_| self.function.has_result())
            .unwrap_or(&ABSENT)
    }

    /// See [`Class`](crate::api::Class).
    pub fn input_attachment(&self) -> &Value {
        self.arg(self.function.params().len())
    }

    pub fn output_attachment(&self) -> &Value {
        self.outputs
            .last()
            .filter(|_| self.function.has_output_attachment())
            .unwrap_or(&ABSENT)
    }

    /// The query that an info call asks.
    pub fn query(&self) -> Option<u32> {
        Some(self.arg(self.function.position_of(Role::Query)?).int()? as u32)
    }

    /// The host memory that `extent` stands for in this call. `image` describes an image.
    pub fn shape(
        &self,
        extent: Extent,
        image: impl Fn(Handle) -> Option<ImageKind>,
    ) -> Option<Shape> {
        extent.shape(&WithImages(self, image))
    }

    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }
}

struct WithImages<'a, Image>(&'a Call, Image);

impl<Image: Fn(Handle) -> Option<ImageKind>> Arguments for WithImages<'_, Image> {
    fn number(&self, position: usize) -> u64 {
        self.0.arg(position).int().unwrap_or(0)
    }

    fn numbers<const N: usize>(&self, position: usize) -> Option<[u64; N]> {
        self.0.arg(position).list().first_chunk().copied()
    }

    fn image(&self, position: usize) -> Option<ImageKind> {
        self.1(self.0.arg(position).handle())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredHeader {
    pub path: BString,
    pub text: Blob,
}

/// A [`clrr_source::Includes`] whose texts are stored by content.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredIncludes {
    pub style: PathStyle,
    pub working_directory: BString,
    pub headers: Vec<StoredHeader>,
    pub missing: Vec<BString>,
    pub limits: Vec<String>,
}

/// Something that the shim found out for itself. The application made no such call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Note {
    Described(Description),
    /// How the latest build of `program` ended on `device`: a `cl_build_status` and the log.
    Built {
        program: Handle,
        device: Handle,
        status: i32,
        log: Value,
    },
    /// Headers that the latest build of `program` missed, found where its options do not point.
    /// Only format 1 has it: [`Note::LookAlikes`] takes its place.
    Misplaced {
        program: Handle,
        headers: Vec<StoredHeader>,
    },
    /// What the driver said through the context callback.
    Message(Value),
    /// The name of a kernel that `clCreateKernelsInProgram` made.
    KernelName {
        kernel: Handle,
        name: BString,
    },
    /// The driver called the application back, as `event` had reached `status`.
    EventReached {
        event: Handle,
        status: i32,
    },
    /// The bytes of a non-blocking transfer, as they were on completion. `Opaque` if unknown.
    Data {
        ticket: u64,
        is_input: bool,
        bytes: Value,
    },
    /// How long one launch ran on the device.
    KernelTime {
        kernel: Handle,
        nanoseconds: u64,
    },
    /// Something that the recording leaves out, in words.
    Omitted(String),
    /// Files named like headers that the latest build of `program` missed. They were not opened.
    LookAlikes {
        program: Handle,
        paths: Vec<BString>,
    },
    /// Some answers of a platform or a device that the application has not opened. Of a platform,
    /// also when it may have devices that are not described.
    PartlyDescribed(Description),
    /// The process ran under `clrr mimic`, and its platforms and devices are those of another trace.
    /// Once there is one, this has the local platform and device that do all their work.
    Mimicked(Option<Box<[Description; 2]>>),
    /// The result of the latest build of `program` was copied from the mimicked trace.
    CopiedBuild {
        program: Handle,
    },
}

impl Note {
    /// The platforms and devices that it describes.
    pub fn descriptions(&self) -> &[Description] {
        match self {
            Note::Described(one) | Note::PartlyDescribed(one) => std::slice::from_ref(one),
            Note::Mimicked(Some(local)) => &local[..],
            _ => &[],
        }
    }

    pub fn descriptions_mut(&mut self) -> &mut [Description] {
        match self {
            Note::Described(one) | Note::PartlyDescribed(one) => std::slice::from_mut(one),
            Note::Mimicked(Some(local)) => &mut local[..],
            _ => &mut [],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Noted {
    /// The number of the call before it.
    pub after: u64,
    pub thread: u32,
    pub time: u64,
    pub note: Note,
}

/// Calls of one thread that the trace no longer holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// The number of the call before it.
    pub after: u64,
    /// `None` if that cannot be known.
    pub calls: Option<u64>,
    /// Whether damage caused it, rather than the bound on the trace's size.
    pub damaged: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Entry<'a> {
    Call(&'a Call),
    Note(&'a Noted),
    Gap(&'a Gap),
}

/// One process that called OpenCL. A fork or an exec starts another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub parent_pid: u32,
    /// Equal for the processes of one trace that ran on one machine, and meaningless otherwise.
    pub machine: u64,
    pub rank: Option<u32>,
    pub executable: BString,
    pub command: Vec<BString>,
    pub working_directory: BString,
    /// Only the variables that steer OpenCL.
    pub environment: Vec<(BString, BString)>,
    /// Rust's names, such as `linux` and `x86_64`.
    pub os: String,
    pub architecture: String,
    pub pointer_size: u8,
    /// The version of clrr that recorded it.
    pub recorder: String,
    pub has_data: bool,
    /// Tick 0, in nanoseconds since 1970.
    pub started: u64,
    pub nanoseconds_per_tick: f64,
}

/// What another process needs, beside [`Process::environment`], to find the same drivers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Surroundings {
    /// `None` for the system's.
    pub loader: Option<BString>,
    pub library_path: Option<BString>,
}

impl Process {
    pub fn nanoseconds(&self, ticks: u64) -> u64 {
        (ticks as f64 * self.nanoseconds_per_tick) as u64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// A Windows crash or Ctrl-C as the signal that means the same, so that systems compare.
    pub fn as_on_unix(self) -> Exit {
        let Exit::Code(code) = self else { return self };
        Exit::Signal(match code as u32 {
            // Ctrl-C: SIGINT.
            0xC000_013A => 2,
            // An illegal or privileged instruction: SIGILL.
            0xC000_001D | 0xC000_0096 => 4,
            // A breakpoint: SIGTRAP.
            0x8000_0003 => 5,
            // Heap corruption, `abort` or an uncaught C++ exception: SIGABRT.
            0xC000_0374 | 0xC000_0409 | 0xE06D_7363 => 6,
            // Arithmetic: SIGFPE.
            0xC000_008D..=0xC000_0095 => 8,
            // An access violation or a stack overflow: SIGSEGV.
            0xC000_0005 | 0xC000_00FD => 11,
            _ => return self,
        })
    }
}

/// The command that `clrr record` ran, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub command: Vec<BString>,
    pub exit: Exit,
}
