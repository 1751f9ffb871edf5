//! The shape of OpenCL C, as far as it can be seen without knowing types.
//!
//! The text is failing code, so nothing here can fail: what is not understood is a plain statement.

mod declaration;
mod format;
mod names;
mod tree;

use std::borrow::Cow;
use std::ops::Range;

use bstr::BString;

use crate::directive::directives;
use crate::language::is_keyword;
use crate::lex::{self, Kind};

pub use declaration::Declarator;
pub use format::tidy;
pub use names::Names;
pub use tree::{Node, Shape};

/// A range of indices into [`Syntax::tokens`].
pub type Span = Range<usize>;

pub const ASSIGNMENT: u8 = 1;
pub const TERNARY: u8 = 2;

/// How tightly a binary operator binds.
pub fn precedence(operator: &[u8]) -> Option<u8> {
    Some(match operator {
        b"," => 0,
        b"=" | b"+=" | b"-=" | b"*=" | b"/=" | b"%=" | b"&=" | b"|=" | b"^=" | b"<<=" | b">>=" => {
            ASSIGNMENT
        }
        b"?" => TERNARY,
        b"||" => 3,
        b"&&" => 4,
        b"|" => 5,
        b"^" => 6,
        b"&" => 7,
        b"==" | b"!=" => 8,
        b"<" | b">" | b"<=" | b">=" => 9,
        b"<<" | b">>" => 10,
        b"+" | b"-" => 11,
        b"*" | b"/" | b"%" => 12,
        _ => return None,
    })
}

pub fn identifiers(text: &[u8]) -> impl Iterator<Item = BString> {
    let identifiers = lex::significant(text).filter(|token| token.kind == Kind::Identifier);
    identifiers.map(|token| token.text().into_owned().into())
}

pub struct Token<'a> {
    /// `None` for a whole directive.
    pub kind: Option<Kind>,
    pub range: Range<usize>,
    pub text: Cow<'a, [u8]>,
}

/// The tokens of a text, with its brackets paired.
pub struct Syntax<'a> {
    pub text: &'a [u8],
    pub tokens: Vec<Token<'a>>,
    /// For each token, the index after it, or after the whole group if it opens one.
    after: Vec<usize>,
    /// Brackets that have no partner.
    pub unpaired: usize,
}

