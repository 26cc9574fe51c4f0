//! What one call of a hook leaves for the next, in the user's cache folder. It holds no content.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{ErrorKind, Result, sys::fs::create_private_dir};

/// A conversation that no hook has touched for this long will not end in an orderly way.
const CONVERSATION_LIFETIME: Duration = Duration::from_hours(7 * 24);

/// One of Peaklog's folders in the cache. It may not exist yet.
pub(super) fn folder(name: &str) -> Result<PathBuf> {
    let home = std::env::home_dir().ok_or_else(|| ErrorKind::Usage.error("no_home", "HOME is not set"))?;
    Ok(home.join(".cache/peaklog").join(name))
}

/// A file name that stands for any text.
pub(super) fn key(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..32].into()
}

/// The files in a folder, in the order of their names. A folder that is missing has none.
pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path()).collect();
    files.sort();
    files
}

/// How long ago a file was changed, if it exists.
pub(super) fn age(path: &Path) -> Option<Duration> {
    Some(fs::metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// The folder of one conversation.
pub(super) struct ConversationFolder(PathBuf);

impl ConversationFolder {
    pub fn of(conversation: &str) -> Result<Self> {
        Ok(Self(folder("conversations")?.join(key(conversation))))
    }

    /// The place of a file of some kind, which may not exist.
    pub fn file(&self, kind: &str, name: &str) -> PathBuf {
        self.0.join(format!("{}.{kind}", key(name)))
    }

    pub fn files(&self, kind: &str) -> Vec<PathBuf> {
        let mut files = files_in(&self.0);
        files.retain(|file| file.extension().is_some_and(|extension| extension == kind));
        files
    }

    pub fn create(&self) -> Result<()> {
        if self.0.is_dir() { Ok(()) } else { create_private_dir(&self.0) }
    }

    /// Deletes it, and those of conversations that were left long ago.
    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&self.0);
        for other in self.0.parent().map(files_in).unwrap_or_default() {
            if age(&other).is_some_and(|age| age > CONVERSATION_LIFETIME) {
                let _ = fs::remove_dir_all(other);
            }
        }
    }
}
