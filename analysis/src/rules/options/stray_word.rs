use super::quoted_spaces;
use crate::rules::headers::spaced_include;
use crate::rules::prelude::*;

rule! {
    "stray-word": "A word that is no option",
    explain: "It is blamed",
    repair(Spelling): "Join it to its `-D`, or remove it",
}

/// The first stray word, unless it is part of a folder, and the `-D` option that it goes on.
fn stray<'a>(facts: &'a FailedBuild) -> Option<(&'a Item, Option<&'a Item>)> {
    let items = &facts.options.items;
    let position = items.iter().position(Item::is_stray)?;
    let before = items[..position].last();
    // A closing quote ends a value, and `cl-…` is a flag that lost its dash.
    let is_flag = items[position].text.starts_with(b"cl-");
    let define = before.filter(|it| it.define().is_some() && !it.text.ends_with(b"\"") && !is_flag);
    let is_folder = before.and_then(Item::include_folder).is_some();
    (!is_folder).then_some((&items[position], define))
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let (stray, define) = stray(facts)?;
    let (word, blame) = (cite(&stray.text), facts.blame(&stray.text)?);
    match define.map(|item| cite(&item.text)) {
        Some(define) => explanation!(
            "The value of {define} has a space in it, so {word} is taken for an option.",
            "{blame}",
            "Write the value without spaces, or #define it in the source.",
        ),
        None => explanation!(
            "{word} in the options is not an option.",
            "{blame}",
            "Remove it, or give it the flag that it lacks.",
        ),
    }
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    if let (stray, None) = stray(facts)? {
        return facts.without(stray).alone();
    }
    let closed_up = quoted_spaces::repair(facts)?;
    Some([closed_up, spaced_include::repair(facts)?].concat())
}
