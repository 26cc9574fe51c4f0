//! Finds the texts in a list of messages, whichever framework or provider shaped it.
//!
//! The shapes differ in their names far more than in their structure. Each is lists and maps, in which a
//! `role` or a `type` says who speaks, and a few well-known members lead down to the text. So one walk reads
//! the GenAI conventions, OpenAI's two APIs, Anthropic, Gemini, LangChain and the AI SDK.

use peaklog_prover::Json;

use crate::telemetry::{attributes::Attributes, otlp::wire::AnyValue, value::Value};

/// No known shape puts a text deeper than this.
const MAX_DEPTH: usize = 10;
/// The most parts that are read of one input or output.
const MAX_PARTS: usize = 100_000;

/// The members that lead to text, in the order in which they are read. Some say whose text it is.
const CONTAINERS: [(&str, Option<Role>); 26] = [
    ("config", None),
    ("system", Some(Role::System)),
    ("system_instruction", Some(Role::System)),
    ("instructions", Some(Role::System)),
    ("inputs", None),
    ("outputs", None),
    ("kwargs", None),
    ("data", None),
    ("messages", None),
    ("contents", None),
    ("prompt", None),
    ("input", None),
    ("choices", None),
    ("candidates", None),
    ("generations", None),
    ("output", None),
    ("message", None),
    ("parts", None),
    ("content", None),
    ("text", None),
    ("refusal", None),
    ("thinking", Some(Role::Reasoning)),
    ("tool_calls", Some(Role::Arguments)),
    ("function_call", Some(Role::Arguments)),
    ("functionCall", Some(Role::Arguments)),
    ("functionResponse", Some(Role::ToolResult)),
];

/// What a part of a message is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    System,
    User,
    Assistant,
    Reasoning,
    /// The arguments of a tool call that the model asked for.
    Arguments,
    ToolResult,
    /// A person's decision on a tool call. `true` is an approval.
    Approval(bool),
}

impl Role {
    /// The role that a `role` or a `type` member names, if it names one.
    fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"system" | b"developer" => Self::System,
            b"user" | b"human" => Self::User,
            b"assistant" | b"ai" | b"model" => Self::Assistant,
            b"reasoning" | b"thinking" => Self::Reasoning,
            b"tool_call" | b"tool-call" | b"tool_use" | b"function_call" => Self::Arguments,
            b"tool" | b"tool_call_response" | b"tool_result" | b"tool-result" | b"function_call_output" => {
                Self::ToolResult
            }
            _ => return None,
        })
    }

    pub fn is_from_model(self) -> bool {
        matches!(self, Self::Assistant | Self::Reasoning | Self::Arguments)
    }

    pub fn is_user(self) -> bool {
        self == Self::User
    }
}

/// One text of a message. A part with no value only marks that someone spoke.
pub(super) struct Part<'a> {
    pub role: Role,
    value: Option<Value<'a>>,
}

impl Part<'_> {
    /// The name of its commitment, if it gets one. Some outputs echo the input, which is not taken twice.
    pub fn name(&self, is_output: bool) -> Option<&'static str> {
        match (self.role, is_output) {
            (Role::System, false) => Some("system"),
            (Role::User, false) => Some("user"),
            (Role::ToolResult, _) => Some("tool_result"),
            (Role::Assistant, false) => Some("assistant"),
            (Role::Assistant, true) => Some("answer"),
            (Role::Reasoning, true) => Some("reasoning"),
            (Role::Arguments, true) => Some("arguments"),
            _ => None,
        }
    }

    pub fn has_text(&self, text: &str) -> bool {
        self.value.and_then(Value::text).is_some_and(|own| *own == *text.as_bytes())
    }

    pub fn has_content(&self) -> bool {
        self.value.is_some_and(|value| value.text().is_none_or(|text| !text.is_empty()))
    }

    /// What to commit to. Arguments that are JSON inside a string count as JSON, so any spelling opens them.
    pub fn content(&self, values_left: &mut usize) -> Option<Json> {
        let value = self.value?;
        let Some(text) = value.text() else { return value.to_json_within(values_left) };
        if self.role == Role::Arguments
            && let Some(json) = Value::structure_in(&text).and_then(|json| json.to_json_within(values_left))
        {
            return Some(json);
        }
        str::from_utf8(&text).ok().map(Json::from)
    }
}

/// The parts of an input or an output, in order.
#[derive(Default)]
pub(super) struct Parts<'a> {
    parts: Vec<Part<'a>>,
    /// How many were past the limit.
    pub dropped: usize,
}

impl<'a> Parts<'a> {
    pub fn all(&self) -> &[Part<'a>] {
        &self.parts
    }

    /// Whether there is anything besides system instructions.
    pub fn has_messages(&self) -> bool {
        self.parts.iter().any(|part| part.role != Role::System && part.value.is_some())
    }

    /// Notes that `role` speaks next, since even a message with no text ends the turn before it.
    pub fn start_message(&mut self, role: Role) {
        if role.is_from_model() {
            self.push(role, None);
        }
    }

    fn push(&mut self, role: Role, value: Option<Value<'a>>) {
        if self.parts.len() < MAX_PARTS {
            self.parts.push(Part { role, value });
        } else {
            self.dropped += usize::from(value.is_some());
        }
    }

