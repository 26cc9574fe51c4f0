//! Editing a JSON file in place. Its order, layout and comments stay as they were, and removing what
//! was appended gives back the same bytes.

use std::{fmt, ops::Range};

use serde::{Deserializer, de};
use serde_json::value::RawValue;

/// A JSON text that is known to parse.
pub(super) struct Document {
    pub text: String,
    /// The same, with spaces in place of comments and a byte order mark.
    plain: String,
}

/// An object's member or an array's element.
#[derive(Clone)]
pub(super) struct Item {
    pub key: Option<String>,
    /// Where its key starts, if it has one.
    start: usize,
    value: Range<usize>,
}

impl Document {
    pub fn parse(text: String) -> serde_json::Result<Self> {
        let plain = without_comments(&text);
        serde_json::from_str::<&RawValue>(&plain)?;
        Ok(Self { text, plain })
    }

    pub fn root(&self) -> Item {
        let value = self.span(self.plain.trim());
        Item { key: None, start: value.start, value }
    }

    /// An item's value, as JSON.
    pub fn value(&self, item: &Item) -> &str {
        &self.plain[item.value.clone()]
    }

    /// What an object or an array holds. Other values hold nothing.
    pub fn items(&self, parent: &Item) -> Vec<Item> {
        let pairs = serde_json::Deserializer::from_str(self.value(parent)).deserialize_any(Pairs);
        let item = |(key, value): (Option<&RawValue>, &RawValue)| Item {
            key: key.and_then(|key| serde_json::from_str(key.get()).ok()),
            start: self.span(key.unwrap_or(value).get()).start,
            value: self.span(value.get()),
        };
        pairs.unwrap_or_default().into_iter().map(item).collect()
    }

    /// The last member of this name, which is the one that counts.
    pub fn member(&self, parent: &Item, key: &str) -> Option<Item> {
        self.items(parent).into_iter().rfind(|item| item.key.as_deref() == Some(key))
    }

    /// Adds `item`, which is indented by two spaces a level, at the end of an object or an array.
    pub fn append(&mut self, parent: &Item, item: &str) {
        let (newline, outer) = (self.newline(), self.indent(parent.start));
        let (at, indent, before, after) = match self.items(parent).last() {
            Some(last) if !self.text[parent.start..last.start].contains('\n') => {
                (last.value.end, format!("{outer}  "), ",", String::new())
            }
            Some(last) => (last.value.end, self.indent(last.start).to_owned(), ",", String::new()),
            None => (parent.value.start + 1, format!("{outer}  "), "", format!("{newline}{outer}")),
        };
        let lines: String = item.lines().map(|line| format!("{newline}{indent}{line}")).collect();
        self.replace(at..at, &format!("{before}{lines}{after}"));
    }

    /// Takes out an item, with one comma.
    pub fn remove(&mut self, item: &Item) {
        let comma_before = self.plain[..item.start].trim_end().strip_suffix(',').map(str::len);
        let comma_after = self.plain[item.value.end..].trim_start().strip_prefix(',');
        let comma_after = comma_after.map(|rest| self.plain.len() - rest.len() - 1);
        // White space goes with it, unless that would pull what follows into a comment.
        let bare = self.text[..item.start].trim_end().len();
        let after_comment = self.plain[..item.start].trim_end().len() < bare;
        let mut gone = if after_comment { item.start } else { bare }..item.value.end;
        match (comma_before, comma_after) {
            (Some(comma), _) => {
                self.replace(gone, "");
                self.replace(comma..comma + 1, "");
            }
            (None, Some(comma)) => {
                self.replace(comma..comma + 1, "");
                self.replace(gone, "");
            }
            (None, None) => {
                // As much as `append` puts after a first item.
                let outer = self.indent(self.plain[..item.start].trim_end().len());
                let closing = format!("{}{outer}", self.newline());
                gone.end += if self.text[gone.end..].starts_with(&closing) { closing.len() } else { 0 };
                self.replace(gone, "");
            }
        }
    }

    fn replace(&mut self, range: Range<usize>, with: &str) {
        self.text.replace_range(range.clone(), with);
        self.plain.replace_range(range, with);
    }

    /// Where a part of `plain` lies in it.
    fn span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.plain.as_ptr().addr();
        start..start + part.len()
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The white space that starts the line of this position.
    fn indent(&self, at: usize) -> &str {
        let line = self.text[..at].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

/// Collects items in their order, unread.
struct Pairs;

impl<'de> de::Visitor<'de> for Pairs {
    type Value = Vec<(Option<&'de RawValue>, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let members = std::iter::from_fn(|| map.next_entry().transpose());
        members.map(|member| member.map(|(key, value)| (Some(key), value))).collect()
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let elements = std::iter::from_fn(|| seq.next_element().transpose());
        elements.map(|element| element.map(|value| (None, value))).collect()
    }
}

/// Every byte keeps its position, and every line its number.
fn without_comments(text: &str) -> String {
    let (mut plain, mut rest, mut in_string) = (String::new(), text, false);
    while let Some(c) = rest.chars().next() {
        let skipped = match c {
            _ if in_string => 0,
            '\u{feff}' if plain.is_empty() => c.len_utf8(),
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map_or(0, |end| end + 4),
            _ => 0,
        };
        plain.extend(rest[..skipped].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        if skipped == 0 {
            in_string ^= c == '"';
            plain.extend(rest.chars().take(if c == '\\' { 2 } else { 1 }));
        }
        rest = &text[plain.len()..];
    }
    plain
}
