use crate::rules::prelude::*;

rule! {
    "inline-assembly": "Assembly for another compiler",
    suspect: "The first error is about it, or the driver crashed and surely read it",
}

fn suspect(facts: &FailedBuild) -> Option<Explanation> {
    let evidence = if let Some(error) = facts.errors.first() {
        let text = bstr::join(" ", [&error.message, &facts.error_line()]);
        lex::words(&text).find(|word| is_assembly(word) || *word == b"mnemonic")?;
        "The first error is about it.".into()
    } else {
        (facts.crashed && !facts.is_driver_of("NVIDIA")).then_some(())?;
        let (file, offset) = preprocess::surely_read(facts.build(), is_assembly)?;
        let place = facts.place(file, offset);
        format!("These options reach it at {place}, and the driver did not return from the build.")
    };
    explanation!(
        "The source has inline assembly, which only the compiler that it was written for can take.",
        "{evidence}",
        "Select that code on its own vendor's devices only.",
    )
}
