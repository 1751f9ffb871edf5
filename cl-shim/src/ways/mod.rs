//! The ways in: the shim's own symbols, the loader's layer protocol, and addresses handed out.

/// The body of a naked function of two arguments. It asks `$choose`, with those arguments, for
/// an address, and jumps there as if its own caller had called that.
#[cfg(unix)]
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

#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod dlsym;
mod entries;
mod extensions;
mod intercept;
#[cfg(target_os = "macos")]
mod interpose;
mod layer;
mod symbols;
