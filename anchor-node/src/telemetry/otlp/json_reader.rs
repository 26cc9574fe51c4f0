//! Reads JSON in place, one value at a time.
//!
//! It accepts three things that real exporters write and a stricter reader would refuse: a string that was
//! cut in the middle of a surrogate pair, bytes that are not UTF-8, and values that are nested very deeply.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, Visitor},
};
use serde_json::value::RawValue;

/// A position in a JSON text. Each method returns `None` if what comes next is not what it reads.
#[derive(Clone, Copy)]
pub struct JsonReader<'a> {
    text: &'a [u8],
    /// How many bytes have been read.
    pub offset: usize,
}

impl<'a> JsonReader<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0 }
    }

    /// Skips white space, and returns the next byte without reading it.
    pub fn peek(&mut self) -> Option<u8> {
        let rest = self.text[self.offset..].trim_ascii_start();
        self.offset = self.text.len() - rest.len();
        self.text.get(self.offset).copied()
    }

    /// Reads `byte` if it comes next.
    pub fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.offset += 1)
    }

    fn value<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_slice(&self.text[self.offset..]).into_iter();
        let value = values.next()?.ok()?;
        self.offset += values.byte_offset();
        Some(value)
    }

    /// Passes over one value of any type.
    pub fn skip(&mut self) -> Option<()> {
        self.value().map(|IgnoredAny| ())
    }

    /// Passes over one value, and returns its text. For a value that is damaged or cut short, it returns all
    /// the text that is left. It returns `None` at the end of an array or an object.
    pub fn raw_value(&mut self) -> Option<&'a [u8]> {
        if matches!(self.peek()?, b']' | b'}') {
            return None;
        }
        let start = self.offset;
        if self.skip().is_none() {
            self.offset = self.text.len();
        }
        Some(&self.text[start..self.offset])
    }

    /// Reads a string as bytes. A lone surrogate becomes the three bytes that UTF-8 would give it.
    pub fn string(&mut self) -> Option<Cow<'a, [u8]>> {
        self.value().map(|StringBytes(bytes)| bytes)
    }

    /// Reads a number or a Boolean as it is written, without any quotes around it.
    pub fn literal(&mut self) -> Option<&'a str> {
        self.value().map(|raw: &RawValue| raw.get().trim_matches('"'))
    }

    /// Reads an array. `item` is called at each item, and must read it.
    pub fn array(&mut self, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.sequence(b'[', b']', item)
    }

    /// Reads an object. `member` is called with the name of each member that is not `null`, and must read
    /// its value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &[u8]) -> Option<()>) -> Option<()> {
        self.sequence(b'{', b'}', |reader| {
            let name = reader.string()?;
            reader.take(b':')?;
            if reader.peek()? == b'n' { reader.skip() } else { member(reader, &name) }
        })
    }

    /// Reads items that stand between `open` and `close`, with commas between them.
    fn sequence(&mut self, open: u8, close: u8, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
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

/// A JSON string as bytes. `serde_json` refuses bad UTF-8 in a string unless it is asked for bytes.
struct StringBytes<'a>(Cow<'a, [u8]>);

impl<'de> Deserialize<'de> for StringBytes<'de> {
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
