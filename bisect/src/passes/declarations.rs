//! Declarations that can go, and types that can be simpler.

use clrr_source::language::is_qualifier;
use clrr_source::syntax::{Declarator, Node, Shape, Span};

use super::subject::{Change, Subject};
use crate::ddmin::Step;

/// Everything that neither the error nor any statement depends on, however indirectly.
pub(super) fn unused(subject: &Subject) -> Vec<Change> {
    let mut liveness = Liveness::new(subject);
    let mut nodes = Node::all(&subject.tree);
    nodes.retain(|node| matches!(node.shape, Shape::Declaration | Shape::Function));
    // The whole type goes before its members are looked at, and users before what they use.
    nodes.sort_by_key(|node| std::cmp::Reverse(node.span.end));
    let mut dead: Vec<&Node> = Vec::new();
    loop {
        let found = dead.len();
        dead.extend(nodes.extract_if(.., |node| liveness.retire(node)));
        if dead.len() == found {
            break;
        }
    }
    dead.sort_by_key(|node| node.span.start);
    let mut covered = 0;
    dead.retain(|node| {
        node.span.start >= covered && {
            covered = node.span.end;
            true
        }
    });
    let whole = dead
        .iter()
        .rev()
        .map(|node| subject.remove(node.span.clone()));
    let parts = nodes.iter().flat_map(|node| liveness.unused_parts(node));
    whole.chain(parts).collect()
}

struct Liveness<'a> {
    subject: &'a Subject<'a>,
    /// For each symbol, how many live tokens use it.
    uses: Vec<u32>,
    is_dead: Vec<bool>,
}

impl<'a> Liveness<'a> {
    fn new(subject: &'a Subject<'a>) -> Self {
        let mut uses = vec![0; subject.syntax.len()];
        for (index, symbol) in subject.names.symbol.iter().enumerate() {
            // An error at a declaration is about the earlier ones of that name.
            let counts =
                !subject.names.declares(index) || subject.holds_anchor(&(index..index + 1));
            if let Some(symbol) = symbol.filter(|_| counts) {
                uses[symbol] += 1;
            }
        }
        let is_dead = vec![false; uses.len()];
        Self {
            subject,
            uses,
            is_dead,
        }
    }

    fn live_uses(&self, span: Span) -> impl Iterator<Item = usize> {
        let names = &self.subject.names;
        let live = span.filter(|&index| !self.is_dead[index] && !names.declares(index));
        live.filter_map(|index| names.symbol[index])
    }

    fn is_used_outside(&self, name: usize, span: &Span) -> bool {
        self.subject.names.symbol[name].is_some_and(|symbol| {
            let inside = || {
                self.live_uses(span.clone())
                    .filter(|used| *used == symbol)
                    .count()
            };
            self.uses[symbol] > 0 && self.uses[symbol] as usize > inside()
        })
    }

    /// The names that `node` gives to the code around it.
    fn offered(&self, node: &Node) -> Vec<usize> {
        let mut offered: Vec<usize> = node
            .declarators
            .iter()
            .map(|declarator| declarator.name)
            .collect();
        if let (Shape::Declaration, Some(brace)) = (node.shape, node.brace) {
            let end = if node.children.is_empty() {
                self.subject.syntax.after(brace)
            } else {
                brace
            };
            offered.extend((brace - 1..end).filter(|&index| self.subject.names.declares(index)));
        }
        offered
    }

    /// Marks `node` dead if nothing needs it.
    fn retire(&mut self, node: &Node) -> bool {
        let subject = self.subject;
        // With no place to go by, any kernel may be the one that fails.
        let is_root = subject.anchor.is_none() && subject.syntax.is_kernel(node);
        let offered = self.offered(node);
        let is_needed = is_root
            || offered.is_empty()
            || subject.holds_anchor(&node.span)
            || offered
                .iter()
                .any(|&name| self.is_used_outside(name, &node.span));
        if !is_needed {
            for symbol in self.live_uses(node.span.clone()).collect::<Vec<_>>() {
                self.uses[symbol] -= 1;
            }
            self.is_dead[node.span.clone()].fill(true);
        }
        !is_needed
    }

