use crate::rules::prelude::*;

rule! {
    "missing-header": "The header is nowhere in reach",
    explain: "The recorder did not find it either",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let (header, searched) = facts.out_of_reach()?;
    let is_elsewhere = facts.folder_of(header).is_some() || facts.look_alike().is_some();
    let mut missing = facts.build().includes.missing.iter();
    let header = cite(missing.find(|name| *name == header && !is_elsewhere)?);
    explanation!(
        "{header} is not in any folder that the options point to.",
        "{searched}",
        "Check that it is installed, and that an -I option names its folder.",
    )
}
