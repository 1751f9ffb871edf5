use super::language_version::old_language;
use crate::rules::prelude::*;

rule! {
    "generic-pointer": "A global or local pointer is used as one with no address space",
    explain: "The first error is that conversion",
    repair(Code): "Give the parameter that address space",
}

/// The address space of the pointer that the first error turns into a plain one.
fn lost_space<'a>(facts: &'a FailedBuild) -> Option<&'a [u8]> {
    let message = facts.says(&["changes address space of pointer"])?;
    let is_named = |space: &&[u8]| *space != b"private";
    let space = |quoted| lex::words(quoted).filter_map(address_space).find(is_named);
    let spaces: Vec<_> = log::quoted(message).map(space).collect();
    let has_plain = spaces.contains(&None);
    spaces.into_iter().flatten().find(|_| has_plain)
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    lost_space(facts).filter(|space| matches!(*space, b"global" | b"local"))?;
    let evidence = old_language(facts);
    let evidence = evidence.unwrap_or("The compiler took the plain pointer as private.".into());
    explanation!(
        "A global or local pointer is used as one with no address space, which only a language version with the generic address space (2.0, or 3.0 on some devices) allows.",
        "{evidence}",
        "Give the pointer its address space, such as __global.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let (space, at) = (lost_space(facts)?.as_bstr(), facts.location()?);
    let text = facts.build().text(at.file);
    let call = Syntax::new(&text);
    let argument = call.token_at(at.offset)?;
    let opens = |&it: &usize| call.after(it) > argument && call.is(it, "(") && call.is_word(it - 1);
    let open = (1..argument).rfind(opens)?;
    let arguments = call.split(call.inside(open)?, ",");
    let position = arguments.iter().position(|span| span.contains(&argument))?;
    let callee = call.before(open).as_bstr();
    let program = facts.edit_files(|_, text| {
        let syntax = Syntax::new(text);
        let qualify = |node: &Node| {
            let mut parameter = syntax.parameters(node)?.get(position)?.clone();
            let edit = Edit::insert(syntax.bytes(&parameter).start, format!("__{space} "));
            let is_plain = parameter.all(|index| address_space(syntax.at(index)).is_none());
            (syntax.at(node.declarators[0].name) == callee && is_plain).then_some(edit)
        };
        syntax.tree().iter().filter_map(qualify).collect()
    });
    let action = format!(
        "declare parameter {} of {callee} as __{space}",
        position + 1
    );
    Fix::new("a pointer parameter with no address space", action, program).alone()
}
