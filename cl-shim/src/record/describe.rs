//! The shim's own queries: every platform's and device's answer to everything, and kernel names.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bstr::ByteSlice;
use clrr_format::api::{Answer, Class, DEVICE_QUERIES, Function, Keep, Kind, PLATFORM_QUERIES};
use clrr_format::{Description, Handle, Note, Reply, until_nul};
use opencl_sys::*;

use super::{Outcome, Recorder, Writer, lock};
use crate::raw::Pointer;
use crate::route::{Own, objects_in};
use crate::system;

#[derive(Default)]
pub struct Described {
    has_listed_all: AtomicBool,

    /// Where the libraries that hold the platforms' dispatch tables start.
    drivers: Mutex<Vec<usize>>,
}

impl Described {
    pub fn is_called_by_a_driver(&self) -> bool {
        let drivers = lock(&self.drivers).clone();
        !drivers.is_empty() && system::is_called_by(&drivers)
    }
}

#[inline(always)]
pub fn after(writer: &mut Writer, outcome: Outcome) {
    let function = outcome.call.function;
    if function.keep() != Keep::Newest && matches!(function.class(), Class::Query | Class::Create) {
        after_set_up(writer, outcome);
    }
}

fn after_set_up(writer: &mut Writer, outcome: Outcome) {
    let (recorder, call) = (writer.recorder, outcome.call);
    let own = call.route.own();
    if call.function == Function::clCreateKernelsInProgram {
        for kernel in outcome.objects(2) {
            let name = own
                .ask(
                    Function::clGetKernelInfo,
                    &[kernel],
                    CL_KERNEL_FUNCTION_NAME,
                )
                .unwrap_or_default();
            writer.note(Note::KernelName {
                kernel: recorder.handles.get(kernel),
                name: until_nul(&name).into(),
            });
        }
    }
    // The loader itself asks for these by address as it starts, when it cannot yet list anything.
    let may_list = call.function.returns() != clrr_format::api::Returns::Address;
    if may_list && !recorder.described.has_listed_all.swap(true, Relaxed) {
        list_all(writer, own);
    }
    let mut waiting = std::mem::take(&mut writer.undescribed);
    waiting.sort_by_key(|object| {
        (
            recorder.handles.get(*object).kind(),
            recorder.handles.get(*object),
        )
    });
    for object in waiting {
        let description = describe(recorder, own, object);
        writer.note(Note::Described(description));
        writer.write_notes();
    }
}

fn list_all(writer: &mut Writer, own: Own) {
    let recorder = writer.recorder;
    let mut adopt = |kind, object| {
        if recorder.handles.adopt(kind, object).is_some() {
            writer.undescribed.push(object);
        }
    };
    for platform in own.list(Function::clGetPlatformIDs, &[]) {
        adopt(Kind::Platform, platform);
        // SAFETY: a platform is a driver's object, which under a loader starts with its dispatch table.
        let table = unsafe { Pointer::new(platform as usize) };
        lock(&recorder.described.drivers).extend(system::driver_of(table));
        for device in own.list(Function::clGetDeviceIDs, &[platform, CL_DEVICE_TYPE_ALL]) {
            adopt(Kind::Device, device);
        }
    }
}

fn describe(recorder: &Recorder, own: Own, object: u64) -> Description {
    let handle = recorder.handles.get(object);
    let (function, queries, extensions) = match handle.kind() {
        Some(Kind::Platform) => (
            Function::clGetPlatformInfo,
            PLATFORM_QUERIES,
            CL_PLATFORM_EXTENSIONS,
        ),
        _ => (
            Function::clGetDeviceInfo,
            DEVICE_QUERIES,
            CL_DEVICE_EXTENSIONS,
        ),
    };
    let extensions = own.ask(function, &[object], extensions).unwrap_or_default();
    let is_listed = |name: &str| {
        until_nul(&extensions)
            .fields_with(|c| c == ' ')
            .any(|listed| listed == name.as_bytes())
    };
    let with_handles = |answer: Vec<u8>| {
        objects_in(&answer)
            .flat_map(|object| recorder.handles.get(object).0.to_le_bytes())
            .collect()
    };
    let replies = queries
        .iter()
        .filter(|query| query.extension.is_none_or(is_listed))
        .map(|query| {
            let answer = own.ask(function, &[object], query.value);
            let answer = if matches!(query.answer, Answer::Handles(_)) {
                answer.map(with_handles)
            } else {
                answer
            };
            Reply {
                query: query.value,
                answer: answer.map(Into::into),
            }
        });
    let mut description = Description {
        handle,
        platform: Handle::NULL,
        replies: replies.collect(),
    };
    description.platform = Handle(description.number(CL_DEVICE_PLATFORM).unwrap_or(0));
    description
}
