//! What every outgoing HTTP connection has in common.

use std::{error::Error as _, time::Duration};

use reqwest::{ClientBuilder, Url, redirect};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Reads an `http://` or `https://` URL, ignoring white space around it. The caller words the refusal, and
/// must not quote the text, which may hold an API key.
pub(crate) fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// The settings of a client for requests to `url`. The caller adds its own timeout.
///
/// The client follows no redirect, since that would carry a request to a host that nobody named.
pub(crate) fn client(url: &Url) -> ClientBuilder {
    // An error only means that the program has chosen its own provider.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = ClientBuilder::new().redirect(redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    // Loading the system's certificates takes longer than a request, and plain HTTP needs none.
    if url.scheme() == "http" { client.tls_certs_only([]) } else { client }
}

/// The root cause of a failed request, without the URL, which may hold an API key.
pub(crate) fn cause(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "it did not answer in time".into();
    }
    let error = error.without_url();
    let root = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    root.map_or_else(|| error.to_string(), ToString::to_string)
}
