//! Noticing that a file changes while it is read. Its digest would be of bytes that it never held at once.

use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, SystemTime},
};

use super::is_dash;
use crate::{ErrorKind, Result};

/// Two writes this close together may get the same time from the file system.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// What a write to a file, or its replacement, alters.
#[derive(PartialEq)]
struct Version {
    length: u64,
    modified: Option<SystemTime>,
    /// The inode and the time of its last change, which a writer cannot set back as it can `modified`.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Version {
    /// It is `None` for anything but a regular file.
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let file = fs::metadata(path).ok().filter(|file| file.is_file() && !is_dash(path))?;
        Some(Self {
            length: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}

/// Runs `read`, and fails if the file at `path` changed meanwhile. A stream has nothing to compare.
pub(super) fn read_unchanged<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(before) = Version::of(path) else { return read() };
    // Once the clock has moved on from the last write, any further write shows in the file's times.
    if let Some(age) = before.modified.and_then(|modified| modified.elapsed().ok()) {
        thread::sleep(CLOCK_TICK.saturating_sub(age));
    }
    let outcome = read();
    if Version::of(path) == Some(before) {
        return outcome;
    }
    let message = format!("{}: it changed while it was being read", path.display());
    Err(ErrorKind::Unavailable.error("file_changed", message).hint("try again once nothing writes to it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_of_the_same_length_is_noticed_though_its_time_is_set_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "one").unwrap();
        assert_eq!(read_unchanged(&path, || Ok(1)), Ok(1));

        let modified = fs::metadata(&path).unwrap().modified().unwrap();
        let outcome = read_unchanged(&path, || {
            fs::write(&path, "two").unwrap();
            fs::File::open(&path).unwrap().set_modified(modified).unwrap();
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().code, "file_changed");
    }
}
