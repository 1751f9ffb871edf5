//! The driver's own macros, which decide the branches that it takes.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use crate::directive::directives;
use crate::lex::{self, Kind};
use crate::macros::Macro;
use crate::options::Options;
use crate::{Build, log};

const MARK: &str = "clrr_macro ";

#[derive(Default)]
pub struct Predefined(FxHashMap<Rc<[u8]>, Rc<Macro>>);

impl Predefined {
    /// Reads the log of a [`probe`].
    pub fn from_log(log: &[u8]) -> Self {
        let definition = |diagnostic: log::Diagnostic| {
            let message = diagnostic.message.strip_prefix(MARK.as_bytes())?;
            let message = message.split_str(" [-W").next()?;
            let definition = Macro::parse(&lex::significant(message).collect::<Vec<_>>())?;
            Some((definition.name.clone(), Rc::new(definition)))
        };
        Self(log::parse(log).into_iter().filter_map(definition).collect())
    }

    pub fn get(&self, name: &[u8]) -> Option<Rc<Macro>> {
        self.0.get(name).cloned()
    }
}

/// A build whose log gives each of the driver's macros that `build` might test.
/// `None` if it tests none.
pub fn probe(build: &Build) -> Option<Build> {
    let mut source = String::from("#define CLRR_TEXT(x) #x\n#define CLRR_VALUE(x) CLRR_TEXT(x)\n");
    for name in names_in_conditions(build)? {
        let message = format!("#pragma message(\"{MARK}{name} \" CLRR_VALUE({name}))");
        let _ = writeln!(source, "#ifdef {name}\n{message}\n#endif");
    }
    // Some drivers keep a log only of a build that fails.
    source.push_str("typedef char end[-1];\n");
    let options = Options::parse(&build.options);
    let options = options.retain(|index| options.items[index].text.starts_with(b"-cl-"));
    Some(Build::of(source, options.join()))
}

fn names_in_conditions(build: &Build) -> Option<BTreeSet<BString>> {
    let (mut names, mut has_conditions) = (BTreeSet::new(), false);
    for file in build.files() {
        let text = build.text(file);
        for directive in directives(&text) {
            let is_condition = directive.opens_conditional() || directive.is("elif");
            has_conditions |= is_condition;
            let words = directive
                .operands
                .iter()
                .filter(|token| token.kind == Kind::Identifier);
            names.extend(
                words
                    .map(|word| BString::from(&*word.text()))
                    .filter(|word| {
                        let is_reserved = ["__", "cl_", "CL_"]
                            .iter()
                            .any(|start| word.starts_with_str(start));
                        let is_operator = word == "defined"
                            || word == "__VA_ARGS__"
                            || word.starts_with(b"__has_");
                        (is_condition || is_reserved) && !is_operator
                    }),
            );
        }
    }
    has_conditions.then_some(names)
}
