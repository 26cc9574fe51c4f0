//! Bytes written as hex. Files hold one spelling, lower-case with `0x`; people may type any.

use std::{fmt, str::FromStr};

use alloy_primitives::{FixedBytes, hex};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Code, Fault, Json, json::Shape};

/// Exactly `N` bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hex<const N: usize>(pub [u8; N]);

/// A digest, a tree node or a salt.
pub type Hash = Hex<32>;

/// An Ethereum address.
pub type Address = Hex<20>;

/// Any number of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HexBytes(pub Vec<u8>);

/// Typed text that is not hex of the right length. It never quotes the text, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0} hex digits, with or without 0x")]
pub struct HexError(String);

impl<const N: usize> Hex<N> {
    /// All bytes zero.
    pub const ZERO: Self = Self([0; N]);
}

impl<const N: usize> FromStr for Hex<N> {
    type Err = HexError;

    fn from_str(typed: &str) -> Result<Self, HexError> {
        hex::decode_to_array(typed.trim()).map(Self).map_err(|_| HexError((2 * N).to_string()))
    }
}

impl FromStr for HexBytes {
    type Err = HexError;

    fn from_str(typed: &str) -> Result<Self, HexError> {
        hex::decode(typed.trim()).map(Self).map_err(|_| HexError("an even number of".into()))
    }
}

/// The text of `json`, if it is spelled as files must spell hex.
fn as_written(json: &Json) -> Result<&str, Fault> {
    let text = json.as_str().filter(|text| text.starts_with("0x"));
    let text = text.ok_or_else(|| Code::Malformed.because("expected hex that starts with 0x"))?;
    if text.bytes().any(|digit| digit.is_ascii_uppercase()) {
        return Err(Code::Malformed.because("has upper-case letters, but hex in this format is lower-case"));
    }
    Ok(text)
}

impl<const N: usize> Shape for Hex<N> {
    fn read(json: &Json) -> Result<Self, Fault> {
        let bytes = hex::decode_to_array(as_written(json)?);
        bytes.map(Self).map_err(|_| Code::Malformed.because(format!("expected 0x and {} hex digits", 2 * N)))
    }
}

impl Shape for HexBytes {
    fn read(json: &Json) -> Result<Self, Fault> {
        let bytes = hex::decode(as_written(json)?);
        bytes.map(Self).map_err(|_| Code::Malformed.because("expected 0x and pairs of hex digits"))
    }
}

impl<const N: usize> fmt::Display for Hex<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(hex::Buffer::<N, true>::new().format(&self.0))
    }
}

impl<const N: usize> fmt::Debug for Hex<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for HexBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode_prefixed(&self.0))
    }
}

impl<const N: usize> Serialize for Hex<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(hex::Buffer::<N, true>::new().format(&self.0))
    }
}

impl Serialize for HexBytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// For requests and settings, so it takes what people type.
impl<'de, const N: usize> Deserialize<'de> for Hex<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for HexBytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[doc(hidden)]
impl<const N: usize> From<FixedBytes<N>> for Hex<N> {
    fn from(bytes: FixedBytes<N>) -> Self {
        Self(bytes.0)
    }
}

#[doc(hidden)]
impl<const N: usize> From<Hex<N>> for FixedBytes<N> {
    fn from(bytes: Hex<N>) -> Self {
        Self(bytes.0)
    }
}

#[doc(hidden)]
impl From<alloy_primitives::Address> for Address {
    fn from(address: alloy_primitives::Address) -> Self {
        Self(address.into_array())
    }
}

#[doc(hidden)]
impl From<Address> for alloy_primitives::Address {
    fn from(address: Address) -> Self {
        Self::new(address.0)
    }
}
