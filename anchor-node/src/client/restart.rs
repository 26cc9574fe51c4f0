//! Sending a request to a node that may be restarting.

use std::time::{Duration, Instant};

use reqwest::{RequestBuilder, Response, StatusCode, header};

const PAUSE: Duration = Duration::from_millis(200);

/// Sends `request`, and again until `patience` is used up while no node is there to take it.
pub(super) async fn send(request: RequestBuilder, patience: Duration) -> reqwest::Result<Response> {
    let started = Instant::now();
    while started.elapsed() < patience
        && let Some(attempt) = request.try_clone()
    {
        match attempt.send().await {
            Err(error) if error.is_connect() => {}
            Ok(response) if is_from_proxy_without_node(&response) => {}
            outcome => return outcome,
        }
        tokio::time::sleep(PAUSE).await;
    }
    request.send().await
}

/// A proxy answers for a node that it cannot reach. A node's own refusals are JSON.
fn is_from_proxy_without_node(response: &Response) -> bool {
    let media_type = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    matches!(response.status(), StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE)
        && !media_type.is_some_and(|media_type| media_type.contains("json"))
}
