//! `clrr mimic`: the application sees a trace's platforms and devices in place of this machine's.
//!
//! Those exist only here. Every other object is the local driver's, made on one local device, or
//! a stand-in where the local driver has none to give.

mod builds;
mod local;
mod machine;
mod objects;

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use clrr_format::api::{Arg, Class, Function::*, Kind, Query};
use clrr_format::codec;
use clrr_format::persona::{EVENTS_FILE, Event, PERSONA_FILE, Persona};
use opencl_sys::{CL_INVALID_OPERATION, CL_INVALID_VALUE};

use self::local::{Local, LocalDevice};
use self::objects::Objects;
use crate::raw::RawCall;
use crate::settings::SETTINGS;

struct Mimic {
    persona: Persona,
    local: Local,
    objects: Objects,
    events: PathBuf,
}

/// `None` if the persona has gone, as it has for a process that outlives `clrr mimic`.
static MIMIC: LazyLock<Option<Mimic>> = LazyLock::new(|| {
    let folder = SETTINGS.mimic.as_ref()?;
    let persona = codec::decode(&std::fs::read(folder.join(PERSONA_FILE)).ok()?).ok()?;
    Some(Mimic {
        persona,
        local: Local::default(),
        objects: Objects::default(),
        events: folder.join(EVENTS_FILE),
    })
});

pub fn is_mimicking() -> bool {
    MIMIC.is_some()
}

/// The device that does the work, once there has been any.
pub fn local_device() -> Option<LocalDevice> {
    MIMIC.as_ref()?.local.found()
}

/// Whether the latest build of `program` got its result from the trace.
pub fn is_copied_build(program: u64) -> bool {
    let program = MIMIC.as_ref().and_then(|it| it.objects.get(program));
    program.is_some_and(|program| program.build.is_some())
}

pub fn handle(call: RawCall) -> Option<u64> {
    let mimic = MIMIC.as_ref()?;
    Some(match call.function {
        // The local driver's own threads ask about its own device.
        _ if call
            .words()
            .first()
            .is_some_and(|subject| mimic.local.is_own(*subject)) =>
        {
            return None;
        }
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
        clGetExtensionFunctionAddress | clGetExtensionFunctionAddressForPlatform => {
            mimic.fetch_address(call)
        }
        clGetKernelSuggestedLocalWorkSize => mimic.suggest_local_size(call),
        clBuildProgram | clCompileProgram => mimic.build(call),
        clCreateKernel => mimic.create_kernel(call),
        clCreateKernelsInProgram => mimic.create_all_kernels(call),
        function if function.class() == Class::Query => mimic
            .recorded_answer(call)
            .or_else(|| mimic.answer_about_object(call))
            .unwrap_or_else(|| mimic.use_object(call)),
        _ => mimic.use_object(call),
    })
}

impl Mimic {
    fn report(&self, event: Event, subject: impl Display) {
        let line = format!(
            "{}{}\n",
            event as u8 as char,
            subject.to_string().replace('\n', " ")
        );
        let _ = std::fs::File::options()
            .append(true)
            .open(&self.events)
            .and_then(|mut events| events.write_all(line.as_bytes()));
    }

    /// Refuses a call that neither the trace nor a local driver can answer, and reports it.
    fn unanswered(&self, call: RawCall) -> u64 {
        let query = call.named(Arg::param_name) as u32;
        let subject = call
            .words()
            .first()
            .and_then(|subject| self.described(*subject));
        let about = subject.map_or_else(String::new, |subject| format!(" on {}", subject.name()));
        match Query::find(query) {
            Some(query) => self.report(
                Event::Unanswered,
                format_args!("{} {}{about}", call.function, query.name),
            ),
            None if query != 0 => self.report(
                Event::Unanswered,
                format_args!("{} {query:#x}{about}", call.function),
            ),
            None => self.report(Event::Unanswered, format_args!("{}{about}", call.function)),
        }
        call.finish(if query == 0 {
            CL_INVALID_OPERATION
        } else {
            CL_INVALID_VALUE
        })
    }
}

/// Pointer-sized numbers as the bytes of an answer.
fn as_answer(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words
        .into_iter()
        .flat_map(|word| (word as usize).to_ne_bytes())
        .collect()
}
