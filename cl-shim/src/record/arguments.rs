//! Each argument as the value that its role calls for.

use clrr_format::api::{Function, Kind, Property, Role, Setting, Update};
use clrr_format::codec::{self, Encoder};
use clrr_format::{Handle, Value, limits};
use opencl_sys::*;
use smallvec::SmallVec;

use crate::alter;
use crate::call::{Numbers, RawCall, listed, parts, structure};
use crate::settings::SETTINGS;
use crate::state::data::as_pair;
use crate::state::{Recorder, Thread};
use crate::system::Pointer;

/// No device takes a larger argument or pattern. A larger size is a deliberate error, and the
/// memory behind it need not exist.
const LARGEST_VALUE: usize = 1 << 16;

#[inline(always)]
pub fn encode(
    recorder: &Recorder,
    call: RawCall,
    position: usize,
    role: Role,
    encoder: &mut Encoder,
) {
    use Role::*;
    let word = call.word(position);
    match role {
        Uint | Int | Size | Bool | Blocking | Enum | Query | ExecutionStatus | Flags(_) => {
            encoder.int(word)
        }
        Handle(_) => encoder.handle(recorder.handles.get(word)),
        OutError | OutUint | OutSize | OutUlong | OutHandle(_) | OutInfo(..) | UserData => {
            encoder.presence(word != 0)
        }
        DeviceAddress => encoder.value(&match recorder.facts.buffer_at(word) {
            Some((buffer, offset)) => Value::Pointer(buffer, offset),
            None => Value::Int(word),
        }),
        _ if word == 0 => encoder.presence(false),
        KernelArgument(size) if call.size(size) <= limits::INLINE => {
            match call.pointer(position).claimed_bytes(call.size(size)) {
                Some(bytes) => match object_in(recorder, bytes) {
                    Some(handle) => encoder.handle(handle),
                    None => encoder.bytes(bytes),
                },
                None => encoder.presence(true),
            }
        }
        WorkSizes(dimensions) => {
            let count = call.size(dimensions).min(3);
            encoder.list(count, |index| call.pointer(position).word(index));
        }
        Handles(_, count) if call.size(count) <= limits::LIST => {
            let object = |index| call.pointer(position).word(index);
            encoder.list(call.size(count), |index| {
                recorder.handles.get(object(index)).0
            });
        }
        _ => encoder.value(&pointed_to(recorder, call, position)),
    }
}

#[inline(always)]
fn object_in(recorder: &Recorder, argument: &[u8]) -> Option<Handle> {
    let handle = recorder
        .handles
        .get(usize::from_ne_bytes(argument.try_into().ok()?) as u64);
    matches!(handle.kind(), Some(Kind::Mem | Kind::Sampler | Kind::Queue)).then_some(handle)
}

/// What a pointer that is not null points to.
#[inline(never)]
fn pointed_to(recorder: &Recorder, call: RawCall, position: usize) -> Value {
    let pointer = call.pointer(position);
    let content = |length: usize| {
        let bytes = (length <= limits::TEXT).then(|| pointer.claimed_bytes(length))??;
        Some(recorder.content(bytes))
    };
    let value = |size| {
        let bytes = (size <= LARGEST_VALUE).then(|| pointer.claimed_bytes(size))??;
        Some(recorder.ordinary_content(bytes))
    };
    let value = match call.function.params()[position].role {
        Role::Text => pointer.text().and_then(|text| content(text.len())),
        Role::Bytes(size) => content(call.size(size)),
        Role::ExecInfo(name, size) => {
            pointer_list(recorder, call.word(name) as u32, call.size(size), pointer)
                .or_else(|| value(call.size(size)))
        }
        Role::KernelArgument(size) => value(call.size(size)),
        Role::Updates(count, types) => {
            updates(recorder, call.size(count), call.pointer(types), pointer)
        }
        Role::Origin(image) => {
            let has_level = recorder
                .facts
                .has_level_in_origin(recorder.handles.get(call.word(image)));
            // A driver may accept mip levels that it does not have, and the application give none.
            let has_level = has_level && pointer.claimed_bytes(size_of::<[usize; 4]>()).is_some();
            let origin = pointer.words(3 + usize::from(has_level));
            Some(Value::List(origin.collect()))
        }
        // A driver does not look at them unless a semaphore needs one.
        Role::Payloads(count) => listed(call.size(count))
            .filter(|count| pointer.claimed_bytes(count * size_of::<u64>()).is_some())
            .map(|count| Value::List(pointer.elements(count).collect())),
        Role::Pattern(size) if SETTINGS.data => value(call.size(size)),
        Role::FillColor(image) if SETTINGS.data => fill_color(recorder, call, pointer, image),
        Role::Strings(..) | Role::Binaries(..) => {
            parts(call, position).map(|parts| recorder.stored(|output| output.store_parts(&parts)))
        }
        Role::Svm => recorder.data.regions.pointer(pointer.address()),
        role if role.extent().is_some() => recorder.data.regions.in_place_of_host(call, position),
        Role::Svms(count) => listed(call.size(count))
            .map(|count| recorder.data.regions.pointers(pointer.elements(count))),
        Role::Mapped(object) => recorder
            .data
            .regions
            .mapping(Thread::current().number(), call.word(object), pointer)
            .map(|mapping| Value::Handle(mapping.handle)),
        role => structure(call, position)
            .map(|numbers| Value::List(with_handles(recorder, role, numbers))),
    };
    value.unwrap_or(Value::Opaque)
}

