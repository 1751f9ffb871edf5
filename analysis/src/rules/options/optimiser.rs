use crate::rules::prelude::*;

rule! {
    "optimiser": "A fault of the driver's optimiser",
    repair(LastResort): "Pass `-cl-opt-disable`",
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let fix = facts.with_flag("the optimiser", "-cl-opt-disable")?;
    fix.guessed().alone()
}
