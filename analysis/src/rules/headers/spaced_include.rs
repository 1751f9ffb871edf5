use crate::rules::prelude::*;

rule! {
    "spaced-include": "An `-I` folder has a space and no quotes",
    explain: "Its second word is blamed, or the missed header was in it",
    repair(Spelling): "Put quotes around it",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let items = &facts.options.items;
    (0..items.len()).find_map(|index| {
        items[index].include_folder()?;
        let meant = facts.options.with_strays(index).pop()?;
        let evidence = facts.blame(&items[index + 1].text).or_else(|| {
            let header = cite(facts.missed().filter(|it| facts.holds(&meant, it))?);
            Some(format!(
                "{header} was in that folder, and the compiler did not find it."
            ))
        })?;
        let (option, stray) = (cite(&meant.text), cite(&items[index + 1].text));
        explanation!(
            "The folder in {option} has a space and no quotes, so {stray} is taken for an option.",
            "{evidence}",
            "Quote the folder or, since not every driver reads quotes, use one without spaces.",
        )
    })
}

/// Values and folders at once, since a driver that crashes on either shows no gain from one alone.
pub fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let is_spaced = |text: &BString| text.contains(&b' ');
    let fix = |flag, action| {
        let options = facts.options.as_meant().map(|item| match item.define() {
            Some(define) => Some(define.option_with(&define.value.clone().filter(is_spaced)?)),
            None => Some(folder_option(
                flag,
                &item.include_folder().filter(is_spaced)?,
            )),
        });
        let cause = "a space with no quotes around it in an option's value";
        Fix::new(cause, action, facts.with_options(&options))
    };
    let apart = "put quotes around the values and folders that have a space in them";
    let attached = "put quotes around those folders, with no space after the -I";
    Some(vec![fix("-I ", apart), fix("-I", attached)])
}
