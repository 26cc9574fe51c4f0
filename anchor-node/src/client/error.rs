//! The failures that a client finds for itself, as opposed to those in a log's reply.

use std::io;

use crate::{Error, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub(super) enum ClientError {
    #[error("a node's address is a URL, such as http://127.0.0.1:7325")]
    BadUrl,
    #[error("the token has characters that no token has")]
    BadToken,
    /// It holds the root cause, without the URL.
    #[error("cannot reach the node: {0}")]
    Unreachable(String),
    #[error("the node's reply was cut short")]
    CutShort,
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[error("this intent is event {seq} already, so its action may have happened")]
    IntentRepeated { seq: u64 },
}

impl From<ClientError> for Error {
    fn from(error: ClientError) -> Self {
        let message = error.to_string();
        match error {
            ClientError::BadUrl => ErrorKind::Usage.error("bad_url", message),
            ClientError::BadToken => ErrorKind::Usage.error("bad_token", message),
            ClientError::Unreachable(_) => ErrorKind::Unavailable
                .error("node_unreachable", message)
                .hint("check the address in --node, and that peaklog serve is running there"),
            ClientError::CutShort => ErrorKind::Unavailable.error("node_unreachable", message),
            ClientError::Output(_) => ErrorKind::Unavailable.error("disk", message),
            ClientError::IntentRepeated { .. } => ErrorKind::Conflict.error("intent_repeated", message),
        }
    }
}
