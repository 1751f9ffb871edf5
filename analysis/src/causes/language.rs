//! Causes in code that one compiler takes and another does not.

use bstr::{BString, ByteSlice};
use clrr_source::directive::{Directive, directives};
use clrr_source::lex::{self, Kind, Token};

use super::facts::{line_of, quoted_name, scalar_of, words_of};
use super::{Cause, FailedBuild, cite};

#[rustfmt::skip]
const RESERVED_WORDS: [&str; 11] = [
    "pipe", "generic", "kernel", "global", "local", "constant", "private", "half", "read_only", "write_only", "read_write",
];
#[rustfmt::skip]
const SCALAR_TYPES: [&str; 12] = [
    "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double", "size_t",
];
/// What stands before a function's name in each linker's complaint.
const UNDEFINED_SYMBOL: [&str; 6] = [
    "Cannot find symbol ",
    "Unresolved external reference to ",
    "Unresolved extern function ",
    "Symbols not found: [",
    "undefined symbol: ",
    "undefined reference to ",
];

pub fn reserved_word(facts: &FailedBuild) -> Option<Cause> {
    let line = line_of(facts.errors.first()?);
    let tokens: Vec<Token> = lex::significant(&line).collect();
    let declaration = tokens.windows(3).find(|run| {
        (run[0].is("*")
            || SCALAR_TYPES
                .iter()
                .any(|name| scalar_of(run[0].raw) == *name))
            && RESERVED_WORDS.iter().any(|word| run[1].is(word))
            && [",", ")", ";", "=", "["].iter().any(|end| run[2].is(end))
    })?;
    let word = declaration[1];
    let since = if word.is("pipe") || word.is("generic") {
        " since version 2.0, which some drivers use unasked"
    } else {
        ""
    };
    Some(Cause::new(
        "reserved-word",
        format!(
            "{} is used as a name, but is a reserved word of OpenCL C{since}.",
            cite(word.raw)
        ),
        format!(
            "The line of the first error has {}.",
            cite(&line[declaration[0].start..word.end()])
        ),
        "Rename it.",
    ))
}

pub fn redefined_built_in(facts: &FailedBuild) -> Option<Cause> {
    let error = facts.first_error_with(&[
        "redeclaration of",
        "redefinition of",
        "conflicting types for",
        "static declaration of",
    ])?;
    let is_own_header =
        |line: &[u8]| line.contains_str("opencl-c") && line.contains_str("note: previous");
    let is_built_in = error.message.contains_str("'overloadable'")
        || error.message.contains_str("'_cl_")
        || facts.log.lines().any(is_own_header);
    let name = quoted_name(&error.message).filter(|_| is_built_in)?;
    Some(Cause::new(
        "redefined-built-in",
        format!(
            "The source defines its own {}, which clashes with the built-in of that name.",
            cite(name)
        ),
        "The compiler had a declaration of it already.",
        "Rename the function.",
    ))
}

pub fn double_literal(facts: &FailedBuild) -> Option<Cause> {
    let error = facts.first_error_with(&["is ambiguous"])?;
    let mut depth = 0;
    let mut arguments = lex::significant(&error.excerpt.as_ref()?.after).take_while(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth > 0
    });
    let is_double = |number: &[u8]| {
        number.contains(&b'.')
            && number
                .last()
                .is_some_and(|last| !last.is_ascii_alphabetic())
    };
    let literal = arguments
        .find(|token| token.kind == Kind::Number && is_double(token.raw))?
        .raw
        .as_bstr();
    Some(Cause::new(
        "double-literal",
        format!(
            "{} is a double on a device that has doubles, so the call mixes double with float.",
            cite(literal)
        ),
        format!(
            "The literal is an argument of the ambiguous call of {}.",
            cite(quoted_name(&error.message)?)
        ),
        format!("Write {literal}f."),
    ))
}

fn undefined_symbol<'a>(facts: &'a FailedBuild) -> Option<&'a [u8]> {
    let after = |phrase| facts.log.split_once_str(phrase).map(|(_, rest)| rest);
    words_of(UNDEFINED_SYMBOL.iter().find_map(after)?).next()
}

pub fn wide_integer(facts: &FailedBuild) -> Option<Cause> {
    // The compiler's own helpers for 128-bit arithmetic have names such as `__umodti3`.
    let helper =
        undefined_symbol(facts).filter(|name| name.starts_with(b"__") && name.ends_with(b"ti3"))?;
    let (literal, place) = facts.find_token(|token| {
        token.kind == Kind::Number && token.raw.to_ascii_lowercase().contains_str("ll")
    })?;
    Some(Cause::new(
        "wide-integer",
        format!(
            "{} is a 128-bit integer in OpenCL C, and this driver has no 128-bit arithmetic.",
            cite(literal)
        ),
        format!("It is at {place}, and the linker misses {}.", cite(helper)),
        "Write UL or L: a long has 64 bits.",
    ))
}

