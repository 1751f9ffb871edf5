//! Declarations and statements, nested.

use super::{Declarator, Span, Syntax};

const MAX_NESTING: usize = 150;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Directive,
    /// An expression, a jump, a label, or something that is not understood.
    Plain,
    /// Its children are the members of a `struct` or `union` that it defines.
    Declaration,
    /// Its children are the statements of its body.
    Function,
    Block,
    /// `if`, `for`, `while`, `do` or `switch`. Its children are the statements that it governs.
    Control,
}

#[derive(Debug)]
pub struct Node {
    pub shape: Shape,
    pub span: Span,
    pub declarators: Vec<Declarator>,
    /// The `{` of a block, a function's body or a type's members.
    pub brace: Option<usize>,
    pub children: Vec<Node>,
}

impl Node {
    fn new(shape: Shape, span: Span) -> Self {
        Self {
            shape,
            span,
            declarators: Vec::new(),
            brace: None,
            children: Vec::new(),
        }
    }

    /// Each of `nodes` and all below them, parents first.
    pub fn all(nodes: &[Node]) -> Vec<&Node> {
        let mut pending: Vec<&Node> = nodes.iter().rev().collect();
        let next = || {
            pending
                .pop()
                .inspect(|node| pending.extend(node.children.iter().rev()))
        };
        std::iter::from_fn(next).collect()
    }
}

impl Syntax<'_> {
    /// The nodes at the top level.
    pub fn tree(&self) -> Vec<Node> {
        self.statements(0..self.len(), 0)
    }

    /// The parameters of a function or a prototype.
    pub fn parameters(&self, node: &Node) -> Option<Vec<Span>> {
        let open = node.declarators.first()?.name + 1;
        let list = self.inside(open).filter(|_| self.is(open, "("))?;
        Some(self.split(list, ","))
    }

    pub fn is_kernel(&self, node: &Node) -> bool {
        let name = node
            .declarators
            .first()
            .map_or(0, |declarator| declarator.name);
        (node.span.start..name).any(|index| matches!(self.at(index), b"kernel" | b"__kernel"))
    }

    fn statements(&self, mut span: Span, depth: usize) -> Vec<Node> {
        let mut nodes = Vec::new();
        while !span.is_empty() {
            let node = self.statement(span.clone(), depth);
            span.start = node.span.end;
            nodes.push(node);
        }
        nodes
    }

    fn enclose(&self, node: &mut Node, brace: usize, depth: usize) {
        node.brace = Some(brace);
        if let Some(inside) = self.inside(brace).filter(|_| depth < MAX_NESTING) {
            node.children = self.statements(inside, depth + 1);
        }
    }

    /// The first statement in `span`, which is not empty.
    fn statement(&self, span: Span, depth: usize) -> Node {
        let start = span.start;
        match self.at(start) {
            _ if self.is_directive(start) => Node::new(Shape::Directive, start..start + 1),
            b"{" => {
                let mut block = Node::new(Shape::Block, start..self.after(start));
                self.enclose(&mut block, start, depth);
                block
            }
            b"if" | b"for" | b"while" | b"switch" | b"do" if depth < MAX_NESTING => {
                self.control(span, depth)
            }
            _ => self.simple(span, depth),
        }
    }

    fn control(&self, span: Span, depth: usize) -> Node {
        let start = span.start;
        let mut node = Node::new(Shape::Control, span.clone());
        let mut govern = |from: usize| {
            if from >= span.end {
                return span.end;
            }
            let child = self.statement(from..span.end, depth + 1);
            node.children.push_mut(child).span.end
        };
        let end = if self.is(start, "do") {
            let end = govern(start + 1);
            if self.is(end, "while") {
                self.after(end + 1) + 1
            } else {
                end
            }
        } else {
            let end = govern(self.after(start + 1));
            if self.is(start, "if") && self.is(end, "else") {
                govern(end + 1)
            } else {
                end
            }
        };
        node.span.end = end.min(span.end);
        let header = self.inside(start + 1).filter(|_| self.is(start, "for"));
        if let Some(first) = header.and_then(|header| self.split(header, ";").into_iter().next()) {
            node.declarators = self.declarators(first);
        }
        node
    }

    fn simple(&self, span: Span, depth: usize) -> Node {
        let start = span.start;
        let is_label = self.is(start, "case") || self.is(start + 1, ":");
        let mut node = Node::new(Shape::Plain, span.clone());
        let mut is_value = !self.is_word(start) || self.is(start, "return");
        let mut head_end = span.end;
        for index in self.outer(span) {
            is_value |= self.is(index, "=");
            if self.is(index, ";") || (is_label && self.is(index, ":")) {
                (head_end, node.span.end) = (index, index + 1);
                break;
            } else if self.is(index, "{") && !is_value {
                match self.aggregate_keyword(start, index) {
                    Some(keyword) if self.is(keyword, "enum") => node.brace = Some(index),
                    Some(_) => self.enclose(&mut node, index, depth),
                    None => {
                        self.enclose(&mut node, index, depth);
                        (head_end, node.span.end) = (index, self.after(index));
                        node.shape = Shape::Function;
                        break;
                    }
                }
            }
        }
        node.declarators = self.declarators(start..head_end);
        if node.shape == Shape::Plain && (node.brace.is_some() || !node.declarators.is_empty()) {
            node.shape = Shape::Declaration;
        }
        node
    }
}
