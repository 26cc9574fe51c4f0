//! Doing slow or blocking work from async code.

use crate::{ErrorKind, Result};

/// Runs `work` on a thread that may block, so that it holds up no other task. If `work` panics, the caller
/// gets an error.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    match tokio::task::spawn_blocking(work).await {
        Ok(outcome) => outcome,
        Err(_) => Err(ErrorKind::Unavailable.error("internal", "the request was cut short inside the node")),
    }
}
