//! The file that a pass looks at, and the changes that it can make of it.

use bstr::BString;
use clrr_source::edit::Edit;
use clrr_source::lex;
use clrr_source::syntax::{Names, Node, Span, Syntax};
use rustc_hash::FxHashSet;

use crate::ddmin::Step;

pub(crate) type Change = Step<Vec<Edit>>;

/// A file to reduce, and what is known of the failure.
pub(crate) struct Subject<'a> {
    pub syntax: Syntax<'a>,
    pub tree: Vec<Node>,
    pub names: Names,
    /// The offset of the token that the error points at.
    pub anchor: Option<usize>,
    /// Names that the error mentions.
    pub mentioned: &'a FxHashSet<BString>,
}

impl<'a> Subject<'a> {
    pub fn new(text: &'a [u8], error_at: Option<usize>, mentioned: &'a FxHashSet<BString>) -> Self {
        let syntax = Syntax::new(text);
        let tree = syntax.tree();
        // A missing `;` is reported just after the token that it should follow.
        let token_at = |at| {
            lex::significant(text)
                .take_while(|token| token.start <= at)
                .last()
        };
        Self {
            names: Names::new(&syntax, &tree),
            anchor: error_at
                .and_then(|at| token_at(at).filter(|token| at <= token.end()))
                .map(|token| token.start),
            syntax,
            tree,
            mentioned,
        }
    }

    /// Gives a test of whether a changed text is worth a build: it has no new flaw of syntax, and
    /// uses no name whose declaration was removed.
    pub fn plausibility(&self, may_undeclare: bool) -> impl Fn(&[u8]) -> bool {
        let (flaws, undeclared) = (self.syntax.flaws(), self.names.undeclared(&self.syntax));
        move |text| {
            let changed = Syntax::new(text);
            let keeps_names = || {
                Names::new(&changed, &changed.tree())
                    .undeclared(&changed)
                    .iter()
                    .all(|name| undeclared.contains(name))
            };
            changed.flaws() <= flaws && (may_undeclare || keeps_names())
        }
    }

    pub fn sparing_anchor(&self, changes: Vec<Change>) -> Vec<Change> {
        let mut spared = Vec::new();
        for Step { change, fallbacks } in changes {
            let fallbacks = self.sparing_anchor(fallbacks);
            // An edit of exactly that token, such as a new name, keeps the place.
            let removes = |edit: &Edit| {
                let replaces_token = || {
                    lex::tokens(&self.syntax.text[edit.range.clone()]).count() == 1
                        && edit.text.iter().any(u8::is_ascii_alphabetic)
                };
                self.anchor
                    .is_some_and(|anchor| edit.range.contains(&anchor))
                    && !replaces_token()
            };
            if change.is_empty() || change.iter().any(removes) {
                spared.extend(fallbacks);
            } else {
                spared.push(Step { change, fallbacks });
            }
        }
        spared
    }

    pub fn holds_anchor(&self, span: &Span) -> bool {
        self.anchor
            .is_some_and(|anchor| self.syntax.bytes(span).contains(&anchor))
    }

    pub fn is_mentioned(&self, index: usize) -> bool {
        self.mentioned
            .contains(bstr::BStr::new(self.syntax.at(index)))
    }

    /// The spaces keep neighbouring tokens apart.
    pub fn put(&self, span: Span, text: impl AsRef<[u8]>) -> Edit {
        Edit::replace(
            self.syntax.bytes(&span),
            [b" ", text.as_ref(), b" "].concat(),
        )
    }

    pub fn cut(&self, span: Span) -> Edit {
        Edit::replace(self.syntax.bytes(&span), " ")
    }

    pub fn remove(&self, span: Span) -> Change {
        Step::new(vec![self.cut(span)])
    }

    pub fn replace(&self, span: Span, text: impl AsRef<[u8]>) -> Change {
        Step::new(vec![self.put(span, text)])
    }

    /// Removes what is in `outer` but not in `inner`.
    pub fn keep_only(&self, outer: &Span, inner: &Span) -> Change {
        let sides = [outer.start..inner.start, inner.end..outer.end];
        Step::new(
            sides
                .into_iter()
                .filter(|side| !side.is_empty())
                .map(|side| self.cut(side))
                .collect(),
        )
    }

    /// Removes one part of a list with a separator. All parts but the one at `kept` can be removed
    /// together, since those before it take the separator that follows them.
    pub fn cut_part(&self, parts: &[Span], index: usize, kept: usize) -> Edit {
        let part = &parts[index];
        self.cut(match (index.checked_sub(1), parts.get(index + 1)) {
            (Some(previous), _) if index >= kept => parts[previous].end..part.end,
            (_, Some(next)) => part.start..next.start,
            _ => part.clone(),
        })
    }
}
