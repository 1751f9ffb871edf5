//! Arguments and answers with their names, as text or JSON.

use std::borrow::Cow;
use std::fmt::{self, Write as _};

use bstr::ByteSlice;
use clrr_format::api::{
    Answer, Query, build_status_name, enum_name, execution_status_name, split_texts, status_name,
};
use clrr_format::{Handle, Reply, until_nul};
use serde::ser::{Serialize, Serializer};

use super::quote::push_quoted;

/// The size of a `cl_name_version`.
const NAME_VERSION: usize = 68;
/// Bytes with no known meaning are spelled out up to this many.
pub const SPELLED_BYTES: usize = 128;

/// A value with its meaning worked out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shown {
    Null,
    /// A pointer whose target was not recorded.
    Opaque,
    Number(u64),
    Signed(i64),
    Bool(bool),
    /// An enum, flags or another word of clrr's own.
    Name(Cow<'static, str>),
    Handle(Handle),
    Text(Vec<u8>),
    Bytes(smallvec::SmallVec<[u8; 16]>),
    /// Content of this many bytes.
    Content(u64),
    List(Vec<Shown>),
    Fields(Vec<(Cow<'static, str>, Shown)>),
}

/// The name of a query or another enum, or its number.
pub fn enum_text(value: u64) -> Cow<'static, str> {
    enum_name(value).map_or_else(|| format!("{value:#x}").into(), Cow::from)
}

/// `major.minor.patch` of a `cl_version`.
fn version_text(version: u64) -> String {
    format!(
        "{}.{}.{}",
        version >> 22,
        version >> 12 & 0x3FF,
        version & 0xFFF
    )
}

/// A little-endian number of at most eight bytes.
fn number_of(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

impl Shown {
    pub fn enumerator(value: u64) -> Shown {
        Shown::Name(enum_text(value))
    }

    pub fn bytes(bytes: &[u8]) -> Shown {
        match bytes.len() {
            ..=SPELLED_BYTES => Shown::Bytes(bytes.into()),
            length => Shown::Content(length as u64),
        }
    }

    /// One of a device's or platform's own answers, or the name of its error.
    pub fn reply(reply: &Reply, pointer_size: u8) -> Shown {
        match &reply.answer {
            Ok(bytes) => Shown::answer(reply.query, bytes, pointer_size),
            Err(status) => Shown::Name(status_name(*status)),
        }
    }

    /// The bytes that a driver answered to `query`, in a process with pointers of this size.
    pub fn answer(query: u32, bytes: &[u8], pointer_size: u8) -> Shown {
        let array = |width: usize, show: &dyn Fn(&[u8]) -> Shown| match bytes.len() {
            length if length == width => show(bytes),
            length if length % width == 0 => Shown::List(bytes.chunks(width).map(show).collect()),
            _ => Shown::bytes(bytes),
        };
        let numbers =
            |width, show: &dyn Fn(u64) -> Shown| array(width, &|item| show(number_of(item)));
        match Query::find(query).map_or(Answer::Bytes, |query| query.answer) {
            Answer::Text => Shown::Text(until_nul(bytes).to_vec()),
            Answer::Uint => numbers(4, &Shown::Number),
            Answer::Ulong => numbers(8, &Shown::Number),
            Answer::Size => numbers(usize::from(pointer_size.clamp(4, 8)), &Shown::Number),
            Answer::Bool => numbers(4, &|value| Shown::Bool(value != 0)),
            Answer::Enum => numbers(4, &Shown::enumerator),
            Answer::Flags(set) => numbers(8, &|bits| Shown::Name(set.describe(bits).into())),
            Answer::BuildStatus => numbers(4, &|status| Shown::build_status(status as i32)),
            Answer::ExecutionStatus => numbers(4, &|status| {
                Shown::Name(execution_status_name(status as i32))
            }),
            Answer::Version => numbers(4, &|version| Shown::Name(version_text(version).into())),
            Answer::NameVersions => array(NAME_VERSION, &|item| {
                let version = version_text(number_of(&item[..4]));
                Shown::Text(bstr::join(
                    " ",
                    [until_nul(&item[4..]).as_bytes(), version.as_bytes()],
                ))
            }),
            Answer::Texts => split_texts(bytes).map_or_else(
                || Shown::bytes(bytes),
                |texts| {
                    Shown::List(
                        texts
                            .into_iter()
                            .map(|text| Shown::Text(text.into()))
                            .collect(),
                    )
                },
            ),
            Answer::Handles(_) => numbers(8, &|id| Shown::Handle(Handle(id))),
            Answer::Bytes | Answer::Addresses | Answer::Binaries => Shown::bytes(bytes),
        }
    }

    pub fn build_status(status: i32) -> Shown {
        build_status_name(status).map_or(Shown::Signed(status.into()), |name| {
            Shown::Name(name.into())
        })
    }

    /// Appends it as text. This is the inner loop of `dump`, so it avoids `fmt`.
    pub fn push_to(&self, out: &mut String) {
        match self {
            Shown::Null => out.push_str("NULL"),
            Shown::Opaque => out.push_str("<pointer>"),
            Shown::Number(number) => push_number(out, *number),
            Shown::Signed(number) => push_number(out, *number),
            Shown::Bool(value) => out.push_str(if *value { "CL_TRUE" } else { "CL_FALSE" }),
            Shown::Name(name) => out.push_str(name),
            Shown::Handle(handle) => match handle.kind() {
                Some(kind) => {
                    out.push_str(kind.name());
                    out.push('#');
                    push_number(out, handle.serial());
                }
                None => _ = write!(out, "{handle}"),
            },
            Shown::Text(text) => push_quoted(out, text),
            Shown::Bytes(bytes) => {
                out.push('<');
                for (index, byte) in bytes.iter().enumerate() {
                    out.extend((index > 0).then_some(' '));
                    out.extend(
                        [byte >> 4, byte & 15]
                            .map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])),
                    );
                }
                out.push('>');
            }
            Shown::Content(length) => _ = write!(out, "<{length} bytes>"),
            Shown::List(items) => push_list(out, ['[', ']'], items, |out, item| item.push_to(out)),
            Shown::Fields(fields) => push_list(out, ['{', '}'], fields, |out, (name, value)| {
                out.extend([name, "="]);
                value.push_to(out);
            }),
        }
    }
}

