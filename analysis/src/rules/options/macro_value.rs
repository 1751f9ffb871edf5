use crate::rules::prelude::*;

rule! {
    "macro-value": "The value of a `-D`",
    repair(LastResort): "Use a name that is declared alike, or 1, or remove it",
}

const MOST_OTHER_VALUES: usize = 3;

/// Whether the driver's words, the failing line or the reproducer's options name a macro.
fn is_implicated(facts: &FailedBuild, item: &Item) -> bool {
    let Some(name) = item.define().map(|define| define.name) else {
        return false;
    };
    let minimal = facts.clues.map(|it| it.minimal.option_strings());
    let defines_it = |text: &&BString| Options::parse(text).defines().any(|it| it.name == name);
    let message = facts.errors.first().map(|error| &error.message);
    message.is_some_and(|message| lex::has_word(message, &name))
        || lex::has_word(&facts.error_line(), &name)
        || minimal.iter().flatten().any(defines_it)
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let items = facts.options.items.iter();
    let (implicated, mut others): (Vec<_>, Vec<_>) = items.partition(|it| is_implicated(facts, it));
    // A hang or a crash points at nothing, so any macro that picks among functions may be at fault.
    others.retain(|_| facts.crashed);
    let mut fixes = Vec::new();
    for item in implicated.iter().chain(&others) {
        let names = other_names(facts, item).unwrap_or_default();
        fixes.extend(names.iter().flat_map(|name| facts.with_value(item, name)));
    }
    for item in implicated {
        fixes.push(facts.without(item).guessed());
        fixes.extend(facts.with_value(item, b"1"));
    }
    Some(fixes)
}

/// For a macro whose value is a name: others that are declared alike, and so fit where it does.
/// Those that have more of its words come first.
fn other_names(facts: &FailedBuild, item: &Item) -> Option<Vec<BString>> {
    let value = item.define()?.value?;
    value.first().filter(|first| !first.is_ascii_digit())?;
    let declared = declarations(facts.unit()?)?;
    let (_, form) = declared.iter().find(|(name, _)| *name == value)?;
    let alike = declared.iter().filter(|it| it.0 != value && it.1 == *form);
    let mut names: Vec<BString> = alike.map(|(name, _)| name.clone()).collect();
    let words = || value.split_str("_");
    names.sort_by_key(|name| words().filter(|it| !name.contains_str(it)).count());
    names.truncate(MOST_OTHER_VALUES);
    Some(names)
}

/// Each macro and each name at the top level, with what its declaration says besides names.
fn declarations(unit: &Build) -> Option<Vec<(BString, BString)>> {
    let flat = |depth| Some(preprocess::flatten(unit, depth, &Default::default(), None)?.source());
    let (text, expanded) = (flat(Depth::Branches)?, flat(Depth::Macros)?);
    let macros = directives(&text).filter_map(|line| {
        let name = line.defined_name()?;
        let takes_arguments = text[name.end()..].starts_with(b"(");
        let form = if takes_arguments { "#()" } else { "#" };
        Some((name.raw.into(), form.into()))
    });
    let syntax = Syntax::new(&expanded);
    let tree = syntax.tree();
    let names = Names::new(&syntax, &tree);
    let others = tree.iter().flat_map(|it| it.declarators.first()).map(|it| {
        let head = it.span.start..it.equals.unwrap_or(it.span.end);
        let words = head.filter(|at| !names.declares(*at));
        let form = bstr::join(" ", words.map(|at| syntax.at(at)));
        (syntax.at(it.name).into(), form.into())
    });
    Some(macros.chain(others).collect())
}
