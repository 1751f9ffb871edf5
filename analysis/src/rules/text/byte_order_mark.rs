use crate::rules::prelude::*;

rule! {
    "byte-order-mark": "A UTF-8 BOM in mid-source",
    explain: "It is on the line of the first error",
    repair(Spelling): "Remove it, and any other stray bytes",
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let (error, mark) = (facts.errors.first()?, facts.error_line().rfind(BOM));
    let is_in_mid_text = mark.is_some_and(|at| at > 0 || error.line > 1);
    (is_in_mid_text || error.message.contains_str("U+FEFF")).then_some(())?;
    explanation!(
        "A UTF-8 byte order mark (BOM) is in mid-source, as when text is put in front of a file that begins with one.",
        "The line of the first error has the bytes EF BB BF.",
        "Save the file without the mark, or skip it when reading the file.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let program = facts.edit_tokens(|_, token| {
        let is_control = token.kind != Kind::Comment && token.raw.find_byteset("\0\x1A").is_some();
        (token.kind == Kind::Other || is_control).then(|| match token.raw.to_str() {
            // What editors and web pages put for plain characters.
            Ok("“" | "”") => "\"".into(),
            Ok("‘" | "’") => "'".into(),
            Ok("−" | "–") => "-".into(),
            _ => if token.raw == BOM { "" } else { " " }.into(),
        })
    });
    let cause = "stray bytes in the source: a byte order mark, or characters outside ASCII";
    Fix::new(cause, "remove the stray bytes", program).alone()
}
