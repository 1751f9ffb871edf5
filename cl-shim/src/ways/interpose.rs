//! macOS: dyld binds every other image to the shim's functions in place of the framework's.

use std::ffi::{CStr, c_char, c_void};

use clrr_format::api::Function;

use super::entries;
use crate::call::Route;
use crate::system;

/// What dyld expects in `__DATA,__interpose`.
#[repr(C)]
struct Pair {
    replacement: *const (),
    original: *const (),
}

// SAFETY: both are addresses of code, and are never written.
unsafe impl Sync for Pair {}

macro_rules! framework {
    ($($name:ident)*) => {
        const INTERPOSED: &[Function] = &[$(Function::$name),*];

        #[used]
        #[unsafe(link_section = "__DATA,__interpose")]
        static PAIRS: [Pair; INTERPOSED.len()] = [$(Pair {
            replacement: entries::$name::wrapper::<{ Route::EXPORTS.0 }> as *const (),
            original: system::$name as *const (),
        }),*];
    };
}
include!(concat!(env!("OUT_DIR"), "/framework.rs"));

fn pair_for(name: &[u8]) -> Option<&'static Pair> {
    let is_named = |function: &Function| function.name().as_bytes() == name;
    Some(&PAIRS[INTERPOSED.iter().position(is_named)?])
}

/// Whether dyld applies the pairs to what `dlsym` finds is not promised, so the shim does.
#[used]
#[unsafe(link_section = "__DATA,__interpose")]
static DLSYM: Pair = Pair {
    replacement: dlsym as *const (),
    original: libc::dlsym as *const (),
};

/// The real `dlsym` searches from whoever called it, so this jumps to it rather than calls it.
#[unsafe(naked)]
unsafe extern "C" fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    jump_to_result_of!(choose)
}

unsafe extern "C" fn choose(handle: *mut c_void, name: *const c_char) -> *const () {
    let is_from_caller = handle == libc::RTLD_NEXT || handle == libc::RTLD_SELF;
    // SAFETY: `dlsym` is given a C string.
    let name = unsafe { CStr::from_ptr(name) };
    if !is_from_caller && name.to_bytes().starts_with(b"cl") {
        look_up_and_replace as *const ()
    } else {
        DLSYM.original
    }
}

unsafe extern "C" fn look_up_and_replace(handle: *mut c_void, name: *const c_char) -> *const () {
    // SAFETY: these are the arguments of a call of `dlsym`.
    let (found, name) = unsafe { (libc::dlsym(handle, name) as *const (), CStr::from_ptr(name)) };
    pair_for(name.to_bytes())
        .filter(|pair| pair.original == found)
        .map_or(found, |pair| pair.replacement)
}
