//! What devices are called, and which of the recorded ones a trace or a call is about.

use std::fmt;

use clrr_format::api::{Arg, Class, Function, Kind, Returns};
use clrr_format::{Call, Description, Handle, Note, ProcessOutline};
use opencl_sys::*;
use serde::Serialize;

use crate::Analysis;
use crate::quote::one_line;

/// What people call a device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct DeviceName {
    pub name: String,
    /// `CPU`, `GPU`, `accelerator` or `custom`.
    pub kind: &'static str,
    pub platform: String,
    pub driver_version: String,
    pub version: String,
}

impl DeviceName {
    pub fn of(platform: Option<&Description>, device: &Description) -> DeviceName {
        let text = |of: &Description, query| one_line(of.text(query).trim_ascii());
        DeviceName {
            name: text(device, CL_DEVICE_NAME),
            kind: device.device_kind(),
            platform: platform.map_or_else(String::new, |it| text(it, CL_PLATFORM_NAME)),
            driver_version: text(device, CL_DRIVER_VERSION),
            version: text(device, CL_DEVICE_VERSION),
        }
    }

    /// Greater for a device that is more like this one.
    pub fn likeness(&self, other: &DeviceName) -> impl Ord + use<> {
        [
            self.platform == other.platform,
            self.name == other.name,
            self.driver_version == other.driver_version,
            self.kind == other.kind,
        ]
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{} ({} {})",
            self.name, self.platform, self.driver_version
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RecordedDevice<'a> {
    /// What the application knew it as. Under `clrr mimic`, another device may have done its work.
    pub handle: Handle,
    pub platform: Option<&'a Description>,
    pub device: &'a Description,
}

impl<'a> RecordedDevice<'a> {
    /// The device on which the application failed, or else the one that it used.
    pub fn of(trace: &Analysis<'a>) -> Option<Self> {
        let processes = 0..trace.outline.processes.len();
        let candidates = processes.filter_map(|process| Self::ranked(trace, process));
        candidates.min_by_key(|found| found.0).map(|found| found.1)
    }

    pub fn of_process(trace: &Analysis<'a>, process: usize) -> Option<Self> {
        Self::ranked(trace, process).map(|found| found.1)
    }

    pub fn with_handle(process: &'a ProcessOutline, handle: Handle) -> Option<Self> {
        let device = process.description(handle)?;
        Some(RecordedDevice {
            handle,
            platform: process.description(device.platform),
            device,
        })
    }

    pub fn named_by(process: &'a ProcessOutline, call: &Call) -> Option<Self> {
        Self::with_handle(process, device_in(call)?)
    }

    /// The device that really did the work which was given to `handle`, if any did.
    fn working_for(process: &'a ProcessOutline, handle: Handle) -> Option<Self> {
        let working = Self::with_handle(process, process.working_for(handle));
        Some(RecordedDevice {
            handle,
            ..working.or_else(|| Self::with_handle(process, handle))?
        })
    }

    /// With a lower number for stronger evidence.
    fn ranked(trace: &Analysis<'a>, process: usize) -> Option<(usize, Self)> {
        let course = trace.course(process);
        let process = course.outline;
        let built_on = |only_failures: bool| {
            process.notes.iter().find_map(|noted| match noted.note {
                Note::Built {
                    device,
                    status,
                    program,
                    ..
                } if status != 0 || !only_failures => {
                    let copied = Note::CopiedBuild { program };
                    match status != 0 && process.notes.iter().any(|it| it.note == copied) {
                        true => Self::with_handle(process, device),
                        false => Self::working_for(process, device),
                    }
                }
                _ => None,
            })
        };
        let fatal = process.failures.iter().rev();
        let fatal = fatal.filter(|failure| course.of_failed(failure).matters);
        let mut fatal = process.unfinished.iter().chain(fatal.map(|it| &it.first));
        let mut contexts = process.landmarks.iter().filter(|call| {
            call.function == Function::clCreateContext || call.function.class() == Class::Build
        });
        let behind = |call: &Call| match call.function.class() {
            Class::Query => Self::named_by(process, call),
            _ => Self::working_for(process, device_in(call)?),
        };
        let first = process.devices().next();
        let evidence = [
            built_on(true),
            fatal.find_map(behind),
            built_on(false),
            contexts.find_map(behind),
            first.and_then(|device| Self::working_for(process, device.handle)),
        ];
        let known = |(rank, device): (_, Option<_>)| Some((rank, device?));
        evidence.into_iter().enumerate().find_map(known)
    }

    pub fn name(&self) -> DeviceName {
        DeviceName::of(self.platform, self.device)
    }
}

/// The first device among a call's arguments.
pub fn device_in(call: &Call) -> Option<Handle> {
    let listed = call.named(Arg::devices).handles();
    let mut handles = listed.chain([call.named(Arg::device).handle()]);
    handles.find(|handle| handle.kind() == Some(Kind::Device))
}

/// The devices of one process's contexts and builds.
pub(crate) fn used_by(trace: &Analysis, process: usize) -> Vec<Handle> {
    let landmarks = trace.outline.processes[process].landmarks.iter();
    let contexts = landmarks.filter(|call| call.function.returns() == Returns::New(Kind::Context));
    let builds = &trace.builds[trace.builds.partition_point(|it| it.process < process)..];
    let own = builds.iter().take_while(|build| build.process == process);
    let mut used: Vec<Handle> = contexts
        .flat_map(|call| call.named(Arg::devices).handles())
        .chain(own.flat_map(|build| build.devices.iter().copied()))
        .collect();
    used.sort_unstable();
    used.dedup();
    used
}

/// The device or platform that a call names, or else the only device in use.
pub(crate) fn subject_of<'a>(
    call: &Call,
    outline: &'a ProcessOutline,
    used: &[Handle],
) -> Option<&'a Description> {
    let only = |handles: &[Handle]| handles.first().copied().filter(|_| handles.len() == 1);
    let listed: Vec<Handle> = call.named(Arg::devices).handles().collect();
    let named = [
        call.named(Arg::device).handle(),
        call.named(Arg::platform).handle(),
    ]
    .into_iter()
    .find(|handle| *handle != Handle::NULL);
    let subject = named.or(only(&listed)).or(only(used));
    let is_about_the_machine = call.function.class() == Class::Query && named.is_some();
    match outline.is_mimicked() && !is_about_the_machine {
        true => outline.local_device(),
        false => outline.description(subject?),
    }
}
