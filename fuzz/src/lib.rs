//! What the targets share.

use std::sync::LazyLock;

use peaklog_node::{Client, ErrorKind, Log, NewLog, Result};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

/// Runs a future on this thread.
pub fn wait<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    RUNTIME.block_on(future)
}

/// Runs `work` on a log. It may refuse its input, but must not blame the log or the machine.
pub fn on_log<T>(work: impl AsyncFnOnce(&Client) -> Result<T>) -> Option<T> {
    static LOG: LazyLock<(Client, TempDir)> = LazyLock::new(|| {
        let dir = TempDir::new().unwrap();
        (Client::local(wait(Log::create(dir.path(), &NewLog::default())).unwrap()), dir)
    });
    wait(work(&LOG.0))
        .inspect_err(|e| assert!(!matches!(e.kind, ErrorKind::Invalid | ErrorKind::Unavailable), "{e:?}"))
        .ok()
}
