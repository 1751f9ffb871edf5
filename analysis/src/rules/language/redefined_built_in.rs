use crate::rules::prelude::*;

rule! {
    "redefined-built-in": "The source defines a built-in function",
    explain: "The first error is a clash with the compiler's declaration",
    repair(Code): "Rename it",
}

const CLASHES: [&str; 4] = [
    "redeclaration of",
    "redefinition of",
    "conflicting types for",
    "static declaration of",
];

fn built_in<'a>(facts: &'a FailedBuild) -> Option<&'a BStr> {
    let is_own_header =
        |it: &[u8]| it.contains_str("opencl-c") && it.contains_str("note: previous");
    let is_marked = facts.says(&["'overloadable'", "'_cl_"]).is_some();
    let name = facts.name_in(&CLASHES)?;
    (is_marked || facts.log.lines().any(is_own_header)).then_some(name)
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let name = cite(built_in(facts)?);
    explanation!(
        "The source defines its own {name}, which clashes with the built-in of that name.",
        "The compiler had a declaration of it already.",
        "Rename the function.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    facts.rename(built_in(facts)?).alone()
}
