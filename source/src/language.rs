//! The vocabulary of OpenCL C: its keywords, types and literals, and what extensions and versions add.

pub(crate) mod macros;

use bstr::ByteSlice;

pub use macros::is_standard_macro;

/// Words that C leaves free, each with whether it was version 2.0 that took it.
#[rustfmt::skip]
pub const RESERVED_WORDS: [(&str, bool); 11] = [
    ("pipe", true), ("generic", true), ("kernel", false), ("global", false), ("local", false), ("constant", false),
    ("private", false), ("half", false), ("read_only", false), ("write_only", false), ("read_write", false),
];

/// Each extension or feature, and the beginnings of its functions' names. The first that fits counts.
#[rustfmt::skip]
const OPTIONAL_FUNCTIONS: [(&str, &str); 11] = [
    ("cl_intel_subgroups", "intel_sub_group_"),
    ("cl_khr_subgroup_shuffle", "sub_group_shuffle"),
    ("cl_khr_subgroup_ballot", "sub_group_ballot"),
    ("cl_khr_subgroups", "sub_group_ get_sub_group_"),
    ("cl_khr_int64_base_atomics", "atom_add atom_sub atom_inc atom_dec atom_xchg atom_cmpxchg"),
    ("cl_amd_media_ops", "amd_bitalign amd_bytealign"),
    ("cl_amd_media_ops2", "amd_bfe"),
    ("cl_arm_integer_dot_product_int8", "arm_dot"),
    ("__opencl_c_work_group_collective_functions", "work_group_reduce_ work_group_scan_ work_group_broadcast"),
    ("__opencl_c_generic_address_space", "to_global"),
    ("__opencl_c_device_enqueue", "enqueue_kernel"),
];

/// The beginnings of their names.
const FUNCTIONS_SINCE_2_0: &str = "ctz work_group_barrier work_group_reduce_ work_group_scan_ \
    work_group_broadcast work_group_all work_group_any get_global_linear_id get_local_linear_id \
    get_enqueued_local_size to_global to_local to_private enqueue_kernel get_default_queue \
    atomic_fetch_ atomic_load atomic_store atomic_exchange atomic_compare_exchange_ atomic_init \
    atomic_work_item_fence";
const TYPES_SINCE_2_0: &str = "queue_t ndrange_t atomic_int atomic_uint atomic_flag";

/// The address space that `word` names, without underscores.
pub fn address_space(word: &[u8]) -> Option<&[u8]> {
    let plain = word.strip_prefix(b"__").unwrap_or(word);
    let is_space = matches!(
        plain,
        b"global" | b"local" | b"constant" | b"private" | b"generic"
    );
    is_space.then_some(plain)
}

#[rustfmt::skip]
pub fn is_qualifier(word: &[u8]) -> bool {
    address_space(word).is_some() || matches!(
        word.strip_prefix(b"__").unwrap_or(word),
        b"const" | b"volatile" | b"restrict" | b"restrict__" | b"static" | b"extern" | b"inline"
            | b"inline__" | b"register" | b"kernel" | b"read_only" | b"write_only" | b"read_write"
    )
}

pub fn is_assembly(word: &[u8]) -> bool {
    matches!(word, b"asm" | b"__asm" | b"__asm__")
}

#[rustfmt::skip]
pub(crate) fn starts_statement(word: &[u8]) -> bool {
    is_assembly(word) || matches!(
        word,
        b"if" | b"else" | b"for" | b"while" | b"do" | b"switch" | b"case" | b"default" | b"break"
            | b"continue" | b"return" | b"goto" | b"sizeof"
    )
}

/// `float` and `4` for `float4`. A word with no vector's width is all scalar.
pub fn scalar_and_width(word: &[u8]) -> (&[u8], &[u8]) {
    let digits = word.iter().rev().take_while(|byte| byte.is_ascii_digit());
    match word.split_at(word.len() - digits.count()) {
        parts @ (_, b"2" | b"3" | b"4" | b"8" | b"16") => parts,
        _ => (word, b""),
    }
}

/// Whether `word` names a built-in scalar or vector type.
#[rustfmt::skip]
pub fn is_arithmetic(word: &[u8]) -> bool {
    matches!(
        scalar_and_width(word).0,
        b"bool" | b"char" | b"uchar" | b"short" | b"ushort" | b"int" | b"uint" | b"long" | b"ulong"
            | b"half" | b"float" | b"double" | b"signed" | b"unsigned" | b"size_t"
    )
}

pub fn is_keyword(word: &[u8]) -> bool {
    is_qualifier(word)
        || starts_statement(word)
        || is_arithmetic(word)
        || matches!(word, b"void" | b"typedef" | b"struct" | b"union" | b"enum")
        || word == b"__attribute__"
}

/// Whether `name` is that of an optional feature of OpenCL C 3.0.
pub fn is_feature(name: &[u8]) -> bool {
    name.starts_with(b"__opencl_c_")
}

/// The feature that a device may have in place of `extension`.
pub fn feature_for(extension: &str) -> Option<&'static str> {
    (extension == "cl_khr_subgroups").then_some("__opencl_c_subgroups")
}

/// `word`, if it is the name of an extension or a feature.
pub fn extension_named(word: &[u8]) -> Option<&str> {
    let is_extension = word.starts_with(b"cl_") && word.split_str("_").count() > 2;
    word.to_str()
        .ok()
        .filter(|_| is_extension || is_feature(word))
}

pub fn extension_of_type(word: &[u8]) -> Option<&'static str> {
    match scalar_and_width(word).0 {
        b"half" => Some("cl_khr_fp16"),
        b"double" => Some("cl_khr_fp64"),
        b"image3d_t" => Some("cl_khr_3d_image_writes"),
        _ => None,
    }
}

pub fn extension_of_function(name: &[u8]) -> Option<&'static str> {
    let mut extensions = OPTIONAL_FUNCTIONS.into_iter();
    Some(extensions.find(|it| macros::starts_with_any(name, it.1))?.0)
}

pub fn is_function_since_2_0(name: &[u8]) -> bool {
    macros::starts_with_any(name, FUNCTIONS_SINCE_2_0)
}

pub fn is_type_since_2_0(name: &[u8]) -> bool {
    TYPES_SINCE_2_0.split(' ').any(|it| it.as_bytes() == name)
}

/// Whether a token is a floating-point number with no suffix.
pub fn is_double_literal(token: &[u8]) -> bool {
    let marks = match token {
        [b'0', b'x' | b'X', ..] => "pP",
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => ".eE",
        _ => return false,
    };
    token.find_byteset(marks).is_some() && matches!(token.last(), Some(b'0'..=b'9' | b'.'))
}

/// For an integer with the suffix `LL`, which means 128 bits: the same with 64.
pub fn narrowed_literal(token: &[u8]) -> Option<Vec<u8>> {
    token.first().filter(|first| first.is_ascii_digit())?;
    let at = token.to_ascii_lowercase().find("ll")?;
    Some([&token[..at], &token[at + 1..]].concat())
}
