use crate::rules::prelude::*;

rule! {
    "reserved-word": "A name such as `pipe` or `half`",
    explain: "The line of the first error declares it",
    repair(Code): "Rename it, or whatever name the first error points at",
}

/// Where `line` declares `word` as a name: that and the token before it.
fn declaration<'a>(text: &'a [u8], line: &Range<usize>, word: &[u8]) -> Option<&'a [u8]> {
    lex::has_word(&text[line.clone()], word).then_some(())?;
    // In capitals it is no keyword to the parser, and every token keeps its place.
    let masked = text.replace(word, word.to_ascii_uppercase());
    let syntax = Syntax::new(&masked);
    let names = Names::new(&syntax, &syntax.tree());
    let index = (1..syntax.len()).find(|&index| {
        let range = syntax.tokens[index].range.clone();
        names.declares(index) && line.contains(&range.start) && text[range] == *word
    })?;
    Some(&text[syntax.bytes(&(index - 1..index + 1))])
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let at = facts.location()?;
    let text = facts.build().text(at.file);
    RESERVED_WORDS.iter().find_map(|(word, is_since_2_0)| {
        let declaration = cite(declaration(&text, &at.line, word.as_bytes())?);
        let since = match is_since_2_0 {
            true => " since version 2.0, which some drivers use unasked",
            false => "",
        };
        explanation!(
            "`{word}` is used as a name, but is a reserved word of OpenCL C{since}.",
            "The line of the first error has {declaration}.",
            "Rename it.",
        )
    })
}

/// A compiler may keep names that the language does not.
fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let at = facts.location()?;
    let text = facts.build().text(at.file);
    let reserved = RESERVED_WORDS.iter().map(|(word, _)| word.as_bytes());
    let mut words = reserved.chain(lex::Lexer::at(&text, at.offset).next().map(|it| it.raw));
    let word = words.find(|word| declaration(&text, &at.line, word).is_some())?;
    facts.rename(word).alone()
}