pub fn undefined_function(facts: &FailedBuild) -> Option<Cause> {
    let name = undefined_symbol(facts)?;
    let is_link = !facts.recorded.inputs.is_empty();
    let place = facts
        .find_token(|token| token.raw == name)
        .map(|(_, place)| format!(", which is first named at {place}"));
    let is_bare_inline = |line: &[u8]| {
        let has = |word: &[u8]| words_of(line).any(|other| other == word);
        line.contains_str(name) && has(name) && has(b"inline") && !has(b"static")
    };
    let is_inline = facts
        .build
        .files()
        .any(|file| facts.build.text(file).lines().any(is_bare_inline));
    Some(Cause::new(
        "undefined-function",
        format!(
            "{} is declared and called, but the build has no body for it.",
            cite(name)
        ),
        format!(
            "The linker misses that symbol{}.",
            place.or(is_link.then(String::new))?
        ),
        match is_inline {
            true => {
                "Declare it `static inline`: as in C99, plain `inline` gives the linker no body."
            }
            false => "Define it, or check the #if and the -D options that leave its body out.",
        },
    ))
}

pub fn stricter_compiler(facts: &FailedBuild) -> Option<Cause> {
    facts.first_error_with(&[
        "incompatible pointer to integer conversion",
        "incompatible integer to pointer conversion",
    ])?;
    Some(Cause::new(
        "pointer-conversion",
        "The source mixes a pointer with an integer. Older compilers only warn of that; newer ones refuse it.",
        "The first error is such a conversion.",
        "Correct the types on that line: a cast would only hide it.",
    ))
}

/// Whether the branch that a directive opens is surely taken, given only the `-D` options.
fn is_surely_taken(directive: &Directive, defined: &[BString]) -> bool {
    let mut names = directive
        .operands
        .iter()
        .filter(|token| !["defined", "(", ")"].iter().any(|word| token.is(word)));
    let (Some(name), None) = (names.next(), names.next()) else {
        return false;
    };
    let is_defined = defined.iter().any(|defined| defined == name.raw);
    let is_guard = directive.is("ifndef")
        && !is_defined
        && scalar_of(name.raw)
            .trim_end_with(|c| c == '_')
            .ends_with(b"_H");
    is_guard || (is_defined && !directive.is("ifndef"))
}

/// The offset of the first `asm` on branches that are surely taken.
fn live_assembly(text: &[u8], defined: &[BString]) -> Option<usize> {
    let mut directives = directives(text).peekable();
    let mut branches = Vec::new();
    let mut keywords = lex::significant(text).filter(|token| {
        ["asm", "__asm", "__asm__"]
            .iter()
            .any(|word| token.is(word))
    });
    let is_live = |token: &Token| {
        while let Some(directive) =
            directives.next_if(|directive| directive.range.start < token.start)
        {
            if directive.opens_conditional() {
                branches.push(is_surely_taken(&directive, defined));
            } else if directive.is("endif") {
                branches.pop();
            } else if directive.name.starts_with(b"el") && branches.pop().is_some() {
                branches.push(false);
            }
        }
        !branches.contains(&false)
    };
    keywords.find(is_live).map(|token| token.start)
}

pub fn inline_assembly(facts: &FailedBuild) -> Option<Cause> {
    let is_about_assembly =
        |text: &[u8]| words_of(text).any(|word| matches!(word, b"asm" | b"__asm__" | b"mnemonic"));
    let evidence = match facts.errors.first() {
        Some(error) if is_about_assembly(&error.message) || is_about_assembly(&line_of(error)) => {
            "The first error is about it.".into()
        }
        None if facts.crashed && !facts.is_driver_of("NVIDIA") => {
            let switched_on = facts
                .options
                .defines()
                .filter(|define| define.value.as_ref().is_none_or(|value| value != "0"));
            let defined: Vec<BString> = switched_on.map(|define| define.name).collect();
            let place =
                |file| Some(facts.place(file, live_assembly(&facts.build.text(file), &defined)?));
            format!(
                "These options reach it at {}, and the driver did not return from the build.",
                facts.build.files().find_map(place)?
            )
        }
        _ => return None,
    };
    Some(Cause::new(
        "inline-assembly",
        "The source has inline assembly, which only the compiler that it was written for can take.",
        evidence,
        "Select that code on its own vendor's devices only.",
    ))
}
