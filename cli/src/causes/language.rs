//! Causes in what the source asks of the language, the compiler or the device.

use bstr::{BStr, BString, ByteSlice};
use clrr_source::directive::{Directive, directives};
use clrr_source::lex::{self, Kind, Token};
use opencl_sys::{CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_VERSION};

use super::facts::{line_of, quoted_name, words_of};
use super::text::swallowing_directive;
use super::{Cause, FailedBuild, cite};

/// The beginnings of names that an extension declares.
const EXTENSION_NAMES: [(&str, &str); 9] = [
    ("intel_sub_group_", "cl_intel_subgroups"),
    ("sub_group_shuffle", "cl_khr_subgroup_shuffle"),
    ("sub_group_ballot", "cl_khr_subgroup_ballot"),
    ("sub_group_", "cl_khr_subgroups"),
    ("get_sub_group_", "cl_khr_subgroups"),
    ("amd_bitalign", "cl_amd_media_ops"),
    ("amd_bytealign", "cl_amd_media_ops"),
    ("amd_bfe", "cl_amd_media_ops2"),
    ("arm_dot", "cl_arm_integer_dot_product_int8"),
];
const EXTENSION_TYPES: [(&str, &str); 2] = [("half", "cl_khr_fp16"), ("double", "cl_khr_fp64")];
/// The names that OpenCL C 2.0 added; one that ends in `_` stands for all that begin so.
#[rustfmt::skip]
const ADDED_IN_2_0: [&str; 27] = [
    "ctz", "work_group_", "get_global_linear_id", "get_local_linear_id", "get_enqueued_local_size", "to_global",
    "to_local", "to_private", "get_fence", "enqueue_kernel", "get_default_queue", "ndrange_", "queue_t", "memory_order_",
    "memory_scope_", "atomic_fetch_", "atomic_load", "atomic_load_", "atomic_store", "atomic_store_", "atomic_exchange",
    "atomic_compare_exchange_", "atomic_init", "atomic_int", "atomic_uint", "atomic_flag", "atomic_work_item_fence",
];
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

/// `float` for `float4`.
fn scalar_of(word: &[u8]) -> &BStr {
    word.trim_end_with(|c| c.is_ascii_digit()).as_bstr()
}

fn extension_named_in(text: &[u8]) -> Option<String> {
    let is_extension = |word: &&[u8]| {
        (word.starts_with(b"cl_") && word.split_str("_").count() > 2)
            || word.starts_with(b"__opencl_c_")
    };
    Some(words_of(text).find(is_extension)?.as_bstr().to_string())
}

/// The extension that an error shows to be needed.
fn extension_needed_by(message: &[u8]) -> Option<String> {
    let about_type = || {
        let is_about_support = [
            "not allowed",
            "not supported",
            "requires",
            "unknown type name",
            "undeclared",
        ];
        is_about_support
            .iter()
            .find(|phrase| message.contains_str(phrase))?;
        let mut quoted = message.split_str("'").skip(1).step_by(2).flat_map(words_of);
        quoted.find_map(|word| {
            EXTENSION_TYPES
                .iter()
                .find(|(name, _)| scalar_of(word) == *name)
        })
    };
    let about_name = || {
        let name = quoted_name(message).filter(|_| message.contains_str("declar"))?;
        EXTENSION_NAMES
            .iter()
            .find(|(start, _)| name.starts_with_str(start))
    };
    let named = extension_named_in(message).filter(|_| {
        !message.contains_str("declared identifier") && !message.contains_str("unknown type")
    });
    named.or_else(|| {
        about_type()
            .or_else(about_name)
            .map(|(_, extension)| (*extension).into())
    })
}

pub fn missing_extension(facts: &FailedBuild) -> Option<Cause> {
    let lacked = |extension: &str, sign: String| {
        Cause::new(
            "missing-extension",
            format!("The source needs {extension}, which this device lacks."),
            format!("{sign}, and the device does not list it."),
            format!("Put that code under #ifdef {extension}, or choose another device."),
        )
    };
    // The compiler never saw this pragma, so only the source tells of it.
    if let Some((_, pragma)) = swallowing_directive(&facts.build)
        && pragma.contains_str("EXTENSION")
        && let Some(extension) = extension_named_in(&pragma)
        && facts.device_has(&extension) == Some(false)
    {
        return Some(lacked(&extension, "A #pragma enables it".into()));
    }
    let error = facts.errors.first()?;
    let extension = extension_needed_by(&error.message)?;
    let sign = format!("The compiler says {}", cite(&error.message));
    if !facts.device_has(&extension)? {
        return Some(lacked(&extension, sign));
    }
    let needs_pragma =
        error.message.contains_str("enabled") || error.message.contains_str("not allowed");
    (needs_pragma && facts.find_token(|token| token.is(&extension)).is_none()).then(|| {
        Cause::new(
            "missing-pragma",
            format!("The source uses {extension} without enabling it."),
            format!("{sign}, and the device has the extension."),
            format!("Begin the source with `#pragma OPENCL EXTENSION {extension} : enable`."),
        )
    })
}

