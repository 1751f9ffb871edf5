//! macOS: dyld binds every other image to the shim's functions in place of the framework's.
//!
//! The shim's own references stay bound to the framework, and they are the only safe way to it:
//! `dlsym` may answer with the replacement.

use std::ffi::{CStr, c_char, c_void};

use clrr_format::api::Function;

use crate::raw::Pointer;
use crate::route::Route;
use crate::ways;

/// What dyld expects in `__DATA,__interpose`.
#[repr(C)]
struct Pair {
    replacement: *const (),
    original: *const (),
}

// SAFETY: both are addresses of code, and are never written.
unsafe impl Sync for Pair {}

macro_rules! interpose {
    ($($name:ident)*) => {
        // Only their addresses are taken.
        unsafe extern "C" { $(fn $name();)* }

        const INTERPOSED: &[Function] = &[$(Function::$name),*];

        #[used]
        #[unsafe(link_section = "__DATA,__interpose")]
        static PAIRS: [Pair; INTERPOSED.len()] = [$(Pair {
            replacement: ways::$name::wrapper::<{ Route::EXPORTS.0 }> as *const (),
            original: $name as *const (),
        }),*];
    };
}
include!(concat!(env!("OUT_DIR"), "/framework.rs"));

/// A symbol of the same name would replace nothing, as each import names its library.
macro_rules! export {
    ($($function:tt)*) => {};
}
pub(crate) use export;

fn pair_for(name: &[u8]) -> Option<&'static Pair> {
    let is_named = |function: &Function| function.name().as_bytes() == name;
    Some(&PAIRS[INTERPOSED.iter().position(is_named)?])
}

pub fn find_in_loader(function: Function) -> Option<usize> {
    Some(pair_for(function.name().as_bytes())?.original as usize)
}

/// Apple's objects have no dispatch table, and its drivers do not call the framework's symbols.
pub fn driver_of(_platform: Pointer) -> Vec<usize> {
    Vec::new()
}

pub fn is_called_by(_libraries: &[usize]) -> bool {
    false
}

/// The pairs lead to the framework, never to a loader that has layers.
pub fn is_outermost_layer() -> bool {
    false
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
    super::jump_to_result_of!(choose)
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
