//! What the targets share.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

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

/// A path in the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The input as text, unless it could name a file outside the current folder. Hooks and the MCP proxy hash the
/// files that their input names, and those of this machine are none of the fuzzer's business.
pub fn without_paths(input: &[u8]) -> Option<&str> {
    const HARMLESS: [&str; 7] =
        ["https://", "notifications/", "prompts/", "resources/", "tasks/", "tools/", "modelcontextprotocol/"];
    let text = str::from_utf8(input).ok()?;
    let rest = HARMLESS.iter().fold(text.to_lowercase(), |rest, word| rest.replace(word, "_"));
    ["/", "..", "file:", "\\u00"].iter().all(|sign| !rest.contains(sign)).then_some(text)
}
