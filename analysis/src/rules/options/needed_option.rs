use crate::rules::prelude::*;

rule! {
    "needed-option": "A flag or `-D` that the failure needs",
    repair(Removal): "Remove it, or set it to 0",
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let suspects = facts.options.items.iter().filter(|item| match facts.clues {
        Some(clues) => clues.needed_options.contains(&item.text),
        None => item.is_switch(),
    });
    let (defines, flags): (Vec<&Item>, Vec<&Item>) = suspects.partition(|it| it.define().is_some());
    let mut fixes: Vec<Fix> = flags.iter().map(|flag| facts.without(flag)).collect();
    for item in defines {
        if item.define()?.value.is_some_and(|value| value == "1") {
            fixes.extend(facts.with_value(item, b"0"));
        }
        fixes.push(facts.without(item).guessed());
    }
    Some(fixes)
}
