//! Statements, and the control flow around them.

use clrr_source::language::address_space;
use clrr_source::syntax::{Node, Shape};

use super::subject::{Change, Subject};

/// Each statement, and each initialiser. Declarations go once they are unused.
pub(super) fn statements(subject: &Subject) -> Vec<Change> {
    // Callers come last, and removing a call makes its callee unused at no cost in builds.
    let nodes = subject.tree.iter().rev();
    nodes
        .flat_map(|node| {
            if node.declarators.is_empty() {
                within(subject, node)
            } else {
                remove(subject, node, false)
            }
        })
        .collect()
}

fn within(subject: &Subject, node: &Node) -> Vec<Change> {
    let is_governed = node.shape == Shape::Control;
    let children = node.children.iter().rev();
    children
        .flat_map(|child| remove(subject, child, is_governed))
        .collect()
}

/// A statement that an `if` or a loop governs leaves a `;` behind.
fn remove(subject: &Subject, node: &Node, is_governed: bool) -> Vec<Change> {
    let span = node.span.clone();
    match node.shape {
        Shape::Declaration => initialisers(subject, node),
        Shape::Function => within(subject, node),
        _ if is_governed && span.len() == 1 => Vec::new(),
        _ if is_governed => vec![subject.replace(span, ";").or(within(subject, node))],
        _ => vec![subject.remove(span).or(within(subject, node))],
    }
}

fn initialisers(subject: &Subject, node: &Node) -> Vec<Change> {
    let syntax = &subject.syntax;
    let is_constant = syntax
        .outer(node.span.clone())
        .any(|index| address_space(syntax.at(index)) == Some(b"constant"));
    let change = |declarator: &clrr_source::syntax::Declarator| {
        let (equals, end) = (declarator.equals?, declarator.span.end);
        let zero = if syntax.is(equals + 1, "{") {
            "{0}"
        } else {
            "0"
        };
        let is_larger = end - equals - 1 > zero.len();
        let zeroed = is_larger.then(|| subject.replace(equals + 1..end, zero));
        // What is in the constant address space must have a value.
        if is_constant && syntax.before(declarator.name) != b"*" {
            return zeroed;
        }
        Some(subject.remove(equals..end).or(zeroed))
    };
    node.declarators.iter().filter_map(change).collect()
}

/// Puts what a block or a control statement holds in its place.
pub(super) fn hoist(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mut changes = Vec::new();
    for node in Node::all(&subject.tree) {
        if node.shape == Shape::Block {
            changes.extend(
                syntax
                    .inside(node.span.start)
                    .map(|inside| subject.keep_only(&node.span, &inside)),
            );
        } else if node.shape == Shape::Control {
            changes.extend(out_of_control(subject, node));
        }
    }
    changes
}

/// Keeps one branch, or else the other, or else the condition.
fn out_of_control(subject: &Subject, node: &Node) -> Option<Change> {
    let syntax = &subject.syntax;
    let start = node.span.start;
    let mut choices = Vec::new();
    for branch in node.children.iter().filter(|branch| branch.span.len() > 1) {
        let mut choice = subject.keep_only(&node.span, &branch.span);
        // The counter of a `for` is still used.
        if let Some(counter) = node.declarators.last() {
            choice.change = vec![
                subject.cut(start..start + 2),
                subject.cut(counter.span.end + 1..branch.span.start),
            ];
        }
        choices.push(choice);
    }
    let header = if syntax.is(start, "do") {
        node.children.first()?.span.end + 1
    } else {
        start + 1
    };
    if let Some(condition) = syntax
        .inside(header)
        .filter(|condition| condition.end < node.span.end)
    {
        let edits = [
            subject.cut(start..condition.start),
            subject.put(condition.end..node.span.end, ";"),
        ];
        choices.push(Change::new(edits.to_vec()));
    }
    choices
        .into_iter()
        .rev()
        .reduce(|later, earlier| earlier.or([later]))
}

/// Closes the braces that are left open, unless that is the very error.
pub(super) fn close_braces(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let end = syntax.len();
    let open =
        (0..end).filter(|&index| syntax.inside(index).is_some_and(|inside| inside.end == end));
    let braces = "}".repeat(open.count());
    Vec::from_iter((!braces.is_empty()).then(|| subject.replace(end..end, braces)))
}
