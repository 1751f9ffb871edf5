//! Contexts, queues, programs, kernels and semaphores, and the recorded devices that each is for.

use clrr_format::api::{Arg, Class, Function, Kind, Property, Returns};
use opencl_sys::*;

use super::machine::as_answer;
use super::state::{Mimic, Object};
use crate::call::callback::Callback;
use crate::call::{Own, RawCall, Route, source_strings, structure};
use crate::system::out;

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
        let listener = Callback::of(call);
        let mut first = [devices[0] as usize];
        let words = [
            call.word(0),
            1,
            out(&mut first),
            listener.function as u64,
            listener.user_data as u64,
            call.named(Arg::errcode_ret),
        ];
        // SAFETY: these are the application's own arguments, around a list of one device.
        let made = self
            .send_to_local(unsafe { RawCall::new(Function::clCreateContext, call.route, &words) });
        let context = Object {
            devices,
            properties,
            listener,
            ..Object::default()
        };
        self.objects.add(call, made, context)
    }

    /// Sends a call to the local driver, and follows what it creates.
    pub(super) fn use_object(&self, call: RawCall) -> u64 {
        let subject = call.subject().and_then(|it| self.objects.get(it));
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

                if result != Some(0) {
                    let statuses = call.named_pointer(Arg::binary_status);
                    (0..listed.len()).for_each(|index| statuses.set(index, CL_SUCCESS));
                }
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

    /// The recorded machine may have OpenCL 3.1 and this one not. A loader would call through the
    /// driver's table all the same.
    pub(super) fn suggest_local_size(&self, call: RawCall) -> u64 {
        let Some(local) = self.local_device(call.route) else {
            return self.unanswered(call);
        };
        let direct = Own::direct(call.route);
        let twin = Function::clGetKernelSuggestedLocalWorkSizeKHR;
        let mut name = [twin.name().as_bytes(), &[0]].concat();
        let fetch = Function::clGetExtensionFunctionAddressForPlatform;
        let address = direct.call(fetch, &[local.platform, out(&mut name[..])]) as usize;
        if address != 0
            && let Some(route) = Route::to_extension(twin, address)
        {
            // SAFETY: the two functions take the same arguments.
            return self.use_object(unsafe { RawCall::new(twin, route, call.words()) });
        }
        match direct.ask(
            Function::clGetPlatformInfo,
            &[local.platform],
            CL_PLATFORM_VERSION,
        ) {
            Ok(version) if version[..] >= b"OpenCL 3.1"[..] => self.use_object(call),
            _ => self.unanswered(call),
        }
    }

    /// The queries whose answers name devices, or have an entry for each.
    pub(super) fn answer_about_object(&self, call: RawCall) -> Option<u64> {
        let object = self.objects.get(call.subject()?)?;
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
                let direct = Own::direct(call.route);
                let mut sizes =
                    direct.objects(call.function, &[call.word(0)], CL_PROGRAM_BINARY_SIZES);
                sizes.resize(object.devices.len(), 0);
                as_answer(sizes)
            }
            _ => return None,
        };
        Some(call.answer(&answer))
    }
}
