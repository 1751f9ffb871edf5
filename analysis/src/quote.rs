//! Bytes on one line: exactly, with their white space in view, or for a shell.

use std::fmt::{self, Display, Write};

use bstr::ByteSlice;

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

/// Text on one line, with newlines and tabs escaped as well.
pub fn one_line(text: &[u8]) -> String {
    let text = Printable(text).to_string();
    text.replace('\n', "\\n").replace('\t', "\\t")
}

/// Appends a string literal that stands for exactly these bytes.
pub fn push_quoted(out: &mut String, text: &[u8]) {
    out.push('"');
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            if matches!(character, '"' | '\\') || steers_terminals(character) {
                out.extend(character.escape_default());
            } else {
                out.push(character);
            }
        }
        out.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    out.push('"');
}

/// Build options as written, except that all white space other than one space between two words
/// is drawn: `␣` for a space, `⇥` for a tab, `↵` for a newline and `␍` for a carriage return.
pub fn visible(options: &[u8]) -> String {
    let mut out = String::new();
    let mut end = 0;
    for run in options.chunk_by(|a, b| a.is_ascii_whitespace() == b.is_ascii_whitespace()) {
        end += run.len();
        let is_inside = end > run.len() && end < options.len();
        match run {
            b" " if is_inside => out.push(' '),
            _ if run[0].is_ascii_whitespace() => out.push_str(&drawn(run)),
            _ => {
                _ = write!(
                    out,
                    "{}",
                    Printable(run).to_string().replace('\u{A0}', "\\u{a0}")
                )
            }
        }
    }
    out
}

/// White space as [`visible`] draws it.
pub fn drawn(white_space: &[u8]) -> String {
    let draw = |byte: &u8| match byte {
        b' ' => '␣',
        b'\t' => '⇥',
        b'\n' => '↵',
        b'\r' => '␍',
        _ => '␌',
    };
    white_space.iter().map(draw).collect()
}

/// What sets `text` apart as code in Markdown: more back-ticks than it has in a row.
pub fn ticks_around(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max();
    "`".repeat(least.max(longest.unwrap_or(0) + 1))
}

/// The runs of a sentence, each with whether back-ticks mark it as code.
pub fn runs(sentence: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_paired = sentence.matches('`').count().is_multiple_of(2);
    let runs = sentence.split(move |character| is_paired && character == '`');
    runs.zip([false, true].into_iter().cycle())
}

/// One word of a command that can be pasted into a shell.
pub fn shell(word: impl AsRef<[u8]>) -> String {
    match word.as_ref() {
        word if cfg!(unix) => sh(word),
        word if is_plain(&word.replace("\\", "/")) => one_line(word),
        word => format!("\"{}\"", one_line(word).replace('"', "\"\"")),
    }
}

fn is_plain(word: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+=/.,:@".contains(byte);
    !word.is_empty() && word.iter().all(is_plain)
}

/// One word for a POSIX shell, whatever system this is.
pub fn sh(word: &[u8]) -> String {
    let line = one_line(word);
    if is_plain(word) {
        line
    } else if line.as_bytes() == word {
        format!("'{}'", line.replace('\'', r"'\''"))
    } else {
        format!("$'{}'", word.escape_ascii())
    }
}

/// A whole command for a shell.
pub fn command(words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    words.into_iter().map(shell).collect::<Vec<_>>().join(" ")
}

/// A path as an argument of a command, where it cannot be taken for an option.
pub fn path(path: &std::path::Path) -> String {
    match path.as_os_str().as_encoded_bytes() {
        bytes @ [b'-', ..] => shell([b"./", bytes].concat()),
        bytes => shell(bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unusual_white_space_is_drawn() {
        assert_eq!(visible(b" -DA -DB  -DC\t-DD\r\n"), "␣-DA -DB␣␣-DC⇥-DD␍↵");
        assert_eq!(
            visible(b"-I\"C:\\temp\" \x1b[2J"),
            "-I\"C:\\temp\" \\u{1b}[2J"
        );
    }

    #[test]
    fn a_literal_keeps_every_byte() {
        let mut out = String::new();
        push_quoted(&mut out, b"a\"\\\n\xE9\x1b\xC3\xA9");
        assert_eq!(out, r#""a\"\\\n\xe9\u{1b}é""#);
    }

    #[test]
    #[cfg(unix)]
    fn a_shell_reads_back_the_same_words() {
        let words: [&[u8]; 6] = [
            b"-DA=1",
            b"",
            b"it's $HOME",
            b"`a` *",
            b"\x1b'\n\\",
            b"\xE9",
        ];
        let script = format!("printf '%s|' {}", command(words));
        let output = std::process::Command::new("bash")
            .args(["-c", &script])
            .output();
        assert_eq!(
            output.unwrap().stdout,
            [&words.join(&b'|')[..], b"|"].concat()
        );
    }
}
