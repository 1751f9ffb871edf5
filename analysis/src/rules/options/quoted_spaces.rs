use crate::rules::prelude::*;

rule! {
    "quoted-spaces": "A `-D` value with spaces inside quotes",
    suspect: "It is blamed",
    repair(Spelling): "Close it up, if its tokens stay the same",
}

fn suspect(facts: &FailedBuild) -> Option<Explanation> {
    facts.options.items.iter().find_map(|item| {
        let value = item.define()?.value?;
        (item.is_quoted() && value.contains(&b' ')).then_some(())?;
        let mut words = item.text.fields_with(char::is_whitespace);
        let (option, blame) = (cite(&item.text), words.find_map(|it| facts.blame(it))?);
        explanation!(
            "{option} has spaces inside quotes, and some drivers split options at every space.",
            "{blame}",
            "Write the value without spaces, or #define it in the source.",
        )
    })
}

/// Spaces between tokens mean nothing, unless they keep two tokens apart.
pub fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let closed_up = |item: &Item| {
        let define = item.define()?;
        let value = define.value.as_ref()?;
        let tokens: Vec<_> = lex::significant(value).map(|token| token.raw).collect();
        let tight = tokens.concat();
        let is_same = lex::significant(&tight).map(|token| token.raw).eq(tokens);
        let is_loose = value.contains(&b' ') || item.is_quoted();
        (is_loose && is_same && tight.find_byteset(" \"").is_none())
            .then(|| define.option_with(&tight))
    };
    let program = facts.with_options(&facts.options.as_meant().map(closed_up));
    let action = "write the -D values without spaces or quotes";
    Fix::new("the spaces or quotes in a -D value", action, program).alone()
}
