use crate::rules::prelude::*;

rule! {
    "missing-semicolon": "A statement lacks its `;`",
    repair(Spelling): "Add it where the compiler expects it",
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let at = facts.says(&["expected ';'"]).and(facts.location())?;
    let program = facts.edit_file(at.file, Edit::insert(at.offset, ";"));
    Fix::new("a missing semicolon", "add the missing semicolon", program).alone()
}
