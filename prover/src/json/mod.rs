//! The one JSON value that is ever hashed, its strict reader, and RFC 8785.
//!
//! A general reader keeps the last of two equal keys and rounds big integers, so that two documents
//! share a hash. This one refuses both.

mod parse;
mod shape;
mod stream;

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;

pub(crate) use shape::{Shape, deserialize_by_shape, later_than_us};
pub use stream::{Document, Documents};

use crate::{Algorithm, Code, Fault, Hash};

/// The most bytes in one JSON document.
pub const MAX_BYTES: usize = 64 << 20;

/// The most levels in a document or an event's body.
pub const MAX_DEPTH: usize = 100;

/// The most levels in a receipt or a line of a run file, which wrap an event's body.
pub(crate) const MAX_FILE_DEPTH: usize = MAX_DEPTH + 4;

/// The largest whole number that every JSON reader keeps exactly.
pub const MAX_COUNT: u64 = (1 << 53) - 1;

/// A JSON value with exactly one canonical form.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json {
    /// `null`
    #[default]
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    String(Box<str>),
    /// An array.
    Array(Vec<Json>),
    /// An object.
    Object(Object),
}

/// A finite double.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number(f64);

/// An object's members, each name once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object(Vec<(Box<str>, Json)>);

impl Json {
    /// Reads one document as an editor may have saved it: UTF-8, or whatever its byte order mark says.
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        parse_file(bytes, MAX_BYTES, MAX_DEPTH)
    }

    /// The JSON of a Rust value, under the same refusals as [`Json::parse`].
    pub fn of(value: &impl Serialize) -> Result<Self, Fault> {
        let text =
            serde_json::to_string(value).map_err(|error| Code::Malformed.because(error.to_string()))?;
        Self::parse_text(&text)
    }

    pub(crate) fn parse_text(text: &str) -> Result<Self, Fault> {
        parse::parse(text, MAX_FILE_DEPTH, 1, 0)
    }

    /// The canonical form, by RFC 8785.
    pub fn canonical(&self) -> String {
        canonical(self)
    }

    /// BLAKE3 of the canonical form.
    pub fn digest(&self) -> Hash {
        Algorithm::Blake3.hash(&[self.canonical().as_bytes()])
    }

    /// A member of an object. `null` counts as absent.
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.as_object()?.get(name).filter(|value| **value != Self::Null)
    }

    /// A member of an object, if it is a string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The string, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The number, if this is a whole one from 0 to [`MAX_COUNT`].
    pub fn as_count(&self) -> Option<u64> {
        let Self::Number(Number(number)) = *self else { return None };
        (number.fract() == 0.0 && (0.0..=MAX_COUNT as f64).contains(&number)).then_some(number as u64)
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// The members, if this is an object.
    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    /// How many levels of arrays and objects this holds.
    pub fn depth(&self) -> usize {
        match self {
            Self::Array(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Self::Object(members) => 1 + members.iter().map(|(_, value)| value.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }
}

impl Object {
    /// The member of this name.
    pub fn get(&self, name: &str) -> Option<&Json> {
        self.position(name).ok().map(|at| &self.0[at].1)
    }

    /// Sets a member, replacing any of the same name.
    pub fn insert(&mut self, name: &str, value: impl Into<Json>) {
        match self.position(name) {
            Ok(at) => self.0[at].1 = value.into(),
            Err(at) => self.0.insert(at, (name.into(), value.into())),
        }
    }

    /// Takes a member out.
    pub fn remove(&mut self, name: &str) -> Option<Json> {
        self.position(name).ok().map(|at| self.0.remove(at).1)
    }

    /// The members, by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Json)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| (**other).cmp(name))
    }
}

/// The one call of the canonicaliser. `value` is made of [`Json`], strings, hex and counts.
pub(crate) fn canonical(value: &impl Serialize) -> String {
    serde_json_canonicalizer::to_string(value).expect("numbers are finite and keys are strings")
}

pub(crate) fn parse_file(bytes: &[u8], max_bytes: usize, max_depth: usize) -> Result<Json, Fault> {
    // UTF-16 takes at most twice the bytes of UTF-8.
    if bytes.len() > 2 * max_bytes + 2 {
        return Err(too_large(max_bytes));
    }
    let (text, encoding, damaged) = encoding_rs::UTF_8.decode(bytes);
    if damaged {
        return Err(not_text(encoding));
    }
    if text.len() > max_bytes {
        return Err(too_large(max_bytes));
    }
    parse::parse(&text, max_depth, 1, 0)
}

fn too_large(max_bytes: usize) -> Fault {
    Code::Malformed.because(format!("the JSON is larger than the limit of {} MiB", max_bytes >> 20))
}

fn not_text(encoding: &'static encoding_rs::Encoding) -> Fault {
    Code::Malformed.because(format!("the text is not valid {}; save it as UTF-8", encoding.name()))
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<Hash> for Json {
    fn from(hash: Hash) -> Self {
        Self::String(hash.to_string().into())
    }
}

impl From<Object> for Json {
    fn from(members: Object) -> Self {
        Self::Object(members)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.canonical())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(Number(number)) if number.fract() == 0.0 && number.abs() <= MAX_COUNT as f64 => {
                serializer.serialize_i64(*number as i64)
            }
            Self::Number(Number(number)) => serializer.serialize_f64(*number),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(items),
            Self::Object(members) => serializer.collect_map(members.iter()),
        }
    }
}

/// Hands the raw text to the strict reader, so it works under `serde_json` only, and not inside a
/// flattened or untagged type.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse_text(Box::<RawValue>::deserialize(deserializer)?.get()).map_err(de::Error::custom)
    }
}
