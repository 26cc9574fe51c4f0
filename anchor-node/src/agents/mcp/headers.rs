//! The HTTP headers that MCP's streamable HTTP transport derives from messages.
//!
//! Under revision 2025-11-25, `initialize` opens a session, whose id and version go with every later request.
//! Under 2026-07-28 there is no session: each request states its version in `_meta`, and headers repeat
//! that version, the method, the tool's name, and the arguments that the tool's schema marks.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::message::AgentMessage;
use crate::agents::payload::Fields;

pub(super) const SESSION_ID: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const VERSION_IN_META: &str = "io.modelcontextprotocol/protocolVersion";

/// What earlier answers have settled about later requests' headers.
#[derive(Default)]
pub(super) struct Headers {
    pub session_id: Option<HeaderValue>,
    /// The version that the server chose in its answer to `initialize`.
    session_version: Option<String>,
    /// For each tool, the arguments to repeat in headers.
    marked_arguments: HashMap<String, Vec<MarkedArgument>>,
}

struct MarkedArgument {
    /// The names that lead to it, through nested objects.
    path: Vec<String>,
    header: String,
}

/// The version that a message states for itself, as every request does from 2026-07-28 on.
pub(super) fn stated_version(message: &AgentMessage) -> Option<String> {
    message.params().object("_meta").text(VERSION_IN_META)
}

impl Headers {
    /// The headers of any request in the session, if there is one.
    pub fn of_session(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if let Some(id) = &self.session_id {
            headers.insert(SESSION_ID, id.clone());
        }
        if let Some(version) = &self.session_version {
            insert(&mut headers, VERSION, version);
        }
        headers
    }

    /// The headers of the request that carries `message`.
    pub fn of_message(&self, message: &AgentMessage) -> HeaderMap {
        let method = message.method.as_deref().unwrap_or_default();
        if method == "initialize" {
            return HeaderMap::new();
        }
        let Some(version) = stated_version(message) else { return self.of_session() };
        let params = message.params();
        let mut headers = HeaderMap::new();
        insert(&mut headers, VERSION, &version);
        insert(&mut headers, "mcp-method", method);
        let name = match method {
            "tools/call" | "prompts/get" => params.text("name"),
            "resources/read" => params.text("uri"),
            _ => params.text("taskId"),
        };
        let Some(name) = name else { return headers };
        insert(&mut headers, "mcp-name", &name);
        let marked = self.marked_arguments.get(&name).filter(|_| method == "tools/call");
        for argument in marked.into_iter().flatten() {
            if let Some(value) = value_at(params.object("arguments"), &argument.path) {
                insert(&mut headers, &format!("mcp-param-{}", argument.header), &value);
            }
        }
        headers
    }

    /// Learns from the result of a request with this method.
    pub fn learn(&mut self, method: &str, result: &Fields) {
        if method == "initialize" {
            self.session_version = result.text("protocolVersion");
        }
        for tool in result.objects("tools").into_iter().filter(|_| method == "tools/list") {
            let schema = tool.raw("inputSchema").and_then(|schema| serde_json::from_str(schema).ok());
            let mut marked = Vec::new();
            find_marked(&schema.unwrap_or_default(), &[], &mut marked);
            self.marked_arguments.insert(tool.text("name").unwrap_or_default(), marked);
        }
    }
}

fn find_marked(schema: &Value, path: &[String], found: &mut Vec<MarkedArgument>) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let path = [path, std::slice::from_ref(name)].concat();
        find_marked(property, &path, found);
        if let Some(header) = property["x-mcp-header"].as_str() {
            found.push(MarkedArgument { path, header: header.into() });
        }
    }
}

/// A string's own text, or the JSON of a number or a boolean.
fn value_at(arguments: Fields, path: &[String]) -> Option<String> {
    let (last, parents) = path.split_last()?;
    let parent = parents.iter().fold(arguments, |object, name| object.object(name));
    parent.text(last).or_else(|| parent.raw(last).filter(|raw| !raw.starts_with(['{', '['])).map(Into::into))
}

/// Adds a header. A value that HTTP would not carry as it is goes in the protocol's base64 wrapping.
fn insert(headers: &mut HeaderMap, name: &str, value: &str) {
    let is_printable = value.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    let looks_wrapped = value.starts_with("=?base64?") && value.ends_with("?=");
    let value = if is_printable && value == value.trim() && !looks_wrapped {
        value.to_owned()
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
    };
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        headers.insert(name, value);
    }
}
