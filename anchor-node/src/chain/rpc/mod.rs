//! JSON-RPC over HTTP, to one endpoint. Its URL may hold an API key, and never leaves this module.

mod error;
mod eth;
mod proof;
mod redact;

use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use reqwest::{StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::{error::ErrorReply, redact::Redactor};
pub(crate) use self::{
    error::RpcError,
    eth::{Account, Block, Mined},
};
use crate::{ErrorKind, Result, sys::http};

/// The largest reply that is read, in bytes. It is far above any header, receipt or proof.
const MAX_REPLY: usize = 16 << 20;
/// The pause before asking a busy endpoint again. Each further pause is twice the last.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The longest pause, so that a very long timeout does not leave a limit that has lifted unnoticed.
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

/// One endpoint.
pub(crate) struct Rpc {
    http: reqwest::Client,
    url: Url,
    redactor: Redactor,
    timeout: Duration,
    /// Requests that met a rate limit try again one at a time, each while it holds this lock. It keeps the
    /// time at which one last gave up.
    gave_up_at: Mutex<Option<Instant>>,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    result: Value,
    error: Option<ErrorReply>,
}

/// Reads a URL as `cast` does, which takes `127.0.0.1:8545` and `localhost:8545` to mean plain HTTP.
fn parse_url(text: &str) -> Option<Url> {
    let text = text.trim();
    if text.starts_with("localhost:") || text.parse::<SocketAddr>().is_ok() {
        return http::parse_url(&format!("http://{text}"));
    }
    http::parse_url(text)
}

impl Rpc {
    pub const TIMEOUT: Duration = Duration::from_secs(15);

    /// `timeout` bounds each request, and also how long one is tried again under a rate limit.
    pub fn new(url: &SecretString, timeout: Duration) -> Result<Self> {
        let url = parse_url(url.expose_secret()).ok_or_else(|| {
            let error =
                ErrorKind::Usage.error("bad_rpc_url", "the RPC URL is not an http:// or https:// URL");
            error.hint("check --rpc-url, ETH_RPC_URL and the chain's settings")
        })?;
        // A request that times out closes its HTTP/1 connection. An HTTP/2 connection would be used again,
        // so one that has died silently would fail every request until the system noticed.
        let http = http::client(&url).timeout(timeout).http1_only();
        let http = http.build().map_err(|error| RpcError::Failed(http::cause(error)))?;
        Ok(Self { http, redactor: Redactor::new(&url), url, timeout, gave_up_at: Mutex::default() })
    }

    async fn request<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T, RpcError> {
        let result = match self.post(method, &params).await {
            Err(busy @ RpcError::Busy(_)) => self.retry(method, &params, busy).await?,
            result => result?,
        };
        // The parser's own message would quote the reply.
        serde_json::from_value(result).map_err(|_| unusable(method))
    }

    /// Asks again after longer and longer pauses, until the endpoint is no longer `busy` or time is up.
    async fn retry(&self, method: &'static str, params: &Value, busy: RpcError) -> Result<Value, RpcError> {
        let queued_at = Instant::now();
        let mut gave_up_at = self.gave_up_at.lock().await;
        // If a request ahead in the queue gave up, the limit is a lasting one.
        if gave_up_at.is_some_and(|at| at >= queued_at) {
            return Err(busy);
        }
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        while started.elapsed() + pause < self.timeout {
            tokio::time::sleep(pause).await;
            match self.post(method, params).await {
                Err(RpcError::Busy(_)) => pause = (2 * pause).min(LONGEST_PAUSE),
                result => return result,
            }
        }
        *gave_up_at = Some(Instant::now());
        Err(busy)
    }

    async fn post(&self, method: &'static str, params: &Value) -> Result<Value, RpcError> {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let broken = |error| RpcError::Failed(self.redactor.clean(&http::cause(error)));
        let mut response = self.http.post(self.url.clone()).json(&body).send().await.map_err(broken)?;
        let status = response.status();
        if status == StatusCode::TOO_MANY_REQUESTS {
            return Err(RpcError::Busy(format!("HTTP {status}")));
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY {
                return Err(RpcError::Failed("its reply is too large".into()));
            }
        }
        match serde_json::from_slice(&bytes) {
            Ok(Reply { error: Some(error), .. }) => Err(error.classify(method, &self.redactor)),
            _ if !status.is_success() => Err(RpcError::Failed(format!("HTTP {status}"))),
            Ok(Reply { result, .. }) => Ok(result),
            Err(_) => Err(RpcError::Failed("it does not speak JSON-RPC".into())),
        }
    }
}

fn unusable(method: &str) -> RpcError {
    RpcError::Failed(format!("its reply to {method} is unusable"))
}
