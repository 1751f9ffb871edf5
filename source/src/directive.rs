//! The `#` lines of a text.

use std::borrow::Cow;
use std::ops::Range;

use bstr::BString;

use crate::lex::{self, Kind, Lexer, Token};

#[derive(Clone, Debug)]
pub struct Directive<'a> {
    /// From the `#` to the end of the logical line, without the line's ending.
    pub range: Range<usize>,
    /// `include`, `define` and so on. Empty for a lone `#`.
    pub name: Cow<'a, [u8]>,
    /// What follows the name, without blanks and comments.
    pub operands: Vec<Token<'a>>,
    text: &'a [u8],
}

/// A header's name as an `#include` spells it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HeaderName {
    pub name: BString,
    /// `"name"` rather than `<name>`.
    pub quoted: bool,
}

impl HeaderName {
    /// Reads the name that `text` starts with. Also gives its length between the delimiters.
    pub fn parse(text: &[u8]) -> Option<(Self, usize)> {
        let (close, rest) = match text {
            [b'"', rest @ ..] => (b'"', rest),
            [b'<', rest @ ..] => (b'>', rest),
            _ => return None,
        };
        let length = memchr::memchr(close, rest)?;
        let name = lex::without_continuations(&rest[..length])
            .into_owned()
            .into();
        let quoted = close == b'"';
        Some((Self { name, quoted }, length))
    }
}

/// A place that asks for a header.
#[derive(Clone, Debug)]
pub enum Request<'a> {
    /// With the range of the name between its delimiters.
    Literal(HeaderName, Range<usize>),
    /// Tokens that give the name once macros are expanded.
    Computed(Vec<Token<'a>>),
}

impl<'a> Directive<'a> {
    pub fn is(&self, name: &str) -> bool {
        *self.name == *name.as_bytes()
    }

    /// `#if`, `#ifdef` or `#ifndef`.
    pub fn opens_conditional(&self) -> bool {
        matches!(&*self.name, b"if" | b"ifdef" | b"ifndef")
    }

    /// `#else`, or any kind of `#elif`.
    pub fn continues_conditional(&self) -> bool {
        matches!(&*self.name, b"else" | b"elif" | b"elifdef" | b"elifndef")
    }

    /// The macro of a `#define`.
    pub fn defined_name(&self) -> Option<&Token<'a>> {
        self.operands.first().filter(|_| self.is("define"))
    }

    pub fn is_pragma_once(&self) -> bool {
        self.is("pragma") && self.operands.first().is_some_and(|word| word.is("once"))
    }

    /// What an `#include`, `#include_next` or `#import` asks for.
    pub fn include(&self) -> Option<Request<'a>> {
        matches!(&*self.name, b"include" | b"include_next" | b"import")
            .then(|| self.request(&self.operands))?
    }

    /// What each `__has_include` on the line asks about.
    pub fn probes(&self) -> impl Iterator<Item = Request<'a>> {
        let starts = self
            .operands
            .windows(2)
            .enumerate()
            .filter(|(_, pair)| pair[0].raw.starts_with(b"__has_include") && pair[1].is("("));
        starts.take(MAX_PROBES).filter_map(|(index, _)| {
            let rest = &self.operands[index + 2..];
            let mut depth = 1;
            let length = rest.iter().position(|token| {
                depth += i32::from(token.is("(")) - i32::from(token.is(")"));
                depth == 0
            })?;
            self.request(&rest[..length])
        })
    }

    fn request(&self, tokens: &[Token<'a>]) -> Option<Request<'a>> {
        let start = tokens.first()?.start;
        Some(match HeaderName::parse(&self.text[start..self.range.end]) {
            Some((name, length)) => Request::Literal(name, start + 1..start + 1 + length),
            None => Request::Computed(tokens.to_vec()),
        })
    }
}

/// On one line. Each costs a pass over the line.
const MAX_PROBES: usize = 64;

/// Every directive, on every branch.
pub fn directives(text: &[u8]) -> impl Iterator<Item = Directive<'_>> {
    let mut lexer = lex::tokens(text);
    std::iter::from_fn(move || {
        loop {
            let first = lexer.find(|token| !token.kind.is_blank())?;
            if first.kind == Kind::Punctuator && (first.is("#") || first.is("%:")) {
                return Some(read_directive(text, first.start, &mut lexer));
            }
            lexer.skip_plain();
            while lexer.next()?.kind != Kind::Newline {
                lexer.skip_plain();
            }
        }
    })
}

fn read_directive<'a>(text: &'a [u8], start: usize, lexer: &mut Lexer<'a>) -> Directive<'a> {
    let mut end = lexer.offset();
    let mut words = lexer
        .take_while(|token| token.kind != Kind::Newline)
        .inspect(|token| end = token.end())
        .filter(|token| !token.kind.is_blank())
        .fuse();
    let name = words.next().map(|name| name.text()).unwrap_or_default();
    let operands = words.collect();
    Directive {
        range: start..end,
        name,
        operands,
        text,
    }
}
