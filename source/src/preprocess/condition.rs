//! The value of an `#if`, from as much as is known of its macros.

use std::rc::Rc;

use super::value::{Truth, Value};
use crate::directive::Directive;
use crate::lex::{self, Kind};
use crate::macros::{self, Macro, Piece};
use crate::syntax::{TERNARY, precedence};

const MAX_NESTING: usize = 200;
/// Stands for the answer to a query that only the driver could give. No C token is spelled so.
const UNANSWERED: &[u8] = b"@";

/// The macros at the place of a condition.
pub(crate) trait Scope {
    fn is_defined(&self, name: &[u8]) -> Truth;
    /// What `name` surely expands to.
    fn definition(&self, name: &[u8]) -> Option<Rc<Macro>>;
    /// The value of a name that expansion has left.
    fn value(&self, name: &[u8]) -> Value;
    /// The answer to `__has_feature` and its like.
    fn has_feature(&self) -> Truth;
}

/// Whether the branch that `directive` starts is taken, if none before it was. `includes` answers
/// each `__has_include`, in order. `None` if it is no expression, or uses up `fuel`.
pub(crate) fn holds(
    directive: &Directive,
    scope: &dyn Scope,
    includes: &mut dyn Iterator<Item = Truth>,
    fuel: &mut usize,
) -> Option<Truth> {
    let is_defined = || Some(scope.is_defined(&directive.operands.first()?.text()));
    match &*directive.name {
        b"else" => return Some(Truth::Yes),
        b"ifdef" => return is_defined(),
        b"ifndef" => return Some(!is_defined()?),
        b"if" | b"elif" => {}
        _ => return None,
    }
    let plain = answer_queries(&macros::pieces(&directive.operands), scope, includes);
    // A macro may bring in a `defined` of its own, whose operand must not be expanded.
    let mut after_defined = false;
    let mut definition = |name: &[u8]| {
        let is_operand = std::mem::replace(&mut after_defined, name == b"defined");
        scope.definition(name).filter(|_| !is_operand)
    };
    let expanded = macros::expand(&plain, &mut definition, fuel).ok()?;
    let mut parser = Parser {
        rest: &answer_queries(&expanded, scope, includes),
        scope,
    };
    let value = parser.binary(TERNARY, 0)?;
    parser.rest.is_empty().then_some(value.truth())
}

/// Puts its answer for each `defined` and `__has_…`.
fn answer_queries(
    pieces: &[Piece],
    scope: &dyn Scope,
    includes: &mut dyn Iterator<Item = Truth>,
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
            operand.first().map(|name| scope.is_defined(&name.text))
        } else if piece.text.starts_with(b"__has_include") {
            includes.next()
        } else {
            None
        };
        let text = match answer.unwrap_or_else(|| scope.has_feature()) {
            Truth::Yes => b"1",
            Truth::No => b"0",
            Truth::Maybe => UNANSWERED,
        };
        answered.extend(macros::pieces(&lex::tokens(text).collect::<Vec<_>>()));
    }
    answered
}

struct Parser<'a> {
    rest: &'a [Piece],
    scope: &'a dyn Scope,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a Piece> {
        self.rest.split_off_first()
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.next()?.is(text).then_some(())
    }

    fn binary(&mut self, weakest: u8, depth: usize) -> Option<Value> {
        let mut left = self.unary(depth + 1)?;
        while let Some(level) = self.rest.first().and_then(|next| precedence(&next.text))
            && level >= weakest
        {
            let operator = self.next()?;
            left = if operator.is("?") {
                let if_true = self.binary(TERNARY, depth + 1)?;
                self.expect(":")?;
                left.choose(if_true, self.binary(TERNARY, depth + 1)?)
            } else {
                left.apply(&operator.text, self.binary(level + 1, depth + 1)?)?
            };
        }
        Some(left)
    }

    fn unary(&mut self, depth: usize) -> Option<Value> {
        let piece = self.next().filter(|_| depth < MAX_NESTING)?;
        Some(match (&*piece.text, piece.kind) {
            (b"!", _) => (!self.unary(depth + 1)?.truth()).into(),
            (b"~", _) => Value::exactly(-1).apply(b"-", self.unary(depth + 1)?)?,
            (sign @ (b"-" | b"+"), _) => Value::exactly(0).apply(sign, self.unary(depth + 1)?)?,
            (b"(", _) => {
                let inner = self.binary(TERNARY, depth + 1)?;
                self.expect(")")?;
                inner
            }
            (UNANSWERED, _) => Value::ANY,
            (name, Kind::Identifier) => {
                let value = self.scope.value(name);
                if value == Value::ANY {
                    self.skip_arguments()?;
                }
                value
            }
            ([_, byte, _], Kind::Character) => Value::exactly((*byte).into()),
            (digits, Kind::Number) => Value::of_literal(digits)?,
            _ => return None,
        })
    }

    /// An unknown macro may take some.
    fn skip_arguments(&mut self) -> Option<()> {
        let mut open = 0;
        while open > 0 || self.rest.first().is_some_and(|next| next.is("(")) {
            let piece = self.next()?;
            open += i32::from(piece.is("(")) - i32::from(piece.is(")"));
        }
        Some(())
    }
}
