//! The one device of this machine that does the work of all the recorded ones.

use clrr_format::api::{Arg, Function, Kind, Property, Role};
use clrr_format::persona::Event;
use opencl_sys::*;

use super::state::{LocalDevice, Mimic};
use crate::call::{Own, RawCall, Route, Wrap, structure};
use crate::system::out;

impl Mimic {
    pub(super) fn local_device(&self, route: Route) -> Option<LocalDevice> {
        *self.local.get_or_init(|| {
            let direct = Own::direct(route);
            let wanted = self.persona.local_device.to_lowercase();
            let if_wanted = |platform, device| {
                let name = format!(
                    "{} ({})",
                    direct.text(Function::clGetDeviceInfo, &[device], CL_DEVICE_NAME),
                    direct.text(Function::clGetPlatformInfo, &[platform], CL_PLATFORM_NAME)
                );
                name.to_lowercase().contains(&wanted).then(|| {
                    self.report(Event::LocalDevice, name);
                    LocalDevice { platform, device }
                })
            };
            let platforms = direct.list(Function::clGetPlatformIDs, &[]);
            platforms.into_iter().find_map(|platform| {
                let all = direct.list(Function::clGetDeviceIDs, &[platform, CL_DEVICE_TYPE_ALL]);
                all.into_iter().find_map(|it| if_wanted(platform, it))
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
        let params = call.function.params().iter().enumerate();
        for (position, param) in params.filter(|(position, _)| call.word(*position) != 0) {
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
                    for &[key, value] in given.as_chunks().0 {
                        let is_platform = key == CL_CONTEXT_PLATFORM as u64;
                        let value = if is_platform { local.platform } else { value };
                        properties.extend([key as usize, value as usize]);
                    }
                    properties.push(0);
                    words[position] = out(&mut properties[..]);
                }
                _ => {}
            }
        }
        Some(call.with(&words).pass_on())
    }

    /// The local driver's function, wrapped so that devices are translated for it too.
    pub(super) fn fetch_address(&self, call: RawCall, wrap: Wrap) -> u64 {
        let name = call.text(Arg::func_name);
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
        wrap(call.route, local.platform, name, address as usize)
            .map_or(address, |wrapper| wrapper as u64)
    }
}
