//! The arguments of calls that change a command buffer, among them updates to its commands.

use clrr_format::api::{Function, Kind, Role, Setting, Update};
use clrr_format::{Call, Handle, Value};
use opencl_sys::{CL_DEVICE_EXTENSIONS_WITH_VERSION, cl_name_version};

use super::arguments::{self, count, pair};
use super::frame::Frame;
use super::resources::Resources;
use super::skip::{Tried, cannot, too_short};
use crate::worker::driver::ClDevice;

pub fn prepare(call: &Call, frame: &mut Frame, resources: &mut Resources) -> Tried<()> {
    if call.function == Function::clUpdateMutableCommandsKHR_early {
        let why = "the trace does not hold updates for so early a version of cl_khr_command_buffer";
        return Err(cannot(why));
    }
    arguments::prepare(call, frame, resources)?;
    for (position, param) in call.function.params().iter().enumerate() {
        let (Role::Updates(counted, _), value) = (param.role, call.arg(position)) else {
            continue;
        };
        if *value != Value::Null {
            let count = count(call, counted)?;
            let updates = Update::all_in(&resources.playback.trace.content(value)?);
            let mut configs = Vec::new();
            for update in updates
                .filter(|all| all.len() == count)
                .ok_or(too_short(value))?
            {
                let config = config_of(call, update, frame, resources)?;
                configs.push(frame.nest(&config));
            }
            frame.list(position, &configs, 0);
        }
    }
    // Version 0.9.5 of the extension changed the arguments of its commands.
    let version = extension_version(resources.playback.device).unwrap_or(0);
    match call.function.for_command_buffer_version(version) == call.function {
        true => Ok(()),
        false => Err(cannot(
            "this driver has another version of cl_khr_command_buffer",
        )),
    }
}

fn extension_version(device: &ClDevice) -> Option<u32> {
    let query = CL_DEVICE_EXTENSIONS_WITH_VERSION;
    let listed = device
        .info(Function::clGetDeviceInfo, &[device.id], query)
        .ok()?;
    let mut entries = listed.chunks_exact(size_of::<cl_name_version>());
    let entry = entries.find(|entry| entry[4..].starts_with(b"cl_khr_command_buffer\0"))?;
    Some(u32::from_ne_bytes(*entry.first_chunk()?))
}

/// The words of a `cl_mutable_dispatch_config_khr`.
fn config_of(
    call: &Call,
    update: Update,
    frame: &mut Frame,
    resources: &mut Resources,
) -> Tried<Vec<u64>> {
    let [arguments, pointers, infos] = update.settings.each_ref().map(|list| list.len() as u64);
    let numbers = [arguments, pointers, infos, update.work_dim.into()];
    let command = resources
        .objects
        .get(update.command, Kind::MutableCommand)?;
    let kernel = resources.objects.ancestor(update.command, Kind::Kernel);
    let mut config = vec![command.0, pair(&numbers, 0), pair(&numbers, 2)];
    for (setter, settings) in Update::SETTERS.into_iter().zip(update.settings) {
        let mut list = Vec::new();
        for setting in settings {
            let (recorded_size, mut own) = (setting.size, Frame::default());
            let single = as_call(call, setter, kernel, setting);
            arguments::prepare(&single, &mut own, resources)?;
            list.extend(match (setter, own.words) {
                (Function::clSetKernelArgSVMPointer, [_, key, at, ..]) => [key, recorded_size, at],
                (_, [_, key, size, 0, ..]) => [key, size, 0],
                (_, [_, key, size, ..]) => [key, size, frame.nest(own.slot(3))],
            });
        }
        config.push(match list.is_empty() {
            true => 0,
            false => frame.nest(&list),
        });
    }
    for sizes in &update.sizes {
        config.push(match sizes {
            Value::Null => 0,
            Value::List(list) if update.work_dim <= 3 => frame.nest(&[list, &[0; 3][..]].concat()),
            _ => return Err(too_short(sizes)),
        });
    }
    Ok(config)
}

/// A setting as a call of `setter`, so that it is translated and checked as one.
fn as_call(update: &Call, setter: Function, kernel: Handle, setting: Setting) -> Call {
    let has_size = setter != Function::clSetKernelArgSVMPointer;
    let mut args = vec![Value::Handle(kernel), Value::Int(setting.key.into())];
    args.extend(has_size.then_some(Value::Int(setting.size)));
    args.push(setting.value);
    Call {
        function: setter,
        args,
        outputs: Vec::new(),
        ..*update
    }
}
