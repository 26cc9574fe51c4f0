//! Converts OTLP/JSON to protobuf, so that the rest of the code has only one encoding to read.
//!
//! It also takes protobuf's own JSON form, which general tools write. That has ids in base64 and enums by
//! name, and may have the names of fields in snake case.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use prost::encoding::{WireType, encode_key, encode_varint};
use serde::de::IgnoredAny;

use super::{
    MAX_SPANS,
    json_reader::JsonReader,
    schema::{Field, FieldType, LOGS_REQUEST, MAX_DEPTH, MessageType, REQUEST, Role, number},
    too_deep, too_many,
};
use crate::{Result, error::bad_request};

/// The most spans, scopes and resources in a request, counted together.
const MAX_ISOLATED_MESSAGES: usize = 3 * MAX_SPANS;

/// This byte is written in place of a span, scope or resource that could not be read. It is not a valid
/// message, so the spans that depend on it are rejected later.
const UNREADABLE: u8 = 0;

/// A request that was converted to protobuf.
pub struct Transcoded {
    pub protobuf: Vec<u8>,
    /// Why the first unreadable span, scope or resource could not be read.
    pub first_problem: Option<String>,
}

struct Transcoder {
    protobuf: Vec<u8>,
    first_problem: Option<String>,
    isolated_messages: usize,
    /// The name of the field that is being read, for error messages.
    current_field: &'static str,
    /// Whether reading stopped at the limit on nesting.
    is_too_deep: bool,
}

/// Converts a whole request of spans.
pub fn to_protobuf(json: &[u8]) -> Result<Transcoded> {
    convert(json, &REQUEST)
}

/// Converts a whole request of log records.
pub fn logs_to_protobuf(json: &[u8]) -> Result<Transcoded> {
    convert(json, &LOGS_REQUEST)
}

/// Whether a request holds log records and not spans.
pub fn holds_log_records(json: &[u8]) -> bool {
    let mut reader = JsonReader::new(without_byte_order_mark(json));
    let mut has_logs = false;
    // Stopping at the list spares a pass over all of it.
    reader.object(|reader, name| {
        has_logs = find_field(&LOGS_REQUEST, name).is_some();
        if has_logs || find_field(&REQUEST, name).is_some() { None } else { reader.skip() }
    });
    has_logs
}

fn without_byte_order_mark(json: &[u8]) -> &[u8] {
    json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json)
}

/// The field with this name, in camel case or in snake case.
fn find_field(message_type: &MessageType, name: &[u8]) -> Option<&'static Field> {
    let is_snake_case = name.contains(&b'_');
    message_type.fields.iter().find(|field| {
        if !is_snake_case {
            return field.name.as_bytes() == name;
        }
        let letters = name.iter().copied().filter(|&byte| byte != b'_');
        letters.eq(field.name.bytes().map(|byte| byte.to_ascii_lowercase()))
    })
}

fn convert(json: &[u8], request_type: &MessageType) -> Result<Transcoded> {
    let json = without_byte_order_mark(json);
    let mut transcoder = Transcoder {
        protobuf: Vec::new(),
        first_problem: None,
        isolated_messages: 0,
        current_field: "the request",
        is_too_deep: false,
    };
    let mut reader = JsonReader::new(json);
    let is_read = transcoder.copy_members(&mut reader, request_type, 0).is_some() && reader.peek().is_none();
    if transcoder.isolated_messages > MAX_ISOLATED_MESSAGES {
        return Err(too_many());
    }
    if is_read {
        return Ok(Transcoded { protobuf: transcoder.protobuf, first_problem: transcoder.first_problem });
    }
    let problem = match serde_json::from_slice::<IgnoredAny>(json) {
        Err(syntax_error) => syntax_error.to_string(),
        Ok(_) => transcoder.describe_problem(&reader),
    };
    Err(bad_request(format_args!("this is not OTLP/JSON: {problem}")))
}

/// Each `copy_` method reads one JSON value and appends its protobuf. It returns `None` if it cannot.
impl Transcoder {
    /// Says why reading stopped. It quotes nothing from the request, because any text there may be private.
    fn describe_problem(&self, reader: &JsonReader) -> String {
        if self.is_too_deep {
            too_deep()
        } else {
            format!("{} cannot be read, near byte {}", self.current_field, reader.offset)
        }
    }

    fn copy_members(&mut self, reader: &mut JsonReader, parent: &MessageType, depth: usize) -> Option<()> {
        self.is_too_deep = depth > MAX_DEPTH;
        if self.is_too_deep {
            return None;
        }
        reader.object(|reader, name| {
            match find_field(parent, name) {
                Some(field) => self.copy_field(reader, field, depth),
                // OTLP requires a receiver to ignore fields that it does not know.
                None => reader.skip(),
            }
        })
    }

    fn copy_field(&mut self, reader: &mut JsonReader, field: &Field, depth: usize) -> Option<()> {
        let outer_field = std::mem::replace(&mut self.current_field, field.name);
        match field.kind {
            FieldType::Nested(nested) => self.copy_message(reader, field.number, nested, depth)?,
            FieldType::List(item) => {
                reader.array(|reader| self.copy_message(reader, field.number, item, depth))?;
            }
            FieldType::TextList => reader.array(|reader| self.copy_scalar(reader, field))?,
            _ => self.copy_scalar(reader, field)?,
        }
        self.current_field = outer_field;
        Some(())
    }

