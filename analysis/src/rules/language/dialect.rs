use crate::rules::prelude::*;

rule! {
    "dialect": "The version of OpenCL C that the driver assumes",
    repair(Version): "Pass `-cl-std` for 1.2, 2.0 or 3.0",
}

pub const CAUSE: &str = "the version of OpenCL C that the driver assumes";

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let with = |version| facts.with_flag(CAUSE, &format!("-cl-std=CL{version}"));
    let fixes = ["1.2", "2.0", "3.0"].into_iter().map(with);
    fixes.map(|fix| Some(fix?.guessed())).collect()
}
