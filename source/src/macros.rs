//! Macro definitions and their expansion, within a budget.

use std::rc::Rc;

use bstr::BString;

use crate::lex::{self, Kind, Token};
use crate::options::Define;

const MAX_NESTING: usize = 100;

/// A token apart from its text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub kind: Kind,
    pub text: Rc<[u8]>,
    /// Whether a blank comes before it.
    pub spaced: bool,
    /// Met inside its own expansion, so never to be expanded.
    painted: bool,
}

impl Piece {
    fn new(kind: Kind, text: &[u8], spaced: bool) -> Self {
        Self {
            kind,
            text: text.into(),
            spaced,
            painted: false,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        *self.text == *text.as_bytes()
    }
}

/// Detaches tokens that are not blank from their text.
pub fn pieces(tokens: &[Token]) -> Vec<Piece> {
    let mut previous_end = tokens.first().map_or(0, |token| token.start);
    let piece = |token: &Token| {
        let spaced = std::mem::replace(&mut previous_end, token.end()) < token.start;
        Piece::new(token.kind, &token.text(), spaced)
    };
    tokens.iter().map(piece).collect()
}

/// The text of `pieces`, with one space wherever there was a blank.
pub fn spell(pieces: &[Piece]) -> BString {
    let mut text = BString::default();
    for piece in pieces {
        if piece.spaced && !text.is_empty() {
            text.push(b' ');
        }
        text.extend_from_slice(&piece.text);
    }
    text
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Macro {
    pub name: Rc<[u8]>,
    /// `None` for a macro that takes no parentheses.
    pub parameters: Option<Vec<Rc<[u8]>>>,
    pub variadic: bool,
    pub body: Vec<Piece>,
}

impl Macro {
    /// Reads the operands of a `#define`.
    pub fn parse(operands: &[Token]) -> Option<Self> {
        let all = pieces(operands);
        let (name, mut body) = all.split_first()?;
        let (mut parameters, mut variadic) = (None, false);
        if body.first().is_some_and(|p| p.is("(") && !p.spaced) {
            let close = body.iter().position(|piece| piece.is(")"))?;
            let list = &body[..close];
            let names = list.iter().filter(|piece| piece.kind == Kind::Identifier);
            let mut names: Vec<_> = names.map(|piece| piece.text.clone()).collect();
            if let [.., before, last] = list
                && last.is("...")
            {
                variadic = true;
                if before.kind != Kind::Identifier {
                    names.push(b"__VA_ARGS__"[..].into());
                }
            }
            parameters = Some(names);
            body = &body[close + 1..];
        }
        Some(Self {
            name: name.text.clone(),
            parameters,
            variadic,
            body: body.to_vec(),
        })
    }

    /// The macro that a `-D` option defines.
    pub fn from_option(define: &Define) -> Option<Self> {
        Self::parse(&lex::significant(&define.as_operands()).collect::<Vec<_>>())
    }
}

/// The expansion used up its budget.
#[derive(Debug, PartialEq, Eq)]
pub struct TooLarge;

/// Expands every macro in `input`. Each byte that is produced on the way costs one unit of `fuel`.
pub fn expand(
    input: &[Piece],
    definition: &mut dyn FnMut(&[u8]) -> Option<Rc<Macro>>,
    fuel: &mut usize,
) -> Result<Vec<Piece>, TooLarge> {
    let mut expander = Expander {
        definition,
        fuel,
        active: Vec::new(),
    };
    expander.expand(input, 0)
}

enum Pending {
    Piece(Piece),
    /// The innermost active macro's replacement ends here.
    End,
}

struct Expander<'a> {
    definition: &'a mut dyn FnMut(&[u8]) -> Option<Rc<Macro>>,
    fuel: &'a mut usize,
    active: Vec<Rc<[u8]>>,
}

impl Expander<'_> {
    fn spend(&mut self, pieces: &[Piece]) -> Result<(), TooLarge> {
        let cost = 1 + pieces.iter().map(|piece| piece.text.len()).sum::<usize>();
        *self.fuel = self.fuel.saturating_sub(cost);
        if *self.fuel == 0 {
            Err(TooLarge)
        } else {
            Ok(())
        }
    }

