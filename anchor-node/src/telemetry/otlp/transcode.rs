//! OTLP/JSON to protobuf, so that all that follows has one encoding to read.

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use prost::encoding::{WireType, encode_key, encode_varint};
use serde::de::IgnoredAny;

use super::{
    MAX_SPANS,
    reader::Reader,
    schema::{Field, MAX_DEPTH, REQUEST, Role, Shape, Type, number},
    too_deep, too_many,
};
use crate::{Result, api::extract::bad_request};

/// Stands for a span, scope or resource that could not be read. It is no valid message.
const UNREADABLE: u8 = 0;

pub struct Transcoded {
    pub protobuf: Vec<u8>,
    /// Why the first unreadable part was.
    pub flaw: Option<String>,
}

struct Transcoder {
    done: Transcoded,
    parts: usize,
    /// What the reader was looking at when it stopped.
    field: &'static str,
    too_deep: bool,
}

pub fn to_protobuf(text: &[u8]) -> Result<Transcoded> {
    let done = Transcoded { protobuf: Vec::new(), flaw: None };
    let mut transcoder = Transcoder { done, parts: 0, field: "the request", too_deep: false };
    let mut reader = Reader::new(text);
    let is_read = transcoder.members(&mut reader, &REQUEST, 0).is_some() && reader.peek().is_none();
    if transcoder.parts > 3 * MAX_SPANS {
        return Err(too_many());
    }
    if is_read {
        return Ok(transcoder.done);
    }
    let syntax = serde_json::from_slice::<IgnoredAny>(text).err();
    let why = syntax.map_or_else(|| transcoder.why(reader), |error| error.to_string());
    Err(bad_request(format_args!("this is not OTLP/JSON: {why}")))
}

impl Transcoder {
    /// It quotes nothing, since any text may be content.
    fn why(&self, reader: Reader) -> String {
        if self.too_deep {
            too_deep()
        } else {
            format!("{} cannot be read, near byte {}", self.field, reader.at)
        }
    }

    fn members(&mut self, reader: &mut Reader, shape: &Shape, depth: usize) -> Option<()> {
        self.too_deep = depth > MAX_DEPTH;
        if self.too_deep {
            return None;
        }
        reader.object(|reader, name| {
            let Some(Field(name, number, of)) = shape.fields.iter().find(|field| field.0.as_bytes() == name)
            else {
                return reader.skip();
            };
            let outer = std::mem::replace(&mut self.field, name);
            match of {
                Type::One(shape) => self.message(reader, *number, shape, depth),
                Type::Many(shape) => reader.array(|reader| self.message(reader, *number, shape, depth)),
                Type::Texts => reader.array(|reader| scalar(&mut self.done.protobuf, reader, *number, of)),
                _ => scalar(&mut self.done.protobuf, reader, *number, of),
            }?;
            self.field = outer;
            Some(())
        })
    }

    fn message(&mut self, reader: &mut Reader, number: u32, shape: &Shape, depth: usize) -> Option<()> {
        self.parts += usize::from(shape.role == Role::Part);
        if self.parts > 3 * MAX_SPANS {
            return None;
        }
        encode_key(number, WireType::LengthDelimited, &mut self.done.protobuf);
        // The length is not known yet, so it gets a varint of four bytes, however small it turns out.
        self.done.protobuf.extend([0; 4]);
        let (start, mut again, field) = (self.done.protobuf.len(), *reader, self.field);
        if self.members(reader, shape, depth + 1).is_none() {
            (shape.role == Role::Part).then(|| again.skip())??;
            if self.done.flaw.is_none() {
                self.done.flaw = Some(self.why(*reader));
            }
            (*reader, self.field, self.too_deep) = (again, field, false);
            self.done.protobuf.truncate(start);
            self.done.protobuf.push(UNREADABLE);
        }
        let length = self.done.protobuf.len() - start;
        let varint =
            [0, 7, 14, 21].map(|shift| (length >> shift) as u8 & 0x7f | if shift < 21 { 0x80 } else { 0 });
        self.done.protobuf[start - 4..start].copy_from_slice(&varint);
        (length < 1 << 28).then_some(())
    }
}

fn scalar(out: &mut Vec<u8>, reader: &mut Reader, number: u32, of: &Type) -> Option<()> {
    let mut put = |number, wire_type, varint: Option<u64>, bytes: &[u8]| {
        encode_key(number, wire_type, out);
        varint.into_iter().for_each(|varint| encode_varint(varint, out));
        out.extend_from_slice(bytes);
        Some(())
    };
    if let Type::Text | Type::Texts | Type::Id | Type::Bytes = of {
        let text = reader.string()?;
        let bytes = match of {
            Type::Id => alloy::hex::decode(&text).ok()?.into(),
            Type::Bytes => base64(&text)?.into(),
            _ => text,
        };
        return put(number, WireType::LengthDelimited, Some(bytes.len() as u64), &bytes);
    }
    let literal = reader.literal()?;
    let int = whole::<i64>(literal).filter(|_| matches!(of, Type::Int));
    match (of, int) {
        (_, Some(int)) => put(number, WireType::Varint, Some(int.cast_unsigned()), &[]),
        (Type::Bool, _) => put(number, WireType::Varint, Some(literal.parse::<bool>().ok()?.into()), &[]),
        (Type::Count, _) => put(number, WireType::Varint, Some(whole::<u32>(literal)?.into()), &[]),
        (Type::Flags, _) => put(number, WireType::ThirtyTwoBit, None, &whole::<u32>(literal)?.to_le_bytes()),
        (Type::Time, _) => put(number, WireType::SixtyFourBit, None, &whole::<u64>(literal)?.to_le_bytes()),
        // The Node SDK calls 1e21 an integer in JSON, and a double in protobuf.
        _ => put(number::DOUBLE, WireType::SixtyFourBit, None, &literal.parse::<f64>().ok()?.to_le_bytes()),
    }
}

/// A whole number, which may be written as `1e3`.
fn whole<T: TryFrom<i128>>(literal: &str) -> Option<T> {
    let float =
        || literal.parse::<f64>().ok().filter(|float| float.fract() == 0.0).map(|float| float as i128);
    literal.parse().ok().or_else(float)?.try_into().ok()
}

/// Protobuf's JSON allows either alphabet, with or without padding.
fn base64(text: &[u8]) -> Option<Vec<u8>> {
    let standard = text.iter().filter(|&&byte| byte != b'=').map(|&byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        byte => byte,
    });
    BASE64_STANDARD_NO_PAD.decode(standard.collect::<Vec<_>>()).ok()
}
