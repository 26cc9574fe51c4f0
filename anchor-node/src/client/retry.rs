//! Sending a request again, in the cases in which the node has certainly done nothing of it.

use std::time::{Duration, Instant};

use reqwest::{RequestBuilder, Response, StatusCode, header};

const PAUSE: Duration = Duration::from_millis(200);
/// For how long a request waits for its token's share or quota. It is well within a hook's timeout.
const QUOTA_PATIENCE: Duration = Duration::from_secs(30);

/// Sends `request`. It is sent again until `patience` is used up while no node is there to take it, and after a
/// 429 that names a short enough wait.
pub(super) async fn send(request: RequestBuilder, patience: Duration) -> reqwest::Result<Response> {
    let started = Instant::now();
    while let Some(attempt) = request.try_clone() {
        let awaits_node = started.elapsed() < patience;
        let pause = match attempt.send().await {
            Err(error) if awaits_node && error.is_connect() => PAUSE,
            Ok(response) if awaits_node && is_from_proxy_without_node(&response) => PAUSE,
            Ok(response) => match wait_asked_for(&response) {
                Some(wait) if started.elapsed() + wait <= QUOTA_PATIENCE => wait,
                _ => return Ok(response),
            },
            Err(error) => return Err(error),
        };
        tokio::time::sleep(pause).await;
    }
    request.send().await
}

/// The `Retry-After` of a 429.
fn wait_asked_for(response: &Response) -> Option<Duration> {
    if response.status() != StatusCode::TOO_MANY_REQUESTS {
        return None;
    }
    let seconds: u32 = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds.into()).max(PAUSE))
}

/// A proxy answers for a node that it cannot reach. A node's own refusals are JSON.
fn is_from_proxy_without_node(response: &Response) -> bool {
    let media_type = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    matches!(response.status(), StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE)
        && !media_type.is_some_and(|media_type| media_type.contains("json"))
}
