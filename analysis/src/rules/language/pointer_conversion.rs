use crate::rules::prelude::*;

rule! {
    "pointer-conversion": "A pointer is mixed with an integer",
    explain: "The first error is that conversion",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    facts.says(&[
        "incompatible pointer to integer",
        "incompatible integer to pointer",
    ])?;
    explanation!(
        "The source mixes a pointer with an integer. Older compilers only warn of that; newer ones refuse it.",
        "The first error is such a conversion.",
        "Correct the types on that line: a cast would only hide it.",
    )
}