    /// Reads the first of `keys` that holds any part.
    pub fn read_first(&mut self, attributes: &Attributes<'a>, keys: &[&str], role: Role) {
        let before = self.parts.len();
        for value in keys.iter().filter_map(|key| attributes.get(key)) {
            self.read_attribute(value, role);
            if self.parts.len() > before {
                return;
            }
        }
    }

    /// Reads a value that may be plain text, a structure, or a structure as JSON inside a string.
    pub fn read_attribute(&mut self, attribute: AnyValue<'a>, role: Role) {
        let before = self.parts.len();
        let value = Value::of_attribute(attribute);
        self.read(value, role);
        // A text such as `[Rules] Be brief.` starts like JSON, but is a message as it stands.
        let is_unread_string = self.parts.len() == before && matches!(value, Value::Json(_));
        if is_unread_string && value.to_json().is_none() {
            self.push(role, Some(Value::Protobuf(attribute)));
        }
    }

    /// Reads the first of the flattened lists with these prefixes that holds any part.
    pub fn read_first_flattened(&mut self, attributes: &Attributes<'a>, prefixes: &[&str], role: Role) {
        let mut lists = prefixes.iter().map(|prefix| attributes.flattened_list(prefix));
        for message in lists.find(|list| !list.is_empty()).unwrap_or_default() {
            let named = message.iter().find(|(member, _)| last_segment(member) == "role");
            let role = named.and_then(|(_, name)| Role::named(name.raw_text()?)).unwrap_or(role);
            self.start_message(role);
            for (member, value) in message {
                match last_segment(member) {
                    "content" | "text" => self.read_flattened_text(value, role),
                    "arguments" | "function_call_arguments_json" => {
                        self.push(Role::Arguments, Some(Value::Protobuf(value)));
                    }
                    _ => {}
                }
            }
        }
    }

    /// A flattened message's content is its text, or else a JSON list of parts. Both readings are kept.
    fn read_flattened_text(&mut self, attribute: AnyValue<'a>, role: Role) {
        self.read(Value::Protobuf(attribute), role);
        if let Some(list) = attribute.raw_text().and_then(Value::structure_in) {
            for part in list.items().filter(|item| item.get("type").is_some()) {
                self.read(part, role);
            }
        }
    }

    /// Reads any value. `role` is who speaks unless the value says otherwise.
    pub fn read(&mut self, value: Value<'a>, role: Role) {
        self.walk(value, role, 0);
    }

    fn walk(&mut self, value: Value<'a>, role: Role, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        if value.is_text() {
            self.push(role, Some(value));
        } else if let Some((role, content)) = role_and_content(value) {
            self.start_message(role);
            self.walk(content, role, depth + 1);
        } else if value.is_list() {
            for item in value.items() {
                self.walk(item, role, depth + 1);
            }
        } else if value.is_map() {
            self.walk_map(value, role, depth + 1);
        }
    }

    fn walk_map(&mut self, map: Value<'a>, outer_role: Role, depth: usize) {
        let [role, kind, approved, approve] = map.pick(["role", "type", "approved", "approve"]);
        let kind = kind.and_then(Value::text).unwrap_or_default();
        if let b"tool-approval-response" | b"mcp_approval_response" = &*kind {
            if let Some(is_approved) = approved.or(approve).and_then(Value::boolean) {
                self.push(Role::Approval(is_approved), None);
            }
            return;
        }
        let named = role.and_then(Value::text).and_then(|role| Role::named(&role)).or(Role::named(&kind));
        if let Some(role) = named {
            self.start_message(role);
        }
        let role = named.unwrap_or(outer_role);
        match role {
            Role::Arguments => return self.read_tool_call(map),
            Role::ToolResult if self.read_tool_result(map, depth) => return,
            _ => {}
        }
        let members = map.pick(CONTAINERS.map(|(name, _)| name));
        for ((name, member_role), member) in CONTAINERS.into_iter().zip(members) {
            // A string under `data` is an image or a file in base64, and not a text.
            if let Some(member) = member.filter(|member| name != "data" || member.is_map()) {
                self.walk(member, member_role.unwrap_or(role), depth);
            }
        }
    }

    fn read_tool_call(&mut self, call: Value<'a>) {
        let call = call.get("function").unwrap_or(call);
        let arguments = call.pick(["arguments", "args", "input"]).into_iter().flatten().next();
        self.push(Role::Arguments, arguments);
    }

    /// Returns whether `map` had a result. A result that is a structure is taken whole, besides any text in it.
    fn read_tool_result(&mut self, map: Value<'a>, depth: usize) -> bool {
        let Some(result) = map.pick(["response", "result", "output", "value"]).into_iter().flatten().next()
        else {
            return false;
        };
        self.push(Role::ToolResult, Some(result));
        if !result.is_text() {
            self.walk(result, Role::ToolResult, depth);
        }
        true
    }
}

/// LangChain also writes a message as a pair, such as `["user", "Hello"]`.
fn role_and_content(value: Value<'_>) -> Option<(Role, Value<'_>)> {
    let mut items = value.items();
    let role = Role::named(&items.next()?.text()?)?;
    let content = items.next()?;
    items.next().is_none().then_some((role, content))
}

fn last_segment(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}
