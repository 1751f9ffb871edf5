use crate::rules::prelude::*;

rule! {
    "unsupported-pragma": "A `#pragma` for an extension that the device lacks",
    repair(Spelling): "Remove it, if the first error is in it",
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let at = facts.location()?;
    let text = facts.build().text(at.file);
    let line = directives(&text).find(|line| line.range.contains(&at.offset))?;
    let enables = matches!(&line.operands[..], [_, word, _, _, _] if word.is("EXTENSION"));
    let edit = (line.is("pragma") && enables).then_some(Edit::remove(line.range))?;
    let cause = "a pragma for an extension that this device lacks";
    Fix::new(cause, "remove the pragma", facts.edit_file(at.file, edit)).alone()
}
