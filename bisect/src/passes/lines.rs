//! Whole lines and conditionals, for text whose structure macros and branches hide.

use std::ops::Range;

use clrr_source::directive::directives;
use clrr_source::edit::Edit;

use super::{Change, Subject};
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
