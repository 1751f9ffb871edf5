//! The ways to make one file smaller. Each lists changes; the driver decides which are made.

mod declarations;
mod expressions;
mod functions;
mod lines;
mod statements;
mod subject;
mod tokens;

use self::subject::Change;
pub(crate) use self::subject::Subject;
use crate::ddmin::Start;

#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub activity: &'static str,
    pub start: Start,
    /// Whether a change may leave a name undeclared, for the compiler to take as an `int`.
    pub may_undeclare: bool,
    list: fn(&Subject) -> Vec<Change>,
}

const fn pass(activity: &'static str, start: Start, list: fn(&Subject) -> Vec<Change>) -> Pass {
    Pass {
        activity,
        start,
        may_undeclare: false,
        list,
    }
}

const UNUSED: Pass = pass("unused declarations", Start::Together, declarations::unused);
const PARAMETERS: Pass = pass("parameters", Start::Together, functions::parameters);

/// For text that still has directives in it.
pub(crate) const LINES: Pass = pass("lines", Start::Together, lines::lines);

/// For text that no longer fails once it is laid out afresh.
pub(crate) const BLANKS: Pass = pass("comments", Start::Together, lines::blanks);

/// These remove much with each build.
pub(crate) const COARSE: [Pass; 9] = [
    pass("braces", Start::Together, statements::close_braces),
    UNUSED,
    pass("kernels", Start::Together, declarations::top_level),
    pass("statements", Start::Together, statements::statements),
    UNUSED,
    pass("blocks", Start::Together, statements::hoist),
    PARAMETERS,
    pass("function bodies", Start::Together, functions::bodies),
    UNUSED,
];

pub(crate) const FINE: [Pass; 8] = [
    pass("expressions", Start::Apart, expressions::expressions),
    UNUSED,
    PARAMETERS,
    pass("calls", Start::Apart, functions::inline),
    pass("qualifiers", Start::Together, tokens::qualifiers),
    pass("types", Start::Together, declarations::types),
    pass("typedefs", Start::Together, declarations::inline_typedefs),
    UNUSED,
];

/// Worth its many builds only once little is left.
pub(crate) const TOKENS: Pass = pass("tokens", Start::Apart, tokens::tokens);
pub(crate) const SPELLING: Pass = pass("names", Start::Together, tokens::spelling);

/// The last bytes. The other passes do not understand what it leaves.
pub(crate) const LAST: Pass = Pass {
    may_undeclare: true,
    ..pass("tokens", Start::Apart, tokens::last_words)
};

impl Pass {
    /// The changes that leave the place of the error alone.
    pub fn changes(&self, subject: &Subject) -> Vec<Change> {
        subject.sparing_anchor((self.list)(subject))
    }
}