    fn expand(&mut self, input: &[Piece], depth: usize) -> Result<Vec<Piece>, TooLarge> {
        self.spend(input)?;
        let mut stack: Vec<_> = input.iter().rev().cloned().map(Pending::Piece).collect();
        let mut output = Vec::new();
        while let Some(mut piece) = self.pop(&mut stack) {
            if depth + self.active.len() > MAX_NESTING {
                return Err(TooLarge);
            }
            piece.painted |= self.active.contains(&piece.text);
            let found = (piece.kind == Kind::Identifier && !piece.painted)
                .then(|| (self.definition)(&piece.text))
                .flatten()
                .filter(|found| found.parameters.is_none() || starts_call(&stack));
            let Some(found) = found else {
                output.push(piece);
                continue;
            };
            let arguments = self.arguments(&found, &mut stack);
            let mut replacement = self.substitute(&found, &arguments, depth)?;
            if let Some(first) = replacement.first_mut() {
                first.spaced = piece.spaced;
            }
            self.active.push(found.name.clone());
            stack.push(Pending::End);
            stack.extend(replacement.into_iter().rev().map(Pending::Piece));
        }
        Ok(output)
    }

    fn pop(&mut self, stack: &mut Vec<Pending>) -> Option<Piece> {
        loop {
            match stack.pop()? {
                Pending::Piece(piece) => return Some(piece),
                Pending::End => self.active.pop(),
            };
        }
    }

    fn arguments(&mut self, called: &Macro, stack: &mut Vec<Pending>) -> Vec<Vec<Piece>> {
        let Some(parameters) = &called.parameters else {
            return Vec::new();
        };
        self.pop(stack);
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 1);
        while let Some(piece) = self.pop(stack) {
            depth += i32::from(piece.is("(")) - i32::from(piece.is(")"));
            let takes_the_rest = called.variadic && arguments.len() + 1 >= parameters.len();
            match depth {
                0 => break,
                1 if piece.is(",") && !takes_the_rest => {
                    arguments.push(std::mem::take(&mut current));
                }
                _ => current.push(piece),
            }
        }
        arguments.push(current);
        arguments
    }

    fn substitute(
        &mut self,
        called: &Macro,
        arguments: &[Vec<Piece>],
        depth: usize,
    ) -> Result<Vec<Piece>, TooLarge> {
        let argument = |piece: &Piece| {
            let names = called.parameters.as_ref()?;
            let index = names.iter().position(|name| *name == piece.text)?;
            Some(arguments.get(index).map_or(&[][..], Vec::as_slice))
        };
        let mut output: Vec<Piece> = Vec::new();
        let (mut pasting, mut left_is_empty) = (false, true);
        let mut body = called.body.iter().peekable();
        while let Some(piece) = body.next() {
            if piece.is("##") {
                pasting = true;
                continue;
            }
            let pasted = pasting || body.peek().is_some_and(|next| next.is("##"));
            let quoted = body.next_if(|next| piece.is("#") && argument(next).is_some());
            let mut part = match (quoted.and_then(argument), argument(piece)) {
                (Some(given), _) => vec![stringify(given)],
                (None, Some(given)) if pasted => given.to_vec(),
                (None, Some(given)) => self.expand(given, depth + 1)?,
                (None, None) => vec![piece.clone()],
            };
            if let Some(first) = part.first_mut() {
                first.spaced = piece.spaced;
                if let Some(left) = output.pop_if(|left| pasting && !left_is_empty && !left.is(","))
                {
                    *first = paste(&left, first);
                }
            }
            self.spend(&part)?;
            left_is_empty = part.is_empty() && (left_is_empty || !pasting);
            pasting = false;
            output.append(&mut part);
        }
        Ok(output)
    }
}

fn starts_call(stack: &[Pending]) -> bool {
    let next = stack
        .iter()
        .rev()
        .find(|next| !matches!(next, Pending::End));
    matches!(next, Some(Pending::Piece(piece)) if piece.is("("))
}

fn paste(left: &Piece, right: &Piece) -> Piece {
    let text = [&*left.text, &*right.text].concat();
    let kind = lex::tokens(&text)
        .next()
        .map_or(left.kind, |token| token.kind);
    Piece::new(kind, &text, left.spaced)
}

fn stringify(argument: &[Piece]) -> Piece {
    let mut text = vec![b'"'];
    for (index, piece) in argument.iter().enumerate() {
        if piece.spaced && index > 0 {
            text.push(b' ');
        }
        let is_literal = matches!(piece.kind, Kind::String | Kind::Character);
        for &byte in piece.text.iter() {
            if is_literal && matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
    }
    text.push(b'"');
    Piece::new(Kind::String, &text, false)
}
