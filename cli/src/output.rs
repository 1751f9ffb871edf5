//! Writing to the terminal. Results go to standard output, and notes to standard error.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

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
fn steers_terminals(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}
