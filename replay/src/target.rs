//! A device that a trace can be replayed on.

use std::fmt;

use bstr::BString;
use clrr_format::Description;

use crate::{DeviceName, Driver, Host};

/// One device of one driver on one machine.
#[derive(Clone, Debug)]
pub struct Target {
    pub host: Host,
    pub driver: Driver,
    /// Among the driver's devices.
    pub position: usize,
    pub platform: Description,
    pub device: Description,
    /// What the driver loads, which tells where it is installed.
    pub libraries: Vec<BString>,
}

impl Target {
    pub fn name(&self) -> DeviceName {
        DeviceName::of(Some(&self.platform), &self.device)
    }

    pub fn is_gpu(&self) -> bool {
        let kinds = self.device.number(opencl_sys::CL_DEVICE_TYPE);
        kinds.is_some_and(|it| it & opencl_sys::CL_DEVICE_TYPE_GPU != 0)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.host.is_local() {
            true => self.name().fmt(out),
            false => write!(out, "{} via {}", self.name(), self.host),
        }
    }
}
