//! Loading a driver with no loader in between, and finding its functions.

use std::error::Error as _;
use std::ffi::{CStr, CString, c_char};
use std::{mem, ptr};

use clrr_format::api::Function;
use libloading::Library;

use super::object::{ClObject, address_of};
use crate::driver::{Driver, library_of};

/// What stands in a dispatch table in place of `clGetPlatformIDs` under `cl_khr_icd` 2.0.
const ICD2_TAG: usize = match usize::BITS {
    32 => 0x434C_3331,
    _ => 0x4F50_454E_434C_3331_u64 as usize,
};

/// Where a platform's functions are.
#[derive(Clone, Copy)]
enum Lookup {
    /// The dispatch table that its objects point to.
    Table(*const usize),
    /// `clIcdGetFunctionAddressForPlatformKHR`.
    ByName(unsafe extern "system" fn(usize, *const c_char) -> usize),
    /// The library's own symbols.
    Exports,
}

#[derive(Clone, Copy)]
pub struct Platform {
    pub id: ClObject,
    library: &'static Library,
    source: Lookup,
}

pub fn platforms(driver: &Driver, is_loader: bool) -> Result<Vec<Platform>, String> {
    // SAFETY: running the library's code is what this process is for.
    let library = unsafe { Library::new(library_of(driver)?) }.map_err(|error| {
        let cause = error
            .source()
            .map_or(error.to_string(), ToString::to_string);
        format!("cannot load {driver}: {cause}")
    })?;
    let library = &*Box::leak(Box::new(library));
    let as_icd = (!is_loader).then(|| icd_function(library, c"clIcdGetPlatformIDsKHR"));
    let as_icd = as_icd.flatten();
    let list = as_icd
        .or(export(library, c"clGetPlatformIDs"))
        .ok_or_else(|| format!("{driver} is not an OpenCL driver"))?;
    let (mut ids, mut count) = ([0usize; 64], 0u32);
    let words = [
        ids.len() as u64,
        address_of(&mut ids),
        address_of(&mut count),
    ];
    // SAFETY: both functions have this signature, and the array has the stated room.
    unsafe { Function::clGetPlatformIDs.invoke(list, &words) };
    let found = ids.into_iter().take(count as usize).filter(|&id| id != 0);
    let platform = |id| Platform {
        id: ClObject(id as u64),
        library,
        source: as_icd.map_or(Lookup::Exports, |_| icd_source(library, id)),
    };
    Ok(found.map(platform).collect())
}

fn icd_source(library: &Library, platform: usize) -> Lookup {
    // SAFETY: each object of an ICD starts with a pointer to its dispatch table.
    let (table, first) = unsafe {
        let table = *ptr::with_exposed_provenance::<*const usize>(platform);
        (table, *table)
    };
    match icd_function(library, c"clIcdGetFunctionAddressForPlatformKHR") {
        // SAFETY: the extension gives the function this signature.
        Some(by_name) if first == ICD2_TAG => Lookup::ByName(unsafe {
            mem::transmute::<usize, unsafe extern "system" fn(usize, *const c_char) -> usize>(
                by_name,
            )
        }),
        _ => Lookup::Table(table),
    }
}

fn export(library: &Library, name: &CStr) -> Option<usize> {
    // SAFETY: the symbol is only read as an address.
    let address = unsafe { library.get::<usize>(name.to_bytes_with_nul()) };
    address.ok().map(|address| *address)
}

fn icd_function(library: &Library, name: &CStr) -> Option<usize> {
    let fetched = export(library, c"clGetExtensionFunctionAddress").map(|fetch| {
        // SAFETY: it takes one C string.
        unsafe { Function::clGetExtensionFunctionAddress.invoke(fetch, &[name.as_ptr() as u64]) }
    });
    let fetched = fetched.filter(|&address| address != 0);
    fetched
        .map(|address| address as usize)
        .or(export(library, name))
}

impl Platform {
    /// A core function must be of a version that the driver has, as older tables are shorter.
    pub fn find(&self, function: Function) -> Option<usize> {
        let name = CString::new(function.name()).ok()?;
        let (id, text) = (self.id.0, name.as_ptr());
        let is_extension = ["KHR", "EXT"]
            .iter()
            .any(|it| function.name().ends_with(it));
        let address = match (
            function.signature().export.filter(|_| !is_extension),
            self.source,
        ) {
            // SAFETY: the table has a slot for each function of the driver's version.
            (Some((_, slot)), Lookup::Table(table)) => unsafe { *table.add(slot) },
            // SAFETY: it takes the platform and a C string.
            (Some(_), Lookup::ByName(find)) => unsafe { find(id as usize, text) },
            (Some(_), Lookup::Exports) => export(self.library, &name)?,
            _ => {
                let fetch = Function::clGetExtensionFunctionAddressForPlatform;
                // SAFETY: it takes the platform and a C string.
                unsafe { fetch.invoke(self.find(fetch)?, &[id, text as u64]) as usize }
            }
        };
        (address != 0 && address != ICD2_TAG).then_some(address)
    }
}
