//! How a recorded run ended.

use clrr_format::{Exit, Trace};

/// The exit status of `timeout`.
const TIMED_OUT: i32 = 124;
/// What a shell adds to the signal that ended its command.
const SIGNALLED: i32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunEnd {
    /// `clrr record` did not see it.
    Unknown,
    Well,
    /// It exited with another status than 0.
    Failed,
    /// Someone or something else ended it.
    Stopped,
    /// With this signal.
    Crashed(i32),
}

impl RunEnd {
    pub fn of(trace: &Trace) -> RunEnd {
        trace.run().map_or(RunEnd::Unknown, |run| run.exit.into())
    }
}

impl From<Exit> for RunEnd {
    fn from(exit: Exit) -> RunEnd {
        match exit.as_on_unix() {
            Exit::Code(0) => RunEnd::Well,
            Exit::Code(TIMED_OUT) => RunEnd::Stopped,
            Exit::Code(code) if is_sent(code.wrapping_sub(SIGNALLED)) => RunEnd::Stopped,
            Exit::Code(_) => RunEnd::Failed,
            Exit::Signal(signal) if is_sent(signal) => RunEnd::Stopped,
            Exit::Signal(signal) => RunEnd::Crashed(signal),
        }
    }
}

/// Whether a signal comes from a person, a timer or a batch system, and so is no crash.
pub fn is_sent(signal: i32) -> bool {
    matches!(
        name(signal),
        Some("HUP" | "INT" | "QUIT" | "KILL" | "ALRM" | "TERM" | "XCPU")
    )
}

/// Only the signals that Linux and macOS number alike are named.
fn name(signal: i32) -> Option<&'static str> {
    const NAMES: &str = "0 HUP INT QUIT ILL TRAP ABRT 7 FPE KILL 10 SEGV 12 PIPE ALRM TERM \
                         16 17 18 19 20 21 22 23 XCPU";
    let name = NAMES.split(' ').nth(signal.try_into().ok()?)?;
    name.starts_with(char::is_alphabetic).then_some(name)
}

/// `exited with status 1`, `died of SIGSEGV`.
pub fn exit_text(exit: Exit) -> String {
    match exit {
        // Windows reports a crash as a status such as 0xC0000005.
        Exit::Code(code @ ..-255) => format!("exited with status {code:#X}"),
        Exit::Code(code) => format!("exited with status {code}"),
        Exit::Signal(signal) => match name(signal) {
            Some(name) => format!("died of SIG{name}"),
            None => format!("died of signal {signal}"),
        },
    }
}
