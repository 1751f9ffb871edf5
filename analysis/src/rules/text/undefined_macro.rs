use crate::rules::prelude::*;

rule! {
    "undefined-macro": "A `-D` option is missing",
    suspect: "The first error is an undeclared name in capitals that nothing defines",
}

fn suspect(facts: &FailedBuild) -> Option<Explanation> {
    let (name, build) = (facts.undeclared()?, facts.build());
    let is_macro_like = name.len() > 2 && !name.iter().any(u8::is_ascii_lowercase);
    let defines_it = |line: Directive| line.defined_name().is_some_and(|it| name == it.raw);
    let has_it = |file| directives(&build.text(file)).any(defines_it);
    let is_defined =
        is_standard_macro(name) || build.options.contains_str(name) || build.files().any(has_it);
    let cited = (is_macro_like && !is_defined).then(|| cite(name))?;
    explanation!(
        "The source expects a macro {cited} that the application did not define.",
        "The first error calls it undeclared, and no -D option or #define names it.",
        "Pass -D{name}=… in the options.",
    )
}
