//! Causes in how the application put its source together.

use bstr::{BString, ByteSlice};
use clrr_source::directive::{Directive, directives};
use clrr_source::lex::{self, Kind, Token};
use clrr_source::{Build, FileId};
use opencl_sys::CL_INVALID_KERNEL_NAME;

use super::facts::{line_of, words_of};
use super::{Cause, FailedBuild, cite};

/// How the names of the macros begin that are the compiler's to define, not the application's.
const PREDEFINED: [&str; 7] = ["CL_", "CLK_", "__", "M_", "DBL_", "HALF_", "NULL"];

/// Where each source string after the first begins.
fn seams(build: &Build) -> Vec<usize> {
    let ends = build.strings.iter().scan(0, |end, string| {
        *end += string.len();
        Some(*end)
    });
    ends.take(build.strings.len().saturating_sub(1)).collect()
}

fn seams_within(seams: &[usize], range: std::ops::Range<usize>) -> &[usize] {
    &seams[seams.partition_point(|&seam| seam <= range.start)
        ..seams.partition_point(|&seam| seam < range.end)]
}

/// Whether code that was meant for later lines is on the directive's own.
fn runs_on(directive: &Directive, source: &[u8], seams: &[usize]) -> bool {
    if directive.is("define") {
        // A macro is often put together from strings on purpose, but not from these.
        let starts_a_line = |&seam: &usize| {
            let next = source[seam..directive.range.end].trim_ascii_start();
            [
                "#define",
                "#if",
                "#include",
                "#pragma",
                "kernel ",
                "__kernel ",
            ]
            .iter()
            .any(|start| next.starts_with_str(start))
        };
        let has_value = |seam: &&usize| {
            directive
                .operands
                .first()
                .is_some_and(|name| name.start < **seam)
        };
        let is_continued = source[directive.range.clone()].contains(&b'\n');
        return !is_continued
            && seams_within(seams, directive.range.clone())
                .iter()
                .filter(has_value)
                .any(starts_a_line);
    }
    let takes_no_code = ["pragma", "include", "if", "ifdef", "ifndef", "undef"]
        .iter()
        .any(|name| directive.is(name));
    takes_no_code
        && directive
            .operands
            .iter()
            .any(|token| token.is("{") || token.is("#"))
}

/// The first directive of the main source that swallows code, as far as it was meant to go.
pub(super) fn swallowing_directive(build: &Build) -> Option<(usize, BString)> {
    let (source, seams) = (build.text(FileId::Main), seams(build));
    let range = directives(&source)
        .find(|directive| runs_on(directive, &source, &seams))?
        .range;
    let end = seams_within(&seams, range.clone())
        .first()
        .map_or(range.end, |seam| *seam);
    Some((range.start, source[range.start..end].into()))
}

fn swallowing_comment(build: &Build) -> Option<(usize, BString)> {
    let (source, seams) = (build.text(FileId::Main), seams(build));
    lex::tokens(&source)
        .filter(|token| token.raw.starts_with(b"//"))
        .find_map(|comment| {
            let seam = *seams_within(&seams, comment.range()).first()?;
            source[seam..comment.end()].find_byteset(";{}")?;
            Some((comment.start, source[comment.start..seam].into()))
        })
}

pub fn swallowed_lines(facts: &FailedBuild) -> Option<Cause> {
    if facts.refused_options() {
        return None;
    }
    let build = &facts.build;
    let (offset, line) = swallowing_directive(build).or_else(|| swallowing_comment(build))?;
    let place = facts.place(FileId::Main, offset);
    let unended = build
        .strings
        .iter()
        .filter(|string| !string.ends_with(b"\n"))
        .count();
    Some(Cause::new(
        "missing-newline",
        format!(
            "{} has no newline after it, so it swallows the code that follows.",
            cite(line)
        ),
        match build.strings.len() {
            1 => format!("Code follows it on the same line, at {place}."),
            strings => format!(
                "It is at {place}. OpenCL joins source strings as they are, and {unended} of these {strings} have no newline at the end."
            ),
        },
        "End each line of the source with \\n.",
    ))
}

pub fn byte_order_mark(facts: &FailedBuild) -> Option<Cause> {
    let error = facts.errors.first()?;
    let line = line_of(error);
    let is_in_mid_text = line
        .rfind(lex::BOM)
        .is_some_and(|at| at > 0 || error.line > 1);
    (is_in_mid_text || error.message.contains_str("U+FEFF")).then(|| {
        Cause::new(
            "byte-order-mark",
            "A UTF-8 byte order mark (BOM) is in mid-source, as when text is put in front of a file that begins with one.",
            "The line of the first error has the bytes EF BB BF.",
            "Save the file without the mark, or skip it when reading the file.",
        )
    })
}

/// Whether the tokens spell `0,25` or `0,25f`, with no space.
fn is_comma_number(tokens: &[Token]) -> bool {
    let [whole, comma, fraction] = tokens else {
        return false;
    };
    whole.raw.iter().all(u8::is_ascii_digit)
        && comma.is(",")
        && fraction.kind == Kind::Number
        && fraction
            .raw
            .iter()
            .all(|byte| b"0123456789eE+-fF".contains(byte))
        && whole.end() == comma.start
        && comma.end() == fraction.start
}

