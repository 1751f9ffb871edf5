//! The devices that the application could see, and those that it used.

use std::ops::Deref;

use clrr_format::api::Kind;
use clrr_format::{Description, ProcessOutline};
use opencl_sys::*;
use serde::Serialize;

use crate::Analysis;
use crate::devices::{DeviceName, used_by};
use crate::quote::one_line;

/// Devices that answer alike, as those of a cluster's nodes do, are one `Device`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Device {
    #[serde(flatten)]
    pub called: DeviceName,
    pub vendor: String,
    /// Whether a context or a build was made for it.
    pub used: bool,
}

impl Deref for Device {
    type Target = DeviceName;

    fn deref(&self) -> &DeviceName {
        &self.called
    }
}

impl Device {
    pub fn of(outline: &ProcessOutline, device: &Description) -> Device {
        Device {
            called: DeviceName::of(outline.description(device.platform), device),
            vendor: one_line(device.text(CL_DEVICE_VENDOR).trim_ascii()),
            used: false,
        }
    }

    /// `name (platform, driver version)`
    pub fn label(&self) -> String {
        format!(
            "{} ({}, driver {})",
            self.name, self.platform, self.driver_version
        )
    }
}

/// The label of a device, or the name of a platform.
pub(super) fn label(outline: &ProcessOutline, described: &Description) -> String {
    match described.handle.kind() {
        Some(Kind::Device) => {
            let remark = match outline.local_device() {
                Some(local) if local.handle == described.handle => ", standing in under mimic",
                _ if outline.is_mimicked() => ", as mimicked from another trace",
                _ => "",
            };
            Device::of(outline, described).label() + remark
        }
        _ => format!(
            "the platform {}",
            one_line(described.text(CL_PLATFORM_NAME))
        ),
    }
}

pub(super) fn all(trace: &Analysis) -> Vec<Device> {
    let mut devices: Vec<(Device, bool)> = Vec::new();
    for (process, outline) in trace.outline.processes.iter().enumerate() {
        let mut used = used_by(trace, process);
        used.iter_mut()
            .for_each(|it| *it = outline.working_for(*it));
        for description in outline.devices().chain(outline.local_device()) {
            let (device, is_used) = (
                Device::of(outline, description),
                used.contains(&description.handle),
            );
            match devices.iter_mut().find(|(known, _)| *known == device) {
                Some((_, was_used)) => *was_used |= is_used,
                None => devices.push((device, is_used)),
            }
        }
    }
    devices.sort_by_key(|(_, used)| !used);
    devices
        .into_iter()
        .map(|(device, used)| Device { used, ..device })
        .collect()
}
