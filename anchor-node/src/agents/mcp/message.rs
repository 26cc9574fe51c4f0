//! JSON-RPC messages, as far as the proxy must understand them.

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{Error, agents::payload::Fields};

/// The most bytes in one message.
pub(super) const MAX_MESSAGE_BYTES: usize = 64 << 20;

const INVALID_REQUEST: i64 = -32600;
const INTERNAL_ERROR: i64 = -32603;

/// A message from the agent. It is read strictly: if the server could take it for a tool call where the
/// proxy saw something else, the call would go unrecorded. So no member may be unknown or come twice.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AgentMessage<'a> {
    #[serde(rename = "jsonrpc")]
    _version: String,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    pub method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow, rename = "result")]
    _result: Option<&'a RawValue>,
    #[serde(borrow, rename = "error")]
    _error: Option<&'a RawValue>,
}

/// The parameters of `tools/call`. None of them may come twice.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolCall<'a> {
    pub name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    /// With `request_state`, this carries on a call that the server answered with `input_required`.
    #[serde(borrow)]
    pub input_responses: Option<&'a RawValue>,
    pub request_state: Option<String>,
}

impl<'a> AgentMessage<'a> {
    pub fn parse(line: &'a str) -> Result<Self, Refusal> {
        // Some servers end a line at a carriage return, and would find a second message inside this one.
        if !line.trim_start().starts_with('{') || line.contains('\r') {
            return Err(Refusal::unreadable("a message is one JSON object on one line, and never a batch"));
        }
        serde_json::from_str(line).map_err(|_| Refusal {
            id: Fields::parse(line).ok().and_then(|fields| fields.raw("id")).map(id_key),
            ..Refusal::unreadable("this is not a well-formed JSON-RPC message")
        })
    }

    /// The id, if this is a request. Both sides send requests, so the id of a response says nothing.
    pub fn request_id(&self) -> Option<String> {
        self.method.as_ref().and(self.id).map(|id| id_key(id.get()))
    }

    pub fn params(&self) -> Fields<'a> {
        self.params.and_then(|params| Fields::parse(params.get()).ok()).unwrap_or_default()
    }

    pub fn tool_call(&self) -> Result<ToolCall<'a>, Refusal> {
        let params = self.params.map(RawValue::get).filter(|params| params.starts_with('{'));
        params.and_then(|params| serde_json::from_str(params).ok()).ok_or_else(|| Refusal {
            id: self.request_id(),
            ..Refusal::unreadable("tools/call takes one name, and its arguments once")
        })
    }
}

impl<'a> ToolCall<'a> {
    /// The arguments, as the JSON text that the agent sent.
    pub fn arguments(&self) -> &'a str {
        self.arguments.map_or("{}", RawValue::get)
    }
}

/// The id of the request that a message from the server answers, if it is a response.
pub(super) fn response_id(message: &Fields) -> Option<String> {
    message.raw("id").filter(|_| !message.has("method")).map(id_key)
}

/// An id in one spelling, since a server may escape a string's characters differently from the agent.
pub(super) fn id_key(json: &str) -> String {
    serde_json::from_str::<Value>(json).map_or_else(|_| json.into(), |id| id.to_string())
}

/// An error that the proxy sends to the agent, in place of the server's answer.
pub(super) struct Refusal {
    /// The request's id, as JSON.
    id: Option<String>,
    code: i64,
    message: String,
}

impl Refusal {
    pub fn unreadable(why: &str) -> Self {
        Self { id: None, code: INVALID_REQUEST, message: format!("peaklog did not pass this on: {why}") }
    }

    pub fn id_in_use(id: &str) -> Self {
        Self { id: Some(id.into()), ..Self::unreadable("another request with this id is under way") }
    }

    pub fn not_recorded(id: Option<&str>, error: &Error) -> Self {
        Self { id: id.map(Into::into), code: INTERNAL_ERROR, message: error.message.clone() }
    }

    pub fn no_answer(id: &str, why: &str) -> Self {
        let message = format!("the MCP server gave no answer: {why}");
        Self { id: Some(id.into()), code: INTERNAL_ERROR, message }
    }

    pub fn to_line(&self) -> String {
        let id = self.id.as_deref().unwrap_or("null");
        let error = json!({"code": self.code, "message": self.message});
        format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
    }
}
