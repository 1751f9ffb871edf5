//! The value of an `#if`.

use bstr::ByteSlice;

use crate::lex::{self, Kind};
use crate::macros::{self, Piece};
use crate::syntax::{TERNARY, precedence};

const MAX_NESTING: usize = 200;

/// Puts 0 or 1 for each `defined` and `__has_…`. `includes` answers `__has_include`, in order.
pub(super) fn answer_queries(
    pieces: &[Piece],
    is_defined: &dyn Fn(&[u8]) -> bool,
    includes: &mut dyn Iterator<Item = bool>,
) -> Vec<Piece> {
    let mut answered = Vec::new();
    let mut rest = pieces.iter().peekable();
    while let Some(piece) = rest.next() {
        if !piece.is("defined") && !piece.text.starts_with(b"__has_") {
            answered.push(piece.clone());
            continue;
        }
        let operand: Vec<_> = match rest.next_if(|next| next.is("(")) {
            Some(_) => rest.by_ref().take_while(|next| !next.is(")")).collect(),
            None => rest.next().into_iter().collect(),
        };
        let answer = if piece.is("defined") {
            operand.first().is_some_and(|name| is_defined(&name.text))
        } else {
            piece.text.starts_with(b"__has_include") && includes.next() == Some(true)
        };
        let digit = if answer { b"1" } else { b"0" };
        answered.extend(macros::pieces(&lex::tokens(digit).collect::<Vec<_>>()));
    }
    answered
}

/// `None` if it is no expression.
pub(super) fn evaluate(pieces: &[Piece]) -> Option<bool> {
    let mut parser = Parser { rest: pieces };
    let value = parser.binary(TERNARY, 0)?;
    parser.rest.is_empty().then_some(value != 0)
}

struct Parser<'a> {
    rest: &'a [Piece],
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a Piece> {
        self.rest.split_off_first()
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.next()?.is(text).then_some(())
    }

    fn binary(&mut self, weakest: u8, depth: usize) -> Option<i128> {
        let mut left = self.unary(depth + 1)?;
        while let Some(level) = self.rest.first().and_then(|next| precedence(&next.text))
            && level >= weakest
        {
            let operator = self.next()?;
            left = if operator.is("?") {
                let if_true = self.binary(TERNARY, depth + 1)?;
                self.expect(":")?;
                let if_false = self.binary(TERNARY, depth + 1)?;
                if left != 0 { if_true } else { if_false }
            } else {
                apply(&operator.text, left, self.binary(level + 1, depth + 1)?)?
            };
        }
        Some(left)
    }

    fn unary(&mut self, depth: usize) -> Option<i128> {
        let piece = self.next().filter(|_| depth < MAX_NESTING)?;
        Some(match (&*piece.text, piece.kind) {
            (b"!", _) => i128::from(self.unary(depth + 1)? == 0),
            (b"~", _) => !self.unary(depth + 1)?,
            (b"-", _) => self.unary(depth + 1)?.wrapping_neg(),
            (b"+", _) => self.unary(depth + 1)?,
            (b"(", _) => {
                let inner = self.binary(TERNARY, depth + 1)?;
                self.expect(")")?;
                inner
            }
            (b"true", _) => 1,
            (_, Kind::Identifier) => 0,
            ([_, byte, _], Kind::Character) => i128::from(*byte),
            (digits, Kind::Number) => integer(digits)?,
            _ => return None,
        })
    }
}

fn integer(text: &[u8]) -> Option<i128> {
    let text = text.to_str().ok()?.to_ascii_lowercase();
    let text = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x', ..] => (&text[2..], 16),
        [b'0', b'b', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    i128::from_str_radix(digits, radix).ok()
}

fn apply(operator: &[u8], left: i128, right: i128) -> Option<i128> {
    Some(match operator {
        b"*" => left.wrapping_mul(right),
        // Dividing by zero is allowed on the side of `&&` that is not evaluated.
        b"/" => left.checked_div(right).unwrap_or(0),
        b"%" => left.checked_rem(right).unwrap_or(0),
        b"+" => left.wrapping_add(right),
        b"-" => left.wrapping_sub(right),
        b"<<" => left.wrapping_shl(right as u32),
        b">>" => left.wrapping_shr(right as u32),
        b"<" => (left < right).into(),
        b">" => (left > right).into(),
        b"<=" => (left <= right).into(),
        b">=" => (left >= right).into(),
        b"==" => (left == right).into(),
        b"!=" => (left != right).into(),
        b"&" => left & right,
        b"^" => left ^ right,
        b"|" => left | right,
        b"&&" => (left != 0 && right != 0).into(),
        b"||" => (left != 0 || right != 0).into(),
        _ => return None,
    })
}
