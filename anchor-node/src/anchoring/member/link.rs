//! How a member reaches its hub.

use std::time::Duration;

use reqwest::{StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Error, ErrorKind, Result,
    log::heads::{Admission, LastHead, NewHead, ViasReply, ViasRequest},
    sys::http,
};

/// The most bytes in a reply. A full page of vias with evidence, on several chains, is far below it.
const MAX_REPLY_BYTES: usize = 16 << 20;
/// How much of a hub's own words is repeated.
const MAX_QUOTED_CHARS: usize = 300;

/// A hub, as one member sees it. Nothing in a reply has been checked.
///
/// An error of the kind `Unavailable` may pass by itself. Any other is a refusal.
pub(crate) trait HubLink: Sync {
    /// Asks the hub to log a head.
    fn send_head(&self, head: &NewHead) -> impl Future<Output = Result<Admission>> + Send;

    /// Asks how the member stands, and for a page of its vias.
    fn vias(&self, request: &ViasRequest) -> impl Future<Output = Result<ViasReply>> + Send;
}

/// A hub behind a URL.
pub(super) struct HttpLink {
    http: reqwest::Client,
    url: String,
    token: SecretString,
}

/// The body of a hub's refusal.
#[derive(Deserialize)]
struct Refusal {
    message: String,
    last: Option<LastHead>,
}

/// Reads a hub's address. It is saved and shown, so it must hold nothing that could be a secret.
pub(super) fn parse_url(text: &str) -> Result<Url> {
    let is_plain = |url: &Url| {
        url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    };
    let message = "a hub's address is a URL with no password or query, such as https://hub.example.com";
    http::parse_url(text).filter(is_plain).ok_or_else(|| ErrorKind::Usage.error("bad_url", message))
}

fn unreachable(why: impl Into<String>) -> Error {
    ErrorKind::Unavailable.error("hub_unreachable", why)
}

impl HttpLink {
    pub fn new(url: &str, token: &SecretString, timeout: Duration) -> Result<Self> {
        let url = parse_url(url)?;
        let token = token.expose_secret().trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message = "the hub's token is empty, or has characters that no token has";
            return Err(ErrorKind::Usage.error("bad_token", message));
        }
        let http =
            http::client(&url).timeout(timeout).build().map_err(|error| unreachable(http::cause(error)))?;
        Ok(Self { http, url: url.as_str().trim_end_matches('/').into(), token: token.into() })
    }

    /// The address, as it is saved.
    pub fn url(&self) -> &str {
        &self.url
    }

    async fn post(&self, path: &str, request: &impl Serialize) -> Result<(StatusCode, Vec<u8>)> {
        let failed = |error| unreachable(http::cause(error));
        let request = self.http.post(format!("{}{path}", self.url)).json(request);
        let mut response = request.bearer_auth(self.token.expose_secret()).send().await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(piece) = response.chunk().await.map_err(failed)? {
            if body.len() + piece.len() > MAX_REPLY_BYTES {
                return Err(unreachable("its reply is longer than any hub's"));
            }
            body.extend_from_slice(&piece);
        }
        Ok((response.status(), body))
    }

    fn read<T: DeserializeOwned>(&self, status: StatusCode, body: &[u8]) -> Result<T> {
        if status.is_success() {
            return serde_json::from_slice(body).map_err(|error| {
                unreachable(format!("its reply is not a hub's: {}", self.quote(&error.to_string())))
            });
        }
        let Ok(refusal) = serde_json::from_slice::<Refusal>(body) else {
            return Err(unreachable(format!("its reply is not a hub's: HTTP {status}")));
        };
        let why = self.quote(&refusal.message);
        if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS {
            return Err(ErrorKind::Forbidden.error("hub_refused", why));
        }
        Err(unreachable(why))
    }

    /// A hub's words, which are stored and shown. They might repeat the token, or have no end.
    fn quote(&self, words: &str) -> String {
        words.replace(self.token.expose_secret(), "[token]").chars().take(MAX_QUOTED_CHARS).collect()
    }
}

impl HubLink for HttpLink {
    async fn send_head(&self, head: &NewHead) -> Result<Admission> {
        let (status, body) = self.post("/v1/heads", head).await?;
        if status == StatusCode::CONFLICT
            && let Ok(Refusal { last: Some(last), .. }) = serde_json::from_slice(&body)
        {
            return Ok(Admission::Refused(last));
        }
        self.read(status, &body).map(Admission::Logged)
    }

    async fn vias(&self, request: &ViasRequest) -> Result<ViasReply> {
        let (status, body) = self.post("/v1/vias", request).await?;
        self.read(status, &body)
    }
}