    /// The unused names of a declaration such as `int a, b, c`, or constants of an `enum`.
    fn unused_parts(&self, node: &Node) -> Vec<Change> {
        let syntax = &self.subject.syntax;
        let constants = node
            .brace
            .filter(|_| node.shape == Shape::Declaration && node.children.is_empty());
        let parts: Vec<(usize, Span)> = match constants.and_then(|brace| syntax.inside(brace)) {
            Some(list) => syntax
                .split(list, ",")
                .into_iter()
                .map(|part| (part.start, part))
                .collect(),
            None => node
                .declarators
                .iter()
                .map(|one| (one.name, own_part(self.subject, one)))
                .collect(),
        };
        let spans: Vec<Span> = parts.iter().map(|(_, span)| span.clone()).collect();
        let is_used = |(name, span): &(usize, Span)| {
            !span.is_empty()
                && (self.is_used_outside(*name, span) || self.subject.holds_anchor(span))
        };
        let kept = parts.iter().position(is_used).unwrap_or(0);
        let unused = (0..parts.len()).filter(|&index| index != kept && !is_used(&parts[index]));
        unused
            .map(|index| Step::new(vec![self.subject.cut_part(&spans, index, kept)]))
            .collect()
    }
}

/// A declarator without the type that it shares with others.
fn own_part(subject: &Subject, declarator: &Declarator) -> Span {
    let mut head = subject.syntax.outer(declarator.span.start..declarator.name);
    let star = head.find(|&index| subject.syntax.is(index, "*"));
    star.unwrap_or(declarator.name)..declarator.span.end
}

/// Kernels, directives, and whatever at the top level is not understood.
pub(super) fn top_level(subject: &Subject) -> Vec<Change> {
    let roots = subject
        .tree
        .iter()
        .filter(|node| node.declarators.is_empty() || subject.syntax.is_kernel(node));
    roots
        .rev()
        .map(|node| subject.remove(node.span.clone()))
        .collect()
}

/// `int` for each longer type, and no dimensions for arrays.
pub(super) fn types(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mut changes = Vec::new();
    for node in Node::all(&subject.tree) {
        let parameters = syntax.parameters(node);
        let of_parameters = parameters
            .iter()
            .flatten()
            .flat_map(|span| syntax.declarators(span.clone()));
        for declarator in node
            .declarators
            .first()
            .cloned()
            .into_iter()
            .chain(of_parameters)
        {
            let name = declarator.name;
            let is_prefix =
                |&index: &usize| syntax.is(index, "typedef") || is_qualifier(syntax.at(index));
            let start = (declarator.span.start..name)
                .find(|index| !is_prefix(index))
                .unwrap_or(name);
            let base = start..own_part(subject, &declarator).start;
            let is_simple = matches!(syntax.source(&base), b"int" | b"void" | b"");
            if !is_simple && !base.clone().any(|index| subject.is_mentioned(index)) {
                let returns = node.span.clone().any(|index| syntax.is(index, "return"));
                let gives_nothing = syntax.is(name + 1, "(") && !returns;
                changes.push(subject.replace(base, if gives_nothing { "void" } else { "int" }));
            }
            if syntax.is(name + 1, "[") {
                changes.push(subject.remove(name + 1..syntax.after(name + 1)));
            }
        }
    }
    changes
}

/// Puts the type itself wherever a `typedef` is used, if that is no longer.
pub(super) fn inline_typedefs(subject: &Subject) -> Vec<Change> {
    let syntax = &subject.syntax;
    let mentions = subject.names.mentions();
    let inline = |node: &Node| {
        let [Declarator { name, span, .. }] = node.declarators.as_slice() else {
            return None;
        };
        let is_alias = syntax.is(span.start, "typedef")
            && name + 1 == span.end
            && !subject.is_mentioned(*name);
        let uses = mentions.get(name).filter(|_| is_alias)?.get(1..)?;
        let meaning = syntax.source(&(span.start + 1..*name));
        let edits = uses
            .iter()
            .map(|&index| subject.put(index..index + 1, meaning));
        let edits = edits.chain([subject.cut(node.span.clone())]);
        (node.brace.is_none() || uses.len() == 1).then(|| Step::new(edits.collect()))
    };
    Node::all(&subject.tree)
        .into_iter()
        .filter_map(inline)
        .collect()
}
