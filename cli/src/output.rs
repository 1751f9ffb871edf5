//! Writing to the terminal. Results go to standard output, and notes to standard error.

use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstream::AutoStream;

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

/// Text from a trace or a driver, with whatever could steer a terminal written as an escape.
/// Newlines and tabs stay.
pub struct Printable<'a>(pub &'a [u8]);

impl Display for Printable<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\n' | '\t' => out.write_char(character)?,
                    _ if steers_terminals(character) => {
                        write!(out, "{}", character.escape_default())?
                    }
                    _ => out.write_char(character)?,
                }
            }
            write!(out, "{}", chunk.invalid().escape_ascii())?;
        }
        Ok(())
    }
}

/// Control characters, and the marks that hide or reorder text.
pub fn steers_terminals(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{061C}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}