pub fn push_number(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}

fn push_list<T>(
    out: &mut String,
    brackets: [char; 2],
    items: &[T],
    push: impl Fn(&mut String, &T),
) {
    out.push(brackets[0]);
    for (index, item) in items.iter().enumerate() {
        out.extend((index > 0).then_some(", "));
        push(out, item);
    }
    out.push(brackets[1]);
}

impl fmt::Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.push_to(&mut text);
        out.pad(&text)
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Shown::Null | Shown::Handle(Handle::NULL) => out.serialize_none(),
            Shown::Number(number) => out.serialize_u64(*number),
            Shown::Signed(number) => out.serialize_i64(*number),
            Shown::Bool(value) => out.serialize_bool(*value),
            Shown::Name(name) => out.serialize_str(name),
            Shown::Text(text) => out.serialize_bytes(text),
            Shown::Content(length) => out.collect_map([("bytes", length)]),
            Shown::List(items) => out.collect_seq(items),
            Shown::Fields(fields) => {
                out.collect_map(fields.iter().map(|(name, value)| (name, value)))
            }
            Shown::Opaque | Shown::Handle(_) | Shown::Bytes(_) => out.collect_str(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use opencl_sys::*;

    use super::*;

    #[test]
    fn an_answer_is_read_by_the_type_of_its_query() {
        let text = |query, bytes: &[u8], pointer_size| {
            Shown::answer(query, bytes, pointer_size).to_string()
        };
        assert_eq!(text(CL_DEVICE_NAME, b"cpu\0junk", 8), "\"cpu\"");
        assert_eq!(
            text(CL_DEVICE_TYPE, &4u64.to_le_bytes(), 8),
            "CL_DEVICE_TYPE_GPU"
        );
        assert_eq!(
            text(CL_DEVICE_MAX_WORK_ITEM_SIZES, &[1, 1, 0, 0, 2, 0, 0, 0], 4),
            "[257, 2]"
        );
        assert_eq!(
            text(
                CL_DEVICE_NUMERIC_VERSION,
                &make_version(3, 0, 2).to_le_bytes(),
                8
            ),
            "3.0.2"
        );
        assert_eq!(text(CL_DEVICE_VENDOR_ID, &[1, 0xAB], 8), "<01 ab>");
    }
}
