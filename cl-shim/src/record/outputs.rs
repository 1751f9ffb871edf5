//! What a call gave back, and handles for the objects among it.

use clrr_format::api::{Answer, Arg, Class, Function, Kind, Query, Returns, Role, gather_texts};
use clrr_format::codec::Encoder;
use clrr_format::{Handle, Value, fingerprint, limits, objects_in};
use opencl_sys::CL_PROGRAM_BINARY_SIZES;

use super::callbacks::BuildCallback;
use super::{Recorder, Writer, each_role};
use crate::data::Allocation;
use crate::raw::{Pointer, RawCall};

/// A call that has returned.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    /// As the application made it.
    pub call: RawCall<'a>,
    /// As the driver got it, with the shim's own outputs.
    pub sent: RawCall<'a>,
    pub result: u64,
    pub status: i32,
}

impl<'a> Outcome<'a> {
    #[inline(always)]
    pub fn new(call: RawCall<'a>, sent: RawCall<'a>, result: u64) -> Self {
        let status = match call.function.returns() {
            Returns::Status => result as i32,
            // Only a link gives an object along with an error.
            Returns::New(_) if result == 0 || call.function.class() == Class::Build => {
                sent.named_pointer(Arg::errcode_ret).get(0).unwrap_or(0)
            }
            _ => 0,
        };
        Outcome {
            call,
            sent,
            result,
            status,
        }
    }

    /// How many entries of a list the driver wrote.
    fn written(&self, capacity: usize, count: usize) -> usize {
        self.sent
            .pointer(count)
            .get::<u32>(0)
            .map_or(0, |count| count as usize)
            .min(self.call.size(capacity))
            .min(limits::LIST)
    }

    /// The objects in an output list.
    pub fn objects(&self, position: usize) -> Vec<u64> {
        let count = match self.call.function.params()[position].role {
            _ if self.status != 0 => 0,
            Role::OutHandles(_, capacity, count) => self.written(capacity, count),
            Role::OutCommands(count) => self.call.size(count).min(limits::LIST),
            _ => 0,
        };
        self.call
            .pointer(position)
            .elements::<usize>(count)
            .map(|object| object as u64)
            .collect()
    }

    /// The memory that a map or an allocation returned.
    pub fn returned_pointer(&self) -> Pointer {
        // SAFETY: the driver has just said that this memory exists.
        unsafe { Pointer::new(self.result as usize) }
    }
}

/// Gives each new object a handle, and returns that of the call's result.
#[inline(always)]
pub fn register(writer: &mut Writer, outcome: Outcome, callback: Option<&BuildCallback>) -> Handle {
    let (recorder, call) = (writer.recorder, outcome.call);
    if outcome.status == 0 {
        each_role(
            call.function,
            #[inline(always)]
            |position, role| match role {
                Role::OutHandle(kind) if call.word(position) != 0 => {
                    _ = recorder
                        .handles
                        .create(kind, call.pointer(position).pointer(0).address() as u64)
                }
                Role::OutHandles(kind, ..) => register_list(writer, outcome, kind, position),
                Role::OutCommands(_) => {
                    register_list(writer, outcome, Kind::MutableCommand, position)
                }
                _ => {}
            },
        );
    }
    match (call.function.returns(), callback) {
        _ if outcome.result == 0 => Handle::NULL,
        (Returns::New(_), Some(callback)) => callback.linked_program(recorder, outcome.result),
        (Returns::New(Kind::Mapping), _) => recorder.handles.reserve(Kind::Mapping),
        (Returns::New(Kind::Svm), _) => {
            let handle = recorder.handles.reserve(Kind::Svm);
            recorder.data.regions.add_allocation(
                outcome.result as usize,
                Allocation {
                    length: call.named(Arg::size) as usize,
                    handle,
                    is_on_device: call.function == Function::clDeviceMemAllocINTEL,
                },
            );
            handle
        }
        (Returns::New(kind), _) => recorder.handles.create(kind, outcome.result),
        _ => Handle::NULL,
    }
}

fn register_list(writer: &mut Writer, outcome: Outcome, kind: Kind, position: usize) {
    let (recorder, is_new) = (
        writer.recorder,
        outcome.call.function.class() == Class::Create,
    );
    for object in outcome.objects(position) {
        let handle = if is_new {
            Some(recorder.handles.create(kind, object))
        } else {
            recorder.handles.adopt(kind, object)
        };
        if handle.is_some() && matches!(kind, Kind::Platform | Kind::Device) {
            writer.undescribed.push(object);
        }
    }
}

