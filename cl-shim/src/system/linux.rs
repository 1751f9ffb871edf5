//! Linux: finding the application's loader among the libraries of the process.

use std::env;
use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clrr_format::api::Function;
use libloading::os::unix::{Library, RTLD_LAZY};

use super::Pointer;

// A private unwinder. The shared `libgcc_s` would enter the application's global scope, where a
// driver's JIT would find arithmetic helpers that it lacks unrecorded, and a failing build would pass.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

const LOADER: &str = "libOpenCL.so.1";
/// Where the loader is looked for when the shim has taken its name, after `LD_LIBRARY_PATH`.
const SYSTEM_FOLDERS: [&str; 7] = [
    "/usr/local/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/cuda/lib64",
    "/opt/rocm/lib",
];

/// The start and the file of the library that holds `address`.
fn library_at(address: usize) -> Option<(usize, &'static Path)> {
    // SAFETY: all zeroes is a valid `Dl_info`, and a name that `dladdr` gives is a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address as *const _, &mut info) != 0 && !info.dli_fname.is_null()).then(
            || {
                (
                    info.dli_fbase as usize,
                    Path::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes())),
                )
            },
        )
    }
}

fn library_base(address: usize) -> Option<usize> {
    Some(library_at(address)?.0)
}

/// Where the libraries start that hold the functions of a platform's dispatch table.
pub fn driver_of(platform: Pointer) -> Vec<usize> {
    /// The slots of OpenCL 1.0, which every table has.
    const SLOTS: usize = 66;
    let mut functions: Vec<usize> = platform.pointer(0).elements(SLOTS).collect();
    // Looking an address up searches a library's symbols, so neighbours are looked up once.
    functions.sort_unstable();
    functions.dedup_by_key(|address| *address >> 14);
    let mut libraries: Vec<usize> = functions.into_iter().filter_map(library_base).collect();
    libraries.dedup();
    libraries.retain(|base| !is_in_shim(*base));
    libraries
}

fn shim() -> Option<(usize, &'static Path)> {
    library_at(shim as *const () as usize)
}

fn is_in_shim(address: usize) -> bool {
    library_base(address) == shim().map(|(base, _)| base)
}

/// Wheels rename their own copy to `libOpenCL-<hash>.so`.
fn is_loader_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_bytes().starts_with(b"libOpenCL"))
}

pub fn is_in_loader(address: usize) -> bool {
    library_at(address).is_some_and(|(_, path)| is_loader_file(path)) && !is_in_shim(address)
}

/// The loader that `function` is in, or that has a layer in which it is.
pub fn loader_file(function: usize) -> Option<PathBuf> {
    let own = library_at(function).map(|(_, path)| path.into());
    let mut files = own.into_iter().chain(loaded_libraries());
    let is_shim = |path: &Path| shim().is_some_and(|(_, shim)| shim == path);
    std::path::absolute(files.find(|path| is_loader_file(path) && !is_shim(path))?).ok()
}

/// What the application would have called, were the shim not there.
pub fn find_in_loader(function: Function) -> Option<usize> {
    static PRIVATE: OnceLock<Library> = OnceLock::new();
    let name = std::ffi::CString::new(function.name()).ok()?;
    // SAFETY: the name is a C string.
    let next = unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) } as usize;
    if next != 0 {
        return Some(next);
    }
    if PRIVATE.get().is_none() {
        let _ = PRIVATE.set(private_loader()?);
    }
    address_in(PRIVATE.get()?, function)
}

fn address_in(library: &Library, function: Function) -> Option<usize> {
    // SAFETY: the symbol is only taken as an address.
    let address = unsafe { library.get::<*const c_void>(function.name()) }
        .ok()?
        .into_raw() as usize;
    (!is_in_shim(address)).then_some(address)
}

/// A loader outside the global scope: one that a plug-in brought, or else the system's.
fn private_loader() -> Option<Library> {
    let search_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&search_path).chain(SYSTEM_FOLDERS.map(PathBuf::from));
    let loaded = loaded_libraries()
        .into_iter()
        .filter(|path| is_loader_file(path));
    loaded
        .chain([LOADER.into()])
        .chain(folders.map(|folder| folder.join(LOADER)))
        .find_map(|path| {
            // SAFETY: the application asks for OpenCL, so a loader may run its initialisers.
            let library = unsafe { Library::open(Some(path.as_os_str()), RTLD_LAZY) }.ok()?;
            address_in(&library, Function::clGetPlatformIDs).map(|_| library)
        })
}

fn loaded_libraries() -> Vec<PathBuf> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> i32 {
        // SAFETY: the C library describes one library, and `paths` is the vector below.
        unsafe {
            let name = OsStr::from_bytes(CStr::from_ptr((*info).dlpi_name).to_bytes());
            (*paths.cast::<Vec<PathBuf>>()).push(name.into());
        }
        0
    }
    let mut paths = Vec::<PathBuf>::new();
    // SAFETY: `add` expects this vector, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut paths).cast()) };
    paths
}

/// Loaders call the last layer of the list first.
pub fn is_outermost_layer() -> bool {
    let layers = env::var_os("OPENCL_LAYERS").unwrap_or_default();
    env::split_paths(&layers).last().as_deref() == shim().map(|(_, path)| path)
}

/// Whether the nearest caller that is neither the shim nor a loader is one of these libraries.
pub fn is_called_by(libraries: &[usize]) -> bool {
    let mut frames = [std::ptr::null_mut(); 16];
    // SAFETY: the buffer has room for as many frames as are asked for.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as i32) };
    let mut callers = frames
        .iter()
        .take(count as usize)
        .map(|frame| *frame as usize);
    let caller = callers.find(|frame| !is_in_shim(*frame) && !is_in_loader(*frame));
    caller
        .and_then(library_base)
        .is_some_and(|base| libraries.contains(&base))
}
