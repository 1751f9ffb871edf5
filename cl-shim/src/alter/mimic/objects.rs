//! Contexts, queues, programs, kernels and semaphores, and the recorded devices that each is for.

use std::sync::{Arc, Mutex};

use bstr::BString;
use clrr_format::api::{Arg, Class, Function, Kind, Property, Returns};
use clrr_format::persona::{KnownBuild, KnownKernel};
use opencl_sys::*;
use rustc_hash::FxHashMap;

use super::{Mimic, as_answer};
use crate::raw::{RawCall, out};
use crate::record::{lock, source_strings, structure};

#[derive(Clone, Default)]
pub struct Object {
    pub devices: Vec<u64>,
    /// Whether it exists only here.
    pub is_stand_in: bool,
    /// A context's properties as the application gave them.
    pub properties: Vec<u64>,
    /// The function and data of its context's callback.
    pub listener: [usize; 2],
    pub strings: Option<Arc<[BString]>>,
    /// The recorded build that a program's latest build was, and the options that it was given.
    pub build: Option<(&'static KnownBuild, BString)>,
    pub kernel: Option<&'static KnownKernel>,
}

/// By address. When the driver reuses one, the new object replaces the old.
#[derive(Default)]
pub struct Objects(Mutex<FxHashMap<u64, Arc<Object>>>);

impl Objects {
    pub fn get(&self, address: u64) -> Option<Arc<Object>> {
        lock(&self.0).get(&address).cloned()
    }

    pub fn put(&self, address: u64, object: Object) {
        lock(&self.0).insert(address, object.into());
    }

    /// Takes note of what a call made, or makes a stand-in if the local driver was not asked.
    pub fn add(&self, call: RawCall, made: Option<u64>, object: Object) -> u64 {
        let address = made.unwrap_or_else(|| {
            call.finish(CL_SUCCESS);
            out(Box::leak(Box::new(0_usize)))
        });
        if address != 0 {
            self.put(
                address,
                Object {
                    is_stand_in: made.is_none(),
                    ..object
                },
            );
        }
        address
    }
}

impl Mimic {
    pub(super) fn create_context(&self, call: RawCall) -> u64 {
        let properties = structure(call, 0).unwrap_or_default().to_vec();
        let platform = properties
            .as_chunks()
            .0
            .iter()
            .find(|[key, _]| *key == CL_CONTEXT_PLATFORM as u64)
            .map_or(0, |[_, platform]| *platform);
        let devices = match call.function {
            Function::clCreateContext
                if platform != 0 && self.find(Kind::Platform, platform).is_none() =>
            {
                Err(CL_INVALID_PLATFORM)
            }
            Function::clCreateContext => Some(call.objects(Arg::devices))
                .filter(|devices| !devices.is_empty())
                .ok_or(CL_INVALID_VALUE),
            _ if platform == 0 => {
                self.devices_of(self.first_platform(), call.named(Arg::device_type))
            }
            _ => self.devices_of(platform, call.named(Arg::device_type)),
        };
        let devices = match devices {
            Err(status) => return call.finish(status),
            Ok(devices) if devices.is_empty() => return call.finish(CL_DEVICE_NOT_FOUND),
            Ok(devices)
                if devices
                    .iter()
                    .any(|device| self.find(Kind::Device, *device).is_none()) =>
            {
                return call.finish(CL_INVALID_DEVICE);
            }
            Ok(devices) => devices,
        };
        let listener = [Arg::pfn_notify, Arg::user_data].map(|name| call.named(name));
        let mut first = [devices[0] as usize];
        let words = [
            call.word(0),
            1,
            out(&mut first),
            listener[0],
            listener[1],
            call.named(Arg::errcode_ret),
        ];
        // SAFETY: these are the application's own arguments, around a list of one device.
        let made = self
            .send_to_local(unsafe { RawCall::new(Function::clCreateContext, call.route, &words) });
        let listener = listener.map(|word| word as usize);
        self.objects.add(
            call,
            made,
            Object {
                devices,
                properties,
                listener,
                ..Object::default()
            },
        )
    }

    /// Sends a call to the local driver, and follows what it creates.
    pub(super) fn use_object(&self, call: RawCall) -> u64 {
        let subject = call
            .words()
            .first()
            .and_then(|subject| self.objects.get(*subject));
        let takes_stand_in = call.words().iter().any(|word| {
            self.objects
                .get(*word)
                .is_some_and(|object| object.is_stand_in)
        });
        let result = if takes_stand_in {
            None
        } else {
            self.send_to_local(call)
        };
        match (call.function.class(), call.function.returns(), subject) {
            (
                _,
                Returns::New(Kind::Queue | Kind::Program | Kind::Kernel | Kind::Semaphore),
                Some(parent),
            ) => {
                let properties = call
                    .function
                    .position(Arg::properties)
                    .and_then(|position| structure(call, position))
                    .unwrap_or_default();
                let listed = [
                    Property::devices_in(&properties)
                        .map(|at| properties[at])
                        .collect(),
                    call.objects(Arg::devices),
                    Vec::from_iter(Some(call.named(Arg::device)).filter(|device| *device != 0)),
                ]
                .concat();

                (0..listed.len())
                    .filter(|_| result != Some(0))
                    .for_each(|index| {
                        call.named_pointer(Arg::binary_status)
                            .set(index, CL_SUCCESS)
                    });
                let object = Object {
                    devices: if listed.is_empty() {
                        parent.devices.clone()
                    } else {
                        listed
                    },
                    listener: parent.listener,
                    strings: source_strings(call),
                    kernel: parent.kernel,
                    ..Object::default()
                };
                self.objects.add(call, result, object)
            }
            (Class::Retain | Class::Release | Class::Wait, ..) => result.unwrap_or(0),
            _ => result.unwrap_or_else(|| self.unanswered(call)),
        }
    }

    /// The queries whose answers name devices, or have an entry for each.
    pub(super) fn answer_about_object(&self, call: RawCall) -> Option<u64> {
        let object = self.objects.get(*call.words().first()?)?;
        let local_sizes = || {
            call.route
                .direct()
                .objects(call.function, &[call.word(0)], CL_PROGRAM_BINARY_SIZES)
        };
        let answer = match (call.function, call.named(Arg::param_name) as u32) {
            (Function::clGetContextInfo, CL_CONTEXT_DEVICES)
            | (Function::clGetProgramInfo, CL_PROGRAM_DEVICES)
            | (Function::clGetSemaphoreInfoKHR, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR)
            | (Function::clGetCommandQueueInfo, CL_QUEUE_DEVICE) => {
                as_answer(object.devices.clone())
            }
            (Function::clGetContextInfo, CL_CONTEXT_NUM_DEVICES)
            | (Function::clGetProgramInfo, CL_PROGRAM_NUM_DEVICES) => {
                (object.devices.len() as u32).to_ne_bytes().into()
            }
            (Function::clGetContextInfo, CL_CONTEXT_PROPERTIES) => {
                as_answer(object.properties.clone())
            }
            // The local driver writes one binary, which is the first device's.
            (Function::clGetProgramInfo, CL_PROGRAM_BINARY_SIZES) if !object.is_stand_in => {
                as_answer(
                    local_sizes()
                        .into_iter()
                        .chain(std::iter::repeat(0))
                        .take(object.devices.len()),
                )
            }
            _ => return None,
        };
        Some(call.answer(&answer))
    }
}