#[inline(always)]
pub fn encode(
    recorder: &Recorder,
    outcome: Outcome,
    position: usize,
    role: Role,
    data: Option<&Value>,
    encoder: &mut Encoder,
) {
    let pointer = outcome.call.pointer(position);
    match role {
        // Binary statuses say which binary was refused.
        _ if pointer.is_null()
            || (outcome.status != 0 && !matches!(role, Role::OutStatuses(_))) =>
        {
            encoder.presence(false)
        }
        Role::OutUint => encoder.int(pointer.get::<u32>(0).unwrap_or(0).into()),
        Role::OutSize => encoder.int(pointer.get::<usize>(0).unwrap_or(0) as u64),
        Role::OutUlong => encoder.int(pointer.get(0).unwrap_or(0)),
        Role::OutHandle(_) => {
            encoder.handle(recorder.handles.get(pointer.pointer(0).address() as u64))
        }
        Role::OutInfo(query, capacity, size) => {
            let length = outcome
                .sent
                .pointer(size)
                .get(0)
                .unwrap_or(0)
                .min(outcome.call.size(capacity));
            let answer = pointer.bytes(length).unwrap_or_default();
            // An answer narrower than a pointer holds none, whatever its query.
            if length < size_of::<usize>() {
                encoder.bytes(answer);
            } else {
                encoder.value(&typed_answer(
                    recorder,
                    outcome.call,
                    outcome.call.word(query) as u32,
                    position,
                    answer,
                ));
            }
        }
        _ if role.extent().is_some() => encoder.value(data.unwrap_or(&Value::Null)),
        _ => encoder.value(&list(recorder, outcome, position, role)),
    }
}

#[inline(never)]
fn typed_answer(
    recorder: &Recorder,
    call: RawCall,
    query: u32,
    position: usize,
    answer: &[u8],
) -> Value {
    match Query::find(query).map(|query| query.answer) {
        Some(Answer::Handles(kind)) => {
            let handle = |object| {
                // An application need not list the devices that it uses.
                if kind == Kind::Device && call.function == Function::clGetGLContextInfoKHR {
                    recorder.handles.adopt(kind, object);
                }
                recorder.handles.get(object).0
            };
            Value::List(objects_in(answer).map(handle).collect())
        }
        Some(Answer::Binaries) => Value::List(fetched_binaries(call, position).into()),
        // SAFETY: the driver has just answered with pointers to strings.
        Some(Answer::Texts) => recorder.content(&unsafe { gather_texts(answer) }),
        Some(Answer::Addresses) => Value::Opaque,
        _ if answer.len() > limits::TEXT => Value::Opaque,
        _ => recorder.content(answer),
    }
}

/// The fingerprints of the binaries that `CL_PROGRAM_BINARIES` wrote. A null entry skips its device.
pub fn fetched_binaries(call: RawCall, position: usize) -> Vec<u64> {
    let sizes = call.route.direct().objects(
        Function::clGetProgramInfo,
        &[call.word(0)],
        CL_PROGRAM_BINARY_SIZES,
    );
    let entries = call.named(Arg::value_size) as usize / size_of::<usize>();
    let binary = |(index, size)| {
        call.pointer(position)
            .pointer(index)
            .bytes(size as usize)
            .unwrap_or_default()
    };
    sizes
        .into_iter()
        .take(entries)
        .enumerate()
        .map(binary)
        .map(fingerprint)
        .collect()
}

#[inline(never)]
fn list(recorder: &Recorder, outcome: Outcome, position: usize, role: Role) -> Value {
    let (call, pointer) = (outcome.call, outcome.call.pointer(position));
    let uints = |count| pointer.elements::<u32>(count).map(u64::from).collect();
    Value::List(match role {
        Role::OutFormats(capacity, count) => uints(2 * outcome.written(capacity, count)),
        Role::OutStatuses(count)
            if [0, opencl_sys::CL_INVALID_BINARY].contains(&outcome.status) =>
        {
            uints(call.size(count).min(limits::LIST))
        }
        Role::OutStatuses(_) => return Value::Null,
        Role::OutWorkSizes(dimensions) => pointer
            .elements::<usize>(call.size(dimensions).min(3))
            .map(|size| size as u64)
            .collect(),
        _ => outcome
            .objects(position)
            .into_iter()
            .map(|object| recorder.handles.get(object).0)
            .collect(),
    })
}