/// `None` if the execution information called `name` is no list of addresses.
fn pointer_list(recorder: &Recorder, name: u32, size: usize, list: Pointer) -> Option<Value> {
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            let count = listed(size / size_of::<usize>())?;
            Some(recorder.data.regions.pointers(list.elements(count)))
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            let pair = |address| as_pair(address, recorder.facts.buffer_at(address));
            let addresses = list.elements(listed(size / size_of::<u64>())?);
            Some(Value::List(addresses.flat_map(pair).collect()))
        }
        _ => None,
    }
}

/// `None` if any is malformed, or of a type whose layout is not known.
fn updates(recorder: &Recorder, count: usize, types: Pointer, configs: Pointer) -> Option<Value> {
    let each = (0..listed(count)?).map(|index| {
        let is_dispatch = types.get::<u32>(index)? == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
        is_dispatch.then(|| update(recorder, configs.pointer(index)))?
    });
    let encoded = codec::encode(&each.collect::<Option<Vec<_>>>()?);
    (encoded.len() <= Update::LONGEST).then(|| recorder.content(&encoded))
}

/// The structure is a command, three counts and the dimensions, then six arrays.
fn update(recorder: &Recorder, config: Pointer) -> Option<Update> {
    const WORD: usize = size_of::<usize>();
    let number = |index: usize| config.get::<u32>(WORD / 4 + index);
    let array = |index: usize| config.pointer(1 + size_of::<[u32; 4]>() / WORD + index);
    let command = config.get::<usize>(0)? as u64;
    let settings = |index| -> Option<Vec<Setting>> {
        let (count, list) = (listed(number(index)? as usize)?, array(index));
        let each = (0..count).map(|at| setting(recorder, Update::SETTERS[index], list, at));
        ((count == 0) == list.is_null()).then(|| each.collect())?
    };
    let work_dim = number(3)?;
    // A driver refuses other dimensions than the command's before it reads the arrays.
    let dimensions = recorder.facts.dimensions_of(command);
    let dimensions = dimensions.filter(|own| [0, *own].contains(&(work_dim as usize)));
    Some(Update {
        command: recorder.handles.get(command),
        settings: [settings(0)?, settings(1)?, settings(2)?],
        work_dim,
        sizes: [3, 4, 5].map(array).map(|list| match dimensions {
            _ if list.is_null() => Value::Null,
            Some(count) => Value::List(list.words(count).collect()),
            None => Value::Opaque,
        }),
    })
}

/// Each entry of the list is a key, a size and a pointer.
fn setting(recorder: &Recorder, setter: Function, list: Pointer, index: usize) -> Option<Setting> {
    let key = list.get::<u32>(index * size_of::<[usize; 3]>() / 4)?;
    let (size, pointer) = (
        list.get::<usize>(3 * index + 1)?,
        list.pointer(3 * index + 2),
    );
    let bytes = || (size <= LARGEST_VALUE).then(|| pointer.claimed_bytes(size))?;
    let plain = |bytes: &[u8]| Value::Bytes(bytes.into());
    let value = match setter {
        _ if pointer.is_null() => Some(Value::Null),
        Function::clSetKernelArg => bytes()
            .map(|bytes| object_in(recorder, bytes).map_or_else(|| plain(bytes), Value::Handle)),
        Function::clSetKernelExecInfo => {
            pointer_list(recorder, key, size, pointer).or_else(|| bytes().map(plain))
        }
        _ => recorder.data.regions.pointer(pointer.address()),
    };
    Some(Setting {
        key,
        size: size as u64,
        value: value.unwrap_or(Value::Opaque),
    })
}

/// A depth image's colour is one float, and the rest of the 16 bytes need not exist.
fn fill_color(recorder: &Recorder, call: RawCall, color: Pointer, image: usize) -> Option<Value> {
    use clrr_format::api::Function::clGetImageInfo;
    let is_known = recorder.handles.get(call.word(image)).kind() == Some(Kind::Mem);
    let own = alter::own(call.route);
    let format =
        is_known.then(|| own.number(clGetImageInfo, &[call.word(image)], CL_IMAGE_FORMAT))??;
    let mut bytes =
        SmallVec::from_slice(color.bytes(if format as u32 == CL_DEPTH { 4 } else { 16 })?);
    bytes.resize(16, 0);
    Some(Value::Bytes(bytes))
}

fn with_handles(recorder: &Recorder, role: Role, mut numbers: Numbers) -> Numbers {
    let name = |object: &mut u64| *object = recorder.handles.get(*object).0;
    match role {
        Role::ImageDesc => numbers.last_mut().into_iter().for_each(name),
        Role::Properties => Property::devices_in(&numbers).for_each(|at| name(&mut numbers[at])),
        Role::ContextProperties => {
            let pairs = numbers.as_chunks_mut().0.iter_mut();
            pairs
                .filter(|[key, _]| *key == CL_CONTEXT_PLATFORM as u64)
                .for_each(|[_, platform]| name(platform));
        }
        _ => {}
    }
    numbers
}
