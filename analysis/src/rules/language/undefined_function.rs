use crate::rules::prelude::*;

rule! {
    "undefined-function": "A function has no body, or is `inline` without `static`",
    explain: "The linker misses it",
}

/// What stands before a function's name in each linker's complaint.
const COMPLAINTS: [&str; 6] = [
    "Cannot find symbol ",
    "Unresolved external reference to ",
    "Unresolved extern function ",
    "Symbols not found: [",
    "undefined symbol: ",
    "undefined reference to ",
];

pub fn undefined_symbol<'a>(facts: &'a FailedBuild) -> Option<&'a [u8]> {
    let split = |phrase| facts.log.split_once_str(phrase);
    lex::words(COMPLAINTS.iter().find_map(split)?.1).next()
}

fn is_bare_inline(text: &[u8], name: &[u8]) -> bool {
    let syntax = Syntax::new(text);
    let head = |node: &Node| {
        let at = node.declarators.first()?.name;
        (syntax.at(at) == name).then(|| syntax.source(&(node.span.start..at)))
    };
    let is_bare = |head| lex::has_word(head, b"inline") && !lex::has_word(head, b"static");
    syntax.tree().iter().filter_map(head).any(is_bare)
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let (name, build) = (undefined_symbol(facts)?, facts.build());
    let place = match facts.find_token(|token| token == name) {
        Some((_, place)) => format!(", which is first named at {place}"),
        None => (facts.origin == Origin::Programs).then(String::new)?,
    };
    let has_it_inline = |file| is_bare_inline(&build.text(file), name);
    let advice = match build.files().any(has_it_inline) {
        true => "Declare it `static inline`: as in C99, plain `inline` gives the linker no body.",
        false => "Define it, or check the #if and the -D options that leave its body out.",
    };
    let name = cite(name);
    explanation!(
        "{name} is declared and called, but the build has no body for it.",
        "The linker misses that symbol{place}.",
        "{advice}",
    )
}
