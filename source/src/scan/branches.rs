//! Which lines of one file some compiler may reach.

use std::rc::Rc;

use super::knowledge::{Knowledge, Ways};
use crate::directive::{Directive, directives};
use crate::preprocess::Truth;

/// The conditionals that are open.
#[derive(Default)]
pub(super) struct Branches(Vec<Conditional>);

struct Conditional {
    /// Whether the present branch may be taken.
    is_live: bool,
    /// Whether no later one can be.
    is_decided: bool,
    /// The macro that the first branch tests, and whether it wants it defined.
    test: Option<(Rc<[u8]>, bool)>,
    ways: Ways,
}

impl Branches {
    pub fn is_live(&self) -> bool {
        self.0.last().is_none_or(|open| open.is_live)
    }

    pub fn is_unconditional(&self) -> bool {
        self.0.is_empty()
    }

    /// Moves on to the branch that `directive` starts. True if a compiler may come to test its
    /// condition, whose value must then be given to [`Branches::decide`].
    pub fn start(&mut self, directive: &Directive, knowledge: &mut Knowledge) -> bool {
        if directive.opens_conditional() {
            self.0.push(Conditional {
                is_live: false,
                is_decided: !self.is_live(),
                test: tested_macro(directive),
                ways: Ways::default(),
            });
        }
        let open = self.0.last_mut();
        open.is_some_and(|open| open.start_branch(!directive.opens_conditional(), knowledge))
    }

    pub fn decide(&mut self, directive: &Directive, truth: Truth, knowledge: &mut Knowledge) {
        let Some(open) = self.0.last_mut() else {
            return;
        };
        (open.is_live, open.is_decided) = (truth != Truth::No, truth == Truth::Yes);
        if !open.is_live {
            knowledge.abandon_way();
        } else if let Some((name, wanted)) = &open.test
            && directive.opens_conditional()
        {
            knowledge.assume(name, *wanted);
        }
    }

    /// Ends the innermost conditional. False if there is none.
    pub fn close(&mut self, knowledge: &mut Knowledge) -> bool {
        let Some(mut open) = self.0.pop() else {
            return false;
        };
        // Taking no branch is a way too.
        if open.start_branch(true, knowledge) {
            knowledge.end_way(&mut open.ways);
        }
        knowledge.merge(open.ways);
        true
    }
}

impl Conditional {
    fn start_branch(&mut self, first_has_failed: bool, knowledge: &mut Knowledge) -> bool {
        if std::mem::take(&mut self.is_live) {
            knowledge.end_way(&mut self.ways);
        }
        if self.is_decided {
            return false;
        }
        knowledge.start_way();
        if let Some((name, wanted)) = self.test.as_ref().filter(|_| first_has_failed) {
            knowledge.assume(name, !wanted);
        }
        true
    }
}

/// For a condition that only asks whether one macro is defined.
fn tested_macro(directive: &Directive) -> Option<(Rc<[u8]>, bool)> {
    let words = directive.operands.iter();
    let words: Vec<_> = words.filter(|it| !it.is("(") && !it.is(")")).collect();
    let (name, wanted) = match (&*directive.name, &words[..]) {
        (b"ifdef", [name]) => (name, true),
        (b"ifndef", [name]) => (name, false),
        (b"if", [query, name]) if query.is("defined") => (name, true),
        (b"if", [not, query, name]) if not.is("!") && query.is("defined") => (name, false),
        _ => return None,
    };
    Some((name.text().into(), wanted))
}

/// The macro that keeps all directives of `text` from being read twice.
pub(super) fn guard_of(text: &[u8]) -> Option<Rc<[u8]>> {
    let mut lines = directives(text).filter(|line| !line.is_pragma_once());
    let (name, _) = tested_macro(&lines.next()?).filter(|(_, wanted)| !wanted)?;
    let define = lines.next().filter(|line| line.is("define"))?;
    let is_guard = match &define.operands[..] {
        [defined] => *defined.text() == *name,
        [defined, value] => *defined.text() == *name && value.is("1"),
        _ => false,
    };
    is_guard.then_some(())?;
    let mut depth = 1;
    let inside = lines.position(|line| {
        depth += i32::from(line.opens_conditional()) - i32::from(line.is("endif"));
        depth == 0 || (depth == 1 && line.continues_conditional())
    })?;
    // With nothing else inside, it is a default for a `-D`.
    (inside > 0 && depth == 0 && lines.next().is_none()).then_some(name)
}
