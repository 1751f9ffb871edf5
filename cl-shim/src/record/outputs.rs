//! What a call gave back, and handles for the objects among it.

use clrr_format::api::{Answer, Arg, Class, Function, Kind, Query, Returns, Role, gather_texts};
use clrr_format::codec::Encoder;
use clrr_format::{Handle, Value, limits, objects_in};

use super::builds::BuildCallback;
use crate::call::{Outcome, RawCall, each_role, fetched_binaries};
use crate::state::data::Allocation;
use crate::state::{Recorder, Writer};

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
                        .create(kind, call.pointer(position).word(0))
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
                outcome.result,
                call.named(Arg::size),
                Allocation {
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
        Role::OutSize => encoder.int(pointer.word(0)),
        Role::OutUlong => encoder.int(pointer.get(0).unwrap_or(0)),
        Role::OutHandle(_) => encoder.handle(recorder.handles.get(pointer.word(0))),
        Role::OutInfo(query, capacity, size) => {
            let (call, sent) = (outcome.call, outcome.sent);
            let length = call.size(capacity).min(sent.pointer(size).word(0) as usize);
            let answer = pointer.bytes(length).unwrap_or_default();
            // An answer narrower than a pointer holds none, whatever its query.
            if length < size_of::<usize>() {
                encoder.bytes(answer);
            } else {
                let query = call.word(query) as u32;
                encoder.value(&typed_answer(recorder, call, query, position, answer));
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
        Role::OutWorkSizes(dimensions) => pointer.words(call.size(dimensions).min(3)).collect(),
        _ => outcome
            .objects(position)
            .into_iter()
            .map(|object| recorder.handles.get(object).0)
            .collect(),
    })
}
