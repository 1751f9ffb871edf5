//! What an argument is for, and the [`Value`](crate::Value) that stands for it in a trace.

use super::FlagSet;

/// The kinds of object. The numbers are part of the trace format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Kind {
    Platform = 1,
    Device,
    Context,
    Queue,
    Mem,
    Sampler,
    Program,
    Kernel,
    Event,
    CommandBuffer,
    /// What one map call returned.
    Mapping,
    /// An SVM or USM allocation.
    Svm,
    Semaphore,
    /// A launch in a command buffer. A handle has no room for a further kind.
    MutableCommand,
}

impl Kind {
    pub const ALL: [Kind; 14] = {
        use Kind::*;
        [
            Platform,
            Device,
            Context,
            Queue,
            Mem,
            Sampler,
            Program,
            Kernel,
            Event,
            CommandBuffer,
            Mapping,
            Svm,
            Semaphore,
            MutableCommand,
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Kind::Platform => "platform",
            Kind::Device => "device",
            Kind::Context => "context",
            Kind::Queue => "queue",
            Kind::Mem => "mem",
            Kind::Sampler => "sampler",
            Kind::Program => "program",
            Kind::Kernel => "kernel",
            Kind::Event => "event",
            Kind::CommandBuffer => "command_buffer",
            Kind::Mapping => "mapping",
            Kind::Svm => "svm",
            Kind::Semaphore => "semaphore",
            Kind::MutableCommand => "command",
        }
    }
}

/// The signature of a callback.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallbackKind {
    /// `(const char *text, const void *private_info, size_t size, void *user_data)`
    ContextMessage,
    /// `(cl_program, void *user_data)`
    BuildDone,
    /// `(cl_event, cl_int status, void *user_data)`
    EventReached,
    /// `(object, void *user_data)`
    Destroyed,
    /// `(cl_command_queue, cl_uint count, void **pointers, void *user_data)`
    SvmFree,
}

/// Which arguments say how much host memory a call touches. See [`Extent::shape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Linear(usize),
    Rect {
        host_origin: usize,
        region: usize,
        row_pitch: usize,
        slice_pitch: usize,
    },
    Image {
        image: usize,
        region: usize,
        row_pitch: usize,
        slice_pitch: usize,
    },
    NewImage {
        format: usize,
        desc: usize,
    },
    NewImage2D {
        format: usize,
        width: usize,
        height: usize,
        row_pitch: usize,
    },
    NewImage3D {
        format: usize,
        width: usize,
        height: usize,
        depth: usize,
        row_pitch: usize,
        slice_pitch: usize,
    },
}

/// The role of an argument. Each `usize` is the position of another argument of the same call.
///
/// A null pointer is always recorded as `Null`. A pointer whose target was not recorded, as for
/// every output, is `Opaque`. "Content" below is `Bytes`, or a `Blob` when it is long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    // Recorded as `Int`. Signed ones hold their 32 bits, not extended.
    Uint,
    Int,
    Size,
    Bool,
    Blocking,
    Enum,
    Query,
    ExecutionStatus,
    Flags(FlagSet),

    /// `Handle`, which may be null, unknown or of another kind.
    Handle(Kind),
    /// `List` of handles; the count.
    Handles(Kind, usize),
    /// `List`; the count.
    Sizes(usize),
    /// `List` of at most three; the number of dimensions.
    WorkSizes(usize),
    /// `List`; the count.
    Uints(usize),
    /// `List` of three.
    Triple,
    /// `List` of three, and the mip level if the image is a mipmapped 3D image or 2D array; the image.
    Origin(usize),
    /// `List` of a number for each semaphore; the count.
    Payloads(usize),
    /// `List` of each [`Property`](super::Property), with handles for devices, and the closing 0.
    Properties,
    /// Like `Properties`, with a handle as the value of `CL_CONTEXT_PLATFORM`.
    ContextProperties,
    /// `List` of a partition scheme, with the closing 0.
    Partition,
    /// `List` of channel order and type.
    ImageFormat,
    /// `List` of the ten fields of `cl_image_desc`, the last a handle.
    ImageDesc,
    /// `List` of origin and size; the create type.
    BufferRegion(usize),

    /// Content, without the closing NUL.
    Text,
    /// Content; the size.
    Bytes(usize),
    /// `Parts`; the count and the lengths.
    Strings(usize, Option<usize>),
    /// `Parts`; the count and the lengths.
    Binaries(usize, usize),
    /// `Handle` for a memory object, sampler or queue, else content; the size.
    KernelArgument(usize),
    /// Like `Svms` for a list of pointers or device addresses, else content; the name and the size.
    ExecInfo(usize, usize),
    /// Content, when data is recorded; the size.
    Pattern(usize),
    /// Content of 16 bytes, when data is recorded; the image.
    FillColor(usize),
    /// Content that encodes each [`Update`](super::Update); the count and the types.
    Updates(usize, usize),

    // Host memory. When data is recorded, the output is the packed rows as content, or `Later`.
    HostIn(Extent),
    HostOut(Extent),
    /// `Pointer` when the object is to live in an SVM allocation; the flags.
    HostInit(usize, Extent),
    /// `Pointer` inside an allocation, else like `HostIn`; the size.
    HostOrSvmIn(usize),
    /// `Pointer` inside an allocation, else like `HostOut`; the size.
    HostOrSvmOut(usize),
    /// `Pointer` inside an allocation.
    Svm,
    /// `List` of a handle and an offset for each pointer; the count.
    Svms(usize),
    /// `Pointer` inside a buffer, else `Int`.
    DeviceAddress,
    /// `Handle` of the mapping; the memory object.
    Mapped(usize),

    Callback(CallbackKind),
    UserData,
    Opaque,

    /// Has no output of its own: it is the call's status.
    OutError,
    // Outputs are `Null` when the call failed or the application did not ask for them.
    OutUint,
    OutSize,
    OutUlong,
    OutHandle(Kind),
    /// `List` of handles; the capacity and the count returned.
    OutHandles(Kind, usize, usize),
    /// `List` of new mutable commands; the count.
    OutCommands(usize),
    /// `List` of orders and types; the capacity and the count returned.
    OutFormats(usize, usize),
    /// `List`; the count.
    OutStatuses(usize),
    /// `List`; the number of dimensions.
    OutWorkSizes(usize),
    /// As [`Answer`](super::Answer) describes; the query, the capacity and the size returned.
    OutInfo(usize, usize, usize),
}

impl Role {
    /// Whether the argument also has a value when the call returns.
    pub const fn has_output(self) -> bool {
        use Role::*;
        self.extent().is_some()
            || matches!(
                self,
                OutUint
                    | OutSize
                    | OutUlong
                    | OutHandle(_)
                    | OutHandles(..)
                    | OutCommands(_)
                    | OutFormats(..)
                    | OutStatuses(_)
                    | OutWorkSizes(_)
                    | OutInfo(..)
            )
    }

    /// How much host memory the argument points to, if that is its role.
    pub const fn extent(self) -> Option<Extent> {
        match self {
            Role::HostIn(extent) | Role::HostOut(extent) | Role::HostInit(_, extent) => {
                Some(extent)
            }
            Role::HostOrSvmIn(size) | Role::HostOrSvmOut(size) => Some(Extent::Linear(size)),
            _ => None,
        }
    }

    /// Whether the driver writes the host memory, rather than reads it.
    pub const fn is_read_back(self) -> bool {
        matches!(self, Role::HostOut(_) | Role::HostOrSvmOut(_))
    }
}
