//! Writing to the terminal. Results go to standard output, and notes to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstream::AutoStream;
use clrr_analysis::quote::Printable;

pub const WIDEST: usize = 120;

/// Standard output, which keeps colour only on a terminal and without `NO_COLOR`. Flush it.
pub fn stdout() -> BufWriter<AutoStream<StdoutLock<'static>>> {
    BufWriter::new(AutoStream::auto(io::stdout().lock()))
}

/// Prints a whole result, which may hold colour.
pub fn print(result: impl Display) -> io::Result<()> {
    let mut out = stdout();
    allow_closed_pipe(write!(out, "{result}").and_then(|()| out.flush()))
}

/// A reader such as `head` has had enough.
pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// An exit status is a verdict, whether or not anyone read the result to its end.
pub fn allow_closed_pipe(printed: io::Result<()>) -> io::Result<()> {
    match printed {
        Err(error) if is_closed_pipe(&error) => Ok(()),
        printed => printed,
    }
}

/// The columns that text is wrapped to.
pub fn width() -> usize {
    match io::stdout().is_terminal() {
        true => textwrap::termwidth().clamp(60, WIDEST),
        false => WIDEST,
    }
}

/// Tells the user something that is not the command's result.
pub fn note(message: impl Display) {
    let _ = writeln!(
        io::stderr(),
        "clrr: {}",
        Printable(message.to_string().as_bytes())
    );
}
