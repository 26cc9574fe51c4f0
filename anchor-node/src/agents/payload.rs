//! Reading the JSON that an agent sends. Agents write things that the strict reader refuses, such as huge
//! integers, and that must not stop them. Such content is committed to as bytes, never as JSON.

use std::{collections::HashMap, fmt};

use peaklog_prover::{
    Form, Json,
    json::{MAX_DEPTH, Object},
};
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

/// Larger content is hashed here, and only its digest is sent.
const MAX_SENT: usize = 1 << 20;
/// How many levels of nesting a request and an event add around content.
const WRAPPING: usize = 8;

/// An object whose values are not parsed yet. Of two equal keys the last counts, as it does for the agent.
#[derive(Default)]
pub(super) struct Fields<'a> {
    /// The text of the object.
    pub whole: &'a str,
    members: HashMap<Text, &'a RawValue>,
}

/// A string in which a lone surrogate is no error, and becomes U+FFFD.
#[derive(PartialEq, Eq, Hash)]
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl de::Visitor<'_> for Bytes {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

impl<'a> Fields<'a> {
    /// The error gives a line and a column. It never quotes the text, which may be private.
    pub fn parse(whole: &'a str) -> Result<Self, String> {
        let place =
            |error: serde_json::Error| format!("see line {}, column {}", error.line(), error.column());
        Ok(Self { whole, members: serde_json::from_str(whole).map_err(place)? })
    }

    /// A member as the JSON text that it was written in. One that is `null` counts as absent.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.members.get(&Text(name.into())).map(|raw| raw.get()).filter(|raw| *raw != "null")
    }

    pub fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        serde_json::from_str(self.raw(name)?).ok().map(|Text(text)| text)
    }

    /// The strings in an array.
    pub fn texts(&self, name: &str) -> Vec<String> {
        let items = self.items(name);
        items.iter().filter_map(|item| serde_json::from_str(item.get()).ok()).map(|Text(text)| text).collect()
    }

    /// The objects in an array.
    pub fn objects(&self, name: &str) -> Vec<Self> {
        self.items(name).iter().filter_map(|item| Self::parse(item.get()).ok()).collect()
    }

    fn items(&self, name: &str) -> Vec<&'a RawValue> {
        self.raw(name).and_then(|raw| serde_json::from_str(raw).ok()).unwrap_or_default()
    }

    /// A member's own members. Anything but an object has none.
    pub fn object(&self, name: &str) -> Self {
        self.raw(name).and_then(|raw| Self::parse(raw).ok()).unwrap_or_default()
    }

    /// Makes the member `name` the content of an event's `field`.
    pub fn commit_to(&self, name: &str, event: &mut Object, field: &str) {
        if let Some(raw) = self.raw(name) {
            commit_to(raw, event, field);
        }
    }
}

/// Makes the JSON text `raw` the content of `field`, which is `input` or `output`. What is large, or has
/// no canonical form, is committed to as bytes: a string's own, or else the text as the agent wrote it.
pub(super) fn commit_to(raw: &str, event: &mut Object, field: &str) {
    let value = if raw.len() <= MAX_SENT { Json::parse(raw.as_bytes()).ok() } else { None };
    let can_be_sent = |value: &Json| {
        value.depth() + WRAPPING <= MAX_DEPTH
            && Json::of(value).is_ok()
            && Json::parse(value.canonical().as_bytes()).is_ok()
    };
    if let Some(value) = value.filter(can_be_sent) {
        return event.insert(field, value);
    }
    let string = serde_json::from_str::<String>(raw);
    let digest = blake3::hash(string.as_deref().unwrap_or(raw).as_bytes());
    event.insert(&format!("{field}_digest"), &*digest.to_hex());
}

/// The event with a digest in place of each piece of content. The log makes the same commitments of both.
pub(super) fn without_content(event: &Object) -> Object {
    let digest = |content: &Json| match Form::digest_of(content) {
        (Form::Json, digest) => format!("json:{digest}"),
        (_, digest) => digest.to_string(),
    };
    let mut event = event.clone();
    for field in ["input", "output"] {
        if let Some(content) = event.remove(field) {
            event.insert(&format!("{field}_digest"), digest(&content).as_str());
        }
    }
    if let Some(Json::Object(private)) = event.remove("private") {
        let mut digests = Vec::new();
        for (name, content) in private.iter() {
            let mut item = Object::default();
            item.insert("name", name);
            item.insert("digest", digest(content).as_str());
            digests.push(Json::Object(item));
        }
        event.insert("private", Json::Array(digests));
    }
    event
}
