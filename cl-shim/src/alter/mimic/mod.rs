//! `clrr mimic`: the application sees a trace's platforms and devices in place of this machine's.
//!
//! Those exist only here. Every other object is the local driver's, made on one local device, or
//! a stand-in where the local driver has none to give.

mod builds;
mod local;
mod machine;
mod objects;
mod state;

use clrr_format::api::{Class, Function::*, Kind, Returns};

use self::state::{LocalDevice, MIMIC, Mimic};
use crate::call::{Own, RawCall, Route, Wrap};

pub fn is_mimicking() -> bool {
    MIMIC.is_some()
}

/// The device that does the work, once there has been any.
pub fn local_device() -> Option<LocalDevice> {
    *MIMIC.as_ref()?.local.get()?
}

/// Whether the latest build of `program` got its result from the trace.
pub fn is_copied_build(program: u64) -> bool {
    let program = MIMIC.as_ref().and_then(|it| it.objects.get(program));
    program.is_some_and(|program| program.build.is_some())
}

/// `None` also when the local driver's own threads ask about its own device.
fn mimic_for(call: RawCall) -> Option<&'static Mimic> {
    let is_subject = |object| call.subject() == Some(object);
    let is_local =
        local_device().is_some_and(|it| is_subject(it.platform) || is_subject(it.device));
    MIMIC.as_ref().filter(|_| !is_local)
}

/// Answers a call that fetches a function, if mimic is to.
pub fn fetch_address(call: RawCall, wrap: Wrap) -> Option<u64> {
    let is_fetch = call.function.returns() == Returns::Address;
    is_fetch.then(|| Some(mimic_for(call)?.fetch_address(call, wrap)))?
}

/// For own calls along `route` to the driver that the application believes in.
pub fn own(route: Route) -> Own {
    let send = to_driver;
    Own { route, send }
}

/// To the driver that the application believes in.
pub fn to_driver(call: RawCall) -> u64 {
    let Some(mimic) = mimic_for(call) else {
        return call.pass_on();
    };
    match call.function {
        clGetPlatformIDs => mimic.list_platforms(call),
        clGetDeviceIDs => mimic.list_devices(call),
        clGetPlatformInfo => mimic.describe(call, Kind::Platform),
        clGetDeviceInfo => mimic.describe(call, Kind::Device),
        clRetainDevice
        | clReleaseDevice
        | clRetainDeviceEXT
        | clReleaseDeviceEXT
        | clUnloadCompiler
        | clUnloadPlatformCompiler => 0,
        clCreateSubDevices
        | clCreateSubDevicesEXT
        | clGetDeviceIDsFromD3D10KHR
        | clGetDeviceIDsFromD3D11KHR
        | clGetDeviceIDsFromDX9MediaAdapterKHR => mimic.unanswered(call),
        clCreateContext | clCreateContextFromType => mimic.create_context(call),
        clGetKernelSuggestedLocalWorkSize => mimic.suggest_local_size(call),
        clBuildProgram | clCompileProgram => mimic.build(call),
        clCreateKernel => mimic.create_kernel(call),
        clCreateKernelsInProgram => mimic.create_all_kernels(call),
        function if function.class() == Class::Query => mimic
            .recorded_answer(call)
            .or_else(|| mimic.answer_about_object(call))
            .unwrap_or_else(|| mimic.use_object(call)),
        _ => mimic.use_object(call),
    }
}
