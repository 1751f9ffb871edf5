//! Single tokens: the last things to remove, and how the rest are spelled.

use bstr::BString;
use clrr_source::edit::Edit;
use clrr_source::language::{is_keyword, is_qualifier};
use clrr_source::lex::{self, Kind};
use clrr_source::syntax::{Node, Shape, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::{Change, Subject};
use crate::ddmin::Step;

pub(super) fn qualifiers(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let span = |index: usize| match syntax.at(index) {
        b"__attribute__" => Some(index..syntax.after(index + 1)),
        word => (is_qualifier(word) && !subject.is_mentioned(index)).then_some(index..index + 1),
    };
    (0..syntax.len())
        .filter_map(span)
        .map(|span| subject.remove(span))
        .collect()
}

/// What the other passes do not understand: the tokens of directives and of odd statements.
pub(super) fn tokens(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mut changes = Vec::new();
    for node in Node::all(&subject.tree) {
        let Span { start, end } = node.span;
        match node.shape {
            Shape::Directive => changes.extend(in_directive(subject, start)),
            Shape::Plain | Shape::Declaration if node.children.is_empty() => {
                let is_understood =
                    node.shape == Shape::Declaration && !subject.holds_anchor(&node.span);
                let last = end - usize::from(syntax.is(end - 1, ";"));
                if !is_understood {
                    changes.extend(runs(subject, start..last));
                }
                changes.push(subject.remove(node.span.clone()));
            }
            Shape::Function => {
                changes.extend(
                    runs(subject, start..node.brace.unwrap_or(start))
                        .into_iter()
                        .filter(|_| node.declarators.is_empty()),
                );
                // Some errors need no function around them.
                let body = node.brace.and_then(|brace| syntax.inside(brace));
                changes.extend(body.map(|body| subject.keep_only(&node.span, &body)));
            }
            _ => {}
        }
    }
    changes
}

/// The function around an expression, types that go without saying, and names that nothing uses.
pub(super) fn last_words(subject: &Subject) -> Vec<Change> {
    let (syntax, mentions) = (&subject.syntax, subject.names.mentions());
    let mut changes: Vec<Change> = subject
        .tree
        .iter()
        .filter_map(|node| to_top_level(subject, node))
        .collect();
    for index in 0..syntax.len() {
        let is_unused = mentions.get(&index).is_some_and(|all| all.len() == 1);
        let ends_parameter = matches!(syntax.at(index + 1), b"," | b")");
        let is_use = subject.names.symbol[index].is_some() && !subject.names.declares(index);
        if matches!(syntax.at(index), b"int" | b"void" | b"*") || (is_unused && ends_parameter) {
            changes.push(subject.remove(index..index + 1));
        } else if is_use && !subject.is_mentioned(index) {
            let declaration =
                subject.names.symbol[index].and_then(|name| declaration_of(subject, name));
            let edits =
                declaration.map(|span| vec![subject.cut(span), subject.put(index..index + 1, "0")]);
            changes.extend(edits.map(Step::new));
        }
    }
    changes
}

/// The statement or the parameter that declares `name`.
fn declaration_of(subject: &Subject, name: usize) -> Option<Span> {
    let node = Node::all(&subject.tree)
        .into_iter()
        .rfind(|node| node.span.contains(&name))?;
    let mut parameters = subject.syntax.parameters(node).into_iter().flatten();
    Some(
        parameters
            .find(|span| span.contains(&name))
            .unwrap_or(node.span.clone()),
    )
}

/// `a = value;` for `void a() { value; }`. Parameters and variables become the program's.
fn to_top_level(subject: &Subject, function: &Node) -> Option<Change> {
    let syntax = &subject.syntax;
    let last = function
        .children
        .last()
        .filter(|last| last.shape == Shape::Plain)?;
    let parameters = syntax.parameters(function)?;
    let variables = parameters
        .iter()
        .flat_map(|span| [syntax.source(span), b";"].concat());
    let name = syntax.at(function.declarators[0].name);
    let with_type = |kind: &[u8]| {
        Step::new(vec![
            subject.put(
                function.span.start..function.children[0].span.start,
                Vec::from_iter(variables.clone()),
            ),
            Edit::insert(
                syntax.bytes(&last.span).start,
                [kind, name, b" = "].concat(),
            ),
            subject.cut(last.span.end..function.span.end),
        ])
    };
    Some(with_type(b" ").or([with_type(b" int ")]))
}

/// Each token or group, and each two neighbours. A group that must stay may lose what is in it.
fn runs(subject: &Subject, span: Span) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mut changes = Vec::new();
    let mut pending = vec![span];
    while let Some(span) = pending.pop() {
        for index in syntax.outer(span.clone()) {
            let next = syntax.after(index);
            let with_next = (next < span.end).then(|| subject.remove(index..syntax.after(next)));
            changes.push(subject.remove(index..next).or(with_next));
            pending.extend(syntax.inside(index));
        }
    }
    changes
}

fn in_directive(subject: &Subject, index: usize) -> Vec<Change> {
    let line = subject.syntax.tokens[index].range.clone();
    let operands = lex::Lexer::at(&subject.syntax.text[..line.end], line.start);
    let operands: Vec<_> = operands
        .filter(|token| !token.kind.is_blank())
        .skip(2)
        .collect();
    let remove = |token: &lex::Token| Step::new(vec![Edit::replace(token.range(), " ")]);
    operands.iter().rev().map(remove).collect()
}

/// Short names, keywords without their underscores, and empty strings.
pub(super) fn spelling(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mut changes = renames(subject);
    for index in 0..syntax.len() {
        let word = syntax.at(index);
        let shorter = match word.strip_prefix(b"__") {
            Some(plain) if is_qualifier(word) && !plain.ends_with(b"__") => plain,
            _ if syntax.kind(index) == Some(Kind::String) && word.len() > 2 => b"\"\"",
            _ => continue,
        };
        changes.push(subject.replace(index..index + 1, shorter));
    }
    changes
}

/// Renames by spelling, not by scope, so that a clash of names survives.
fn renames(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mut places: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
    for index in (0..syntax.len()).filter(|&index| syntax.is_word(index)) {
        places.entry(syntax.at(index)).or_default().push(index);
    }
    let mut fresh = (0..)
        .map(short_name)
        .filter(|name| !places.contains_key(name.as_slice()) && !is_keyword(name));
    let mut seen = FxHashSet::default();
    let declared = (0..syntax.len())
        .filter(|&index| subject.names.declares(index) && !subject.is_mentioned(index));
    let declared =
        declared.filter(|&index| syntax.at(index).len() > 1 && seen.insert(syntax.at(index)));
    let rename = |index: usize| {
        let name = fresh
            .next()
            .filter(|name| name.len() < syntax.at(index).len())?;
        let edits = places[syntax.at(index)]
            .iter()
            .map(|&place| subject.put(place..place + 1, &name));
        Some(Step::new(edits.collect()))
    };
    declared.filter_map(rename).collect()
}

/// `a` to `z`, then `a1` and so on.
fn short_name(number: usize) -> BString {
    let letter = char::from(b'a' + (number % 26) as u8);
    match number / 26 {
        0 => letter.to_string().into(),
        round => format!("{letter}{round}").into(),
    }
}
