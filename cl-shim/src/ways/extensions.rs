//! Functions that the application fetches by address.

use clrr_format::api::Function;
use clrr_format::until_nul;
use opencl_sys::{CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_TYPE_ALL, cl_name_version};

use crate::route::Route;

/// The address to hand out in place of `address`. `None` if the function cannot be recorded.
pub fn wrap(route: Route, platform: u64, name: &[u8], address: usize) -> Option<usize> {
    let mut function = Function::named(name)?;
    if function.for_command_buffer_version(0) != function {
        function = function.for_command_buffer_version(command_buffer_version(route, platform)?);
    }
    Some(super::wrapper(
        function,
        Route::to_extension(function, address)?,
    ))
}

fn command_buffer_version(route: Route, platform: u64) -> Option<u32> {
    let own = route.direct();
    let platforms = match platform {
        0 => own.list(Function::clGetPlatformIDs, &[]),
        platform => vec![platform],
    };
    let devices = platforms
        .into_iter()
        .flat_map(|platform| own.list(Function::clGetDeviceIDs, &[platform, CL_DEVICE_TYPE_ALL]));
    devices
        .filter_map(|device| {
            own.ask(
                Function::clGetDeviceInfo,
                &[device],
                CL_DEVICE_EXTENSIONS_WITH_VERSION,
            )
            .ok()
        })
        .find_map(|list| {
            let mut entries = list
                .chunks_exact(size_of::<cl_name_version>())
                .filter_map(|entry| entry.split_first_chunk());
            let (version, _) =
                entries.find(|(_, name)| until_nul(name) == "cl_khr_command_buffer")?;
            Some(u32::from_ne_bytes(*version))
        })
}
