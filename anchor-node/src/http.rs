//! What every outgoing HTTP connection has in common.

use std::{error::Error as _, time::Duration};

/// A client that follows no redirect, since that would carry a request to a host nobody named.
pub(crate) fn client() -> reqwest::ClientBuilder {
    // An error only means that the program has chosen its own provider.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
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
