//! Protobuf, read in place.

use prost::encoding::{WireType, decode_key, decode_varint};

use super::schema::number::{ARRAY, INT, ITEMS, KEY, PAIRS, STRING, VALUE};

/// The bytes of one message. Only [`Message::entries`] tells of damage; the other calls stop at it.
#[derive(Clone, Copy, Default)]
pub struct Message<'a>(pub &'a [u8]);

#[derive(Clone, Copy)]
pub enum Entry<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

fn take_entry<'a>(rest: &mut &'a [u8]) -> Option<(u32, Entry<'a>)> {
    let (number, wire_type) = decode_key(rest).ok()?;
    let entry = match wire_type {
        WireType::Varint => Entry::Number(decode_varint(rest).ok()?),
        WireType::SixtyFourBit => Entry::Number(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
        WireType::ThirtyTwoBit => {
            Entry::Number(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?).into())
        }
        WireType::LengthDelimited => {
            let length = decode_varint(rest).ok()?.try_into().ok()?;
            Entry::Bytes(rest.split_off(..length)?)
        }
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some((number, entry))
}

impl<'a> Message<'a> {
    /// Each field's number and value. If the message is damaged, the last item is `None`.
    pub fn entries(self) -> impl Iterator<Item = Option<(u32, Entry<'a>)>> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let entry = (!rest.is_empty()).then(|| take_entry(&mut rest))?;
            rest = if entry.is_some() { rest } else { &[] };
            Some(entry)
        })
    }

    /// The items of a repeated field.
    pub fn all(self, field: u32) -> impl Iterator<Item = Message<'a>> {
        self.entries().filter_map(move |entry| match entry? {
            (number, Entry::Bytes(bytes)) if number == field => Some(Message(bytes)),
            _ => None,
        })
    }

    /// A message or a string, which is empty if it is absent.
    pub fn one(self, field: u32) -> Message<'a> {
        self.all(field).last().unwrap_or_default()
    }

    pub fn number(self, field: u32) -> Option<u64> {
        let numbers = self.entries().filter_map(|entry| match entry? {
            (number, Entry::Number(value)) if number == field => Some(value),
            _ => None,
        });
        numbers.last()
    }

    /// The keys and values of a list of attributes.
    pub fn attributes(self, field: u32) -> impl Iterator<Item = (&'a [u8], Value<'a>)> {
        self.all(field).map(|pair| (pair.one(KEY).0, Value(pair.one(VALUE))))
    }
}

/// An attribute's value.
#[derive(Clone, Copy)]
pub struct Value<'a>(Message<'a>);

impl<'a> Value<'a> {
    /// A string, which may not be UTF-8.
    pub fn raw_text(self) -> Option<&'a [u8]> {
        self.0.all(STRING).last().map(|text| text.0)
    }

    pub fn text(self) -> Option<&'a str> {
        str::from_utf8(self.raw_text()?).ok()
    }

    pub fn int(self) -> Option<i64> {
        self.0.number(INT).map(u64::cast_signed)
    }

    /// The items, if it is an array.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        self.0.one(ARRAY).all(ITEMS).map(Value)
    }

    /// The members, if it is a map.
    pub fn members(self) -> impl Iterator<Item = (&'a [u8], Value<'a>)> {
        self.0.one(PAIRS).attributes(ITEMS)
    }
}
