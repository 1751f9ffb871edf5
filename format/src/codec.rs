//! Records as bytes: bincode's standard encoding, and the only module that knows it.
//!
//! The commonest values are written and read by hand, as that is most of the cost of a call.
//! A test holds those bytes to what serde gives.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Handle, Result, Value, limits};

/// The first number of each record in a stream. A call's entry is `ENTER` plus its function.
pub(crate) mod record_tag {
    pub const LEAVE: u64 = 0;
    pub const NOTE: u64 = 1;
    pub const THREAD: u64 = 2;
    pub const ENTER: u64 = 3;
}

/// The positions of [`Value`]'s variants.
mod value_tag {
    pub const NULL: u8 = 0;
    pub const OPAQUE: u8 = 1;
    pub const INT: u8 = 2;
    pub const HANDLE: u8 = 3;
    pub const BYTES: u8 = 4;
    pub const LIST: u8 = 5;
}

/// Smaller numbers take one byte. This and the next two bytes announce 2, 4 and 8 more.
const WIDE: u8 = 251;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("records hold only plain data")
}

/// Decodes a whole message. The limit stops a forged length from being allocated.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Decoder::new(bytes).item()
}

/// Writes into a buffer, and goes on counting when that is full.
pub struct Encoder<'a> {
    buffer: &'a mut [u8],
    position: usize,
}

impl<'a> Encoder<'a> {
    #[inline(always)]
    pub(crate) fn new(buffer: &'a mut [u8], position: usize) -> Self {
        Encoder { buffer, position }
    }

    #[inline(always)]
    pub(crate) fn position(&self) -> usize {
        self.position
    }

    #[inline(always)]
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        let end = self.position + bytes.len();
        if let Some(room) = self.buffer.get_mut(self.position..end) {
            room.copy_from_slice(bytes);
        }
        self.position = end;
    }

    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        if let Some(room) = self.buffer.get_mut(self.position) {
            *room = byte;
        }
        self.position += 1;
    }

    #[inline(always)]
    pub(crate) fn number(&mut self, number: u64) {
        if number < WIDE.into() {
            self.byte(number as u8);
        } else if let Ok(short) = u16::try_from(number) {
            self.byte(WIDE);
            self.raw(&short.to_le_bytes());
        } else if let Ok(word) = u32::try_from(number) {
            self.byte(WIDE + 1);
            self.raw(&word.to_le_bytes());
        } else {
            self.byte(WIDE + 2);
            self.raw(&number.to_le_bytes());
        }
    }

    #[inline(always)]
    pub(crate) fn status(&mut self, status: i32) {
        self.number((((status << 1) ^ (status >> 31)) as u32).into());
    }

    /// `Null` or `Opaque`.
    #[inline(always)]
    pub fn presence(&mut self, present: bool) {
        self.byte(if present {
            value_tag::OPAQUE
        } else {
            value_tag::NULL
        });
    }

    #[inline(always)]
    pub fn int(&mut self, number: u64) {
        self.byte(value_tag::INT);
        self.number(number);
    }

    #[inline(always)]
    pub fn handle(&mut self, handle: Handle) {
        self.byte(value_tag::HANDLE);
        self.number(handle.0);
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.byte(value_tag::BYTES);
        self.number(bytes.len() as u64);
        // A copy of known size is one move, where any other is a call.
        if let Ok(word) = <&[u8; 4]>::try_from(bytes) {
            self.raw(word);
        } else if let Ok(word) = <&[u8; 8]>::try_from(bytes) {
            self.raw(word);
        } else {
            self.raw(bytes);
        }
    }

    #[inline(always)]
    pub fn list(&mut self, count: usize, entry: impl Fn(usize) -> u64) {
        self.byte(value_tag::LIST);
        self.number(count as u64);
        for index in 0..count {
            self.number(entry(index));
        }
    }

    /// Any value. It allocates nothing.
    #[inline(always)]
    pub fn value(&mut self, value: &Value) {
        self.position = put(self.buffer, self.position, value);
    }
}

