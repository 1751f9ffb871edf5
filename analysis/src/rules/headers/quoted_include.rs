use crate::rules::prelude::*;

rule! {
    "quoted-include": "The driver does not read quotes around an `-I` folder",
    explain: "The missed header was in that folder",
    repair(Spelling): "Remove the quotes, if the folder has no space",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let mut quoted = facts.options.items.iter().filter(|item| item.is_quoted());
    quoted.find_map(|item| {
        let (option, is_spaced) = (cite(&item.text), item.include_folder()?.contains(&b' '));
        let evidence = if let Some(header) = facts.missed() {
            facts.holds(item, header).then_some(())?;
            let line = facts.error_line();
            let name = lex::significant(&line).nth(2).filter(|it| it.kind == Kind::Identifier);
            let computed = name.map(|it| format!(" The include is computed, from {}.", cite(it.raw)));
            format!("{} was in {option}.{}", cite(header), computed.unwrap_or_default())
        } else {
            let mut words = item.text.fields_with(char::is_whitespace);
            let blame = words.find_map(|word| facts.naming(word).filter(|_| is_spaced))?;
            format!("{blame} That is part of {option}.")
        };
        let advice = match is_spaced {
            true => "Use a folder without spaces, unquoted, or make it the working directory and pass -I. instead.",
            false => "Leave the quotes out where the folder has no spaces.",
        };
        explanation!(
            "This driver does not read the quotes around an -I folder.",
            "{evidence}",
            "{advice}",
        )
    })
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let unquoted = |item: &Item| (!item.include_folder()?.contains(&b' ')).then(|| item.unquoted());
    let program = facts.with_options(&facts.options.map(unquoted));
    let cause = "the quotes around the -I folders";
    Fix::new(cause, format!("remove {cause}"), program).alone()
}
