//! Windows: the shim is an `OpenCL.dll` that is found before the loader, and a layer.

use std::ffi::{OsString, c_void};
use std::ops::Range;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, ptr};

use clrr_format::api::Function;
use libloading::os::windows::Library;
use windows_sys::Win32::Foundation::MAX_PATH;
use windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace;
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::Memory::{MEM_COMMIT, MEMORY_BASIC_INFORMATION, VirtualQuery};
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;

use super::Pointer;

static LOADER: OnceLock<Library> = OnceLock::new();

fn module_at(address: usize, flags: u32) -> Option<usize> {
    let mut module = ptr::null_mut();
    let flags = flags | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
    // SAFETY: with this flag the address is only compared with those of the modules.
    (unsafe { GetModuleHandleExW(flags, address as *const u16, &mut module) } != 0)
        .then_some(module as usize)
}

/// The start of the library that holds `address`.
fn library_base(address: usize) -> Option<usize> {
    module_at(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT)
}

fn shim_base() -> Option<usize> {
    library_base(shim_base as *const () as usize)
}

/// Drivers keep pointers to the shim's callbacks, so it must outlive a `FreeLibrary`.
#[ctor::ctor(unsafe)]
fn stay_loaded() {
    module_at(
        shim_base as *const () as usize,
        GET_MODULE_HANDLE_EX_FLAG_PIN,
    );
}

fn system_folder() -> PathBuf {
    let mut name = [0; MAX_PATH as usize];
    // SAFETY: the buffer has the stated room.
    let length = unsafe { GetSystemDirectoryW(name.as_mut_ptr(), MAX_PATH) };
    OsString::from_wide(name.get(..length as usize).unwrap_or_default()).into()
}

fn address_in(library: &Library, function: Function) -> Option<usize> {
    // SAFETY: the symbol is only taken as an address.
    let address = *unsafe { library.get::<*const c_void>(function.name()) }.ok()? as usize;
    (library_base(address) != shim_base()).then_some(address)
}

/// The loader that Windows would have found, were the shim not there.
fn next_loader() -> Option<Library> {
    let path = env::var_os("PATH").unwrap_or_default();
    let program = env::current_exe().unwrap_or_default();
    let first = [program.with_file_name(""), system_folder()];
    let folders = first.into_iter().chain(env::split_paths(&path));
    folders
        .filter(|folder| folder.is_absolute())
        .find_map(|folder| {
            // SAFETY: the application asks for OpenCL, so a loader may run its initialisers.
            let library = unsafe { Library::new(folder.join("OpenCL.dll")) }.ok()?;
            address_in(&library, Function::clGetPlatformIDs).map(|_| library)
        })
}

/// What the application would have called, were the shim not there.
pub fn find_in_loader(function: Function) -> Option<usize> {
    // Not under a lock of the shim's, as another thread may call from `DllMain`.
    if LOADER.get().is_none() {
        let _ = LOADER.set(next_loader()?);
    }
    address_in(LOADER.get()?, function)
}

/// Where the library starts that holds a platform's dispatch table.
pub fn driver_of(platform: Pointer) -> Vec<usize> {
    Vec::from_iter(
        library_base(platform.pointer(0).address()).filter(|base| Some(*base) != shim_base()),
    )
}

/// Whether the nearest caller that is neither the shim nor the loader is one of these libraries.
pub fn is_called_by(libraries: &[usize]) -> bool {
    let mut frames = [ptr::null_mut(); 16];
    // SAFETY: the buffer has room for as many frames as are asked for.
    let count = unsafe {
        RtlCaptureStackBackTrace(0, frames.len() as u32, frames.as_mut_ptr(), ptr::null_mut())
    };
    let loader = LOADER
        .get()
        .and_then(|loader| library_base(address_in(loader, Function::clGetPlatformIDs)?));
    let callers = frames.iter().take(count.into());
    callers
        .filter_map(|frame| library_base(*frame as usize))
        .find(|base| ![shim_base(), loader].contains(&Some(*base)))
        .is_some_and(|base| libraries.contains(&base))
}

/// Layers can also be listed in the registry, so the shim cannot tell.
pub fn is_outermost_layer() -> bool {
    false
}

pub fn parent_id() -> u32 {
    // SAFETY: the call returns a handle that is the caller's to close, or the invalid one.
    let snapshot = unsafe {
        HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0))
    };
    let Ok(snapshot) = OwnedHandle::try_from(snapshot) else {
        return 0;
    };
    let mut process = PROCESSENTRY32W {
        dwSize: size_of::<PROCESSENTRY32W>() as u32,
        ..Default::default()
    };
    let mut advance: unsafe extern "system" fn(_, _) -> _ = Process32FirstW;
    // SAFETY: the snapshot is open, and the entry states its size.
    while unsafe { advance(snapshot.as_raw_handle(), &raw mut process) } != 0 {
        if process.th32ProcessID == std::process::id() {
            return process.th32ParentProcessID;
        }
        advance = Process32NextW;
    }
    0
}

/// Windows has no fork.
pub fn on_fork(_reset: extern "C" fn()) {}

/// Whether the application has not given this memory back to the system.
pub fn is_mapped(range: Range<usize>) -> bool {
    let mut address = range.start;
    while address < range.end {
        let mut region = MEMORY_BASIC_INFORMATION::default();
        // SAFETY: it touches no memory but `region`, which has the stated size.
        unsafe { VirtualQuery(address as *const _, &mut region, size_of_val(&region)) };
        if region.State != MEM_COMMIT {
            return false;
        }
        address = region.BaseAddress as usize + region.RegionSize;
    }
    true
}
