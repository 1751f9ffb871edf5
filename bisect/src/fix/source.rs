//! Changes to the source.

use bstr::{BString, ByteSlice};
use clrr_source::directive::directives;
use clrr_source::edit::Edit;
use clrr_source::language::is_qualifier;
use clrr_source::lex::{self, Kind, Token};
use clrr_source::log::{self, Location};
use clrr_source::syntax::Syntax;
use clrr_source::{Build, FileId};

use super::{Case, Fix, Remedy, remedy};

const LESS_PRECISION: &str = "some arithmetic has fewer bits than before";

/// Words in an error, and the extension that they call for.
const EXTENSIONS: [(&str, &str); 4] = [
    ("double", "cl_khr_fp64"),
    ("half", "cl_khr_fp16"),
    ("atom_", "cl_khr_int64_base_atomics"),
    ("image3d", "cl_khr_3d_image_writes"),
];

/// What editors and web pages put for plain characters.
const LOOK_ALIKES: [(&str, &str); 6] = [
    ("“", "\""),
    ("”", "\""),
    ("‘", "'"),
    ("’", "'"),
    ("−", "-"),
    ("–", "-"),
];

/// Changes that keep what the program means.
pub(super) fn repairs(case: &Case) -> Vec<Fix> {
    let fixes = [
        end_strings(case),
        stray_bytes(case),
        missing_semicolon(case),
        drop_extension(case),
    ];
    changed(
        case,
        fixes.into_iter().flatten().chain(enable_extensions(case)),
    )
}

/// Changes to the code itself.
pub(super) fn rewrites(case: &Case) -> Vec<Fix> {
    let fixes = [
        rename(case),
        float_literals(case),
        long_literals(case),
        single_precision(case),
        address_space(case),
    ];
    changed(case, fixes.into_iter().flatten())
}

fn changed(case: &Case, fixes: impl Iterator<Item = Fix>) -> Vec<Fix> {
    fixes.filter(|fix| fix.program != *case.program).collect()
}

fn error_location(case: &Case) -> Option<Location> {
    case.program.units[0].locate(log::errors(&case.outcome.log).first()?.place.as_ref()?)
}

/// The line of source that the error points at.
pub(super) fn error_line(case: &Case) -> BString {
    let line = |at: Location| case.program.units[0].text(at.file)[at.line].into();
    error_location(case).map(line).unwrap_or_default()
}

fn in_files(case: &Case, step: Remedy, edits: impl Fn(FileId, &[u8]) -> Vec<Edit>) -> Fix {
    let mut program = case.program.clone();
    for unit in &mut program.units {
        for file in unit.files() {
            unit.edit(file, &edits(file, &unit.text(file)));
        }
    }
    Fix::new(step, program)
}

fn in_tokens(
    case: &Case,
    step: Remedy,
    new_text: impl Fn(FileId, &Token) -> Option<Vec<u8>>,
) -> Fix {
    in_files(case, step, |file, text| {
        lex::tokens(text)
            .filter_map(|token| Some(Edit::replace(token.range(), new_text(file, &token)?)))
            .collect()
    })
}

fn says(case: &Case, words: &str) -> bool {
    case.signature.error.contains(words)
}

fn end_strings(case: &Case) -> Option<Fix> {
    let mut program = case.program.clone();
    for Build { strings, .. } in &mut program.units {
        let (_, earlier) = strings.split_last_mut()?;
        earlier
            .iter_mut()
            .filter(|string| !string.ends_with(b"\n"))
            .for_each(|string| string.push(b'\n'));
    }
    Some(Fix::new(
        remedy(
            "source strings with no newlines, so that a directive or a comment swallows those after it",
            "end each source string with a newline",
        ),
        program,
    ))
}

fn stray_bytes(case: &Case) -> Option<Fix> {
    let step = remedy(
        "stray bytes in the source: a byte order mark, or characters outside ASCII",
        "remove the stray bytes",
    );
    Some(in_tokens(case, step, |_, token| {
        let is_control =
            token.raw.iter().any(|byte| matches!(byte, 0 | 0x1A)) && token.kind != Kind::Comment;
        let plain = LOOK_ALIKES
            .iter()
            .find(|(fancy, _)| token.is(fancy))
            .map(|(_, plain)| *plain);
        let blank = if token.raw == lex::BOM { "" } else { " " };
        (token.kind == Kind::Other || is_control).then(|| plain.unwrap_or(blank).into())
    }))
}

fn missing_semicolon(case: &Case) -> Option<Fix> {
    let at = error_location(case).filter(|_| says(case, "expected ';'"))?;
    let edits = |file, _: &[u8]| {
        (file == at.file)
            .then(|| Edit::insert(at.offset, ";"))
            .into_iter()
            .collect()
    };
    Some(in_files(
        case,
        remedy("a missing semicolon", "add the missing semicolon"),
        edits,
    ))
}

/// An `#pragma OPENCL EXTENSION` that the error points at or names.
fn drop_extension(case: &Case) -> Option<Fix> {
    let at = error_location(case);
    let edits = |file, text: &[u8]| {
        let pragmas = directives(text).filter(|line| {
            line.is("pragma") && line.operands.len() == 5 && line.operands[1].is("EXTENSION")
        });
        let blamed = pragmas.filter(|line| {
            at.as_ref()
                .is_some_and(|at| at.file == file && line.range.contains(&at.offset))
        });
        blamed.map(|line| Edit::remove(line.range)).collect()
    };
    Some(in_files(
        case,
        remedy(
            "a pragma for an extension that this device lacks",
            "remove the pragma",
        ),
        edits,
    ))
}

