//! The shim's own queries about platforms, devices and kernels.
//!
//! A query can start a driver, which can take seconds, crash, or make threads that a fork then
//! lacks. So what the application has only listed is asked its name, and a device is asked
//! everything once it has a context. `clrr record` describes the rest from another process.

use std::sync::atomic::Ordering::Relaxed;

use clrr_format::api::{Arg, Class, Function, Keep, Kind, Returns};
use clrr_format::{Depth, Description, Note, lock};
use opencl_sys::*;

use crate::alter;
use crate::call::{Outcome, Own, Route};
use crate::state::{Writer, process};
use crate::system::{self, Pointer};

#[inline(always)]
pub fn after(writer: &mut Writer, outcome: Outcome) {
    let function = outcome.call.function;
    if function.keep() != Keep::Newest && matches!(function.class(), Class::Query | Class::Create) {
        after_set_up(writer, outcome);
    }
}

fn after_set_up(writer: &mut Writer, outcome: Outcome) {
    let (described, call) = (&writer.recorder.described, outcome.call);
    let own = alter::own(call.route);
    // The loader itself asks for these by address as it starts, when it cannot yet list anything.
    if call.function.returns() != Returns::Address
        && !described.has_listed_platforms.load(Relaxed)
        && !described.has_listed_platforms.swap(true, Relaxed)
    {
        list_platforms(writer, call.route);
    }
    let are_sub_devices = call.function.class() == Class::Create;
    for object in std::mem::take(&mut writer.undescribed) {
        match are_sub_devices {
            true => write(writer, Note::Described, own, object, Depth::Everything),
            false => name(writer, own, object),
        }
    }
    match call.function {
        Function::clCreateKernelsInProgram => name_kernels(writer, own, outcome.objects(2)),
        Function::clGetDeviceIDs if lists_every_device(outcome) => {
            let is_new = lock(&described.listed).insert(call.word(0));
            if is_new && !described.opened_devices(call.word(0)).is_empty() {
                describe_platform(writer, own, call.word(0));
            }
        }
        function if function.returns() == Returns::New(Kind::Context) => {
            after_context(writer, outcome)
        }
        _ => {}
    }
}

fn name_kernels(writer: &mut Writer, own: Own, kernels: Vec<u64>) {
    for kernel in kernels {
        let (function, query) = (Function::clGetKernelInfo, CL_KERNEL_FUNCTION_NAME);
        writer.note(Note::KernelName {
            kernel: writer.recorder.handles.get(kernel),
            name: own.text(function, &[kernel], query),
        });
    }
}

fn lists_every_device(outcome: Outcome) -> bool {
    let call = outcome.call;
    let count = || outcome.sent.named_pointer(Arg::count_ret).get::<u32>(0);
    call.word(0) != 0
        && call.word(1) == CL_DEVICE_TYPE_ALL
        && outcome.status == 0
        && call.named(Arg::devices) != 0
        && count().is_some_and(|count| u64::from(count) <= call.named(Arg::num_entries))
}

/// The loader has them all by now, so listing them reaches no driver.
fn list_platforms(writer: &mut Writer, route: Route) {
    let (recorder, own) = (writer.recorder, alter::own(route));
    if alter::is_mimicking() {
        writer.note(Note::Mimicked(None));
    } else {
        let surroundings = process::surroundings(route);
        recorder.output.store_surroundings(&surroundings);
    }
    for platform in own.list(Function::clGetPlatformIDs, &[]) {
        let is_new = recorder.handles.adopt(Kind::Platform, platform).is_some();
        writer.undescribed.extend(is_new.then_some(platform));
    }
}

/// For a platform or a device that has just got its handle.
fn name(writer: &mut Writer, own: Own, object: u64) {
    let recorder = writer.recorder;
    let is_platform = recorder.handles.get(object).kind() == Some(Kind::Platform);
    if alter::is_mimicking() {
        // No driver is behind these answers, and no other process could get them.
        write(writer, Note::Described, own, object, Depth::Everything);
        let list = || own.list(Function::clGetDeviceIDs, &[object, CL_DEVICE_TYPE_ALL]);
        for device in is_platform.then(list).into_iter().flatten() {
            recorder.handles.adopt(Kind::Device, device);
            write(writer, Note::Described, own, device, Depth::Everything);
        }
        return;
    }
    if is_platform {
        // SAFETY: a platform is a driver's object, which under a loader starts with its dispatch table.
        let table = unsafe { Pointer::new(object as usize) };
        lock(&recorder.described.drivers).extend(system::driver_of(table));
    }
    write(writer, Note::PartlyDescribed, own, object, Depth::Name);
}

fn after_context(writer: &mut Writer, outcome: Outcome) {
    let (recorder, call) = (writer.recorder, outcome.call);
    if alter::is_mimicking() {
        return describe_local_device(writer, call.route);
    }
    let own = alter::own(call.route);
    let mut devices = match outcome.result {
        0 => call.objects(Arg::devices),
        context => own.objects(Function::clGetContextInfo, &[context], CL_CONTEXT_DEVICES),
    };
    // A device that was refused may be no device, or one that has been released.
    let is_sound = |device: &u64| recorder.handles.get(*device).kind() == Some(Kind::Device);
    let may_be_wrong = [CL_INVALID_DEVICE, CL_INVALID_VALUE, CL_INVALID_PLATFORM];
    devices.retain(|it| {
        outcome.result != 0 || is_sound(it) && !may_be_wrong.contains(&outcome.status)
    });
    for device in devices {
        recorder.handles.adopt(Kind::Device, device);
        let handle = recorder.handles.get(device);
        if lock(&recorder.described.opened).contains_key(&handle) {
            continue;
        }
        let platform = own.number(Function::clGetDeviceInfo, &[device], CL_DEVICE_PLATFORM);
        let platform = platform.unwrap_or(0);
        let is_first = recorder.described.opened_devices(platform).is_empty();
        lock(&recorder.described.opened).insert(handle, (device, platform));
        if is_first && platform != 0 {
            recorder.handles.adopt(Kind::Platform, platform);
            describe_platform(writer, own, platform);
        }
        write(writer, Note::Described, own, device, Depth::Everything);
    }
}

/// For one that has an opened device.
fn describe_platform(writer: &mut Writer, own: Own, platform: u64) {
    let note = match lock(&writer.recorder.described.listed).contains(&platform) {
        true => Note::Described,
        false => Note::PartlyDescribed,
    };
    write(writer, note, own, platform, Depth::Everything);
}

fn describe_local_device(writer: &mut Writer, route: Route) {
    let recorder = writer.recorder;
    if let Some(local) = alter::local_device()
        && !recorder.described.has_local_device.swap(true, Relaxed)
    {
        let objects = [
            (Kind::Platform, local.platform),
            (Kind::Device, local.device),
        ];
        let descriptions = objects.map(|(kind, object)| {
            recorder.handles.adopt(kind, object);
            gather(writer, Own::direct(route), object, Depth::Everything)
        });
        writer.note(Note::Mimicked(Some(descriptions.into())));
    }
}

/// At once, so that a driver which crashes on the next object's queries loses none of these.
fn write(writer: &mut Writer, note: fn(Description) -> Note, own: Own, object: u64, depth: Depth) {
    let description = gather(writer, own, object, depth);
    writer.note(note(description));
    writer.write_notes();
}

fn gather(writer: &Writer, own: Own, object: u64, depth: Depth) -> Description {
    let handles = &writer.recorder.handles;
    let ask = |function, query| own.ask(function, &[object], query);
    Description::gather(handles.get(object), depth, ask, |it| handles.get(it))
}
