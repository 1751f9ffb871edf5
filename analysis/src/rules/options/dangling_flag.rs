use crate::rules::prelude::*;

rule! {
    "dangling-flag": "`-I` or `-D` with no argument",
    explain: "It is blamed",
    repair(Spelling): "Remove it",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let item = facts.options.items.iter().find(|item| item.is_dangling())?;
    let (flag, blame) = (cite(&item.text), facts.blame(&item.text)?);
    explanation!(
        "{flag} has no argument, as when the variable meant to follow it is empty.",
        "{blame}",
        "Give it its argument, or leave it out.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let options = &facts.options;
    let program = facts.with_options(&options.retain(|at| !options.items[at].is_dangling()));
    let action = "remove the option that lacks its argument";
    Fix::new("a dangling option", action, program).alone()
}
