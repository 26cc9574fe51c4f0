//! Mirrors and the write-once archive.

/// `[archive]`
#[derive(Clone, Debug, serde::Deserialize)]
pub struct ArchiveSettings {}

/// Writes the archive, if one is set, until `stop`.
pub(crate) async fn keep_archiving(
    _log: &crate::Log,
    _settings: &crate::Settings,
    stop: impl Future<Output = ()>,
) {
    stop.await;
}