/// Takes the encoder's fields apart, so that they can stay in registers around it.
#[inline(never)]
fn put(buffer: &mut [u8], position: usize, value: &Value) -> usize {
    let room = buffer.get_mut(position..).unwrap_or_default();
    position
        + bincode::serde::encode_into_slice(value, room, bincode::config::standard())
            .unwrap_or_else(|_| encode(value).len())
}

pub(crate) struct Decoder<'a> {
    rest: &'a [u8],
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Decoder { rest: bytes }
    }

    pub fn item<T: DeserializeOwned>(&mut self) -> Result<T> {
        let config = bincode::config::standard().with_limit::<{ 16 * limits::CHUNK }>();
        let (item, length) =
            bincode::serde::decode_from_slice(self.rest, config).map_err(Error::damaged)?;
        self.rest = &self.rest[length..];
        Ok(item)
    }
}

#[cfg(feature = "read")]
impl Decoder<'_> {
    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Takes the next record's tag if it is that of a call's return.
    #[inline(always)]
    pub fn take_leave(&mut self) -> bool {
        let is_leave = self.rest.first() == Some(&(record_tag::LEAVE as u8));
        self.rest = &self.rest[usize::from(is_leave)..];
        is_leave
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        match self.rest {
            [small @ ..WIDE, rest @ ..] => {
                self.rest = rest;
                Ok((*small).into())
            }
            [WIDE, low, high, rest @ ..] => {
                self.rest = rest;
                Ok(u16::from_le_bytes([*low, *high]).into())
            }
            _ => self.item(),
        }
    }

    #[inline(always)]
    pub fn status(&mut self) -> Result<i32> {
        let zigzag = self.number()? as u32;
        Ok((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32))
    }

    /// Replaces `values` with the next `count`.
    #[inline(always)]
    pub fn values(&mut self, count: usize, values: &mut Vec<Value>) -> Result<()> {
        values.resize(count, Value::Null);
        for value in values {
            let whole = self.rest;
            self.rest = whole.get(1..).unwrap_or_default();
            match whole {
                [value_tag::NULL, ..] => *value = Value::Null,
                [value_tag::OPAQUE, ..] => *value = Value::Opaque,
                [value_tag::INT, ..] => *value = Value::Int(self.number()?),
                [value_tag::HANDLE, ..] => *value = Value::Handle(Handle(self.number()?)),
                [value_tag::BYTES, length @ ..=16, rest @ ..] if rest.len() >= 16 => {
                    let block = *rest.first_chunk().expect("checked by the guard");
                    *value = Value::Bytes(smallvec::SmallVec::from_buf_and_len(
                        block,
                        (*length).into(),
                    ));
                    self.rest = &rest[usize::from(*length)..];
                }
                _ => {
                    self.rest = whole;
                    *value = self.item()?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_short_cuts_agree_with_serde(bits: u64, shift in 0..64, status: i32, bytes in prop::collection::vec(any::<u8>(), 0..40)) {
            let number = bits >> shift;
            let values = [Value::Bytes(bytes[..].into()), Value::Null, Value::Opaque, Value::Int(number), Value::Handle(Handle(number)), Value::List([number, 7][..].into())];
            let mut buffer = [0; 128];
            let mut encoder = Encoder::new(&mut buffer, 0);
            encoder.status(status);
            encoder.bytes(&bytes);
            encoder.presence(false);
            encoder.presence(true);
            encoder.int(number);
            encoder.handle(Handle(number));
            encoder.list(2, |index| [number, 7][index]);
            let length = encoder.position();
            prop_assert_eq!(&buffer[..length], encode(&(status, &values)));

            let mut decoder = Decoder::new(&buffer[..length]);
            let mut decoded = Vec::new();
            prop_assert_eq!(decoder.status().unwrap(), status);
            decoder.values(values.len(), &mut decoded).unwrap();
            prop_assert_eq!(decoded, values);
        }
    }
}
