use crate::rules::prelude::*;

rule! {
    "unknown-option": "Any other option that the driver lacks",
    suspect: "The log names it",
    repair(Removal): "Remove it",
}

fn named<'a>(facts: &'a FailedBuild) -> Option<(&'a Item, String)> {
    let mut items = facts.options.items.iter();
    items.find_map(|item| Some((item, facts.naming(&item.text)?)))
}

fn suspect(facts: &FailedBuild) -> Option<Explanation> {
    let (option, blame) = named(facts).map(|(item, blame)| (cite(&item.text), blame))?;
    explanation!(
        "This driver does not know the option {option}.",
        "{blame}",
        "Check its spelling, or leave it out.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    facts.without(named(facts)?.0).alone()
}
