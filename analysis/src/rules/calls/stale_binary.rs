use crate::rules::prelude::*;

rule! {
    "stale-binary": "A cached binary is for another device or driver",
    suspect: "The driver could not build it",
    explain_call: "Or it refused it with `CL_INVALID_BINARY`",
}

fn stale(evidence: &str) -> Option<Explanation> {
    explanation!(
        "The program binary is stale: it is for another device or driver version, or is damaged.",
        "{evidence}",
        "Delete the application's kernel cache, so that it builds from source.",
    )
}

fn explain_call(failed: &FailedCall) -> Option<Explanation> {
    failed.returned(CL_INVALID_BINARY)?;
    stale("The driver refused it with CL_INVALID_BINARY.")
}

fn suspect(facts: &FailedBuild) -> Option<Explanation> {
    let is_refused = matches!(
        facts.status,
        Some(CL_INVALID_BINARY | CL_BUILD_PROGRAM_FAILURE)
    );
    (facts.origin == Origin::Binary && (is_refused || facts.crashed)).then_some(())?;
    stale("The program came from a binary, and the driver could not build it.")
}