    fn copy_message(
        &mut self,
        reader: &mut JsonReader,
        number: u32,
        message_type: &MessageType,
        depth: usize,
    ) -> Option<()> {
        let is_isolated = message_type.role == Role::Isolated;
        self.isolated_messages += usize::from(is_isolated);
        if self.isolated_messages > MAX_ISOLATED_MESSAGES {
            return None;
        }
        encode_key(number, WireType::LengthDelimited, &mut self.protobuf);
        // The message's length comes first but is not known yet, so four bytes are kept for it.
        self.protobuf.extend([0; 4]);
        let start = self.protobuf.len();
        let mut from_start = *reader;
        let outer_field = self.current_field;

        if self.copy_members(reader, message_type, depth + 1).is_none() {
            if !is_isolated {
                return None;
            }
            // Skip the whole message, and carry on with the rest of the request.
            from_start.skip()?;
            if self.first_problem.is_none() {
                self.first_problem = Some(self.describe_problem(reader));
            }
            *reader = from_start;
            self.current_field = outer_field;
            self.is_too_deep = false;
            self.protobuf.truncate(start);
            self.protobuf.push(UNREADABLE);
        }
        let length = four_byte_varint(self.protobuf.len() - start)?;
        self.protobuf[start - 4..start].copy_from_slice(&length);
        Some(())
    }

    fn copy_scalar(&mut self, reader: &mut JsonReader, field: &Field) -> Option<()> {
        let number = field.number;
        match field.kind {
            FieldType::Text | FieldType::TextList => self.put_bytes(number, &reader.string()?),
            FieldType::Id => self.put_bytes(number, &decode_id(&reader.string()?)?),
            FieldType::Bytes => self.put_bytes(number, &decode_base64(&reader.string()?)?),
            FieldType::Bool => self.put_varint(number, reader.literal()?.parse::<bool>().ok()?.into()),
            FieldType::Uint32 => self.put_varint(number, whole_number::<u32>(reader.literal()?)?.into()),
            FieldType::Enum(names) => {
                let literal = reader.literal()?;
                let by_name = names.iter().position(|name| *name == literal).map(|value| value as u32);
                self.put_varint(number, by_name.or_else(|| whole_number(literal))?.into());
            }
            FieldType::Fixed32 => self.put_fixed32(number, whole_number(reader.literal()?)?),
            FieldType::Fixed64 => self.put_fixed64(number, whole_number(reader.literal()?)?),
            FieldType::Double => self.put_double(reader.literal()?)?,
            FieldType::Int64 => {
                let literal = reader.literal()?;
                match whole_number::<i64>(literal) {
                    Some(int) => self.put_varint(number, int.cast_unsigned()),
                    // The Node SDK sends 1e21 as an integer in JSON, but as a double in protobuf.
                    None => self.put_double(literal)?,
                }
            }
            FieldType::Nested(_) | FieldType::List(_) => return None,
        }
        Some(())
    }

    fn put_bytes(&mut self, number: u32, bytes: &[u8]) {
        encode_key(number, WireType::LengthDelimited, &mut self.protobuf);
        encode_varint(bytes.len() as u64, &mut self.protobuf);
        self.protobuf.extend_from_slice(bytes);
    }

    fn put_varint(&mut self, number: u32, value: u64) {
        encode_key(number, WireType::Varint, &mut self.protobuf);
        encode_varint(value, &mut self.protobuf);
    }

    fn put_fixed32(&mut self, number: u32, value: u32) {
        encode_key(number, WireType::ThirtyTwoBit, &mut self.protobuf);
        self.protobuf.extend(value.to_le_bytes());
    }

    fn put_fixed64(&mut self, number: u32, value: u64) {
        encode_key(number, WireType::SixtyFourBit, &mut self.protobuf);
        self.protobuf.extend(value.to_le_bytes());
    }

    /// Writes the `doubleValue` of an attribute, which is the only double in the schema.
    fn put_double(&mut self, literal: &str) -> Option<()> {
        self.put_fixed64(number::DOUBLE, literal.parse::<f64>().ok()?.to_bits());
        Some(())
    }
}

/// Encodes `value` as a varint that is padded to four bytes, which protobuf allows.
fn four_byte_varint(value: usize) -> Option<[u8; 4]> {
    const CONTINUES: u8 = 0x80;
    let seven_bits = |shift: u32| (value >> shift) as u8 & 0x7f;
    let bytes =
        [seven_bits(0) | CONTINUES, seven_bits(7) | CONTINUES, seven_bits(14) | CONTINUES, seven_bits(21)];
    (value < 1 << 28).then_some(bytes)
}

/// Parses a whole number, which may be written with an exponent, as in `1e3`.
fn whole_number<T: TryFrom<i128>>(literal: &str) -> Option<T> {
    let number = match literal.parse::<i128>() {
        Ok(number) => number,
        Err(_) => literal.parse::<f64>().ok().filter(|float| float.fract() == 0.0)? as i128,
    };
    number.try_into().ok()
}

/// Decodes an id from hex or base64. The base64 of 8 or 16 bytes never has the length of their hex.
fn decode_id(text: &[u8]) -> Option<Vec<u8>> {
    let from_base64 = decode_base64(text).filter(|id| matches!(id.len(), 8 | 16));
    from_base64.or_else(|| alloy::hex::decode(text).ok())
}

/// Decodes base64 in either alphabet, with or without padding, as protobuf's JSON form allows.
fn decode_base64(text: &[u8]) -> Option<Vec<u8>> {
    let standard = text.iter().filter(|&&byte| byte != b'=').map(|&byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        byte => byte,
    });
    BASE64_STANDARD_NO_PAD.decode(standard.collect::<Vec<_>>()).ok()
}
