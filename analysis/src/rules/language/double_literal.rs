use crate::rules::prelude::*;

rule! {
    "double-literal": "`0.45` where `0.45f` is meant",
    explain: "It is an argument of an ambiguous call",
    repair(Code): "Add `f` on that line, or pass `-cl-single-precision-constant`",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let callee = cite(facts.name_in(&["is ambiguous"])?);
    let at = facts.location()?;
    let text = facts.build().text(at.file);
    let call = Syntax::new(&text[at.offset..]);
    let mut arguments = call.inside(1)?.map(|index| call.at(index).as_bstr());
    let literal = arguments.find(|token| is_double_literal(token))?;
    let cited = cite(literal);
    explanation!(
        "{cited} is a double on a device that has doubles, so the call mixes double with float.",
        "The literal is an argument of the ambiguous call of {callee}.",
        "Write {literal}f.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    facts.says(&["ambiguous", "double"])?;
    let cause = "a constant that is a double";
    let suffixed = facts.location().map(|at| {
        let program = facts.edit_tokens(|file, token| {
            let is_on_line = file == at.file && at.line.contains(&token.start);
            (is_on_line && is_double_literal(token.raw)).then(|| [token.raw, b"f"].concat())
        });
        let action = "add the suffix f to the constants on the failing line";
        Fix::new(cause, action, program).risking(LESS_PRECISION)
    });
    let flagged = facts.with_flag(cause, "-cl-single-precision-constant");
    let flagged = flagged.map(|fix| fix.risking(OTHER_ROUNDING).guessed());
    Some(suffixed.into_iter().chain(flagged).collect())
}
