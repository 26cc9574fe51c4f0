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

/// The routes that followers use. They need a token.
pub(crate) fn routes() -> crate::api::Routes {
    crate::api::Routes::new()
}
