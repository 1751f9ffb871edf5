//! Linux: symbols that come before the loader's, or stand in for it.

#[cfg(all(
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod dlsym;
mod libraries;
mod memory;

pub use libraries::{driver_of, find_in_loader, is_called_by, is_outermost_layer, loader_file};
pub use memory::{may_hold_a_value, starts_readable};

// A private unwinder. The shared `libgcc_s` would enter the application's global scope, where a
// driver's JIT would find arithmetic helpers that it lacks unrecorded, and a failing build would pass.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}
