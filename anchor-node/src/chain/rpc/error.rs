//! Why a call to an RPC failed. Nodes word their errors as they please, so the cause is taken from an
//! error's code and data.

use alloy::primitives::Bytes;
use serde::Deserialize;
use serde_json::Value;

use super::redact::Redactor;
use crate::{Cause, Error, ErrorKind};

const METHOD_NOT_FOUND: i64 = -32601;
/// The code that the Ethereum JSON-RPC specification gives to a revert.
const EXECUTION_ERROR: i64 = 3;
/// The codes by which providers report a rate limit, often inside an HTTP 200. Besu uses two of them for
/// other errors, so the message is kept and shown if asking again does not help.
const RATE_LIMIT_CODES: [i64; 7] = [429, 1008, -32005, -32007, -32012, -32016, -32055];
/// Some providers have no code for a rate limit. A wrong guess from these words costs only another try.
const RATE_LIMIT_WORDS: [&str; 4] = ["rate limit", "rate exceeded", "request limit", "too many requests"];

/// Why a call gave no result. Its text is safe to show.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RpcError {
    /// No usable reply came, so the request may or may not have taken effect.
    #[error("the RPC failed: {0}")]
    Failed(String),
    /// The endpoint went on refusing to take requests for now.
    #[error("the RPC seems to be limiting the rate of requests: {0}")]
    Busy(String),
    /// The contract ran and reverted with this data.
    #[error("the call reverted")]
    Reverted(Bytes),
    #[error("the RPC does not offer {0}")]
    NoSuchMethod(&'static str),
    /// Any other error reply. It may be a revert whose data the node left out.
    #[error("the RPC answered: {0}")]
    Refused(String),
}

/// The `error` of a JSON-RPC reply.
#[derive(Deserialize)]
pub(super) struct ErrorReply {
    #[serde(default)]
    code: i64,
    #[serde(default)]
    message: String,
    #[serde(default)]
    data: Value,
}

impl ErrorReply {
    pub fn classify(&self, method: &'static str, redactor: &Redactor) -> RpcError {
        if let Some(data) = self.revert_data() {
            return RpcError::Reverted(data);
        }
        let lower = self.message.to_lowercase();
        let message = redactor.clean(&self.message);
        if self.code == METHOD_NOT_FOUND {
            RpcError::NoSuchMethod(method)
        } else if RATE_LIMIT_CODES.contains(&self.code)
            || RATE_LIMIT_WORDS.iter().any(|words| lower.contains(words))
        {
            RpcError::Busy(message)
        } else {
            RpcError::Refused(message)
        }
    }

    /// Most nodes give a revert's data as hex in `data`. Older ones put it one level down, or after a word.
    fn revert_data(&self) -> Option<Bytes> {
        let text = self.data.as_str().or(self.data["data"].as_str())?;
        let data: Bytes = text[text.find("0x")?..].parse().ok()?;
        // A Solidity error is a selector and whole words. Other errors may carry a hash as their data.
        let is_solidity_error = data.len() % 32 == 4;
        (self.code == EXECUTION_ERROR || is_solidity_error).then_some(data)
    }
}

impl RpcError {
    /// The error for a chain that could not be asked.
    pub fn unreachable(why: String) -> Error {
        let error = ErrorKind::Unavailable.error(Cause::ChainUnreachable, why);
        error.hint("check that the RPC is up and its URL is right (--rpc-url), then try again")
    }
}

impl From<RpcError> for Error {
    fn from(error: RpcError) -> Self {
        RpcError::unreachable(error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn classify(error: Value) -> RpcError {
        let redactor = Redactor::new(&"http://127.0.0.1".parse().unwrap());
        serde_json::from_value::<ErrorReply>(error).unwrap().classify("eth_call", &redactor)
    }

    #[test]
    fn a_revert_is_known_by_its_data_and_never_by_its_words() {
        let reverted = RpcError::Reverted([1, 2, 3, 4].into());
        for error in [
            json!({"code": 3, "message": "revert", "data": "0x01020304"}),
            json!({"code": -32015, "message": "VM execution error.", "data": "Reverted 0x01020304"}),
            json!({"code": -32603, "message": "Error", "data": {"data": "0x01020304"}}),
        ] {
            assert_eq!(classify(error.clone()), reverted, "{error}");
        }
        for error in [
            json!({"code": 3, "message": "archive requests need a paid plan"}),
            json!({"code": -32000, "message": "execution reverted"}),
            json!({"code": -32000, "message": "unknown block", "data": format!("0x{}", "11".repeat(32))}),
        ] {
            assert!(matches!(classify(error.clone()), RpcError::Refused(_)), "{error}");
        }
    }

    #[test]
    fn an_error_that_only_shares_the_code_of_a_rate_limit_keeps_its_message() {
        let message = "Transaction gas limit exceeds block gas limit";
        assert!(classify(json!({"code": -32005, "message": message})).to_string().ends_with(message));
    }
}
