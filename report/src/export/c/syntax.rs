//! Values as C. Text from a trace reaches the program through [`string`] alone.

use std::fmt::Write;

use clrr_format::Handle;
use clrr_format::api::Kind;

const WIDTH: usize = 100;
const PIECE: usize = 80;

/// A literal of exactly these bytes, in pieces that fit a line.
pub fn string(text: &[u8]) -> String {
    let (mut out, mut piece_start) = (String::from('"'), 0);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            // Two question marks may start a trigraph.
            b'"' | b'\\' | b'?' => out.extend(['\\', byte.into()]),
            b'\n' => out += "\\n",
            b'\t' => out += "\\t",
            b' '..=b'~' => out.push(byte.into()),
            // Unlike a hexadecimal escape, an octal one ends by itself.
            _ => _ = write!(out, "\\{byte:03o}"),
        }
        let length = out.len() - piece_start;
        if at + 1 < text.len() && (length >= PIECE || (length >= PIECE * 2 / 3 && byte == b' ')) {
            out += "\"\n\"";
            piece_start = out.len();
        }
    }
    out + "\""
}

pub fn number(number: u64) -> String {
    match number {
        ..0x8000_0000 => number.to_string(),
        _ => format!("{number:#x}u"),
    }
}

/// A compound literal. C has no empty array.
pub fn array(element: &str, items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<String> = items.into_iter().collect();
    format!(
        "({element}[]){{{}}}",
        if items.is_empty() {
            "0".into()
        } else {
            items.join(", ")
        }
    )
}

pub fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Platform => "cl_platform_id",
        Kind::Device => "cl_device_id",
        Kind::Context => "cl_context",
        Kind::Queue => "cl_command_queue",
        Kind::Mem => "cl_mem",
        Kind::Sampler => "cl_sampler",
        Kind::Program => "cl_program",
        Kind::Kernel => "cl_kernel",
        Kind::Event => "cl_event",
        Kind::CommandBuffer
        | Kind::MutableCommand
        | Kind::Semaphore
        | Kind::Mapping
        | Kind::Svm => "char *",
    }
}

/// One platform and one device stand for all that were recorded.
pub fn variable(handle: Handle, kind: Kind) -> String {
    match kind {
        Kind::Platform | Kind::Device => kind.name().into(),
        _ => format!("{}{}", kind.name(), handle.serial()),
    }
}

/// An indented statement that calls a function, over as many lines as it needs.
pub fn statement(before: &str, arguments: &[String], after: &str) -> String {
    let mut out = format!("    {before}(");
    for (index, argument) in arguments.iter().enumerate() {
        let column = out.len() - out.rfind('\n').map_or(0, |end| end + 1);
        out += if index == 0 { "" } else { "," };
        out += match index {
            _ if column + argument.len() + 4 > WIDTH => "\n        ",
            0 => "",
            _ => " ",
        };
        out += &argument.replace('\n', "\n        ");
    }
    out + ")" + after
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_holds_no_trigraph_and_no_raw_byte() {
        assert_eq!(
            string(b"\"\\??/\n\x001\xE9*/"),
            r#""\"\\\?\?/\n\0001\351*/""#
        );
    }
}
