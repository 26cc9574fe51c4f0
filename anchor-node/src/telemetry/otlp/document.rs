//! Writes a span's *document*, which is the bytes that the span's event commits to.
//!
//! A document is one line of OTLP/JSON: a request that holds that span alone. It is the same whichever
//! encoding and batch the span came in. A commitment must open years later, so these bytes must never
//! change. The manual's page on OpenTelemetry specifies them.

use std::io::{self, Write};

use base64::{display::Base64Display, prelude::BASE64_STANDARD};
use peaklog_prover::{Json, json::MAX_BYTES};

use super::{
    schema::{Field, FieldType, MAX_DEPTH, MessageType, Role, SPAN},
    wire::{Message, WireValue},
};

/// No message in the schema has a field with a higher number.
const MAX_FIELD_NUMBER: usize = 16;

/// Why a span has no document.
#[derive(Clone, Copy, Debug)]
pub enum DocumentError {
    Unreadable,
    TooDeep,
    TooLarge,
}

/// Writing to a [`Document`] fails only at its size limit.
impl From<io::Error> for DocumentError {
    fn from(_: io::Error) -> Self {
        Self::TooLarge
    }
}

/// A document that is being written.
///
/// The documents of one scope start with the same bytes. So the start is written once, and the document is
/// truncated back to it before each span.
#[derive(Default)]
pub struct Document {
    bytes: Vec<u8>,
}

impl Write for Document {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > MAX_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Document {
    /// How many bytes have been written.
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Keeps only the first `length` bytes.
    pub fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
    }

    /// Starts a message whose last field is a list. It writes the other fields, and opens the list.
    pub fn open(&mut self, message: Message, message_type: &MessageType) -> Result<(), DocumentError> {
        let (list, other_fields) = message_type.fields.split_last().ok_or(DocumentError::Unreadable)?;
        self.write_all(b"{")?;
        self.write_members(message, other_fields, &message_type.role, 0)?;
        self.write_name(list.name)?;
        Ok(self.write_all(b"[")?)
    }

    /// Writes the span, and closes its scope, its resource and the request. Returns the whole document.
    pub fn close(&mut self, span: Message) -> Result<&str, DocumentError> {
        self.write_message(span, &SPAN, 2)?;
        self.write_all(b"]}]}]}\n")?;
        str::from_utf8(&self.bytes).map_err(|_| DocumentError::Unreadable)
    }

    fn write_message(
        &mut self,
        message: Message,
        message_type: &MessageType,
        depth: usize,
    ) -> Result<(), DocumentError> {
        if depth >= MAX_DEPTH {
            return Err(DocumentError::TooDeep);
        }
        self.write_all(b"{")?;
        self.write_members(message, message_type.fields, &message_type.role, depth + 1)?;
        Ok(self.write_all(b"}")?)
    }

    fn write_members(
        &mut self,
        message: Message,
        fields: &[Field],
        role: &Role,
        depth: usize,
    ) -> Result<(), DocumentError> {
        // If a field that is not a list repeats, protobuf says that its last value counts.
        let mut last_values = [None; MAX_FIELD_NUMBER + 1];
        for field in message.fields() {
            let (number, value) = field.ok_or(DocumentError::Unreadable)?;
            if let Some(last) = last_values.get_mut(number as usize) {
                *last = Some(value);
            }
        }

        let omits_empty = *role != Role::OneOf;
        for field in fields {
            let Some(value) = last_values[field.number as usize] else { continue };
            let is_list = matches!(field.kind, FieldType::List(_) | FieldType::TextList);
            let is_empty = match value {
                WireValue::Number(number) => number == 0,
                WireValue::Bytes(bytes) => bytes.is_empty() && !is_list,
            };
            if is_empty && omits_empty {
                continue;
            }
            let member_start = self.len();
            self.write_name(field.name)?;
            let value_start = self.len();
            match (&field.kind, value) {
                (FieldType::Nested(nested), WireValue::Bytes(bytes)) => {
                    self.write_message(Message(bytes), nested, depth)?;
                }
                (_, WireValue::Bytes(_)) if is_list => self.write_list(message, field, depth)?,
                (kind, _) => self.write_scalar(kind, value)?,
            }
            // A nested message is empty too if all of its own fields were left out.
            if omits_empty && self.bytes[value_start..] == *b"{}" {
                self.truncate(member_start);
            }
        }
        Ok(())
    }

    /// Writes a list that has at least one item.
    fn write_list(&mut self, message: Message, field: &Field, depth: usize) -> Result<(), DocumentError> {
        for (index, item) in message.repeated(field.number).enumerate() {
            self.write_all(if index == 0 { b"[" } else { b"," })?;
            match field.kind {
                FieldType::List(item_type) => self.write_message(item, item_type, depth)?,
                _ => self.write_text(item.0)?,
            }
        }
        Ok(self.write_all(b"]")?)
    }

    fn write_name(&mut self, name: &str) -> io::Result<()> {
        let comma = if self.bytes.ends_with(b"{") { "" } else { "," };
        write!(self, "{comma}\"{name}\":")
    }

    fn write_scalar(&mut self, kind: &FieldType, value: WireValue) -> Result<(), DocumentError> {
        use WireValue::{Bytes, Number};
        match (kind, value) {
            (FieldType::Text, Bytes(bytes)) => self.write_text(bytes)?,
            (FieldType::Id, Bytes(bytes)) => write!(self, "\"{}\"", alloy::hex::encode(bytes))?,
            (FieldType::Bytes, Bytes(bytes)) => write!(self, "\"{}\"", base64(bytes))?,
            (FieldType::Bool, Number(number)) => write!(self, "{}", number != 0)?,
            (FieldType::Uint32 | FieldType::Enum(_) | FieldType::Fixed32, Number(number)) => {
                write!(self, "{}", number as u32)?
            }
            (FieldType::Fixed64, Number(number)) => write!(self, "\"{number}\"")?,
            (FieldType::Int64, Number(number)) => write!(self, "\"{}\"", number.cast_signed())?,
            (FieldType::Double, Number(bits)) => self.write_double(f64::from_bits(bits))?,
            _ => return Err(DocumentError::Unreadable),
        }
        Ok(())
    }

    /// Writes a string. One that is not UTF-8 becomes an object that holds its bytes in base64.
    fn write_text(&mut self, bytes: &[u8]) -> io::Result<()> {
        match str::from_utf8(bytes) {
            Ok(text) => serde_json::to_writer(self, text).map_err(io::Error::from),
            Err(_) => write!(self, r#"{{"base64":"{}"}}"#, base64(bytes)),
        }
    }

    fn write_double(&mut self, double: f64) -> Result<(), DocumentError> {
        match double {
            _ if double.is_nan() => self.write_all(b"\"NaN\"")?,
            f64::INFINITY => self.write_all(b"\"Infinity\"")?,
            f64::NEG_INFINITY => self.write_all(b"\"-Infinity\"")?,
            _ => write!(self, "{}", Json::of(&double).map_err(|_| DocumentError::Unreadable)?)?,
        }
        Ok(())
    }
}

fn base64(bytes: &[u8]) -> impl std::fmt::Display {
    Base64Display::new(bytes, &BASE64_STANDARD)
}
