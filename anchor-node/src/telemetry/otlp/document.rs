//! A span's *document*: the bytes that its event commits to. It is one line of OTLP/JSON, a request for
//! that span alone, in a spelling that the encoding and the batching do not change. Commitments are for
//! good, so these bytes must never change; `docs/opentelemetry.md` specifies them.

use std::io::{self, Write};

use base64::{display::Base64Display, prelude::BASE64_STANDARD};
use peaklog_prover::{Json, json::MAX_BYTES};

use super::{
    schema::{Field, MAX_DEPTH, Role, SPAN, Shape, Type},
    wire::{Entry, Message},
};

#[derive(Clone, Copy, Debug)]
pub enum Flaw {
    Unreadable,
    TooDeep,
    TooLarge,
}

impl From<io::Error> for Flaw {
    fn from(_: io::Error) -> Self {
        Self::TooLarge
    }
}

/// A document being written. Cutting it back lets the spans of a scope share their start.
#[derive(Default)]
pub struct Document(pub Vec<u8>);

impl Write for Document {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Document {
    /// Writes a message up to the first item of its last field, which is a list.
    pub fn open(&mut self, message: Message, shape: &Shape) -> Result<(), Flaw> {
        let (Field(list, ..), before) = shape.fields.split_last().ok_or(Flaw::Unreadable)?;
        self.write_all(b"{")?;
        self.members(message, before, false, 0)?;
        self.name(list)?;
        Ok(self.write_all(b"[")?)
    }

    /// Writes the span, and closes its scope, its resource and the request.
    pub fn close(&mut self, span: Message) -> Result<&str, Flaw> {
        self.message(span, &SPAN, 2)?;
        self.write_all(b"]}]}]}\n")?;
        str::from_utf8(&self.0).map_err(|_| Flaw::Unreadable)
    }

    fn message(&mut self, message: Message, shape: &Shape, depth: usize) -> Result<(), Flaw> {
        if depth >= MAX_DEPTH {
            return Err(Flaw::TooDeep);
        }
        self.write_all(b"{")?;
        self.members(message, shape.fields, shape.role == Role::Choice, depth + 1)?;
        Ok(self.write_all(b"}")?)
    }

    fn members(
        &mut self,
        message: Message,
        fields: &[Field],
        keep_empty: bool,
        depth: usize,
    ) -> Result<(), Flaw> {
        // No message has a field above 16.
        let mut last = [None; 17];
        for entry in message.entries() {
            let (number, entry) = entry.ok_or(Flaw::Unreadable)?;
            last.get_mut(number as usize).into_iter().for_each(|place| *place = Some(entry));
        }
        for Field(name, number, of) in fields {
            let entry = match last[*number as usize] {
                None => continue,
                Some(Entry::Number(0)) if !keep_empty => continue,
                Some(Entry::Bytes([])) if !keep_empty && !matches!(of, Type::Many(_) | Type::Texts) => {
                    continue;
                }
                Some(entry) => entry,
            };
            let before = self.0.len();
            self.name(name)?;
            let start = self.0.len();
            match (of, entry) {
                (Type::One(shape), Entry::Bytes(bytes)) => self.message(Message(bytes), shape, depth)?,
                (Type::Many(_) | Type::Texts, Entry::Bytes(_)) => self.list(message, *number, of, depth)?,
                _ => self.scalar(of, entry)?,
            }
            if !keep_empty && self.0[start..] == *b"{}" {
                self.0.truncate(before);
            }
        }
        Ok(())
    }

    fn list(&mut self, message: Message, number: u32, of: &Type, depth: usize) -> Result<(), Flaw> {
        for (at, item) in message.all(number).enumerate() {
            self.write_all(if at == 0 { b"[" } else { b"," })?;
            match of {
                Type::Many(shape) => self.message(item, shape, depth)?,
                _ => self.scalar(&Type::Text, Entry::Bytes(item.0))?,
            }
        }
        Ok(self.write_all(b"]")?)
    }

    fn name(&mut self, name: &str) -> io::Result<()> {
        let comma = if self.0.ends_with(b"{") { "" } else { "," };
        write!(self, "{comma}\"{name}\":")
    }

    fn scalar(&mut self, of: &Type, entry: Entry) -> Result<(), Flaw> {
        let base64 = |bytes| Base64Display::new(bytes, &BASE64_STANDARD);
        Ok(match (of, entry) {
            (Type::Text, Entry::Bytes(bytes)) => match str::from_utf8(bytes) {
                Ok(text) => serde_json::to_writer(self, text).map_err(io::Error::from),
                Err(_) => write!(self, r#"{{"base64":"{}"}}"#, base64(bytes)),
            },
            (Type::Id, Entry::Bytes(bytes)) => write!(self, "\"{}\"", alloy::hex::encode(bytes)),
            (Type::Bytes, Entry::Bytes(bytes)) => write!(self, "\"{}\"", base64(bytes)),
            (Type::Bool, Entry::Number(number)) => write!(self, "{}", number != 0),
            (Type::Count | Type::Flags, Entry::Number(number)) => write!(self, "{}", number as u32),
            (Type::Time, Entry::Number(number)) => write!(self, "\"{number}\""),
            (Type::Int, Entry::Number(number)) => write!(self, "\"{}\"", number.cast_signed()),
            (Type::Double, Entry::Number(bits)) => match f64::from_bits(bits) {
                double if double.is_nan() => self.write_all(b"\"NaN\""),
                f64::INFINITY => self.write_all(b"\"Infinity\""),
                f64::NEG_INFINITY => self.write_all(b"\"-Infinity\""),
                double => write!(self, "{}", Json::of(&double).map_err(|_| Flaw::Unreadable)?),
            },
            _ => return Err(Flaw::Unreadable),
        }?)
    }
}
