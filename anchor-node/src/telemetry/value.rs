//! One view of a structured value, whether a sender wrote it in protobuf or as JSON inside a string.
//!
//! Nothing is copied or built until it is asked for. SDKs cut long strings short, so in damaged JSON all that
//! comes before the damage can still be read.

use std::{borrow::Cow, iter};

use base64::{Engine, prelude::BASE64_STANDARD};
use peaklog_prover::{
    Json,
    json::{MAX_DEPTH, Object},
};

use super::otlp::{json_reader::JsonReader, wire::AnyValue};

/// The most values that are built in memory at one time, to be hashed as canonical JSON.
pub(super) const MAX_BUILT_VALUES: usize = 500_000;

/// A string, a number, a list or a map.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Protobuf(AnyValue<'a>),
    /// The text of one JSON value, with no white space before it.
    Json(&'a [u8]),
}

impl<'a> Value<'a> {
    /// An attribute's value. A string that starts like a JSON array or object is taken as one.
    pub fn of_attribute(value: AnyValue<'a>) -> Self {
        value.raw_text().and_then(Self::structure_in).unwrap_or(Self::Protobuf(value))
    }

    /// The array or object that `text` starts with, if it does.
    pub fn structure_in(text: &'a [u8]) -> Option<Self> {
        let text = text.trim_ascii_start();
        matches!(text.first(), Some(b'[' | b'{')).then_some(Self::Json(text))
    }

    pub fn is_text(self) -> bool {
        match self {
            Self::Protobuf(value) => value.raw_text().is_some(),
            Self::Json(json) => json.starts_with(b"\""),
        }
    }

    pub fn is_list(self) -> bool {
        match self {
            Self::Protobuf(value) => value.is_array(),
            Self::Json(json) => json.starts_with(b"["),
        }
    }

    pub fn is_map(self) -> bool {
        match self {
            Self::Protobuf(value) => value.is_map(),
            Self::Json(json) => json.starts_with(b"{"),
        }
    }

    /// The bytes of a string, which may not be valid UTF-8.
    pub fn text(self) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Protobuf(value) => value.raw_text().map(Cow::from),
            Self::Json(json) if self.is_text() => JsonReader::new(json).string(),
            Self::Json(_) => None,
        }
    }

    pub fn int(self) -> Option<i64> {
        match self {
            Self::Protobuf(value) => value.int(),
            Self::Json(json) => str::from_utf8(json).ok()?.parse().ok(),
        }
    }

    pub fn boolean(self) -> Option<bool> {
        match self {
            Self::Protobuf(value) => value.boolean(),
            Self::Json(json) => str::from_utf8(json).ok()?.parse().ok(),
        }
    }

    /// A string, or an integer in decimal. Senders write ids in both ways.
    pub fn id(self) -> Option<Cow<'a, [u8]>> {
        self.text().or_else(|| Some(self.int()?.to_string().into_bytes().into()))
    }

    /// The items of a list. Any other value has none.
    pub fn items(self) -> Box<dyn Iterator<Item = Self> + 'a> {
        let json = match self {
            Self::Protobuf(value) => return Box::new(value.items().map(Self::Protobuf)),
            Self::Json(json) => json,
        };
        let mut reader = JsonReader::new(json);
        let mut separator = b'[';
        Box::new(iter::from_fn(move || {
            reader.take(separator)?;
            separator = b',';
            reader.raw_value().map(Self::Json)
        }))
    }

    /// The names and values of a map's members. Any other value has none.
    pub fn members(self) -> Box<dyn Iterator<Item = (Cow<'a, [u8]>, Self)> + 'a> {
        let json = match self {
            Self::Protobuf(value) => {
                return Box::new(
                    value.members().map(|(name, value)| (Cow::from(name), Self::Protobuf(value))),
                );
            }
            Self::Json(json) => json,
        };
        let mut reader = JsonReader::new(json);
        let mut separator = b'{';
        Box::new(iter::from_fn(move || {
            reader.take(separator)?;
            separator = b',';
            let name = reader.string()?;
            reader.take(b':')?;
            Some((name, Self::Json(reader.raw_value()?)))
        }))
    }

    /// The members with these names, found in one pass. A member that is `null` counts as absent.
    pub fn pick<const N: usize>(self, names: [&str; N]) -> [Option<Self>; N] {
        let mut found = [None; N];
        for (name, value) in self.members() {
            let index = names.iter().position(|wanted| wanted.as_bytes() == &*name);
            if let Some(index) = index
                && !matches!(value, Self::Json(b"null"))
            {
                found[index].get_or_insert(value);
            }
        }
        found
    }

    /// The member with this name.
    pub fn get(self, name: &str) -> Option<Self> {
        let [found] = self.pick([name]);
        found
    }

    /// The value as JSON, unless it is too large or is something that canonical JSON cannot express.
    pub fn to_json(self) -> Option<Json> {
        let mut values_left = MAX_BUILT_VALUES;
        self.to_json_within(&mut values_left)
    }

    /// As [`Self::to_json`], for one of several values that share a limit.
    pub fn to_json_within(self, values_left: &mut usize) -> Option<Json> {
        match self {
            Self::Protobuf(value) => protobuf_to_json(value, 0, values_left),
            Self::Json(json) => {
                // Every value but the first follows a comma or a bracket, so this count is an upper bound.
                let separators = json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{'));
                *values_left = values_left.checked_sub(separators.count())?;
                Json::parse(json).ok()
            }
        }
    }
}

fn protobuf_to_json(value: AnyValue, depth: usize, values_left: &mut usize) -> Option<Json> {
    *values_left = values_left.checked_sub(1)?;
    if depth > MAX_DEPTH {
        return None;
    }
    if value.raw_text().is_some() {
        value.text().map(Json::from)
    } else if value.is_array() {
        let items = value.items().map(|item| protobuf_to_json(item, depth + 1, values_left));
        items.collect::<Option<_>>().map(Json::Array)
    } else if value.is_map() {
        let mut members = Vec::new();
        for (name, member) in value.members() {
            members.push((str::from_utf8(name).ok()?, protobuf_to_json(member, depth + 1, values_left)?));
        }
        // An object keeps its members in this order, so inserting them in it moves none.
        members.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
        let mut object = Object::default();
        for (name, member) in members {
            object.insert(name, member);
        }
        Some(object.into())
    } else if let Some(int) = value.int() {
        Json::of(&int).ok()
    } else if let Some(double) = value.double() {
        Json::of(&double).ok().filter(|_| double.is_finite())
    } else if let Some(bytes) = value.bytes() {
        Some(BASE64_STANDARD.encode(bytes).as_str().into())
    } else {
        Some(value.boolean().map_or(Json::Null, Json::Bool))
    }
}