impl<'a> Syntax<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut lines = directives(text).map(|directive| directive.range).peekable();
        let mut tokens: Vec<Token> = Vec::new();
        for token in lex::significant(text) {
            if let Some(range) = lines.next_if(|line| line.start == token.start) {
                let text = text[range.clone()].into();
                tokens.push(Token {
                    kind: None,
                    range,
                    text,
                });
            } else if tokens
                .last()
                .is_none_or(|last| last.range.end <= token.start)
            {
                let (kind, range, text) = (Some(token.kind), token.range(), token.text());
                tokens.push(Token { kind, range, text });
            }
        }
        let after = (1..=tokens.len()).collect();
        let mut syntax = Self {
            text,
            tokens,
            after,
            unpaired: 0,
        };
        syntax.pair_brackets();
        syntax
    }

    /// A parenthesis that is left open stands alone. A brace that is left open runs to the end.
    fn pair_brackets(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.len() {
            let opener = match self.at(index) {
                b"(" | b"[" | b"{" => {
                    open.push(index);
                    continue;
                }
                b")" => "(",
                b"]" => "[",
                b"}" => "{",
                _ => continue,
            };
            while opener == "{" && open.pop_if(|last| !self.is(*last, "{")).is_some() {
                self.unpaired += 1;
            }
            match open.pop_if(|last| self.is(*last, opener)) {
                Some(start) => self.after[start] = index + 1,
                None => self.unpaired += 1,
            }
        }
        self.unpaired += open.len();
        for start in open {
            if self.is(start, "{") {
                self.after[start] = self.len() + 1;
            }
        }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// Empty past either end.
    pub fn at(&self, index: usize) -> &[u8] {
        self.tokens.get(index).map_or(b"", |token| &token.text)
    }

    /// The index of the token that holds this offset of the text.
    pub fn token_at(&self, offset: usize) -> Option<usize> {
        self.tokens.iter().position(|it| it.range.contains(&offset))
    }

    pub fn before(&self, index: usize) -> &[u8] {
        self.at(index.wrapping_sub(1))
    }

    pub fn is(&self, index: usize, text: &str) -> bool {
        self.at(index) == text.as_bytes()
    }

    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index)?.kind
    }

    pub fn is_directive(&self, index: usize) -> bool {
        self.tokens
            .get(index)
            .is_some_and(|token| token.kind.is_none())
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.kind(index) == Some(Kind::Identifier)
    }

    /// The index after the token, or after the group that it opens.
    pub fn after(&self, index: usize) -> usize {
        self.after
            .get(index)
            .map_or(self.len(), |&after| after.min(self.len()))
    }

    /// What is between the bracket at `index` and its partner.
    pub fn inside(&self, index: usize) -> Option<Span> {
        let after = *self.after.get(index)?;
        (after > index + 1).then(|| index + 1..after - 1)
    }

    /// The tokens of `span` that are not inside or closing a group.
    pub fn outer(&self, span: Span) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(span.start), |&index| Some(self.after(index)));
        all.take_while(move |&index| index < span.end.min(self.len()))
    }

    /// `span`, divided at each outer `separator`. An empty span has no parts.
    pub fn split(&self, span: Span, separator: &str) -> Vec<Span> {
        let ends = self
            .outer(span.clone())
            .filter(|&index| self.is(index, separator));
        let mut start = span.start;
        let part = |end: usize| std::mem::replace(&mut start, end + 1)..end;
        ends.chain((!span.is_empty()).then_some(span.end))
            .map(part)
            .collect()
    }

    pub fn bytes(&self, span: &Span) -> Range<usize> {
        let start = self
            .tokens
            .get(span.start)
            .map_or(self.text.len(), |token| token.range.start);
        let last = self.tokens.get(span.clone()).and_then(<[_]>::last);
        start..last.map_or(start, |token| token.range.end)
    }

    pub fn source(&self, span: &Span) -> &'a [u8] {
        &self.text[self.bytes(span)]
    }

    /// Whether the token can be the last of an operand.
    pub fn ends_operand(&self, index: usize) -> bool {
        match self.kind(index) {
            Some(Kind::Identifier) => !is_keyword(self.at(index)),
            Some(Kind::Number | Kind::String | Kind::Character) => true,
            _ => matches!(self.at(index), b")" | b"]" | b"++" | b"--"),
        }
    }

    /// Counts the places that no compiler would accept. A change that adds one is not worth a build.
    pub fn flaws(&self) -> usize {
        let is_flaw = |&index: &usize| {
            let (this, next) = (self.at(index), self.at(index + 1));
            let needs_right = precedence(this).is_some() && this != b"*" && this != b",";
            let needs_left =
                precedence(next).is_some() && !matches!(next, b"*" | b"&" | b"+" | b"-");
            let needs_left = needs_left || matches!(next, b"->" | b"[");
            let opens = matches!(this, b"(" | b"[" | b"{" | b";" | b",");
            let is_value = |index| self.kind(index) == Some(Kind::Number);
            (needs_right && (needs_left || matches!(next, b")" | b"]" | b"}" | b";")))
                || (opens && needs_left && next != b"[")
                || (this == b"," && matches!(next, b")" | b";"))
                || (matches!(this, b"." | b"->") && !self.is_word(index + 1))
                || (matches!(this, b"if" | b"while" | b"for" | b"switch")
                    && (next != b"(" || self.is(index + 2, ")")))
                || (is_value(index)
                    && (self.is_word(index + 1) || is_value(index + 1) || next == b"("))
                || (is_value(index + 1) && self.is_word(index) && !is_keyword(this))
        };
        self.unpaired + (0..self.len()).filter(is_flaw).count()
    }
}
