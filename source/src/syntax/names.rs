//! Which declaration each identifier refers to.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Node, Shape, Syntax};
use crate::language::is_keyword;

/// Members have one name space for the whole text, since the type before a `.` is not known.
const MEMBER: usize = usize::MAX;

pub struct Names {
    /// For each token that is a declared name: the index of the token that first declares it.
    pub symbol: Vec<Option<usize>>,
    /// For each token that declares a name: where its scope ends.
    scope_end: Vec<Option<usize>>,
}

impl Names {
    pub fn new(syntax: &Syntax, tree: &[Node]) -> Self {
        let mut names = Self {
            symbol: vec![None; syntax.len()],
            scope_end: vec![None; syntax.len()],
        };
        names.mark(syntax, tree, syntax.len());
        names.resolve(syntax);
        names
    }

    pub fn declares(&self, index: usize) -> bool {
        self.scope_end[index].is_some()
    }

    /// For each symbol, every token that names it, in order.
    pub fn mentions(&self) -> FxHashMap<usize, Vec<usize>> {
        let mut mentions: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (index, symbol) in self.symbol.iter().enumerate() {
            if let Some(symbol) = symbol {
                mentions.entry(*symbol).or_default().push(index);
            }
        }
        mentions
    }

    /// The names that must come from the compiler, if they come from anywhere.
    pub fn undeclared<'a>(&self, syntax: &'a Syntax) -> FxHashSet<&'a [u8]> {
        let is_free = |&index: &usize| {
            syntax.is_word(index) && self.symbol[index].is_none() && !follows_dot(syntax, index)
        };
        let words = (0..syntax.len())
            .filter(is_free)
            .map(|index| syntax.at(index));
        words.filter(|word| !is_keyword(word)).collect()
    }

    fn mark(&mut self, syntax: &Syntax, nodes: &[Node], scope_end: usize) {
        for node in nodes {
            let own_scope = if node.shape == Shape::Control {
                node.span.end
            } else {
                scope_end
            };
            for declarator in &node.declarators {
                self.scope_end[declarator.name] = Some(own_scope);
            }
            let parameters = syntax.parameters(node).unwrap_or_default();
            for declarator in parameters
                .into_iter()
                .flat_map(|span| syntax.declarators(span))
            {
                self.scope_end[declarator.name] = Some(node.span.end - 1);
            }
            if node.shape == Shape::Declaration {
                self.mark_type(syntax, node, scope_end.min(syntax.len()));
                self.mark(syntax, &node.children, MEMBER);
            } else {
                self.mark(syntax, &node.children, node.span.end - 1);
            }
        }
    }

    /// The tag of a type that `node` defines, and the constants of an `enum`.
    fn mark_type(&mut self, syntax: &Syntax, node: &Node, scope_end: usize) {
        let Some(brace) = node.brace else {
            return;
        };
        let constants = syntax.inside(brace).filter(|_| node.children.is_empty());
        let constants = constants
            .map(|list| syntax.split(list, ","))
            .unwrap_or_default();
        for name in constants
            .iter()
            .map(|constant| constant.start)
            .chain([brace - 1])
        {
            if syntax.is_word(name) && !is_keyword(syntax.at(name)) {
                self.scope_end[name] = Some(scope_end);
            }
        }
    }

    fn resolve(&mut self, syntax: &Syntax) {
        let mut visible: FxHashMap<(&[u8], bool), Vec<Range<usize>>> = FxHashMap::default();
        for index in (0..syntax.len()).filter(|&index| syntax.is_word(index)) {
            let declared = self.scope_end[index];
            let is_member = declared == Some(MEMBER) || follows_dot(syntax, index);
            let stack = visible.entry((syntax.at(index), is_member)).or_default();
            while stack.pop_if(|scope| scope.end < index).is_some() {}
            if let Some(end) = declared
                && stack.last().is_none_or(|outer| outer.end != end)
            {
                stack.push(index..end);
            }
            self.symbol[index] = stack.last().map(|scope| scope.start);
        }
    }
}

fn follows_dot(syntax: &Syntax, index: usize) -> bool {
    matches!(syntax.before(index), b"." | b"->")
}
