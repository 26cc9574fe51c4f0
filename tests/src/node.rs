//! A running `peaklog serve`.

use reqwest::{
    Method,
    blocking::{Client, RequestBuilder},
    header::HeaderMap,
};
use serde_json::Value;

use crate::{MAX_WAIT, Running, Workspace};

/// A node on a port of its own, killed when dropped.
pub struct Node {
    /// Such as `http://127.0.0.1:40123`.
    pub url: String,
    pub process: Running,
    client: Client,
}

/// An HTTP response, read to its end.
#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

/// A blocking HTTP client that uses no proxy.
pub fn http() -> Client {
    // An error only means that another test has done this.
    #[allow(deprecated, reason = "it is the provider that the node uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().no_proxy().timeout(MAX_WAIT).build().unwrap()
}

impl Workspace {
    /// Serves this folder's log, with more arguments for `serve`.
    #[track_caller]
    pub fn serve(&self, args: &[&str]) -> Node {
        let mut process = self.spawn(&[&["serve", "--listen", "127.0.0.1:0"], args].concat());
        let rest = process.wait_for_line("listening on http://127.0.0.1:");
        let port: String = rest.chars().take_while(char::is_ascii_digit).collect();
        Node { url: format!("http://127.0.0.1:{port}"), process, client: http() }
    }
}

impl Node {
    /// An empty folder whose commands go through this node.
    pub fn client(&self, token: &str) -> Workspace {
        Workspace::empty().env("PEAKLOG_NODE", &self.url).env("PEAKLOG_TOKEN", token)
    }

    /// A request to finish and give to [`Reply::to`]. An empty token is not sent.
    pub fn request(&self, method: Method, path: &str, token: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        if token.is_empty() { request } else { request.bearer_auth(token) }
    }

    #[track_caller]
    pub fn get(&self, path: &str, token: &str) -> Reply {
        Reply::to(self.request(Method::GET, path, token))
    }

    #[track_caller]
    pub fn post(&self, path: &str, token: &str, body: &Value) -> Reply {
        Reply::to(self.request(Method::POST, path, token).json(body))
    }
}

impl Reply {
    /// Sends a request.
    #[track_caller]
    pub fn to(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.text().unwrap(),
        }
    }

    /// Checks the status.
    #[track_caller]
    pub fn status(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
