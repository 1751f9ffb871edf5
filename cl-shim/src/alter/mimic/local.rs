//! The one device of this machine that does the work of all the recorded ones.

use std::sync::OnceLock;

use bstr::ByteSlice;
use clrr_format::api::{Arg, Function, Kind, Property, Role};
use clrr_format::persona::Event;
use clrr_format::until_nul;
use opencl_sys::*;

use super::Mimic;
use crate::raw::{RawCall, out};
use crate::record::structure;
use crate::route::Route;
use crate::ways::extensions;

#[derive(Clone, Copy)]
pub struct LocalDevice {
    pub platform: u64,
    pub device: u64,
}

/// Found on first need, so that an application which only asks questions loads no driver.
#[derive(Default)]
pub struct Local(OnceLock<Option<LocalDevice>>);

impl Local {
    pub fn found(&self) -> Option<LocalDevice> {
        *self.0.get()?
    }

    pub fn is_own(&self, object: u64) -> bool {
        matches!(self.0.get(), Some(Some(local)) if [local.platform, local.device].contains(&object))
    }
}

impl Mimic {
    pub(super) fn local_device(&self, route: Route) -> Option<LocalDevice> {
        *self.local.0.get_or_init(|| {
            let direct = route.direct();
            let wanted = self.persona.local_device.to_lowercase();
            let text = |function, object, query| {
                until_nul(&direct.ask(function, &[object], query).unwrap_or_default())
                    .to_str_lossy()
                    .into_owned()
            };
            direct
                .list(Function::clGetPlatformIDs, &[])
                .into_iter()
                .find_map(|platform| {
                    direct
                        .list(Function::clGetDeviceIDs, &[platform, CL_DEVICE_TYPE_ALL])
                        .into_iter()
                        .find_map(|device| {
                            let name = format!(
                                "{} ({})",
                                text(Function::clGetDeviceInfo, device, CL_DEVICE_NAME),
                                text(Function::clGetPlatformInfo, platform, CL_PLATFORM_NAME)
                            );
                            name.to_lowercase().contains(&wanted).then(|| {
                                self.report(Event::LocalDevice, name);
                                LocalDevice { platform, device }
                            })
                        })
                })
        })
    }

    /// Makes the call with the local platform and device in place of the recorded ones.
    /// `None` if this machine has no device.
    pub(super) fn send_to_local(&self, call: RawCall) -> Option<u64> {
        let local = self.local_device(call.route)?;
        let mut words = call.copy_words::<{ Function::MAX_PARAMS }>();
        let (mut devices, mut properties) = ([local.device as usize], Vec::new());
        let mut object_properties;
        for (position, param) in call
            .function
            .params()
            .iter()
            .enumerate()
            .filter(|(position, _)| call.word(*position) != 0)
        {
            match param.role {
                Role::Handle(Kind::Platform) => words[position] = local.platform,
                Role::Handle(Kind::Device)
                    if self.find(Kind::Device, words[position]).is_none() =>
                {
                    return Some(call.finish(CL_INVALID_DEVICE));
                }
                Role::Handle(Kind::Device) => words[position] = local.device,
                Role::Handles(Kind::Device, count) => {
                    (words[count], words[position]) = (words[count].min(1), out(&mut devices))
                }
                Role::Properties => {
                    object_properties = structure(call, position).unwrap_or_default();
                    for at in Property::devices_in(&object_properties) {
                        if self.find(Kind::Device, object_properties[at]).is_none() {
                            return Some(call.finish(CL_INVALID_DEVICE));
                        }
                        object_properties[at] = local.device;
                        words[position] = out(&mut object_properties[..]);
                    }
                }
                Role::ContextProperties => {
                    let given = structure(call, position).unwrap_or_default();
                    let translated = |&[key, value]: &[u64; 2]| {
                        [
                            key,
                            if key == CL_CONTEXT_PLATFORM as u64 {
                                local.platform
                            } else {
                                value
                            },
                        ]
                    };
                    properties.extend(
                        given
                            .as_chunks()
                            .0
                            .iter()
                            .flat_map(translated)
                            .chain([0])
                            .map(|entry| entry as usize),
                    );
                    words[position] = out(&mut properties[..]);
                }
                _ => {}
            }
        }
        Some(call.with(&words).pass_on())
    }

    /// The recorded machine may have OpenCL 3.1 and this one not. A loader would call through the
    /// driver's table all the same.
    pub(super) fn suggest_local_size(&self, call: RawCall) -> u64 {
        let Some(local) = self.local_device(call.route) else {
            return self.unanswered(call);
        };
        let (direct, twin) = (
            call.route.direct(),
            Function::clGetKernelSuggestedLocalWorkSizeKHR,
        );
        let mut name = [twin.name().as_bytes(), &[0]].concat();
        let fetch = Function::clGetExtensionFunctionAddressForPlatform;
        let address = direct.call(fetch, &[local.platform, out(&mut name[..])]) as usize;
        if let Some(route) = (address != 0)
            .then(|| Route::to_extension(twin, address))
            .flatten()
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

    /// The local driver's function, wrapped so that devices are translated for it too.
    pub(super) fn fetch_address(&self, call: RawCall) -> u64 {
        let name = call
            .named_pointer(Arg::func_name)
            .text()
            .unwrap_or_default();
        // Without a platform, it may be the loader's own.
        let address = if call.named(Arg::platform) == 0 {
            Some(call.pass_on())
        } else {
            self.send_to_local(call)
        }
        .unwrap_or(0);
        let Some(local) = self.local_device(call.route).filter(|_| address != 0) else {
            return address;
        };
        extensions::wrap(call.route, local.platform, name, address as usize)
            .map_or(address, |wrapper| wrapper as u64)
    }
}
