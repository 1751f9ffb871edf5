//! What differs between operating systems.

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

#[cfg(not(target_os = "macos"))]
mod symbols;
#[cfg(not(target_os = "macos"))]
pub(crate) use symbols::export;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

/// Whether `range` can be read. It asks the system only if the range crosses a page.
#[cfg(not(target_os = "linux"))]
pub fn may_hold_a_value(range: std::ops::Range<usize>) -> bool {
    range.start >= PAGE && (range.start / PAGE == range.end / PAGE || is_mapped(range))
}

/// Whether the first byte of `range` can be read, if it has one.
#[cfg(not(target_os = "linux"))]
pub fn starts_readable(range: std::ops::Range<usize>) -> bool {
    range.is_empty() || is_mapped(range.start..range.start + 1)
}

/// Drivers are registered with the system, so every loader finds the same ones.
#[cfg(not(target_os = "linux"))]
pub fn loader_file(_function: usize) -> Option<std::path::PathBuf> {
    None
}

/// No system has smaller pages, and none maps the first.
const PAGE: usize = 4096;
