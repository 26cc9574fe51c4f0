//! Noticing that a tenant's log has changed, without opening it.

use std::path::Path;

use peaklog_prover::Hash;

use super::{Source, Store, sqlite::FileStates};

/// A value that changes when any process stores a record or a token in a log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Revision {
    files: FileStates,
    /// In PostgreSQL, the log's count of such commits, if that could be read.
    news: Option<u64>,
}

impl Store {
    /// In a hub: the revision of the tenant with this folder and origin. On PostgreSQL it may be half a second
    /// old, unless it must be `fresh`.
    pub fn revision_of_tenant(&self, dir: &Path, origin: Hash, fresh: bool) -> Revision {
        let news = match &self.source {
            Source::Sqlite(_) => None,
            Source::Postgres(database) => database.news_of(origin, fresh).ok().flatten(),
        };
        Revision { files: super::sqlite::file_states(&Self::path_in(dir)), news }
    }
}
