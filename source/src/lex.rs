//! Preprocessing tokens. Every byte of a text belongs to exactly one, whatever the text holds.

use std::borrow::Cow;
use std::ops::Range;

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Longest first.
const OPERATORS: [&[u8]; 25] = [
    b"%:%:", b"<<=", b">>=", b"...", b"->", b"++", b"--", b"<<", b">>", b"<=", b">=", b"==", b"!=",
    b"&&", b"||", b"+=", b"-=", b"*=", b"/=", b"%=", b"&=", b"|=", b"^=", b"##", b"%:",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Blanks, continuations between tokens, and a byte order mark at the very start.
    Space,
    /// LF, CRLF or a lone CR.
    Newline,
    Comment,
    Identifier,
    Number,
    /// With its quotes. One that is never closed ends with its line.
    String,
    Character,
    Punctuator,
    /// A byte order mark in mid-text, or a run of other bytes outside ASCII.
    Other,
}

impl Kind {
    /// Whether the token only separates others.
    pub fn is_blank(self) -> bool {
        matches!(self, Self::Space | Self::Newline | Self::Comment)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    /// The offset in the text.
    pub start: usize,
    /// The bytes as written, continuations included.
    pub raw: &'a [u8],
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.raw.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// The bytes as the compiler reads them.
    pub fn text(&self) -> Cow<'a, [u8]> {
        without_continuations(self.raw)
    }

    pub fn is(&self, text: &str) -> bool {
        *self.text() == *text.as_bytes()
    }
}

/// Joins continued lines.
pub fn without_continuations(raw: &[u8]) -> Cow<'_, [u8]> {
    if !raw.contains(&b'\\') {
        return Cow::Borrowed(raw);
    }
    let mut lexer = Lexer::at(raw, 0);
    Cow::Owned(std::iter::from_fn(|| lexer.take_if(|_| true)).collect())
}

/// All tokens, blank ones too.
pub fn tokens(text: &[u8]) -> Lexer<'_> {
    Lexer::at(text, 0)
}

/// The tokens that are not blank.
pub fn significant(text: &[u8]) -> impl Iterator<Item = Token<'_>> {
    tokens(text).filter(|token| !token.kind.is_blank())
}

/// The range of each physical line, without its ending.
pub fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let end = memchr::memchr2(b'\n', b'\r', &text[start..]).map(|length| start + length);
        next = end.map(|end| end + newline_length(&text[end..]));
        Some(start..end.unwrap_or(text.len()))
    })
}

/// The line that holds `offset`, counted from 1.
pub fn line_of(text: &[u8], offset: usize) -> usize {
    lines(text).take_while(|line| line.start <= offset).count()
}

fn newline_length(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0B | 0x0C | 0)
}

fn is_newline(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whether `byte` may be part of an identifier.
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// The runs of such bytes in any text, such as a log.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word(byte))
        .filter(|it| !it.is_empty())
}

pub fn has_word(text: &[u8], word: &[u8]) -> bool {
    words(text).any(|other| other == word)
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a [u8],
    position: usize,
}

impl<'a> Lexer<'a> {
    /// Starts at `position`, which must be the start of a token.
    pub fn at(text: &'a [u8], position: usize) -> Self {
        Self { text, position }
    }

    pub fn offset(&self) -> usize {
        self.position
    }

    fn rest(&self) -> &'a [u8] {
        self.text.get(self.position..).unwrap_or_default()
    }

    /// Passes over bytes that cannot start a comment, a literal or a new line.
    pub(crate) fn skip_plain(&mut self) {
        let rest = self.rest();
        let special = |byte: &u8| matches!(byte, b'\n' | b'\r' | b'/' | b'"' | b'\'' | b'\\');
        self.position += rest.iter().position(special).unwrap_or(rest.len());
    }

    /// Like compilers, allows blanks between the backslash and the line's end.
    fn after_continuations(&self) -> usize {
        let mut at = self.position;
        while let Some([b'\\', rest @ ..]) = self.text.get(at..) {
            let blanks = rest.iter().take_while(|&&b| b != 0 && is_space(b)).count();
            match newline_length(&rest[blanks..]) {
                0 => break,
                length => at += 1 + blanks + length,
            }
        }
        at
    }

    fn take_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let at = self.after_continuations();
        let byte = self.text.get(at).copied().filter(|&byte| wanted(byte))?;
        self.position = at + 1;
        Some(byte)
    }

    fn take(&mut self, wanted: u8) -> bool {
        self.take_if(|byte| byte == wanted).is_some()
    }

    fn take_run(&mut self, wanted: impl Fn(u8) -> bool, kind: Kind) -> Kind {
        while self.take_if(&wanted).is_some() {}
        kind
    }

    fn block_comment(&mut self) -> Kind {
        while let Some(star) = memchr::memchr(b'*', self.rest()) {
            self.position += star + 1;
            if self.take(b'/') {
                return Kind::Comment;
            }
        }
        self.position = self.text.len();
        Kind::Comment
    }

    fn literal(&mut self, quote: u8, kind: Kind) -> Kind {
        while let Some(byte) = self.take_if(|byte| !is_newline(byte)) {
            if byte == quote {
                break;
            } else if byte == b'\\' {
                self.take_if(|byte| !is_newline(byte));
            }
        }
        kind
    }

    fn number(&mut self) -> Kind {
        while let Some(byte) = self.take_if(|byte| is_word(byte) || byte == b'.') {
            if matches!(byte, b'e' | b'E' | b'p' | b'P') {
                self.take_if(|byte| matches!(byte, b'+' | b'-'));
            }
        }
        Kind::Number
    }

    fn punctuator(&mut self, first: u8) -> Kind {
        let after_first = self.position;
        for operator in OPERATORS.iter().filter(|operator| operator[0] == first) {
            if operator[1..].iter().all(|&byte| self.take(byte)) {
                break;
            }
            self.position = after_first;
        }
        Kind::Punctuator
    }

    fn advance(&mut self) -> Option<Kind> {
        let (start, rest) = (self.position, self.rest());
        let first = *rest.first()?;
        self.position = self.after_continuations();
        if self.position > start {
            return Some(Kind::Space);
        }
        if rest.starts_with(BOM) {
            self.position += BOM.len();
            return Some(if start == 0 { Kind::Space } else { Kind::Other });
        }
        self.position += newline_length(rest).max(1);
        Some(match first {
            b'\n' | b'\r' => Kind::Newline,
            b'/' if self.take(b'*') => self.block_comment(),
            b'/' if self.take(b'/') => self.take_run(|byte| !is_newline(byte), Kind::Comment),
            b'"' => self.literal(first, Kind::String),
            b'\'' => self.literal(first, Kind::Character),
            b'0'..=b'9' => self.number(),
            b'.' if self.take_if(|byte| byte.is_ascii_digit()).is_some() => self.number(),
            0x80.. => self.take_run(|byte| byte >= 0x80, Kind::Other),
            _ if is_space(first) => self.take_run(is_space, Kind::Space),
            _ if is_word(first) => self.take_run(is_word, Kind::Identifier),
            _ => self.punctuator(first),
        })
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let start = self.position;
        let kind = self.advance()?;
        let raw = &self.text[start..self.position];
        Some(Token { kind, start, raw })
    }
}
