//! The device that a recording is about, and how alike another is.

use std::fmt;

use bstr::ByteSlice;
use clrr_analysis::{Course, RunEnd};
use clrr_format::api::{Arg, Class, Function, Kind};
use clrr_format::{Call, Description, Handle, Note, ProcessOutline, Trace};
use opencl_sys::*;
use serde::{Deserialize, Serialize};

use crate::{Result, Target};

/// What people call a device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceName {
    pub name: String,
    /// As [`Description::device_kind`] gives it.
    pub kind: String,
    pub platform: String,
    pub driver_version: String,
    pub version: String,
}

impl DeviceName {
    pub fn of(platform: &Description, device: &Description) -> DeviceName {
        let text = |of: &Description, query| of.text(query).trim_ascii().to_str_lossy().into();
        DeviceName {
            name: text(device, CL_DEVICE_NAME),
            kind: device.device_kind().into(),
            platform: text(platform, CL_PLATFORM_NAME),
            driver_version: text(device, CL_DRIVER_VERSION),
            version: text(device, CL_DEVICE_VERSION),
        }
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

/// The device on which the application failed, or else the one that it used.
#[derive(Clone, Copy, Debug)]
pub struct RecordedDevice<'a> {
    /// What the application knew it as. Under `clrr mimic`, another device may have done its work.
    pub handle: Handle,
    pub platform: &'a Description,
    pub device: &'a Description,
}

impl<'a> RecordedDevice<'a> {
    pub fn of(trace: &'a Trace) -> Result<Option<Self>> {
        let processes = trace.outline()?.processes.iter();
        let candidates = processes.filter_map(|process| Self::ranked(trace, process));
        Ok(candidates.min_by_key(|found| found.0).map(|found| found.1))
    }

    pub(crate) fn of_process(trace: &Trace, process: &'a ProcessOutline) -> Option<Self> {
        Self::ranked(trace, process).map(|found| found.1)
    }

    pub(crate) fn with_handle(process: &'a ProcessOutline, handle: Handle) -> Option<Self> {
        let device = process.description(handle)?;
        let platform = process.description(device.platform)?;
        Some(RecordedDevice {
            handle,
            platform,
            device,
        })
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
    fn ranked(trace: &Trace, process: &'a ProcessOutline) -> Option<(usize, Self)> {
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
        let course = Course {
            outline: process,
            end: RunEnd::of(trace),
        };
        let fatal = process.failures.iter().rev();
        let fatal = fatal.filter(|failure| course.of_failed(failure).matters);
        let mut fatal = process.unfinished.iter().chain(fatal.map(|it| &it.first));
        let mut contexts = process.landmarks.iter().filter(|call| {
            call.function == Function::clCreateContext || call.function.class() == Class::Build
        });
        let behind = |call: &Call| match call.function.class() {
            Class::Query => Self::with_handle(process, device_in(call)?),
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
pub(crate) fn device_in(call: &Call) -> Option<Handle> {
    let listed = call.named(Arg::devices).handles();
    let mut handles = listed.chain([call.named(Arg::device).handle()]);
    handles.find(|handle| handle.kind() == Some(Kind::Device))
}

impl Target {
    pub fn name(&self) -> DeviceName {
        DeviceName::of(&self.platform, &self.device)
    }

    /// Greater for a device that is more like the recorded one.
    pub fn likeness(&self, recorded: Option<&RecordedDevice>) -> impl Ord + use<> {
        let (here, there) = (self.name(), recorded.map(RecordedDevice::name));
        let alike = there.map(|there| {
            [
                here.platform == there.platform,
                here.name == there.name,
                here.driver_version == there.driver_version,
                here.kind == there.kind,
            ]
        });
        (alike, here.kind == "GPU")
    }
}
