//! Pointers, and what differs between operating systems.

mod memory;
mod pointer;

pub use memory::starts_readable;
pub use pointer::{Pointer, out};

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
pub use macos::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

/// Drivers are registered with the system, so every loader finds the same ones.
#[cfg(not(target_os = "linux"))]
pub fn loader_file(_function: usize) -> Option<std::path::PathBuf> {
    None
}
