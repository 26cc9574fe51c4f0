//! The write-once archive.
//!
//! ```text
//! log/000000000000.jsonl       segments: each holds what was new, and the hash of the one before
//! runs/ID.HASH.peak.jsonl      the file of a closed run, named by the segment that holds its last capsule
//! runs/ID.HASH.part            the rest of a long one
//! ```
//!
//! An *archive* is a folder or a bucket whose objects are created once and never changed. A segment is named
//! by its number, so of two writers that race, only one can create the next. All that a writer must know is
//! in the last segment, and nothing in the log's folder, so it can stop and start again at any point.

mod bucket;
mod contents;
mod objects;
mod runs;
mod segment;
mod service;
mod write;

use std::path::{Path, PathBuf};

use bucket::Bucket;
pub use contents::Contents;
use objects::ObjectStore;
pub use runs::ArchivedRun;
pub(crate) use service::{archive_once, keep_archiving};
pub use write::Archived;

pub use crate::config::{ArchiveSettings, LockMode};
use crate::{ErrorKind, Result};

/// An archive, in a folder or a bucket.
pub struct Archive {
    objects: ObjectStore,
    /// The last segment, once this has read or written it.
    latest: Option<segment::Segment>,
}

impl Archive {
    /// The archive at `s3://BUCKET/PREFIX` or in a folder. A bucket's endpoint, region and credentials
    /// come from the `AWS_` variables. Nothing is read or sent yet.
    pub fn at(place: &str) -> Result<Self> {
        let objects = match place.split_once("://") {
            Some(("s3", path)) => ObjectStore::Bucket(Bucket::new(path)?.into()),
            None if !place.is_empty() => ObjectStore::Folder(PathBuf::from(place)),
            _ => {
                let error =
                    ErrorKind::Usage.error("bad_archive", "an archive is a folder or s3://BUCKET/PREFIX");
                return Err(error.hint("name a server other than Amazon's in AWS_ENDPOINT_URL"));
            }
        };
        Ok(Self { objects, latest: None })
    }

    /// The archive that the settings of the log in `dir` name.
    pub fn of(settings: &ArchiveSettings, dir: &Path) -> Result<Self> {
        let invalid = |why| Err(ErrorKind::Usage.error("bad_settings", format!("under [archive], {why}")));
        if settings.lock_days.is_some_and(|days| !(1..=36_500).contains(&days)) {
            return invalid("lock_days is from 1 to 36500");
        }
        let mut archive = Self::at(&settings.to)?;
        match &mut archive.objects {
            ObjectStore::Folder(_) if settings.lock_days.is_some() => {
                return invalid("lock_days needs a bucket");
            }
            ObjectStore::Folder(folder) => *folder = dir.join(&folder),
            ObjectStore::Bucket(bucket) => {
                bucket.lock = settings.lock_days.map(|days| (settings.lock_mode, days))
            }
        }
        Ok(archive)
    }

    /// Whether this is a bucket that says that it will not lock what is written.
    pub async fn is_unlocked_bucket(&self) -> bool {
        matches!(&self.objects, ObjectStore::Bucket(bucket) if bucket.is_unlocked().await)
    }
}

impl std::fmt::Display for Archive {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.objects {
            ObjectStore::Folder(folder) => folder.display().fmt(f),
            ObjectStore::Bucket(bucket) => bucket.fmt(f),
        }
    }
}
