use crate::rules::prelude::*;
use crate::rules::text::missing_newline::swallowing_directive;

rule! {
    "missing-extension": "The device lacks an extension or feature",
    explain: "The first error or a swallowed `#pragma` needs it, and the device does not list it",
    repair(Code): "Use `float` for `half` or `double`",
}

/// Whether the first error points at a name that is called. A variable may have any name.
pub fn is_call(facts: &FailedBuild) -> bool {
    let excerpt = facts.errors.first().and_then(|it| it.excerpt.as_ref());
    excerpt.is_some_and(|it| it.after.trim_ascii_start().starts_with(b"("))
}

/// The extension or feature that the first error shows to be needed.
pub fn needed<'a>(facts: &'a FailedBuild) -> Option<&'a str> {
    let Some(name) = facts.undeclared() else {
        let message = facts.says(&["not allowed", "support", "extension"])?;
        let mut types = log::quoted(message).flat_map(lex::words);
        let named = lex::words(message).find_map(extension_named);
        return named.or(types.find_map(extension_of_type));
    };
    let has_feature = |it| feature_for(it).and_then(|it| facts.device_has(it));
    let of_function = extension_of_function(name).filter(|_| is_call(facts));
    extension_of_type(name).or(of_function.filter(|it| has_feature(it) != Some(true)))
}

pub fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let is_lacked = |extension: &&str| facts.device_has(extension) == Some(false);
    // The compiler never saw this pragma, so only the source tells of it.
    let (_, pragma) = swallowing_directive(facts.build()).unwrap_or_default();
    let enabled = lex::words(&pragma).skip_while(|word| *word != b"EXTENSION");
    let (extension, sign) = match enabled.filter_map(extension_named).find(is_lacked) {
        Some(extension) => (extension, "A #pragma enables it".into()),
        None => (
            needed(facts).filter(is_lacked)?,
            format!("The compiler says {}", cite(&facts.errors.first()?.message)),
        ),
    };
    explanation!(
        "The source needs {extension}, which this device lacks.",
        "{sign}, and the device does not list it.",
        "Put that code under #ifdef {extension}, or choose another device.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let is_optional = |it: &&[u8]| is_arithmetic(it) && extension_of_type(it).is_some();
    let named = lex::words(&facts.errors.first()?.message).find(is_optional)?;
    let lacked = scalar_and_width(named).0.as_bstr();
    let program = facts.edit_tokens(|_, token| {
        let (scalar, width) = scalar_and_width(token.raw);
        (scalar == lacked).then(|| [b"float", width].concat())
    });
    let cause = format!("the type {lacked}, which this device lacks");
    let fix = Fix::new(cause, format!("use float in place of {lacked}"), program);
    let risk = "the type changes in kernel arguments too, so the host's data must match";
    fix.risking(risk).alone()
}
