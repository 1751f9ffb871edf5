//! What Linux and macOS share.

use std::ops::Range;

pub use std::os::unix::process::parent_id;

/// Has `reset` run in the child of each fork.
pub fn on_fork(reset: extern "C" fn()) {
    // SAFETY: the handler stays loaded for the life of the process.
    unsafe { libc::pthread_atfork(None, None, Some(reset)) };
}

/// Whether the application has not given this memory back to the system.
pub fn is_mapped(range: Range<usize>) -> bool {
    // SAFETY: neither call touches memory; `msync` fails if any page is not mapped.
    unsafe {
        let start = range.start - range.start % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::msync(start as *mut _, range.end - start, libc::MS_ASYNC) == 0
    }
}
