//! Telling a value from a pointer and a size that do not belong together.

use std::ops::Range;

use super::Pointer;

/// No system has smaller pages, and none maps the first.
const PAGE: usize = 4096;

impl Pointer {
    /// The bytes, unless they cannot be a value. A driver checks a size before it reads, so an
    /// application survives a wrong one.
    #[inline(always)]
    pub fn claimed_bytes<'a>(self, length: usize) -> Option<&'a [u8]> {
        let start = self.address();
        let is_plain = length <= size_of::<u64>() && start > usize::from(u16::MAX);
        (is_plain || may_hold_a_value(start..start.checked_add(length)?))
            .then(|| self.bytes(length))?
    }
}

/// Whether `range` can be read and does not reach up the first stack into the environment.
/// It makes no system call unless the range crosses a page.
#[cfg(target_os = "linux")]
fn may_hold_a_value(range: Range<usize>) -> bool {
    // SAFETY: any key may be asked for. These bytes lie between `main` and the environment's text.
    let top_of_stack = unsafe { libc::getauxval(libc::AT_RANDOM) } as usize;
    let mut later_pages = ((range.start | (PAGE - 1)).saturating_add(1)..range.end).step_by(PAGE);
    range.start >= PAGE && !range.contains(&top_of_stack) && later_pages.all(is_readable)
}

/// Whether `range` can be read. It asks the system only if the range crosses a page.
#[cfg(not(target_os = "linux"))]
fn may_hold_a_value(range: Range<usize>) -> bool {
    range.start >= PAGE && (range.start / PAGE == range.end / PAGE || super::is_mapped(range))
}

/// Whether the first byte of `range` can be read, if it has one.
pub fn starts_readable(range: Range<usize>) -> bool {
    range.is_empty() || is_readable(range.start & !(PAGE - 1))
}

/// The kernel reads a signal mask before it finds that it was asked to do nothing valid with it.
#[cfg(target_os = "linux")]
fn is_readable(address: usize) -> bool {
    const MASK_SIZE: usize = 8;
    // SAFETY: the call always fails, and changes nothing.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, -1, address, 0_usize, MASK_SIZE) };
    std::io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
}

#[cfg(not(target_os = "linux"))]
fn is_readable(address: usize) -> bool {
    super::is_mapped(address..address + 1)
}
