//! One layout for any run of tokens, so that equal candidates are equal bytes.

use bstr::BString;

use super::{Names, Syntax, precedence};
use crate::language::is_keyword;
use crate::lex::{self, Kind};
use crate::macros;

/// A body of at most this many tokens stays on its function's line.
const SHORT_BODY: usize = 12;
const MAX_INDENT: usize = 8;

/// The same tokens with no comments: a statement on each line, indented with tabs.
pub fn tidy(text: &[u8]) -> BString {
    let syntax = Syntax::new(text);
    let names = Names::new(&syntax, &syntax.tree());
    let mut output = BString::default();
    // For each open bracket: where it ends, and whether its content has lines of its own.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut line_ended = false;
    for index in 0..syntax.len() {
        let closed = open.pop_if(|(end, _)| *end == index);
        let closes_lines = closed.is_some_and(|(_, has_lines)| has_lines);
        let is_directive = syntax.is_directive(index);
        // A byte order mark is allowed at the very start, and must not get there.
        let is_mark = syntax.at(index).starts_with(lex::BOM);
        if (index > 0 && (line_ended || closes_lines || is_directive)) || (index == 0 && is_mark) {
            let indent = if is_directive {
                0
            } else {
                open.len().min(MAX_INDENT)
            };
            output.push(b'\n');
            output.extend(std::iter::repeat_n(b'\t', indent));
        } else if index > 0 && is_spaced(&syntax, &names, index) {
            output.push(b' ');
        }
        if is_directive {
            let words: Vec<_> = lex::significant(syntax.at(index)).collect();
            output.extend_from_slice(&macros::spell(&macros::pieces(&words)));
        } else {
            output.extend_from_slice(syntax.at(index));
        }
        if let Some(inside) = syntax.inside(index) {
            open.push((inside.end, has_lines(&syntax, index)));
        }
        line_ended = is_directive || is_unclosed(syntax.at(index)) || {
            open.last().is_none_or(|(_, has_lines)| *has_lines) && ends_line(&syntax, index)
        };
    }
    output.push(b'\n');
    output
}

fn has_lines(syntax: &Syntax, open: usize) -> bool {
    let inside = syntax.inside(open).unwrap_or_default();
    let has_statement = inside.clone().any(|index| syntax.is(index, ";"));
    syntax.is(open, "{") && has_statement && inside.len() > SHORT_BODY
}

fn ends_line(syntax: &Syntax, index: usize) -> bool {
    let next = syntax.at(index + 1);
    match syntax.at(index) {
        b";" | b"{" => true,
        b"}" => {
            let names_type =
                !is_keyword(next) && syntax.is_word(index + 1) && syntax.is(index + 2, ";");
            !names_type && !matches!(next, b";" | b"," | b"else")
        }
        _ => false,
    }
}

/// A literal with no closing quote would swallow what follows on its line.
fn is_unclosed(token: &[u8]) -> bool {
    matches!(token, [quote @ (b'"' | b'\''), rest @ ..] if rest.last() != Some(quote))
}

fn is_spaced(syntax: &Syntax, names: &Names, index: usize) -> bool {
    let (left, right) = (syntax.before(index), syntax.at(index));
    let joined = [left, right].concat();
    let would_merge = lex::tokens(&joined)
        .next()
        .is_some_and(|token| token.raw.len() != left.len());
    let is_binary =
        |at: usize| precedence(syntax.at(at)).is_some() && syntax.ends_operand(at.wrapping_sub(1));
    match (left, right) {
        _ if would_merge => true,
        (b"*", _) if names.declares(index) => false,
        (b")", _) if is_keyword(right) => true,
        (_, b"," | b";" | b")" | b"]") | (b"(" | b"[", _) | (b"{", b"}") => false,
        (b"," | b";" | b"{" | b"}" | b"=" | b":", _) | (_, b"{" | b"}" | b"=" | b":") => true,
        (b"if" | b"for" | b"while" | b"switch" | b"return", _) => true,
        (_, b"*") if syntax.kind(index - 1) == Some(Kind::Identifier) => true,
        _ => is_binary(index) || is_binary(index - 1),
    }
}
