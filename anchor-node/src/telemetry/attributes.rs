//! Looks up the attributes of a span, a span's event or a log record.

use peaklog_prover::Json;

use super::{
    otlp::wire::{AnyValue, Message},
    value::Value,
};
use crate::recorder::url::without_secrets;

/// No key that means anything here is shorter. Leaving shorter ones out keeps the index to a few times the
/// size of the request.
const MIN_KEY_BYTES: usize = "user.id".len();
/// A readable value is a name. Anything longer than this is more likely to be content under the wrong key.
const MAX_NAME_BYTES: usize = 200;

/// Attributes in the order of their keys. If a key repeats, its first value counts.
pub(super) struct Attributes<'a>(Vec<(&'a [u8], AnyValue<'a>)>);

impl<'a> Attributes<'a> {
    /// The attributes that `message` lists in the field with this number.
    pub fn of(message: Message<'a>, field_number: u32) -> Self {
        let all = message.attributes(field_number);
        let mut sorted: Vec<_> = all.filter(|(key, _)| key.len() >= MIN_KEY_BYTES).collect();
        sorted.sort_by_key(|(key, _)| *key);
        sorted.dedup_by_key(|(key, _)| *key);
        Self(sorted)
    }

    pub fn get(&self, key: &str) -> Option<AnyValue<'a>> {
        let index = self.0.binary_search_by_key(&key.as_bytes(), |(key, _)| *key).ok()?;
        Some(self.0[index].1)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.get(key)?.text()
    }

    /// The value, with JSON inside a string taken as the structure that it spells.
    pub fn value(&self, key: &str) -> Option<Value<'a>> {
        self.get(key).map(Value::of_attribute)
    }

    /// The first of `keys` whose value `read` accepts.
    pub fn first<T>(&self, keys: &[&str], read: impl Fn(AnyValue<'a>) -> Option<T>) -> Option<T> {
        keys.iter().find_map(|key| read(self.get(key)?))
    }

    /// The items of a list that was flattened into keys of the form `PREFIX.INDEX.MEMBER`, in the order of
    /// their indexes. Each item is its members' names and values.
    pub fn flattened_list(&self, prefix: &str) -> Vec<Vec<(&'a str, AnyValue<'a>)>> {
        let start = self.0.partition_point(|(key, _)| *key < prefix.as_bytes());
        let mut members = Vec::new();
        for &(key, value) in &self.0[start..] {
            let Some(rest) = key.strip_prefix(prefix.as_bytes()) else { break };
            let rest = str::from_utf8(rest).ok().and_then(|rest| rest.strip_prefix('.')?.split_once('.'));
            if let Some((index, member)) = rest
                && let Ok(index) = index.parse::<u32>()
            {
                members.push((index, member, value));
            }
        }
        members.sort_by_key(|(index, ..)| *index);
        let items = members.chunk_by(|a, b| a.0 == b.0);
        items.map(|item| item.iter().map(|&(_, member, value)| (member, value)).collect()).collect()
    }
}

/// These bytes as they are stored in a readable field, if they are short and plain enough to be a name.
pub(super) fn readable_name(bytes: &[u8]) -> Option<Json> {
    let text = str::from_utf8(bytes).ok()?;
    let is_name = (1..=MAX_NAME_BYTES).contains(&text.len()) && !text.contains(char::is_control);
    is_name.then(|| Json::from(&*without_secrets(text)))
}

/// [`readable_name`] of a value that is a string.
pub(super) fn name_in(value: AnyValue) -> Option<Json> {
    readable_name(value.raw_text()?)
}
