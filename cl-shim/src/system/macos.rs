//! macOS: the framework takes the place of a loader.
//!
//! The shim's own references stay bound to the framework, and they are the only safe way to it:
//! `dlsym` may answer with the replacement.

use clrr_format::api::Function;

use super::Pointer;

macro_rules! framework {
    ($($name:ident)*) => {
        // Only their addresses are taken.
        unsafe extern "C" { $(pub fn $name();)* }

        pub fn find_in_loader(function: Function) -> Option<usize> {
            match function {
                $(Function::$name => Some($name as *const () as usize),)*
                _ => None,
            }
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/framework.rs"));

/// Apple's objects have no dispatch table, and its drivers do not call the framework's symbols.
pub fn driver_of(_platform: Pointer) -> Vec<usize> {
    Vec::new()
}

pub fn is_called_by(_libraries: &[usize]) -> bool {
    false
}

/// The framework has no layers.
pub fn is_outermost_layer() -> bool {
    false
}
