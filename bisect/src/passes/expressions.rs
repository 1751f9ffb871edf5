//! Operands, arguments, casts and subscripts.

use clrr_source::language::is_keyword;
use clrr_source::syntax::{ASSIGNMENT, Node, Shape, Span, TERNARY, precedence};

use super::subject::{Change, Subject};
use crate::ddmin::Step;

const MAX_NESTING: usize = 60;

pub(super) fn expressions(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mut changes = Vec::new();
    for node in Node::all(&subject.tree) {
        let Span { start, end } = node.span;
        let mut values: Vec<Span> = Vec::new();
        for declarator in &node.declarators {
            values.extend(
                declarator
                    .equals
                    .map(|equals| equals + 1..declarator.span.end),
            );
            values.extend(
                syntax
                    .inside(declarator.name + 1)
                    .filter(|_| syntax.is(declarator.name + 1, "[")),
            );
        }
        match node.shape {
            Shape::Plain if syntax.is(start, "return") => {
                changes.push(subject.remove(start..start + 1));
                values.push(start + 1..end - usize::from(end > start + 1));
            }
            Shape::Plain => changes.extend(inner(subject, start..end - 1, 0)),
            Shape::Declaration => changes.extend(value_alone(subject, node)),
            Shape::Control if !syntax.is(start, "do") => {
                let header = syntax.inside(start + 1).unwrap_or_default();
                let skipped = usize::from(!node.declarators.is_empty());
                values.extend(syntax.split(header, ";").into_iter().skip(skipped));
            }
            _ => {}
        }
        changes.extend(
            values
                .into_iter()
                .flat_map(|value| operand(subject, value, 0)),
        );
    }
    changes
}

/// `f(x);` for `int a = f(x);`.
fn value_alone(subject: &Subject, node: &Node) -> Option<Change> {
    let equals = node.declarators.first()?.equals?;
    Some(subject.remove(node.span.start..equals + 1))
}

/// Puts 0 for the operand, or else simplifies it.
fn operand(subject: &Subject, span: Span, depth: usize) -> Vec<Change> {
    let syntax = &subject.syntax;
    let is_digit = matches!(syntax.source(&span), [b'0'..=b'9']);
    if span.is_empty() || is_digit {
        return Vec::new();
    }
    let inner = inner(subject, span.clone(), depth + 1);
    let is_assigned = precedence(syntax.at(span.end)) == Some(ASSIGNMENT);
    if is_assigned || syntax.is(span.start, "{") {
        return inner;
    }
    // Zero lets an optimiser fold the code away, and is no size for an array.
    let needs_one = subject.anchor.is_none() || syntax.before(span.start) == b"[";
    vec![
        subject
            .replace(span, if needs_one { "1" } else { "0" })
            .or(inner),
    ]
}

fn inner(subject: &Subject, span: Span, depth: usize) -> Vec<Change> {
    let syntax = &subject.syntax;
    if span.is_empty() || depth > MAX_NESTING {
        return Vec::new();
    }
    let operators = syntax
        .outer(span.clone())
        .skip(1)
        .filter(|&index| syntax.ends_operand(index - 1));
    let operators: Vec<(u8, usize)> = operators
        .filter_map(|index| Some((precedence(syntax.at(index))?, index)))
        .collect();
    let Some(&(weakest, first)) = operators.iter().min() else {
        return unary(subject, span, depth);
    };
    if weakest == TERNARY {
        return ternary(subject, span, first, depth);
    }
    let ends = operators
        .iter()
        .filter(|(level, _)| *level == weakest)
        .map(|(_, index)| *index);
    let mut start = span.start;
    let parts: Vec<Span> = ends
        .chain([span.end])
        .map(|end| std::mem::replace(&mut start, end + 1)..end)
        .collect();
    list(subject, &parts, depth)
}

/// Drops each operand with its operator.
fn list(subject: &Subject, parts: &[Span], depth: usize) -> Vec<Change> {
    let kept = parts
        .iter()
        .position(|part| subject.holds_anchor(part))
        .unwrap_or(parts.len() - 1);
    let change = |(index, part): (usize, &Span)| {
        Step::new(vec![subject.cut_part(parts, index, kept)]).or(operand(
            subject,
            part.clone(),
            depth,
        ))
    };
    parts.iter().enumerate().map(change).collect()
}

fn ternary(subject: &Subject, span: Span, question: usize, depth: usize) -> Vec<Change> {
    let syntax = &subject.syntax;
    let colon = syntax
        .outer(question..span.end)
        .find(|&index| syntax.is(index, ":"));
    let Some(colon) = colon else {
        return Vec::new();
    };
    let parts = [
        span.start..question,
        question + 1..colon,
        colon + 1..span.end,
    ];
    let simpler = parts
        .iter()
        .flat_map(|part| operand(subject, part.clone(), depth));
    let alone = parts.iter().map(|part| subject.keep_only(&span, part));
    alone.fold(simpler.collect(), |fallbacks, choice| {
        vec![choice.or(fallbacks)]
    })
}

/// Prefixes, casts, parentheses, calls, subscripts and members.
fn unary(subject: &Subject, span: Span, depth: usize) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mut changes = Vec::new();
    for index in syntax.outer(span.clone()) {
        let whole = index..syntax.after(index);
        let Some(inside) = syntax.inside(index) else {
            match syntax.at(index) {
                b"." | b"->" => changes.push(subject.remove(index..(index + 2).min(span.end))),
                b"-" | b"+" | b"!" | b"~" | b"*" | b"&" | b"++" | b"--" => {
                    changes.push(subject.remove(whole))
                }
                _ => {}
            }
            continue;
        };
        let is_call = index > span.start && syntax.is_word(index - 1) && syntax.is(index, "(");
        let is_cast = !is_call
            && whole.end < span.end
            && syntax.is(index, "(")
            && (is_keyword(syntax.at(inside.start))
                || syntax.is_word(whole.end)
                || syntax.is(whole.end, "("));
        match syntax.at(index) {
            b"[" => changes.push(subject.remove(whole).or(operand(subject, inside, depth))),
            _ if is_cast => changes.push(subject.remove(whole)),
            _ if is_call => changes.extend(call(subject, index - 1..whole.end, depth)),
            b"(" => {
                changes.push(subject.keep_only(&whole, &inside));
                changes.extend(inner(subject, inside, depth + 1));
            }
            _ => changes.extend(inner(subject, inside, depth + 1)),
        }
    }
    changes
}

/// Puts an argument in place of the call, or else simplifies the arguments.
fn call(subject: &Subject, span: Span, depth: usize) -> Vec<Change> {
    let arguments = subject.syntax.split(span.start + 2..span.end - 1, ",");
    let Some(first) = arguments.first() else {
        return Vec::new();
    };
    let chosen = arguments
        .iter()
        .find(|argument| subject.holds_anchor(argument))
        .unwrap_or(first);
    // Only a function that nothing declares may take any number of arguments.
    let simpler = if subject.is_mentioned(span.start) {
        list(subject, &arguments, depth)
    } else {
        arguments
            .iter()
            .flat_map(|argument| operand(subject, argument.clone(), depth))
            .collect()
    };
    vec![subject.keep_only(&span, chosen).or(simpler)]
}
