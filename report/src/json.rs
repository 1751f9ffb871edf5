//! JSON in which bytes are strings, and in which nothing can steer a terminal.
//!
//! Bytes that are not UTF-8 become the four characters `\xNN`. Pass structures straight in:
//! `serde_json::json!` would already have made arrays of numbers from their bytes.

use std::io::{self, Write};

use clrr_analysis::quote::steers_terminals;
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter, Serializer};

pub fn write_indented(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_with(PrettyFormatter::new(), out, value)
}

pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_with(CompactFormatter, out, value)
}

fn write_with(
    layout: impl Formatter,
    out: &mut impl Write,
    value: &impl Serialize,
) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *out, Readable(layout)))?;
    out.write_all(b"\n")
}

struct Readable<F>(F);

macro_rules! leave_to_layout {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $first)?)
        }
    )*};
}

impl<F: Formatter> Formatter for Readable<F> {
    leave_to_layout!(
        begin_array(),
        end_array(),
        begin_array_value(first),
        end_array_value(),
        begin_object(),
        end_object(),
        begin_object_key(first),
        begin_object_value(),
        end_object_value()
    );

    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7F) {
            return out.write_all(text.as_bytes());
        }
        text.chars()
            .try_for_each(|character| match steers_terminals(character) {
                true => write!(out, "\\u{:04x}", u32::from(character)),
                false => write!(out, "{character}"),
            })
    }

    fn write_byte_array<W: ?Sized + Write>(&mut self, out: &mut W, bytes: &[u8]) -> io::Result<()> {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().escape_ascii().map(char::from));
        }
        self.write_string_fragment(out, &serde_json::to_string(&text)?)
    }
}
