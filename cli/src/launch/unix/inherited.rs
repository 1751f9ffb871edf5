//! What clrr was started with, and the application would have been.
//!
//! Rust's runtime ignores SIGPIPE and opens any standard stream that is closed, so this looks first.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

use super::signals::{self, Set};

struct Inherited {
    ignored: Set,
    blocked: Set,
    closed_streams: [bool; 3],
}

static INHERITED: OnceLock<Inherited> = OnceLock::new();

#[ctor::ctor(unsafe)]
fn look() {
    let _ = INHERITED.set(Inherited {
        ignored: Set::of(signals::NUMBERS.filter(|it| signals::is_ignored(*it))),
        blocked: Set::of([]).mask(libc::SIG_BLOCK),
        // SAFETY: this only asks.
        closed_streams: [0, 1, 2].map(|stream| unsafe { libc::fcntl(stream, libc::F_GETFD) } < 0),
    });
}

pub fn pass_to(command: &mut Command) {
    let Some(inherited) = INHERITED.get() else {
        return;
    };
    let restore = move || {
        signals::NUMBERS.for_each(|it| signals::set_ignored(it, inherited.ignored.has(it)));
        for (stream, _) in (0..).zip(inherited.closed_streams).filter(|it| it.1) {
            // SAFETY: the child uses it no more.
            unsafe { libc::close(stream) };
        }
        inherited.blocked.mask(libc::SIG_SETMASK);
        Ok(())
    };
    // SAFETY: all that it calls may be called between fork and exec.
    unsafe { command.pre_exec(restore) };
}
