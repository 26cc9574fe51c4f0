//! Editing a JSON text in place, so that its order, layout and spelling stay as they were.
//!
//! `jsonc_parser` does the editing. This adds what it lacks for inserting a serialisable value.

use jsonc_parser::{
    CollectOptions, ParseOptions,
    ast::Value,
    cst::{CstInputValue, CstNode},
    parse_to_ast,
};
use serde::Serialize;

/// `value` in the form that is inserted into a text, with its members in the order in which it serialises.
pub(crate) fn insertable(value: &impl Serialize) -> Option<CstInputValue> {
    let text = serde_json::to_string(value).ok()?;
    let parsed = parse_to_ast(&text, &CollectOptions::default(), &ParseOptions::default()).ok()?;
    parsed.value.map(convert)
}

fn convert(value: Value) -> CstInputValue {
    match value {
        Value::NullKeyword(_) => CstInputValue::Null,
        Value::BooleanLit(boolean) => CstInputValue::Bool(boolean.value),
        Value::NumberLit(number) => CstInputValue::Number(number.value.into()),
        Value::StringLit(string) => CstInputValue::String(string.value.into()),
        Value::Array(array) => CstInputValue::Array(array.elements.into_iter().map(convert).collect()),
        Value::Object(object) => {
            let members = object.properties.into_iter();
            CstInputValue::Object(
                members.map(|member| (member.name.into_string(), convert(member.value))).collect(),
            )
        }
    }
}

/// Gives each element of the arrays within `node` a line of its own, as `serde_json` does when it indents.
pub(crate) fn spread_over_lines(node: &CstNode) {
    if let Some(array) = node.as_array().filter(|array| !array.elements().is_empty()) {
        array.ensure_multiline();
    }
    node.children().iter().for_each(spread_over_lines);
}

/// Takes all white space and comments out of `node`.
pub(crate) fn put_on_one_line(node: &CstNode) {
    for child in node.children() {
        if child.is_trivia() {
            child.remove();
        } else {
            put_on_one_line(&child);
        }
    }
}
