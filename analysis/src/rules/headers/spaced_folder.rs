use crate::rules::prelude::*;

rule! {
    "spaced-folder": "The driver takes no space in a folder's name",
    repair(Spelling): "Rename the folder",
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let meant = facts.options.as_meant();
    let folders = bstr::join("/", meant.include_folders());
    folders.find_byte(b' ')?;
    let renamed = |it: &Item| Some(folder_option("-I", &it.include_folder()?.replace(" ", "_")));
    let mut program = facts.with_options(&meant.map(renamed));
    for header in &mut program.units.get_mut(facts.slot)?.includes.headers {
        let names = folders.split(|byte| b"/\\".contains(byte));
        for name in names.filter(|name| name.contains(&b' ')) {
            header.path = header.path.replace(name, name.replace(" ", "_")).into();
        }
    }
    let action =
        "move the headers to a folder with no space in its path, and name it without quotes";
    Fix::new("the space in the name of an -I folder", action, program).alone()
}