/// The last `-cl-std` option: its position and its value.
fn standard<'a>(facts: &'a FailedBuild) -> Option<(usize, &'a [u8])> {
    let mut items = facts.options.items.iter().enumerate().rev();
    items.find_map(|(index, item)| Some((index, item.text.strip_prefix(b"-cl-std=")?)))
}

/// Says how the language came to be older than 2.0, if it may be.
fn old_language(facts: &FailedBuild) -> Option<String> {
    match standard(facts) {
        None => Some("With no -cl-std option each driver picks its own version, often 1.2.".into()),
        Some((_, version)) => version
            .starts_with(b"CL1")
            .then(|| format!("The options ask for {}.", cite(version))),
    }
}

/// The major version in `OpenCL 3.0 …`.
fn device_major(facts: &FailedBuild) -> Option<u8> {
    facts
        .device?
        .text(CL_DEVICE_VERSION)
        .strip_prefix(b"OpenCL ")?
        .first()
        .copied()
}

pub fn refused_version(facts: &FailedBuild) -> Option<Cause> {
    let (index, version) = standard(facts)?;
    let option = &facts.options.items[index].text;
    let is_newer = || Some(*version.strip_prefix(b"CL")?.first()? > device_major(facts)?);
    let complains = |line: &&[u8]| line.contains_str("-cl-std") && line.contains_str("support");
    let evidence = match facts.log.lines().find(complains) {
        Some(line) => format!("The driver says {}.", cite(line)),
        None => facts
            .blame(option)
            .filter(|_| facts.names(option) || is_newer() == Some(true))?,
    };
    let reported = facts.device.map(|device| {
        format!(
            " The device reports {}.",
            cite(device.text(CL_DEVICE_OPENCL_C_VERSION))
        )
    });
    let cause = Cause::new(
        "language-version",
        format!(
            "This device does not have the language version that {} asks for.",
            cite(option)
        ),
        evidence + &reported.unwrap_or_default(),
        "Ask for a version that the device lists, or for none.",
    );
    Some(cause.fixed_by(&facts.options.retain(|other| other != index)))
}

pub fn newer_built_in(facts: &FailedBuild) -> Option<Cause> {
    let name = facts.undeclared()?;
    ADDED_IN_2_0
        .iter()
        .find(|added| name == **added || (added.ends_with('_') && name.starts_with_str(added)))?;
    let claim = format!(
        "{} came with OpenCL C 2.0, and this build used an older language version.",
        cite(name)
    );
    let evidence = old_language(facts)?;
    let Some(major @ b'2'..) = device_major(facts) else {
        return Some(Cause::new(
            "language-version",
            claim,
            evidence,
            "Do without it: the device is older than OpenCL 2.0.",
        ));
    };
    let option = format!("-cl-std=CL{}.0", char::from(major));
    let mut fixed = facts
        .options
        .retain(|index| !facts.options.items[index].text.starts_with(b"-cl-std="));
    fixed.push(option.as_str());
    Some(
        Cause::new(
            "language-version",
            claim,
            evidence,
            format!("Pass {option}, or do without it."),
        )
        .fixed_by(&fixed),
    )
}

pub fn generic_pointer(facts: &FailedBuild) -> Option<Cause> {
    let error = facts.first_error_with(&["changes address space of pointer"])?;
    let types: Vec<&[u8]> = error.message.split_str("'").skip(1).step_by(2).collect();
    let is_named = |name: &&[u8]| {
        ["__global", "__local"]
            .iter()
            .any(|space| name.contains_str(space))
    };
    let is_plain = |name: &&[u8]| {
        !is_named(name) && !name.contains_str("__constant") && !name.contains_str("__generic")
    };
    (types.iter().any(is_named) && types.iter().any(is_plain)).then_some(())?;
    Some(Cause::new(
        "generic-pointer",
        "A global or local pointer is used as one with no address space, which only a language version with the generic address space (2.0, or 3.0 on some devices) allows.",
        old_language(facts)
            .unwrap_or_else(|| "The compiler took the plain pointer as private.".into()),
        "Give the pointer its address space, such as __global.",
    ))
}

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
