use crate::rules::prelude::*;

rule! {
    "white-space": "Two spaces, a tab or a newline in the options",
    detect: "It is between two options",
    suspect: "No option is named, or the first error is about a macro next to it",
    repair(Spelling): "Put one space between options",
}

/// The first separator that is not one space: what it is called, and it among its neighbours.
fn odd_separator(options: &Options) -> Option<(&'static str, String)> {
    let pair = options.items.windows(2).find(|it| it[1].before != " ")?;
    let separator = &pair[1].before;
    let name = match separator.find_not_byteset(" ").map(|at| separator[at]) {
        None => "two spaces in a row",
        Some(b'\t') => "a tab",
        Some(_) => "a newline",
    };
    let before = &pair[0].text[pair[0].text.len().saturating_sub(60)..];
    Some((name, cite([before, separator, &pair[1].text].concat())))
}

fn odd_end(options: &Options) -> Option<(&'static str, String)> {
    let ends = [&options.items.first()?.before, &options.trailing];
    let end = ends.into_iter().find(|it| !it.is_empty() && *it != " ")?;
    let drawn = crate::quote::drawn(&end[..end.len().min(20)]);
    Some(("extra white space at one end", format!("`{drawn}`")))
}

fn detect(build: &Build) -> Option<String> {
    let (name, place) = odd_separator(&Options::parse(&build.options))?;
    Some(format!(
        "the options have {name}, which some drivers refuse: {place}"
    ))
}

fn suspect(facts: &FailedBuild) -> Option<Explanation> {
    let (name, place) = odd_separator(&facts.options).or_else(|| odd_end(&facts.options))?;
    // A driver that splits at spaces alone makes the next option part of a macro's value.
    let runs_on = |pair: &[Item]| {
        let (define, unknown) = (pair[0].define()?, facts.undeclared()?);
        let is_met = pair[1].define().is_some_and(|next| next.name == unknown)
            || lex::has_word(&facts.error_line(), &define.name);
        (is_met && !pair[1].before.contains(&b' ')).then_some(())
    };
    let names_none = facts.refusal().is_none_or(|it| it.ends_with(b":"));
    let evidence = if facts.refused_options() && names_none {
        "The driver refused the options and named none."
    } else {
        facts.options.items.windows(2).find_map(runs_on)?;
        "The first error is about a macro that is defined next to it."
    };
    explanation!(
        "The options have {name}, which some drivers do not take as a separator: {place}.",
        "{evidence}",
        "Put exactly one space between options.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let text = facts.options.join();
    let words = clrr_source::options::words(&text);
    let spaced = bstr::join(" ", words.into_iter().map(|word| &text[word]));
    let cause = "the white space in the options: two spaces in a row, a tab or a newline";
    let action = "put exactly one space between options, and no other white space around them";
    Fix::new(cause, action, facts.with_options(&Options::parse(&spaced))).alone()
}
