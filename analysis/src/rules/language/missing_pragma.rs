use super::missing_extension::needed;
use crate::rules::prelude::*;

rule! {
    "missing-pragma": "The source does not enable an extension",
    explain: "The first error needs it, and the device has it",
    repair(Spelling): "Begin the source with its `#pragma`",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let extension = needed(facts).filter(|it| facts.device_has(it) == Some(true))?;
    let refuses_half = extension == "cl_khr_fp16" && facts.says(&["not allowed"]).is_some();
    (refuses_half || facts.says(&["enabled"]).is_some()).then_some(())?;
    let message = cite(&facts.errors.first()?.message);
    let mention = facts.find_token(|token| token == extension.as_bytes());
    mention.is_none().then_some(())?;
    explanation!(
        "The source uses {extension} without enabling it.",
        "The compiler says {message}, and the device has the extension.",
        "Begin the source with `#pragma OPENCL EXTENSION {extension} : enable`.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let words = lex::words(&facts.errors.first()?.message).map(without_prefix);
    let providing = |word| extension_of_type(word).or(extension_of_function(word));
    let behind = |word| extension_named(word).or(providing(word));
    let mut extensions: Vec<&str> = words.filter_map(behind).collect();
    extensions.retain(|name| !is_feature(name.as_bytes()));
    extensions.dedup();
    let enable = |name| {
        let pragma = format!("#pragma OPENCL EXTENSION {name} : enable");
        let program = facts.edit_files(|file, text| {
            let start = text.len() - text.strip_prefix(BOM).unwrap_or(text).len();
            let edit = Edit::insert(start, format!("{pragma}\n"));
            Vec::from_iter((file == FileId::Main).then_some(edit))
        });
        let action = format!("begin the source with {pragma}");
        Fix::new(format!("{name} is not enabled"), action, program)
    };
    Some(extensions.into_iter().map(enable).collect())
}
