use crate::rules::prelude::*;

rule! {
    "decimal-comma": "A number in the user's locale, such as `0,25f`",
    explain: "The first error is a bad number, or a call that uses it",
    repair(Spelling): "Write a point in the `-D` values",
}

const BAD_NUMBER: [&str; 2] = ["invalid digit", "invalid suffix"];
const BAD_LIST: [&str; 3] = [
    "too many arguments",
    "no matching function",
    "expected identifier",
];

/// The first number with a decimal comma. Without an `f` it might be a list, unless it is all there is.
fn comma_number(text: &[u8]) -> Option<&[u8]> {
    let mut tokens: Vec<Token> = lex::significant(text).collect();
    tokens.retain(|token| !matches!(token.raw, b"(" | b")" | b"-" | b"+"));
    tokens.array_windows().find_map(|[whole, comma, fraction]| {
        let number = &text[whole.start..fraction.end()];
        let is_number = whole.raw.iter().all(u8::is_ascii_digit)
            && fraction.kind == Kind::Number
            && fraction.raw.find_not_byteset("0123456789eE+-fF").is_none()
            && number == [whole.raw, b",", fraction.raw].concat();
        let is_float = is_suffixed(number) && number.find_byteset("eE").is_none();
        (comma.is(",") && is_number && (tokens.len() == 3 || is_float)).then_some(number)
    })
}

fn is_suffixed(number: &[u8]) -> bool {
    matches!(number.last(), Some(b'f' | b'F'))
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let is_bad_number = facts.says(&BAD_NUMBER).is_some();
    (is_bad_number || facts.says(&BAD_LIST).is_some()).then_some(())?;
    let (line, source) = (facts.error_line(), facts.build().text(FileId::Main));
    let in_macro = |name: &[u8], value: &[u8]| {
        let number = comma_number(value)?;
        let fits = lex::has_word(&line, name) || (is_bad_number && is_suffixed(number));
        fits.then(|| BString::from(number))
    };
    let in_options = facts.options.items.iter().find_map(|item| {
        let define = item.define()?;
        Some((in_macro(&define.name, &define.value?)?, cite(&item.text)))
    });
    let in_line = comma_number(&line).filter(|_| is_bad_number);
    let in_line = in_line.map(|number| (number.into(), cite(&line)));
    let (number, place) = in_options.or(in_line).or_else(|| {
        directives(&source).find_map(|define| {
            let name = define.defined_name()?;
            let number = in_macro(name.raw, &source[name.end()..define.range.end])?;
            let place = facts.place(FileId::Main, name.start);
            Some((number, format!("the macro {} at {place}", cite(name.raw))))
        })
    })?;
    let (pointed, number) = (cite(number.replace(",", ".")), cite(number));
    explanation!(
        "{number} has a decimal comma, as numbers get when they are printed in the user's locale.",
        "It is in {place}, and the first error fits it.",
        "Print numbers in the C locale, to get {pointed}.",
    )
}

/// `1,2` may be a list, so at first it stays unless nothing else on the failing line is at fault.
fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let line = facts.error_line();
    let is_used = |name: &[u8]| lex::has_word(&line, name);
    let defines = facts.options.defines().filter(|it| is_used(&it.name));
    let is_only_suspect = defines
        .filter_map(|it| comma_number(&it.value?).map(drop))
        .count()
        == 1;
    let pointed = |item: &Item, spares_lists: bool| {
        let (define, mut item) = (item.define()?, item.clone());
        let number = comma_number(define.value.as_ref()?)?;
        item.replace(number, &number.replace(",", "."));
        let is_sure = is_suffixed(number) || (is_only_suspect && is_used(&define.name));
        (is_sure || !spares_lists).then_some(item.text)
    };
    let [sure, all] = [true, false].map(|spares_lists| {
        let program = facts.with_options(&facts.options.map(|it| pointed(it, spares_lists)));
        let action = "write numbers with a decimal point, not a comma, whatever the locale";
        Fix::new("a decimal comma in a -D value", action, program)
    });
    let risk = "a value that was meant as a list of two numbers becomes one";
    Some(vec![sure, all.risking(risk).guessed()])
}
