//! Reaching a log. A folder and a node answer through the same routes, so they cannot differ. Only a small
//! [`Client::record`] on a folder skips the router, and calls what its route would.
//!
//! ```text
//! Client::local  ─► the router, called in this process ─┐
//!                                                       ├─► api ─► Log
//! Client::remote ─► HTTP ─► a node's server ────────────┘
//! ```

mod act;
mod content;
mod error;
mod feed;
mod hub;
mod log;
mod operations;
mod retry;
mod runs;
mod telemetry;

use std::{io::Write, time::Duration};

use axum::{
    Router,
    body::{self, Body},
    http::{Method, Request, Response, header},
};
pub use content::ContentReceipt;
use futures_util::StreamExt;
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde::{Serialize, de::DeserializeOwned};
use tower::ServiceExt;

pub use self::act::PendingAction;
use self::error::ClientError;
use crate::{
    Error, Log, Result,
    api::{self, auth::Caller, problem},
    error::bad_request,
    sys::http,
};

/// The most bytes in a reply that is not streamed.
const MAX_REPLY_BYTES: usize = 1 << 30;
/// How long a node may stay silent.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

/// A log, in a folder or behind a node.
#[derive(Clone)]
pub struct Client(Transport);

#[derive(Clone)]
enum Transport {
    Folder { router: Router, log: Log },
    Node { http: reqwest::Client, url: Url, token: Option<SecretString>, patience: Duration },
}

/// `path` with a query string.
fn with_query(path: &str, query: &impl Serialize) -> Result<String> {
    Ok(format!("{path}?{}", serde_urlencoded::to_string(query).map_err(bad_request)?))
}

impl Client {
    /// The log in a folder, with every scope. Its events have the source `local`.
    pub fn local(log: Log) -> Self {
        Self(Transport::Folder { router: api::local_router(log.clone()), log })
    }

    /// The log behind the node at `url`.
    pub fn remote(url: &str, token: Option<&str>) -> Result<Self> {
        let url = http::parse_url(url).ok_or(ClientError::BadUrl)?;
        let token = token.map(str::trim);
        if token.is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(ClientError::BadToken.into());
        }
        let http = http::client(&url).read_timeout(READ_TIMEOUT).build().map_err(unreachable)?;
        Ok(Self(Transport::Node {
            http,
            url,
            token: token.map(SecretString::from),
            patience: Duration::ZERO,
        }))
    }

    /// Makes each request wait this long for a node that is not listening, as during a restart. Only a request
    /// that has not reached the node is sent again, so nothing is recorded twice.
    #[doc(hidden)]
    #[must_use]
    pub fn waiting_for_restart(mut self, longest: Duration) -> Self {
        if let Transport::Node { patience, .. } = &mut self.0 {
            *patience = longest;
        }
        self
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        parse(self.send(Method::GET, path, Vec::new()).await?).await
    }

    async fn post<T: DeserializeOwned>(&self, path: &str, request: &impl Serialize) -> Result<T> {
        self.post_bytes(path, serde_json::to_vec(request).map_err(bad_request)?).await
    }

    async fn post_bytes<T: DeserializeOwned>(&self, path: &str, body: Vec<u8>) -> Result<T> {
        parse(self.send(Method::POST, path, body).await?).await
    }

    /// Streams a reply into `file`.
    async fn download(&self, path: &str, file: &mut (impl Write + ?Sized)) -> Result<()> {
        let mut pieces = self.send(Method::GET, path, Vec::new()).await?.into_data_stream();
        while let Some(piece) = pieces.next().await {
            file.write_all(&piece.map_err(cut_short)?).map_err(ClientError::Output)?;
        }
        Ok(())
    }

    /// Sends a request, and returns the body of a successful reply. Any other reply becomes its error.
    async fn send(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Body> {
        let response = self.exchange(method, path, body).await?;
        match response.status() {
            status if status.is_success() => Ok(response.into_body()),
            status => Err(problem::from_reply(status, &read_all(response.into_body()).await?)),
        }
    }

    /// Sends a request, and returns the reply whatever its status.
    async fn exchange(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Response<Body>> {
        Ok(match &self.0 {
            Transport::Folder { router, .. } => {
                let request = Request::builder().method(method).uri(path).extension(Caller::local());
                let request = request.header(header::CONTENT_TYPE, "application/json").body(Body::from(body));
                let Ok(response) = router.clone().oneshot(request.map_err(bad_request)?).await;
                response
            }
            Transport::Node { http, url, token, patience } => {
                let mut request =
                    http.request(method, format!("{}{path}", url.as_str().trim_end_matches('/')));
                if let Some(token) = token {
                    request = request.bearer_auth(token.expose_secret());
                }
                let request = request.header(header::CONTENT_TYPE, "application/json").body(body);
                Response::from(retry::send(request, *patience).await.map_err(unreachable)?).map(Body::new)
            }
        })
    }
}

async fn read_all(body: Body) -> Result<body::Bytes> {
    body::to_bytes(body, MAX_REPLY_BYTES).await.map_err(cut_short)
}

async fn parse<T: DeserializeOwned>(body: Body) -> Result<T> {
    serde_json::from_slice(&read_all(body).await?).map_err(problem::not_a_node)
}

fn unreachable(error: reqwest::Error) -> ClientError {
    ClientError::Unreachable(http::cause(error))
}

/// The error for a reply that broke off. Within one process, the error that broke it is still at hand.
fn cut_short(error: axum::Error) -> Error {
    let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    match causes.find_map(|cause| cause.downcast_ref::<Error>()) {
        Some(original) => original.clone(),
        None => ClientError::CutShort.into(),
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
