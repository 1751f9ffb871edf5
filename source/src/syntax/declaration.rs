//! Tells declarations from other statements, and finds the names that they declare.

use super::{Span, Syntax};
use crate::language::{is_keyword, is_qualifier, starts_statement};

/// One name of a declaration, with what belongs to it alone.
#[derive(Clone, Debug)]
pub struct Declarator {
    pub name: usize,
    /// For the first of a list, this includes the type.
    pub span: Span,
    /// The index of the `=` before its initialiser.
    pub equals: Option<usize>,
}

impl Syntax<'_> {
    /// Empty unless `span`, which has no `;`, is a declaration.
    pub fn declarators(&self, span: Span) -> Vec<Declarator> {
        let parts = self.split(span, ",").into_iter().enumerate();
        parts
            .map_while(|(index, part)| self.declarator(part, index == 0))
            .collect()
    }

    fn declarator(&self, span: Span, has_type: bool) -> Option<Declarator> {
        let equals = self.outer(span.clone()).find(|&index| self.is(index, "="));
        let head = self.outer(span.start..equals.unwrap_or(span.end));
        let mut head: Vec<usize> = head
            .take_while(|&index| !self.is(index, ":"))
            .filter(|&index| {
                !self.is(index, "__attribute__") && self.before(index) != b"__attribute__"
            })
            .filter(|&index| !self.is_directive(index))
            .collect();
        while head.pop_if(|last| self.inside(*last).is_some()).is_some() {}
        let name = head
            .pop()
            .filter(|&name| self.is_word(name) && !is_keyword(self.at(name)))?;
        let fits = |&index: &usize| {
            (self.is_word(index) && !starts_statement(self.at(index)))
                || matches!(self.at(index), b"*" | b"{")
        };
        let names_type = |&index: &usize| self.is_word(index) && !is_qualifier(self.at(index));
        (head.iter().all(fits) && (!has_type || head.iter().any(names_type)))
            .then_some(Declarator { name, span, equals })
    }

    /// For the `{` of a `struct`, `union` or `enum`: the index of that keyword.
    pub fn aggregate_keyword(&self, statement_start: usize, brace: usize) -> Option<usize> {
        let head: Vec<usize> = self.outer(statement_start..brace).collect();
        let mut head = head.into_iter().rev().filter(|&index| {
            !self.is(index, "__attribute__") && self.before(index) != b"__attribute__"
        });
        let is_aggregate =
            |&index: &usize| matches!(self.at(index), b"struct" | b"union" | b"enum");
        let last = head.next().filter(|&last| self.is_word(last))?;
        Some(last)
            .filter(is_aggregate)
            .or_else(|| head.next().filter(is_aggregate))
    }
}
