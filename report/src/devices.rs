//! The devices here, and how to select each.

use clrr_replay::{DeviceName, Target};
use serde::Serialize;

use crate::document::{Document, code, name, phrase};

#[derive(Serialize)]
pub struct ListedDevice {
    index: usize,
    #[serde(flatten)]
    device: DeviceName,
    icd: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    via: Option<String>,
}

impl ListedDevice {
    pub fn new(index: usize, target: &Target) -> Self {
        ListedDevice {
            index,
            device: target.name(),
            icd: target.driver.to_string(),
            via: target.host.launcher(),
        }
    }
}

pub fn document(devices: &[ListedDevice]) -> Document {
    let mut document = Document::default();
    let out = document.plain_panel("Devices");
    for listed @ ListedDevice { index, device, .. } in devices {
        let mut label = phrase!(
            "{}  {}",
            code(format!("--device {index}")),
            name(&device.name)
        );
        if let Some(via) = &listed.via {
            label += phrase!(" via {}", code(format!("'{via}'")));
        }
        let driver = format!("{} {}", device.platform, device.driver_version);
        out.line(label).lines([
            phrase!("{}, {}", &device.kind, name(&device.version)),
            phrase!("{}, from {}", name(driver), code(&listed.icd)),
        ]);
    }
    document
}
