//! JSON-RPC over HTTP, to one endpoint. Its URL may hold an API key, and never leaves this module.

mod eth;
mod redact;

use std::time::Duration;

use alloy::primitives::Bytes;
use reqwest::{StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

pub(crate) use self::eth::{Account, Block, Mined};
use self::redact::Redactor;
use crate::{Cause, Error, ErrorKind, Result, sys::http};

/// The largest reply that is read, in bytes. It is far above any header, receipt or proof.
const MAX_REPLY: usize = 16 << 20;
/// The waits before asking again, when an endpoint says that it is busy.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// One endpoint.
pub(crate) struct Rpc {
    http: reqwest::Client,
    url: Url,
    redactor: Redactor,
}

/// Why a call gave no result. Its text is safe to show.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RpcError {
    /// No usable reply came, so the request may or may not have taken effect.
    #[error("the RPC failed: {0}")]
    Failed(String),
    #[error("the RPC is limiting the rate of requests")]
    Busy,
    /// The contract ran and reverted, with this data if the endpoint passed it on.
    #[error("the call reverted")]
    Reverted(Bytes),
    /// Any other error reply. Texts vary by client, so they are hints at best.
    #[error("the RPC answered: {0}")]
    Refused(String),
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    result: Value,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    #[serde(default)]
    code: i64,
    #[serde(default)]
    message: String,
    #[serde(default)]
    data: Value,
}

impl Refusal {
    /// The data of a revert, if it is one. A revert can make a verdict `invalid`, so no code alone counts:
    /// providers use 3 for their own errors too, and -32015 is also for a call that ran out of gas.
    fn revert(&self) -> Option<Bytes> {
        let data = self.data.as_str().unwrap_or_default().to_lowercase();
        // Nethermind long said "VM execution error", with "revert" or "Reverted 0x…" as the data.
        let is_revert = self.message.to_lowercase().starts_with("execution reverted")
            || self.code == -32015 && data.starts_with("revert");
        is_revert.then(|| data.trim_start_matches("reverted ").parse().unwrap_or_default())
    }
}

impl Rpc {
    pub const TIMEOUT: Duration = Duration::from_secs(15);

    pub fn new(url: &SecretString, timeout: Duration) -> Result<Self> {
        let url = http::parse_url(url.expose_secret()).ok_or_else(|| {
            let error =
                ErrorKind::Usage.error("bad_rpc_url", "the RPC URL is not an http:// or https:// URL");
            error.hint("check --rpc-url, ETH_RPC_URL and the chain's settings")
        })?;
        let http = http::client(&url).timeout(timeout);
        let http = http.build().map_err(|error| RpcError::Failed(http::cause(error)))?;
        Ok(Self { http, redactor: Redactor::new(&url), url })
    }

    async fn request<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, RpcError> {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut outcome = self.post(&body).await;
        for pause in PAUSES {
            if outcome == Err(RpcError::Busy) {
                tokio::time::sleep(pause).await;
                outcome = self.post(&body).await;
            }
        }
        // The parser's own message would quote the reply.
        serde_json::from_value(outcome?)
            .map_err(|_| RpcError::Failed(format!("its reply to {method} is unusable")))
    }

    async fn post(&self, body: &Value) -> Result<Value, RpcError> {
        let broken = |error| RpcError::Failed(self.redactor.clean(&http::cause(error)));
        let mut response = self.http.post(self.url.clone()).json(body).send().await.map_err(broken)?;
        let status = response.status();
        if status == StatusCode::TOO_MANY_REQUESTS {
            return Err(RpcError::Busy);
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY {
                return Err(RpcError::Failed("its reply is too large".into()));
            }
        }
        match serde_json::from_slice(&bytes) {
            Ok(Reply { error: Some(refusal), .. }) => Err(self.classify(&refusal)),
            _ if !status.is_success() => Err(RpcError::Failed(format!("HTTP {status}"))),
            Ok(Reply { result, .. }) => Ok(result),
            Err(_) => Err(RpcError::Failed("it does not speak JSON-RPC".into())),
        }
    }

    fn classify(&self, refusal: &Refusal) -> RpcError {
        if let Some(data) = refusal.revert() {
            RpcError::Reverted(data)
        } else if matches!(refusal.code, 429 | -32005)
            || refusal.message.to_lowercase().contains("rate limit")
        {
            RpcError::Busy
        } else {
            RpcError::Refused(self.redactor.clean(&refusal.message))
        }
    }
}

impl RpcError {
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
