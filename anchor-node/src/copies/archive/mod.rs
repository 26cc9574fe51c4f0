//! The write-once archive.
//!
//! ```text
//! log/000000000000.jsonl       segments: each holds what was new, and the hash of the one before
//! runs/ID.HASH.peak.jsonl      the file of a closed run, named by the segment that holds its last capsule
//! runs/ID.HASH.part            the rest of a long one
//! ```
//!
//! A segment's name is its number, and is only ever created, so writers that race or start again make
//! one history. All that a writer must know is in the last segment, and nothing in the log's folder.

mod bucket;
mod contents;
mod runs;
mod segment;
mod shelf;
mod upkeep;
mod write;

use std::path::{Path, PathBuf};

use bucket::Bucket;
pub use contents::Contents;
pub use runs::ArchivedRun;
use shelf::Shelf;
pub(crate) use upkeep::keep_archiving;
pub use write::Archived;

pub use crate::settings::{ArchiveSettings, LockMode};
use crate::{ErrorKind, Result};

/// An archive, in a folder or a bucket.
pub struct Archive {
    shelf: Shelf,
    /// The last segment, once this has read or written it.
    tip: Option<segment::Tip>,
}

impl Archive {
    /// The archive at `s3://BUCKET/PREFIX` or in a folder. A bucket's endpoint, region and credentials
    /// come from the `AWS_` variables. Nothing is read or sent yet.
    pub fn at(place: &str) -> Result<Self> {
        let shelf = match place.split_once("://") {
            Some(("s3", path)) => Shelf::Bucket(Bucket::new(path)?.into()),
            None if !place.is_empty() => Shelf::Folder(PathBuf::from(place)),
            _ => {
                let error =
                    ErrorKind::Usage.error("bad_archive", "an archive is a folder or s3://BUCKET/PREFIX");
                return Err(error.hint("name a server other than Amazon's in AWS_ENDPOINT_URL"));
            }
        };
        Ok(Self { shelf, tip: None })
    }

    /// The archive that the settings of the log in `dir` name.
    pub fn of(settings: &ArchiveSettings, dir: &Path) -> Result<Self> {
        let invalid = |why| Err(ErrorKind::Usage.error("bad_settings", format!("under [archive], {why}")));
        if settings.lock_days.is_some_and(|days| !(1..=36_500).contains(&days)) {
            return invalid("lock_days is from 1 to 36500");
        }
        let mut archive = Self::at(&settings.to)?;
        match &mut archive.shelf {
            Shelf::Folder(_) if settings.lock_days.is_some() => return invalid("lock_days needs a bucket"),
            Shelf::Folder(folder) => *folder = dir.join(&folder),
            Shelf::Bucket(bucket) => bucket.lock = settings.lock_days.map(|days| (settings.lock_mode, days)),
        }
        Ok(archive)
    }

    /// Whether this is a bucket that says that it will not lock what is written.
    pub async fn is_unlocked_bucket(&self) -> bool {
        matches!(&self.shelf, Shelf::Bucket(bucket) if bucket.is_unlocked().await)
    }
}

impl std::fmt::Display for Archive {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.shelf {
            Shelf::Folder(folder) => folder.display().fmt(f),
            Shelf::Bucket(bucket) => bucket.fmt(f),
        }
    }
}
