use crate::rules::prelude::*;

rule! {
    "detached-folder": "The driver takes no space after `-I`",
    repair(Spelling): "Close it up",
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let options = facts.options.map(|item| {
        let folder = item.include_folder().filter(|_| !item.is_quoted())?;
        Some(folder_option("-I", &folder))
    });
    let cause = "the space between -I and its folder";
    let action = "write each include folder right after its -I";
    Fix::new(cause, action, facts.with_options(&options)).alone()
}
