use crate::rules::prelude::*;

rule! {
    "missing-semicolon": "A statement lacks its `;`",
    repair(Spelling): "Add it where the compiler expects it",
}

/// Whether what follows could as well be the rest of an expression that lacks an operator.
fn may_go_on(rest: &[u8]) -> bool {
    let statement = lex::significant(rest).take_while(|it| !matches!(it.raw, b";" | b"{" | b"}"));
    let statement: Vec<Token> = statement.take(64).collect();
    let acts = |it: &Token| it.raw.contains(&b'=') || matches!(it.raw, b"(" | b"++" | b"--");
    match &statement[..] {
        [] => false,
        [first, ..] if is_keyword(first.raw) => false,
        [first, second, ..] if [first.kind, second.kind] == [Kind::Identifier; 2] => false,
        [first, ..] => !rest[..first.start].contains(&b'\n') || !statement.iter().any(acts),
    }
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let at = facts.says(&["expected ';'"]).and(facts.location())?;
    let program = facts.edit_file(at.file, Edit::insert(at.offset, ";"));
    let fix = Fix::new("a missing semicolon", "add the missing semicolon", program);
    match may_go_on(facts.build().text(at.file).get(at.offset..)?) {
        true => fix
            .risking("what is missing there may be an operator")
            .alone(),
        false => fix.alone(),
    }
}
