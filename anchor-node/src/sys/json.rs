//! Editing a JSON text in place, so that its order, layout, spelling and comments stay as they were.
//!
//! `jsonc_parser` finds the values, and each edit here changes one range of the text. Its own editor would
//! reflow the lines around an edit, whereas removing what was appended here gives back the same bytes.

use std::ops::Range;

use jsonc_parser::{
    CollectOptions, CommentCollectionStrategy, ParseOptions, ast::Value, common::Ranged, errors::ParseError,
    parse_to_ast,
};
use serde::Serialize;

/// JSON with comments, and none of the parser's other extensions.
const GRAMMAR: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A JSON text that is being edited.
pub(crate) struct JsonText {
    text: String,
    /// Where each token stands. Comments and white space lie between them.
    tokens: Vec<Range<usize>>,
    root: Item,
}

/// A value, as the text stands now. An edit makes every earlier `Item` stale.
#[derive(Clone, Default)]
pub(crate) struct Item {
    /// Its name, if it is a member of an object.
    key: Option<String>,
    /// Where its name starts, or else its value.
    start: usize,
    value: Range<usize>,
    /// The members of an object, or the elements of an array.
    pub items: Vec<Item>,
}

impl Item {
    fn of(value: &Value) -> Self {
        let member = |member: &jsonc_parser::ast::ObjectProp| Self {
            key: Some(member.name.as_str().into()),
            start: member.start(),
            ..Self::of(&member.value)
        };
        let items = match value {
            Value::Object(object) => object.properties.iter().map(member).collect(),
            Value::Array(array) => array.elements.iter().map(Self::of).collect(),
            _ => Vec::new(),
        };
        Self { key: None, start: value.start(), value: value.start()..value.end(), items }
    }

    /// The last member of this name, which is the one that counts.
    pub fn member(&self, key: &str) -> Option<&Self> {
        self.items.iter().rfind(|item| item.key.as_deref() == Some(key))
    }
}

impl JsonText {
    pub fn parse(text: String) -> Result<Self, ParseError> {
        let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: true };
        let parsed = parse_to_ast(&text, &collect, &GRAMMAR)?;
        let tokens = parsed.tokens.iter().flatten().map(|token| token.start()..token.end()).collect();
        let root = parsed.value.as_ref().map(Item::of).unwrap_or_default();
        Ok(Self { text, tokens, root })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Item {
        self.root.clone()
    }

    /// An item's value, as it is written.
    pub fn value(&self, item: &Item) -> &str {
        &self.text[item.value.clone()]
    }

    /// Adds a value at the end of an array or, with a `key`, of an object. A text of one line stays one line.
    pub fn append(&mut self, parent: &Item, key: Option<&str>, value: &impl Serialize) {
        let last = parent.items.last();
        let at = last.map_or(parent.value.start + 1, |last| last.value.end);
        let comma = if last.is_some() { "," } else { "" };
        if !self.text.contains('\n') {
            let key = key.map(|key| format!("{}:", to_json(&key, false))).unwrap_or_default();
            return self.replace(at..at, &format!("{comma}{key}{}", to_json(value, false)));
        }

        let newline = self.newline();
        let outer = self.indent(parent.start);
        let indent = match last {
            Some(last) if self.text[parent.start..last.start].contains('\n') => {
                self.indent(last.start).into()
            }
            _ => format!("{outer}  "),
        };
        let key = key.map(|key| format!("{}: ", to_json(&key, false))).unwrap_or_default();
        let item = format!("{key}{}", to_json(value, true));
        let lines: String = item.lines().map(|line| format!("{newline}{indent}{line}")).collect();
        let before_bracket = if last.is_some() { String::new() } else { format!("{newline}{outer}") };
        self.replace(at..at, &format!("{comma}{lines}{before_bracket}"));
    }

    /// Takes out an item, with one comma.
    pub fn remove(&mut self, item: &Item) {
        let before = self.tokens[self.tokens.partition_point(|token| token.start < item.start) - 1].clone();
        let after = self.tokens[self.tokens.partition_point(|token| token.start < item.value.end)].clone();
        // The white space before it goes too, unless that would pull what follows into a comment.
        let follows_comment = self.text[..item.start].trim_end().len() > before.end;
        let mut gone = if follows_comment { item.start } else { before.end }..item.value.end;

        let mut text = self.text.clone();
        if &self.text[before.clone()] == "," {
            text.replace_range(gone, "");
            text.replace_range(before, "");
        } else if &self.text[after.clone()] == "," {
            text.replace_range(after, "");
            text.replace_range(gone, "");
        } else {
            // It was the only item. `append` put a line break between such an item and the bracket.
            let before_bracket = format!("{}{}", self.newline(), self.indent(before.end));
            if self.text[gone.end..].starts_with(&before_bracket) {
                gone.end += before_bracket.len();
            }
            text.replace_range(gone, "");
        }
        self.set(text);
    }

    fn replace(&mut self, range: Range<usize>, with: &str) {
        let mut text = std::mem::take(&mut self.text);
        text.replace_range(range, with);
        self.set(text);
    }

    fn set(&mut self, text: String) {
        *self = Self::parse(text).expect("each edit leaves valid JSON");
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

fn to_json(value: &impl Serialize, indented: bool) -> String {
    let text = if indented { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
    text.expect("the values that are inserted have string keys")
}
