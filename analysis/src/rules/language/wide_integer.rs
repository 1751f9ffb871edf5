use super::undefined_function::undefined_symbol;
use crate::rules::prelude::*;

rule! {
    "wide-integer": "An `LL` or `ULL` literal, which has 128 bits",
    explain: "The linker misses a helper for 128-bit arithmetic",
    repair(Code): "Write `L`",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    // The compiler's own helpers for 128-bit arithmetic have names such as `__umodti3`.
    let is_helper = |name: &&[u8]| name.starts_with(b"__") && name.ends_with(b"ti3");
    let helper = cite(undefined_symbol(facts).filter(is_helper)?);
    let (literal, place) = facts.find_token(|token| narrowed_literal(token).is_some())?;
    let literal = cite(literal);
    explanation!(
        "{literal} is a 128-bit integer in OpenCL C, and this driver has no 128-bit arithmetic.",
        "It is at {place}, and the linker misses {helper}.",
        "Write UL or L: a long has 64 bits.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    // It is the back end that fails on them, and that names no place.
    facts.location().is_none().then_some(())?;
    let program = facts.edit_tokens(|_, token| narrowed_literal(token.raw));
    let cause = "the suffix LL, which means 128 bits in OpenCL C";
    let fix = Fix::new(cause, "use the suffix L", program);
    fix.risking(LESS_PRECISION).alone()
}
