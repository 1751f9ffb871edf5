//! What a kernel argument's type is made of, as far as the source's text tells.

use bstr::BString;
use clrr_source::Build;
use clrr_source::directive::directives;
use clrr_source::language::is_qualifier;
use clrr_source::options::Options;
use clrr_source::syntax::{Node, Shape, Span, Syntax};
use rustc_hash::FxHashMap;

use crate::compare::Element;

const DEEPEST: usize = 16;

/// Each name with the types that it stands for: one for an alias, or a structure's members'.
/// A name that is defined on several branches has the types of all, as the driver's own macros
/// may choose among them.
#[derive(Default)]
pub struct Typedefs(FxHashMap<BString, Vec<BString>>);

/// The type that a declaration starts with, with `unsigned int` as `uint`.
fn leading_type(syntax: &Syntax, span: Span) -> BString {
    let words: Vec<_> = syntax.outer(span).map(|index| syntax.at(index)).collect();
    let is_prefix = |it: &[u8]| matches!(it, b"struct" | b"signed" | b"unsigned");
    let name = words.iter().find(|it| !is_qualifier(it) && !is_prefix(it));
    let is_unsigned = words.contains(&&b"unsigned"[..]);
    match (is_unsigned, name.copied().unwrap_or_default()) {
        (true, name @ (b"char" | b"short" | b"long")) => [b"u", name].concat().into(),
        (true, _) => "uint".into(),
        (false, name) => name.into(),
    }
}

impl Typedefs {
    pub fn of(units: &[Build]) -> Typedefs {
        let mut typedefs = Typedefs::default();
        for unit in units {
            unit.files()
                .for_each(|file| typedefs.read(&unit.text(file)));
            for define in Options::parse(&unit.options).defines() {
                typedefs.add(&define.name, define.value);
            }
        }
        typedefs
    }

    fn add(&mut self, name: &[u8], types: impl IntoIterator<Item = BString>) {
        self.0.entry(name.into()).or_default().extend(types);
    }

    fn read(&mut self, text: &[u8]) {
        for directive in directives(text).filter(|it| it.is("define")) {
            if let [name, value] = &directive.operands[..] {
                self.add(name.raw, [value.raw.into()]);
            }
        }
        let syntax = Syntax::new(text);
        for node in Node::all(&syntax.tree()) {
            if node.shape == Shape::Declaration {
                self.declare(&syntax, node);
            }
        }
    }

    fn declare(&mut self, syntax: &Syntax, node: &Node) {
        let find = |node: &Node, word| {
            syntax
                .outer(node.span.clone())
                .find(|&at| syntax.is(at, word))
        };
        let member_type = |member: &Node| match find(member, "*") {
            _ if member.shape == Shape::Directive => None,
            // A pointer is no number, whatever it points to.
            Some(_) => Some("*".into()),
            None => Some(leading_type(syntax, member.span.clone())),
        };
        let mut types: Vec<_> = node.children.iter().filter_map(member_type).collect();
        if let Some(brace) = node.brace.filter(|&at| syntax.before(at - 1) == b"struct") {
            self.add(syntax.before(brace), types.clone());
        }
        if let Some(keyword) = find(node, "typedef") {
            if node.brace.is_none() {
                types.push(leading_type(syntax, keyword + 1..node.span.end));
            }
            for alias in &node.declarators {
                self.add(syntax.at(alias.name), types.clone());
            }
        }
    }

    /// `None` unless everything in memory of this type is one kind of number.
    pub fn element(&self, type_name: &[u8]) -> Option<Element> {
        let syntax = Syntax::new(type_name);
        self.resolve(&leading_type(&syntax, 0..syntax.len()), 0, &mut 10_000)
    }

    fn resolve(&self, name: &BString, depth: usize, budget: &mut usize) -> Option<Element> {
        if let Some(element) = Element::named(name) {
            return Some(element);
        }
        *budget = budget.checked_sub(1).filter(|_| depth < DEEPEST)?;
        let parts = self.0.get(name)?.iter().filter(|part| *part != name);
        let mut elements = parts.map(|part| self.resolve(part, depth + 1, budget));
        let first = elements.next()??;
        elements
            .all(|element| element == Some(first))
            .then_some(first)
    }
}
