//! Causes in the build options.

use bstr::ByteSlice;
use clrr_source::options::{Item, Options};

use super::{Cause, FailedBuild, cite};
use crate::quote;

/// The beginnings of options that only one vendor's compiler takes, and the name in its platform.
const VENDOR_OPTIONS: [(&str, &str); 11] = [
    ("-cl-nv-", "NVIDIA"),
    ("-nv-", "NVIDIA"),
    ("-cl-intel-", "Intel"),
    ("-ze-", "Intel"),
    ("-fbin-", "AMD"),
    ("-fno-bin-", "AMD"),
    ("-fuse-native", "AMD"),
    ("-legacy", "AMD"),
    ("-qcom-", "Qualcomm"),
    ("-cl-arm-", "Arm"),
    ("-fkernel-", "Arm"),
];

fn without(options: &Options, item: &Item) -> Options {
    options.retain(|index| options.items[index].text != item.text)
}

pub fn vendor_option(facts: &FailedBuild) -> Option<Cause> {
    facts.options.items.iter().find_map(|item| {
        let (_, vendor) = VENDOR_OPTIONS
            .iter()
            .find(|(start, _)| item.text.starts_with_str(start))?;
        let blame = facts
            .blame(&item.text)
            .filter(|_| !facts.is_driver_of(vendor))?;
        let cause = Cause::new(
            "vendor-option",
            format!(
                "{} is an option of {vendor}'s compiler, and this is another vendor's driver.",
                cite(&item.text)
            ),
            blame,
            format!("Pass it on {vendor}'s platform only."),
        );
        Some(cause.fixed_by(&without(&facts.options, item)))
    })
}

pub fn unknown_option(facts: &FailedBuild) -> Option<Cause> {
    let item = facts
        .options
        .items
        .iter()
        .find(|item| facts.names(&item.text))?;
    let cause = Cause::new(
        "unknown-option",
        format!("This driver does not know the option {}.", cite(&item.text)),
        facts.blame(&item.text)?,
        "Check its spelling, or leave it out.",
    );
    Some(cause.fixed_by(&without(&facts.options, item)))
}

pub fn stray_word(facts: &FailedBuild) -> Option<Cause> {
    let items = &facts.options.items;
    let position = items.iter().position(Item::is_stray)?;
    let (stray, before) = (&items[position], items[..position].last());
    if before.is_some_and(|item| item.include_folder().is_some()) {
        return None;
    }
    let blame = facts.blame(&stray.text)?;
    Some(match before.filter(|item| item.define().is_some()) {
        Some(define) => Cause::new(
            "stray-word",
            format!(
                "The value of {} has a space in it, so {} is taken for an option.",
                cite(&define.text),
                cite(&stray.text)
            ),
            blame,
            "Write the value without spaces, or #define it in the source.",
        ),
        None => Cause::new(
            "stray-word",
            format!("{} in the options is not an option.", cite(&stray.text)),
            blame,
            "Remove it, or give it the flag that it lacks.",
        )
        .fixed_by(&without(&facts.options, stray)),
    })
}

pub fn dangling_flag(facts: &FailedBuild) -> Option<Cause> {
    let item = facts.options.items.iter().find(|item| item.is_dangling())?;
    let cause = Cause::new(
        "dangling-flag",
        format!(
            "{} has no argument, as when the variable meant to follow it is empty.",
            cite(&item.text)
        ),
        facts.blame(&item.text)?,
        "Give it its argument, or leave it out.",
    );
    Some(cause.fixed_by(&without(&facts.options, item)))
}

pub fn quoted_spaces(facts: &FailedBuild) -> Option<Cause> {
    facts
        .options
        .items
        .iter()
        .enumerate()
        .find_map(|(index, item)| {
            let define = item.define().filter(|_| item.is_quoted())?;
            let value = define.value.filter(|value| value.contains(&b' '))?;
            let blame = item
                .text
                .fields_with(char::is_whitespace)
                .find_map(|word| facts.blame(word))?;
            let mut fixed = facts.options.clone();
            fixed.items[index].text =
                bstr::concat([b"-D", &define.name[..], b"=", &value.replace(" ", "")]).into();
            let cause = Cause::new(
                "quoted-spaces",
                format!(
                    "{} has spaces inside quotes, and some drivers split options at every space.",
                    cite(&item.text)
                ),
                blame,
                "Write the value without spaces, or #define it in the source.",
            );
            Some(cause.fixed_by(&fixed))
        })
}

/// The first separator that is not one space: what it is called, and it among its neighbours.
fn odd_separator(options: &Options) -> Option<(&'static str, String)> {
    let pair = options
        .items
        .windows(2)
        .find(|pair| pair[1].before != " ")?;
    let separator = &pair[1].before;
    let name = match separator.find_not_byteset(" ").map(|at| separator[at]) {
        None => "two spaces in a row",
        Some(b'\t') => "a tab",
        Some(_) => "a newline",
    };
    let start = pair[0].text.len().saturating_sub(60);
    Some((
        name,
        cite([&pair[0].text[start..], separator, &pair[1].text].concat()),
    ))
}

pub fn white_space(facts: &FailedBuild) -> Option<Cause> {
    let options = &facts.options;
    let at_an_end = || {
        let ends = [&options.items.first()?.before, &options.trailing];
        let end = ends
            .into_iter()
            .find(|end| !end.is_empty() && *end != " ")?;
        Some((
            "extra white space at one end",
            format!("`{}`", quote::drawn(&end[..end.len().min(20)])),
        ))
    };
    let (name, place) = odd_separator(options).or_else(at_an_end)?;
    // A driver that splits at spaces alone makes the next option part of a macro's value.
    let runs_on = |pair: &[Item]| {
        let Some(define) = pair[0].define().filter(|_| !pair[1].before.contains(&b' ')) else {
            return false;
        };
        let next = pair[1].define().map(|define| define.name);
        let is_used = |error| {
            super::facts::words_of(&super::facts::line_of(error)).any(|word| define.name == word)
        };
        facts.undeclared().is_some_and(|name| {
            next.is_some_and(|next| next == name) || facts.errors.first().is_some_and(is_used)
        })
    };
    let evidence = if facts.refused_options()
        && facts
            .refusal()
            .is_none_or(|refusal| refusal.ends_with(b":"))
    {
        "The driver refused the options and named none."
    } else if options.items.windows(2).any(runs_on) {
        "The first error is about a macro that is defined next to it."
    } else {
        return None;
    };
    let mut fixed = options.clone();
    for (index, item) in fixed.items.iter_mut().enumerate() {
        item.before = if index == 0 { "" } else { " " }.into();
    }
    fixed.trailing.clear();
    let cause = Cause::new(
        "white-space",
        format!("The options have {name}, which some drivers do not take as a separator: {place}."),
        evidence,
        "Put exactly one space between options.",
    );
    Some(cause.fixed_by(&fixed))
}

/// What may trouble another driver in options that this one took.
pub fn remark_on(options: &[u8]) -> Option<String> {
    let (name, place) = odd_separator(&Options::parse(options))?;
    Some(format!(
        "the options have {name}, which some drivers refuse: {place}"
    ))
}
