//! Catches `dlopen` + `dlsym` on a loader that knows no layers.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clrr_format::api::Function;

use super::entries;
use crate::call::Route;
use crate::state::Thread;
use crate::system::is_in_loader;

/// The real `dlsym` searches from whoever called it, so this jumps to it rather than calls it.
///
/// # Safety
/// As for `dlsym`.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    jump_to_result_of!(choose)
}

unsafe extern "C" fn choose(handle: *mut c_void, name: *const c_char) -> usize {
    let names_a_library = handle != libc::RTLD_DEFAULT && handle != libc::RTLD_NEXT;
    // SAFETY: `dlsym` is given a C string.
    let name = unsafe { CStr::from_ptr(name) };
    if names_a_library && name.to_bytes().starts_with(b"cl") {
        look_up_and_wrap as *const () as usize
    } else {
        real_dlsym()
    }
}

fn real_dlsym() -> usize {
    static REAL: AtomicUsize = AtomicUsize::new(0);
    if REAL.load(Relaxed) == 0 {
        let version = if cfg!(target_arch = "x86_64") {
            c"GLIBC_2.2.5"
        } else {
            c"GLIBC_2.17"
        };
        // SAFETY: both names are C strings.
        REAL.store(
            unsafe { libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), version.as_ptr()) } as usize,
            Relaxed,
        );
    }
    REAL.load(Relaxed)
}

unsafe extern "C" fn look_up_and_wrap(handle: *mut c_void, name: *const c_char) -> usize {
    type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> usize;
    // SAFETY: this is `dlsym`, with the application's handle and a C string.
    let look_up = |name: &CStr| unsafe {
        std::mem::transmute::<usize, Dlsym>(real_dlsym())(handle, name.as_ptr())
    };
    // SAFETY: `dlsym` is given a C string.
    let name = unsafe { CStr::from_ptr(name) };
    let wrapped = std::panic::catch_unwind(|| {
        let function = Function::named(name.to_bytes())
            .filter(|function| function.signature().export.is_some())?;
        if Thread::current().inside.get() || !is_in_loader(look_up(name)) {
            return None;
        }
        let route =
            Route::to_loader(|function| Some(look_up(&CString::new(function.name()).ok()?)))?;
        Some(entries::wrapper(function, route))
    });
    // Last, so that `dlerror` speaks of the application's own look-up.
    let address = look_up(name);
    wrapped.ok().flatten().unwrap_or(address)
}
