//! Whole lines and conditionals, for text whose structure macros and branches hide.

use std::ops::Range;

use clrr_source::directive::directives;
use clrr_source::edit::Edit;
use clrr_source::lex::{self, Kind};

use super::subject::{Change, Subject};
use crate::ddmin::Step;

const MAX_NESTING: usize = 200;

/// A conditional that is being read.
#[derive(Default)]
struct Group {
    /// Its `#if`, `#elif`, `#else` and `#endif` lines.
    lines: Vec<Range<usize>>,
    inner: Vec<Change>,
}

fn remove(range: Range<usize>) -> Change {
    Step::new(vec![Edit::remove(range)])
}

impl Group {
    /// Removes all of it, or else all but one branch, or else what is in the branches.
    fn into_change(self) -> Change {
        let whole = self.lines[0].start..self.lines[self.lines.len() - 1].end;
        let one_branch = self.lines.windows(2).map(|pair| {
            let sides = [whole.start..pair[0].end, pair[1].start..whole.end];
            Step::new(sides.map(Edit::remove).to_vec())
        });
        remove(whole.clone()).or(one_branch).or(self.inner)
    }
}

/// Each directive, each conditional, and the code between directives.
pub(super) fn lines(subject: &Subject) -> Vec<Change> {
    let text = subject.syntax.text;
    let code = |range: Range<usize>| {
        (!text[range.clone()].trim_ascii().is_empty())
            .then(|| Step::new(vec![Edit::replace(range, "\n")]))
    };
    let mut outer: Vec<Group> = Vec::new();
    let mut current = Group::default();
    let mut done = 0;
    for directive in directives(text) {
        current.inner.extend(code(done..directive.range.start));
        done = directive.range.end;
        if directive.opens_conditional() && outer.len() < MAX_NESTING {
            outer.push(std::mem::take(&mut current));
        } else if outer.is_empty() || !matches!(&*directive.name, b"elif" | b"else" | b"endif") {
            current.inner.push(remove(directive.range));
            continue;
        }
        current.lines.push(directive.range.clone());
        if let Some(parent) = outer.pop_if(|_| directive.is("endif")) {
            let finished = std::mem::replace(&mut current, parent);
            current.inner.push(finished.into_change());
        }
    }
    current.inner.extend(code(done..text.len()));
    outer
        .into_iter()
        .chain([current])
        .flat_map(|group| group.inner)
        .collect()
}

/// One space or one newline for each run of blanks and comments, or else empty comments.
pub(super) fn blanks(subject: &Subject) -> Vec<Change> {
    let tokens: Vec<_> = lex::tokens(subject.syntax.text).collect();
    let shrink = |run: &[lex::Token]| {
        let range = run[0].start..run[run.len() - 1].end();
        let ends_line = run.iter().any(|token| token.kind == Kind::Newline);
        let whole = Edit::replace(range, if ends_line { "\n" } else { " " });
        let inner = run
            .iter()
            .filter(|_| run.len() > 1)
            .map(|token| remove(token.range()));
        let comments = run.iter().filter(|token| token.kind == Kind::Comment);
        let emptied = comments.map(|comment| remove(comment.start + 2..comment.end()));
        Step::new(vec![whole]).or(inner).or(emptied)
    };
    let runs = tokens.chunk_by(|a, b| a.kind.is_blank() && b.kind.is_blank());
    let is_long =
        |run: &&[lex::Token]| run[0].kind.is_blank() && (run.len() > 1 || run[0].raw.len() > 1);
    runs.filter(is_long).map(shrink).collect()
}
