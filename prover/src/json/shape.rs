//! From a JSON value to the format's types, with the place of whatever does not fit.

use std::collections::BTreeMap;

use super::Json;
use crate::{Code, Fault};

/// A type that the format writes as JSON. Unknown members are passed over.
pub(crate) trait Shape: Sized {
    fn read(json: &Json) -> Result<Self, Fault>;
}

fn expected(what: &str) -> Fault {
    Code::Malformed.because(format!("expected {what}"))
}

impl Json {
    pub(crate) fn optional<T: Shape>(&self, name: &str) -> Result<Option<T>, Fault> {
        self.as_object().ok_or_else(|| expected("an object"))?;
        self.get(name).map(T::read).transpose().map_err(|fault| fault.within(name))
    }

    pub(crate) fn field<T: Shape>(&self, name: &str) -> Result<T, Fault> {
        self.optional(name)?.ok_or_else(|| Code::Malformed.because(format!("the field {name:?} is missing")))
    }

    /// Refuses any member but `names`.
    pub(crate) fn only(&self, names: &[&str]) -> Result<(), Fault> {
        let members = self.as_object().ok_or_else(|| expected("an object"))?;
        match members.iter().find(|(name, _)| !names.contains(name)) {
            Some((name, _)) => {
                Err(Code::Malformed.because(format!("the field {name:?} does not belong here")))
            }
            None => Ok(()),
        }
    }

    /// Checks `"v": 1`. Call it first: a later version may have any other shape.
    pub(crate) fn version(&self) -> Result<(), Fault> {
        match self.field::<u64>("v")? {
            1 => Ok(()),
            0 => Err(expected("1").within("v")),
            later => Err(later_than_us(format_args!("version {later}"))),
        }
    }

    /// Checks `"format": current`, where `current` reads like `peaklog-run/1`.
    pub(crate) fn format(&self, current: &str) -> Result<(), Fault> {
        let family = current.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|digit| digit.is_ascii_digit());
        match self.text("format") {
            Some(format) if format == current => Ok(()),
            Some(format) if format.strip_prefix(family).is_some_and(is_number) => Err(later_than_us(format)),
            Some(other) => Err(expected(&format!("the format {current:?}, found {other:?}"))),
            None => Err(expected(&format!("a file that has \"format\": {current:?}"))),
        }
    }
}

pub(crate) fn later_than_us(what: impl std::fmt::Display) -> Fault {
    Code::UnsupportedVersion
        .because(format!("{what} is unknown to this verifier; a later release may know it"))
}

impl Shape for Json {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(json.clone())
    }
}

impl Shape for u64 {
    fn read(json: &Json) -> Result<Self, Fault> {
        json.as_count().ok_or_else(|| expected("a whole number from 0 to 2^53 - 1"))
    }
}

impl Shape for String {
    fn read(json: &Json) -> Result<Self, Fault> {
        json.as_str().map(Self::from).ok_or_else(|| expected("a string"))
    }
}

impl<T: Shape> Shape for Vec<T> {
    fn read(json: &Json) -> Result<Self, Fault> {
        let items = json.as_array().ok_or_else(|| expected("an array"))?.iter().enumerate();
        items
            .map(|(at, item)| T::read(item).map_err(|fault| fault.within(format_args!("item {at}"))))
            .collect()
    }
}

impl<T: Shape> Shape for BTreeMap<String, T> {
    fn read(json: &Json) -> Result<Self, Fault> {
        let members = json.as_object().ok_or_else(|| expected("an object"))?.iter();
        members.map(|(name, value)| Ok((name.into(), T::read(value).map_err(|f| f.within(name))?))).collect()
    }
}

/// Gives types a `Deserialize` that goes through the strict reader and their [`Shape`].
macro_rules! deserialize_by_shape {
    ($($name:ty),+) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let json = <$crate::Json as serde::Deserialize>::deserialize(deserializer)?;
                $crate::json::Shape::read(&json).map_err(serde::de::Error::custom)
            }
        }
    )+};
}
pub(crate) use deserialize_by_shape;