/// The first number with a decimal comma. Without an `f` it might be a list, unless it is all there is.
fn comma_number(text: &[u8]) -> Option<&[u8]> {
    let mut tokens: Vec<Token> = lex::significant(text).collect();
    tokens.retain(|token| !token.is("(") && !token.is(")") && !token.is("-"));
    let is_float = |number: &[Token]| {
        number[2]
            .raw
            .last()
            .is_some_and(|last| b"fF".contains(last))
            && number[2].raw.find_byteset("eE").is_none()
    };
    let number = tokens
        .windows(3)
        .find(|number| is_comma_number(number) && (tokens.len() == 3 || is_float(number)))?;
    Some(&text[number[0].start..number[2].end()])
}

pub fn decimal_comma(facts: &FailedBuild) -> Option<Cause> {
    let symptoms = [
        "invalid digit",
        "invalid suffix",
        "too many arguments",
        "no matching function",
        "expected identifier",
    ];
    let error = facts.first_error_with(&symptoms)?;
    let is_bad_number = error.message.starts_with(b"invalid");
    let line = line_of(error);
    let explains = |name: &[u8], number: &[u8]| {
        words_of(&line).any(|word| word == name) || (is_bad_number && number.ends_with(b"f"))
    };
    let cause = |number: &[u8], place: String| {
        Cause::new(
            "decimal-comma",
            format!(
                "{} has a decimal comma, as numbers get when they are printed in the user's locale.",
                cite(number)
            ),
            format!("It is in {place}, and the first error fits it."),
            format!(
                "Print numbers in the C locale, to get {}.",
                cite(number.replace(",", "."))
            ),
        )
    };
    let in_options = facts
        .options
        .items
        .iter()
        .enumerate()
        .find_map(|(index, item)| {
            let define = item.define()?;
            let number = comma_number(define.value.as_ref()?)
                .filter(|number| explains(&define.name, number))?;
            let mut fixed = facts.options.clone();
            fixed.items[index].replace(number, &number.replace(",", "."));
            Some(cause(number, cite(&item.text)).fixed_by(&fixed))
        });
    let in_line = || {
        Some(cause(
            comma_number(&line).filter(|_| is_bad_number)?,
            cite(&line),
        ))
    };
    let in_macros = || {
        let source = facts.build.text(FileId::Main);
        directives(&source)
            .filter(|directive| directive.is("define"))
            .find_map(|define| {
                let name = define.operands.first()?;
                let number = comma_number(&source[name.end()..define.range.end])
                    .filter(|number| explains(name.raw, number))?;
                Some(cause(
                    number,
                    format!(
                        "the macro {} at {}",
                        cite(name.raw),
                        facts.place(FileId::Main, name.start)
                    ),
                ))
            })
    };
    in_options.or_else(in_line).or_else(in_macros)
}

pub fn undefined_macro(facts: &FailedBuild) -> Option<Cause> {
    let name = facts.undeclared()?;
    let is_macro_like = name.len() > 2
        && !name.iter().any(u8::is_ascii_lowercase)
        && !PREDEFINED.iter().any(|start| name.starts_with_str(start));
    let defines_it = |directive: Directive| {
        directive.is("define")
            && directive
                .operands
                .first()
                .is_some_and(|defined| name == defined.raw)
    };
    let is_defined = facts.build.options.contains_str(name)
        || facts
            .build
            .files()
            .any(|file| directives(&facts.build.text(file)).any(defines_it));
    (is_macro_like && !is_defined).then(|| {
        Cause::new(
            "undefined-macro",
            format!(
                "The source expects a macro {} that the application did not define.",
                cite(name)
            ),
            "The first error calls it undeclared, and no -D option or #define names it.",
            format!("Pass -D{name}=… in the options."),
        )
    })
}

pub fn absent_kernel(facts: &FailedBuild) -> Option<Cause> {
    facts
        .recorded
        .failed_kernel()
        .filter(|call| call.status == Some(CL_INVALID_KERNEL_NAME))?;
    let name = facts
        .kernel
        .as_ref()
        .filter(|_| facts.recorded.is_from_source())?;
    let (evidence, advice) = match facts.find_token(|token| name == token.raw) {
        Some((_, place)) => (
            format!("The build succeeded, and the name is at {place}."),
            "Check that it is declared `kernel`, on a branch of #if that these options take. \
             If it is, the driver failed to make it: `clrr bisect` searches for why.",
        ),
        None => (
            "The build succeeded, and the name is nowhere in its code.".into(),
            "Check its spelling, and that the application read the whole source.",
        ),
    };
    Some(Cause::new(
        "absent-kernel",
        format!(
            "The driver finds no kernel called {} in the program.",
            cite(name)
        ),
        evidence,
        advice,
    ))
}
