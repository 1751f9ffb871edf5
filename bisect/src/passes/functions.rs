//! Parameters, bodies and calls.

use clrr_source::edit;
use clrr_source::syntax::{Node, Shape, Span};

use super::subject::{Change, Subject};
use crate::ddmin::Step;

/// Leaves a prototype in place of each function that is called.
pub(super) fn bodies(subject: &Subject) -> Vec<Change> {
    let functions = subject
        .tree
        .iter()
        .filter(|node| node.shape == Shape::Function);
    // Without a place the failure is likely to need a program that links.
    let functions =
        functions.filter(|node| subject.anchor.is_some() && !subject.syntax.is_kernel(node));
    functions
        .filter_map(|node| Some(subject.replace(node.brace?..node.span.end, ";")))
        .collect()
}

/// The lists in parentheses after each mention of the function that `node` declares.
fn lists(subject: &Subject, mentions: &[usize]) -> Vec<Vec<Span>> {
    let syntax = &subject.syntax;
    let list = |&name: &usize| Some(syntax.split(syntax.inside(name + 1)?, ","));
    mentions.iter().filter_map(list).collect()
}

/// Each unused parameter, together with the argument for it in each call.
pub(super) fn parameters(subject: &Subject) -> Vec<Change> {
    let (syntax, mentions) = (&subject.syntax, subject.names.mentions());
    let mut changes = Vec::new();
    for node in Node::all(&subject.tree) {
        let Some(parameters) = syntax.parameters(node) else {
            continue;
        };
        let symbol = subject.names.symbol[node.declarators[0].name];
        let Some(own) = symbol.and_then(|symbol| mentions.get(&symbol)) else {
            continue;
        };
        let mut lists = lists(subject, own);
        lists.retain(|list| list.len() == parameters.len());
        let is_needed = |position: usize| {
            lists.iter().any(|list| {
                let declared = syntax.declarators(list[position].clone());
                let is_used = |name| mentions.get(name).is_some_and(|all| all.len() > 1);
                subject.holds_anchor(&list[position])
                    || declared.iter().any(|one| is_used(&one.name))
            })
        };
        if own.iter().rfind(|&&name| subject.names.declares(name))
            != Some(&node.declarators[0].name)
        {
            continue;
        }
        let kept = (0..parameters.len())
            .find(|&position| is_needed(position))
            .unwrap_or(parameters.len());
        for position in (0..parameters.len()).filter(|&position| !is_needed(position)) {
            changes.push(Step::new(
                lists
                    .iter()
                    .map(|list| subject.cut_part(list, position, kept))
                    .collect(),
            ));
        }
    }
    changes
}

/// Puts the body of a function that is called once in place of the call.
pub(super) fn inline(subject: &Subject) -> Vec<Change> {
    let mentions = subject.names.mentions();
    let functions = subject
        .tree
        .iter()
        .filter(|node| node.shape == Shape::Function);
    let inline = |node: &Node| {
        let [_, call] = mentions.get(&node.declarators.first()?.name)?[..] else {
            return None;
        };
        (call >= node.span.end).then(|| inline_at(subject, node, call))?
    };
    functions.filter_map(inline).collect()
}

fn inline_at(subject: &Subject, function: &Node, call: usize) -> Option<Change> {
    let syntax = &subject.syntax;
    let arguments = lists(subject, &[call]).pop()?;
    let parameters = syntax.parameters(function)?;
    let (last, earlier) = function.children.split_last()?;
    let value_start = last.span.start + usize::from(syntax.is(last.span.start, "return"));
    let (value, earlier) = match last.shape {
        Shape::Plain if value_start < last.span.end => (value_start..last.span.end - 1, earlier),
        _ => (0..0, &function.children[..]),
    };

    // Parameters become variables, declared with the rest of the body before the calling statement.
    let mut before = Vec::new();
    for (parameter, argument) in parameters.iter().zip(&arguments) {
        before.extend(
            [
                syntax.source(parameter),
                b" = ",
                syntax.source(argument),
                b";",
            ]
            .concat(),
        );
    }
    before.extend(
        earlier
            .iter()
            .flat_map(|node| [b"\n", syntax.source(&node.span), b"\n"].concat()),
    );
    let callers = Node::all(&subject.tree);
    let statement = callers.iter().rfind(|node| node.span.contains(&call))?;
    Some(Step::new(vec![
        subject.cut(function.span.clone()),
        edit::Edit::insert(syntax.bytes(&statement.span).start, before),
        subject.put(call..syntax.after(call + 1), syntax.source(&value)),
    ]))
}
