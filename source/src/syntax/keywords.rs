//! The words that cannot be names.

pub fn is_qualifier(word: &[u8]) -> bool {
    matches!(
        word.strip_prefix(b"__").unwrap_or(word),
        b"const"
            | b"volatile"
            | b"restrict"
            | b"restrict__"
            | b"static"
            | b"extern"
            | b"inline"
            | b"inline__"
            | b"register"
            | b"kernel"
            | b"global"
            | b"local"
            | b"constant"
            | b"private"
            | b"generic"
            | b"read_only"
            | b"write_only"
            | b"read_write"
    )
}

pub(super) fn starts_statement(word: &[u8]) -> bool {
    matches!(
        word,
        b"if"
            | b"else"
            | b"for"
            | b"while"
            | b"do"
            | b"switch"
            | b"case"
            | b"default"
            | b"break"
            | b"continue"
            | b"return"
            | b"goto"
            | b"sizeof"
            | b"asm"
            | b"__asm"
            | b"__asm__"
    )
}

fn is_builtin_type(word: &[u8]) -> bool {
    let digits = word
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let (scalar, width) = word.split_at(word.len() - digits);
    matches!(width, b"" | b"2" | b"3" | b"4" | b"8" | b"16")
        && matches!(
            scalar,
            b"void"
                | b"bool"
                | b"char"
                | b"uchar"
                | b"short"
                | b"ushort"
                | b"int"
                | b"uint"
                | b"long"
                | b"ulong"
                | b"half"
                | b"float"
                | b"double"
                | b"signed"
                | b"unsigned"
                | b"size_t"
        )
}

pub fn is_keyword(word: &[u8]) -> bool {
    is_qualifier(word)
        || starts_statement(word)
        || is_builtin_type(word)
        || matches!(
            word,
            b"typedef" | b"struct" | b"union" | b"enum" | b"__attribute__"
        )
}
