//! Reads protobuf messages in place, without copying them or building a tree.

use prost::encoding::{WireType, decode_key, decode_varint};

use super::schema::number::{ARRAY, BOOL, BYTES, DOUBLE, INT, ITEMS, KEY, MAP, STRING, VALUE};

/// The encoded bytes of one message.
///
/// Only [`Message::fields`] reports damage. The other methods read up to the damage and then stop.
#[derive(Clone, Copy, Default)]
pub struct Message<'a>(pub &'a [u8]);

/// A field's value as protobuf encodes it.
#[derive(Clone, Copy)]
pub enum WireValue<'a> {
    /// A varint or a fixed-width number.
    Number(u64),
    /// A string, a byte string or a nested message.
    Bytes(&'a [u8]),
}

/// Takes one field from the front of `rest`. Returns `None` if the bytes are not a field.
fn take_field<'a>(rest: &mut &'a [u8]) -> Option<(u32, WireValue<'a>)> {
    let (number, wire_type) = decode_key(rest).ok()?;
    let value = match wire_type {
        WireType::Varint => WireValue::Number(decode_varint(rest).ok()?),
        WireType::SixtyFourBit => {
            let bytes = rest.split_off(..8)?.try_into().ok()?;
            WireValue::Number(u64::from_le_bytes(bytes))
        }
        WireType::ThirtyTwoBit => {
            let bytes = rest.split_off(..4)?.try_into().ok()?;
            WireValue::Number(u32::from_le_bytes(bytes).into())
        }
        WireType::LengthDelimited => {
            let length = decode_varint(rest).ok()?.try_into().ok()?;
            WireValue::Bytes(rest.split_off(..length)?)
        }
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some((number, value))
}

impl<'a> Message<'a> {
    /// Each field's number and value. If the message is damaged, the last item is `None`.
    pub fn fields(self) -> impl Iterator<Item = Option<(u32, WireValue<'a>)>> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let field = take_field(&mut rest);
            if field.is_none() {
                rest = &[];
            }
            Some(field)
        })
    }

    /// The items of a repeated field of messages or strings.
    pub fn repeated(self, wanted: u32) -> impl Iterator<Item = Message<'a>> {
        self.fields().filter_map(move |field| match field? {
            (number, WireValue::Bytes(bytes)) if number == wanted => Some(Message(bytes)),
            _ => None,
        })
    }

    /// A nested message, which is empty if the field is absent. If the field repeats, the last one counts.
    pub fn message(self, wanted: u32) -> Message<'a> {
        self.repeated(wanted).last().unwrap_or_default()
    }

    /// A string or byte string, which is empty if the field is absent.
    pub fn bytes(self, wanted: u32) -> &'a [u8] {
        self.message(wanted).0
    }

    /// A numeric field.
    pub fn number(self, wanted: u32) -> Option<u64> {
        let numbers = self.fields().filter_map(|field| match field? {
            (number, WireValue::Number(value)) if number == wanted => Some(value),
            _ => None,
        });
        numbers.last()
    }

    /// The keys and values in a field that is a list of attributes.
    pub fn attributes(self, wanted: u32) -> impl Iterator<Item = (&'a [u8], AnyValue<'a>)> {
        self.repeated(wanted).map(|pair| (pair.bytes(KEY), AnyValue(pair.message(VALUE))))
    }
}

/// OTLP's `AnyValue`, which is the value of an attribute.
#[derive(Clone, Copy)]
pub struct AnyValue<'a>(pub Message<'a>);

impl<'a> AnyValue<'a> {
    /// The bytes of a string, which may not be valid UTF-8.
    pub fn raw_text(self) -> Option<&'a [u8]> {
        self.0.repeated(STRING).last().map(|text| text.0)
    }

    /// A string that is valid UTF-8.
    pub fn text(self) -> Option<&'a str> {
        str::from_utf8(self.raw_text()?).ok()
    }

    /// An integer.
    pub fn int(self) -> Option<i64> {
        self.0.number(INT).map(u64::cast_signed)
    }

    pub fn boolean(self) -> Option<bool> {
        self.0.number(BOOL).map(|number| number != 0)
    }

    pub fn double(self) -> Option<f64> {
        self.0.number(DOUBLE).map(f64::from_bits)
    }

    /// A byte string.
    pub fn bytes(self) -> Option<&'a [u8]> {
        self.0.repeated(BYTES).last().map(|bytes| bytes.0)
    }

    pub fn is_array(self) -> bool {
        self.0.repeated(ARRAY).next().is_some()
    }

    pub fn is_map(self) -> bool {
        self.0.repeated(MAP).next().is_some()
    }

    /// The items of an array. Any other value has none.
    pub fn items(self) -> impl Iterator<Item = AnyValue<'a>> {
        self.0.message(ARRAY).repeated(ITEMS).map(AnyValue)
    }

    /// The members of a map. Any other value has none.
    pub fn members(self) -> impl Iterator<Item = (&'a [u8], AnyValue<'a>)> {
        self.0.message(MAP).attributes(ITEMS)
    }
}
