use std::collections::BTreeSet;

use crate::rules::prelude::*;

rule! {
    "misplaced-header": "The header is not where the options point",
    explain: "The trace holds it, or the recorder saw its name nearby",
    repair(Spelling): "Name its folder with `-I`",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let (header, searched) = facts.out_of_reach()?;
    let (folder, what, advice) = match facts.folder_of(header) {
        Some(folder) => (folder, "", "Pass"),
        None => (
            facts.look_alike()?.folder,
            "A file named ",
            "If that is the header, pass",
        ),
    };
    let (header, option) = (cite(header), cite(folder_option("-I", &folder)));
    let folder = cite(folder.trim_end_with(|c| c == '/'));
    explanation!(
        "{what}{header} is in {folder}, where the options do not point.",
        "{searched}",
        "{advice} {option}.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let unit = facts.unit()?;
    let (style, directory) = (unit.includes.style, &unit.includes.working_directory);
    let missing = unit.reachable().missing.into_iter();
    let folders: BTreeSet<BString> = missing.filter_map(|it| facts.folder_of(&it)).collect();
    let (mut options, mut added) = (facts.options.clone(), Vec::new());
    for folder in &folders {
        let own = (folder == directory).then_some(&b"."[..]);
        let inside = folder.strip_prefix(style.join(directory, b"").as_slice());
        let folder = own.or(inside).unwrap_or(folder);
        let text = added.push_mut(folder_option("-I ", folder)).clone();
        // An option that names the end of that folder's path was meant to be this one.
        let was_meant = |item: &Item| style.folder_holding(folder, &item.include_folder()?);
        match options.items.iter_mut().find(|it| was_meant(it).is_some()) {
            Some(item) => item.text = text,
            None => options.push(text),
        }
    }
    if let Some(nearby) = facts.look_alike()
        && facts.folder_of(&nearby.header).is_none()
    {
        options.push(added.push_mut(nearby.option).clone());
    }
    let added = BString::from(bstr::join(" ", added));
    let cause = "a header that is not where the options point";
    let action = format!("use {added}, which is where the header is");
    Fix::new(cause, action, facts.with_options(&options)).alone()
}
