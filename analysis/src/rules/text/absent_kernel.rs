use crate::rules::prelude::*;

rule! {
    "absent-kernel": "The program has no kernel of that name",
    suspect: "`clCreateKernel` says so after a good build",
}

fn suspect(facts: &FailedBuild) -> Option<Explanation> {
    let is_absent = facts.status == Some(CL_INVALID_KERNEL_NAME) && facts.origin == Origin::Source;
    let name = facts.job.kernel.as_ref().filter(|_| is_absent)?;
    let (place, advice) = match facts.find_token(|token| name == token) {
        Some((_, place)) => (
            format!("at {place}"),
            "Check that it is declared `kernel`, on a branch of #if that these options take. \
             If it is, the driver failed to make it: `clrr bisect` searches for why.",
        ),
        None => (
            "nowhere in its code".into(),
            "Check its spelling, and that the application read the whole source.",
        ),
    };
    let name = cite(name);
    explanation!(
        "The driver finds no kernel called {name} in the program.",
        "The build succeeded, and the name is {place}.",
        "{advice}",
    )
}