fn enable_extensions(case: &Case) -> Vec<Fix> {
    let words = case
        .signature
        .error
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut names: Vec<&str> = words.filter(|word| word.starts_with("cl_")).collect();
    names.extend(
        EXTENSIONS
            .iter()
            .filter(|(word, _)| says(case, word))
            .map(|(_, name)| name),
    );
    names.dedup();
    let enable = |name: &str| {
        let pragma = format!("#pragma OPENCL EXTENSION {name} : enable");
        let edits = |file, text: &[u8]| {
            let start = if text.starts_with(lex::BOM) {
                lex::BOM.len()
            } else {
                0
            };
            (file == FileId::Main)
                .then(|| Edit::insert(start, format!("{pragma}\n")))
                .into_iter()
                .collect()
        };
        in_files(
            case,
            remedy(
                format!("{name} is not enabled"),
                format!("begin the source with {pragma}"),
            ),
            edits,
        )
    };
    names.into_iter().map(enable).collect()
}

/// For a name that this compiler keeps for itself.
fn rename(case: &Case) -> Option<Fix> {
    let at = error_location(case)?;
    let text = case.program.units[0].text(at.file);
    let word = lex::Lexer::at(&text, at.offset)
        .next()
        .filter(|token| token.kind == Kind::Identifier)?;
    let before = lex::significant(&text[at.line.start..at.offset]).last()?;
    let is_declared_here =
        (before.kind == Kind::Identifier && !before.is("return")) || before.is("*");
    let (old, new) = (word.raw.as_bstr(), [word.raw, b"_"].concat());
    let step = remedy(
        format!("the name {old}, which this compiler keeps for itself"),
        format!("rename {old} to {old}_"),
    );
    is_declared_here.then(|| {
        in_tokens(case, step, |_, token| {
            (token.raw == old).then(|| new.clone())
        })
        .guessed()
    })
}

fn as_float(token: &Token) -> Option<Vec<u8>> {
    let is_double = token.kind == Kind::Number
        && token
            .raw
            .iter()
            .all(|byte| b"0123456789.eE+-".contains(byte))
        && token.raw.iter().any(|byte| b".eE".contains(byte));
    is_double.then(|| [token.raw, b"f"].concat())
}

fn float_literals(case: &Case) -> Option<Fix> {
    let at = error_location(case).filter(|_| says(case, "ambiguous") || says(case, "double"))?;
    let on_line = |file, token: &Token| {
        as_float(token).filter(|_| file == at.file && at.line.contains(&token.start))
    };
    Some(
        in_tokens(
            case,
            remedy(
                "a constant that is a double",
                "add the suffix f to the constants on the failing line",
            ),
            on_line,
        )
        .risking(LESS_PRECISION),
    )
}

fn long_literals(case: &Case) -> Option<Fix> {
    let shorter = |_, token: &Token| {
        let at = token
            .raw
            .to_ascii_lowercase()
            .find("ll")
            .filter(|_| token.kind == Kind::Number)?;
        Some([&token.raw[..at], &token.raw[at + 1..]].concat())
    };
    let step = remedy(
        "the suffix LL, which means 128 bits in OpenCL C",
        "use the suffix L",
    );
    error_location(case)
        .is_none()
        .then(|| in_tokens(case, step, shorter).risking(LESS_PRECISION))
}

fn single_precision(case: &Case) -> Option<Fix> {
    let lacked = ["double", "half"]
        .into_iter()
        .find(|name| says(case, name))?;
    let float = |_, token: &Token| {
        let width = token
            .raw
            .strip_prefix(lacked.as_bytes())
            .filter(|width| width.iter().all(u8::is_ascii_digit))?;
        Some([b"float", width].concat())
    };
    let risk = "the type changes in kernel arguments too, so the host's data must match";
    Some(
        in_tokens(
            case,
            remedy(
                format!("the type {lacked}, which this device lacks"),
                format!("use float in place of {lacked}"),
            ),
            float,
        )
        .risking(risk),
    )
}

/// Gives a parameter the address space of the pointer that is passed to it.
fn address_space(case: &Case) -> Option<Fix> {
    let spaces = ["__global", "__local", "__constant"];
    let space = spaces
        .into_iter()
        .find(|space| says(case, space) && says(case, "changes address space"))?;
    let at = error_location(case)?;
    let text = case.program.units[0].text(at.file);
    let syntax = Syntax::new(&text);
    let argument = syntax
        .tokens
        .iter()
        .position(|token| token.range.contains(&at.offset))?;
    let open = (1..argument).rfind(|&index| {
        syntax.after(index) > argument && syntax.is(index, "(") && syntax.is_word(index - 1)
    })?;
    let position = syntax
        .split(syntax.inside(open)?, ",")
        .iter()
        .position(|span| span.contains(&argument))?;
    let callee = syntax.before(open).as_bstr();
    let edits = |_, text: &[u8]| {
        let syntax = Syntax::new(text);
        let qualify = |node: &clrr_source::syntax::Node| {
            let parameter = syntax.parameters(node)?.get(position)?.clone();
            let has_space = parameter
                .clone()
                .any(|index| is_qualifier(syntax.at(index)) && !syntax.is(index, "const"));
            (syntax.at(node.declarators[0].name) == callee && !has_space)
                .then(|| Edit::insert(syntax.bytes(&parameter).start, format!("{space} ")))
        };
        syntax.tree().iter().filter_map(qualify).collect()
    };
    Some(in_files(
        case,
        remedy(
            "a pointer parameter with no address space",
            format!("declare parameter {} of {callee} as {space}", position + 1),
        ),
        edits,
    ))
}
