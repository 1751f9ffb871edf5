//! The devices that the application could see, and those that it used.

use clrr_format::api::{Arg, Kind, Returns};
use clrr_format::{Description, Handle, Outline, ProcessOutline};
use opencl_sys::*;
use serde::Serialize;

use crate::JudgedBuild;
use crate::quote::one_line;

/// Devices that answer alike, as those of a cluster's nodes do, are one `Device`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Device {
    pub name: String,
    pub platform: String,
    pub vendor: String,
    /// `CPU`, `GPU`, `accelerator` or `custom`.
    pub kind: &'static str,
    pub version: String,
    pub driver_version: String,
    /// Whether a context or a build was made for it.
    pub used: bool,
}

impl Device {
    pub fn of(outline: &ProcessOutline, device: &Description) -> Device {
        let text = |described: &Description, query| one_line(described.text(query).trim_ascii());
        let platform = outline.description(device.platform);
        Device {
            name: text(device, CL_DEVICE_NAME),
            platform: platform
                .map(|platform| text(platform, CL_PLATFORM_NAME))
                .unwrap_or_default(),
            vendor: text(device, CL_DEVICE_VENDOR),
            kind: device.device_kind(),
            version: text(device, CL_DEVICE_VERSION),
            driver_version: text(device, CL_DRIVER_VERSION),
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

/// The devices of one process's contexts and builds.
pub(super) fn used_by(
    process: usize,
    outline: &ProcessOutline,
    builds: &[JudgedBuild],
) -> Vec<Handle> {
    let contexts = outline
        .landmarks
        .iter()
        .filter(|call| call.function.returns() == Returns::New(Kind::Context));
    let builds = &builds[builds.partition_point(|build| build.process < process)..];
    let built_for = builds
        .iter()
        .take_while(|build| build.process == process)
        .flat_map(|build| build.devices.iter().copied());
    let mut used: Vec<Handle> = contexts
        .flat_map(|call| call.named(Arg::devices).handles())
        .chain(built_for)
        .collect();
    used.sort_unstable();
    used.dedup();
    used
}

pub(super) fn all(outline: &Outline, builds: &[JudgedBuild]) -> Vec<Device> {
    let mut devices: Vec<(Device, bool)> = Vec::new();
    for (process, outline) in outline.processes.iter().enumerate() {
        let mut used = used_by(process, outline, builds);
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
