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

/// The body of a naked function of two arguments. It asks `$choose`, with those arguments, for
/// an address, and jumps there as if its own caller had called that.
macro_rules! jump_to_result_of {
    ($choose:path) => {
        std::cfg_select! {
            target_arch = "x86_64" => {
                std::arch::naked_asm!(
                    "push rdi", "push rsi", "push rax", "call {}",
                    "pop rsi", "pop rsi", "pop rdi", "jmp rax", sym $choose
                )
            }
            target_arch = "aarch64" => {
                std::arch::naked_asm!(
                    "stp x0, x1, [sp, #-32]!", "str x30, [sp, #16]", "bl {}", "mov x16, x0",
                    "ldr x30, [sp, #16]", "ldp x0, x1, [sp], #32", "br x16", sym $choose
                )
            }
        }
    };
}
pub(crate) use jump_to_result_of;
