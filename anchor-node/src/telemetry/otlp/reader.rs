//! JSON, read in place. It takes what real exporters write and a stricter reader would refuse: a string
//! cut in the middle of a surrogate pair, bytes that are not UTF-8, and values nested very deeply.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, Visitor},
};
use serde_json::value::RawValue;

/// Each call gives `None` if the text does not go on as it expects.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Option<u8> {
        self.at = self.text.len() - self.text[self.at..].trim_ascii_start().len();
        self.text.get(self.at).copied()
    }

    fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    fn value<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_slice(&self.text[self.at..]).into_iter();
        let value = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some(value)
    }

    pub fn skip(&mut self) -> Option<()> {
        self.value().map(|IgnoredAny| ())
    }

    /// A string's bytes. A lone surrogate becomes the three bytes that UTF-8 would give it.
    pub fn string(&mut self) -> Option<Cow<'a, [u8]>> {
        self.value().map(|Unchecked(bytes)| bytes)
    }

    /// A number or a Boolean as it is written, in quotes or not.
    pub fn literal(&mut self) -> Option<&'a str> {
        self.value().map(|raw: &RawValue| raw.get().trim_matches('"'))
    }

    pub fn array(&mut self, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.sequence(*b"[]", item)
    }

    /// Calls `member` at the value of each member that is not `null`.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &[u8]) -> Option<()>) -> Option<()> {
        self.sequence(*b"{}", |reader| {
            let name = reader.string()?;
            reader.take(b':')?;
            if reader.peek()? == b'n' { reader.skip() } else { member(reader, &name) }
        })
    }

    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.take(open)?;
        if self.peek()? != close {
            item(self)?;
            while self.take(b',').is_some() {
                item(self)?;
            }
        }
        self.take(close)
    }
}

/// `serde_json` checks the characters of a string unless it is asked for bytes.
struct Unchecked<'a>(Cow<'a, [u8]>);

impl<'de> Deserialize<'de> for Unchecked<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AnyString;
        impl<'de> Visitor<'de> for AnyString {
            type Value = Cow<'de, [u8]>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(bytes.into())
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(bytes.to_vec().into())
            }
        }
        deserializer.deserialize_bytes(AnyString).map(Self)
    }
}
