//! Writing a file whole or not at all, and making files and folders that survive a power cut.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use secrecy::{SecretString, zeroize::Zeroizing};
use tempfile::TempPath;

use crate::{Error, Result};

/// How the name of a file starts while it is being written. A crash can leave such a file behind.
pub const UNFINISHED: &str = ".peaklog-tmp";

const BUFFER_BYTES: usize = 64 << 10;

/// How an [`AtomicFile`] is made. By default it is a new file, with the permissions that the umask gives.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    replace: bool,
    private: bool,
}

impl WriteOptions {
    /// Whether a file that is already there is replaced. It passes on its permissions and, where the system
    /// allows, its owner. If the path is a link, the file behind it is replaced.
    ///
    /// Without this, committing fails with `AlreadyExists`, also if another process has just taken the name.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Lets only the owner read the file (mode 0600), from its first byte on.
    #[must_use]
    pub fn private(self) -> Self {
        Self { private: true, ..self }
    }

    /// Writes a whole file, durably.
    pub fn write(self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.create(path)?;
        // The bytes may be a secret, so they are not copied into the buffer.
        file.writer.get_mut().write_all(bytes)?;
        file.commit()
    }

    /// Starts a file under a temporary name in the folder of `path`.
    pub fn create(self, path: &Path) -> io::Result<AtomicFile> {
        let old = fs::metadata(path).ok().filter(|_| self.replace);
        let target = if old.is_some() { fs::canonicalize(path)? } else { path.to_owned() };

        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        if self.private {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let (file, temporary) = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .make_in(folder_of(&target), |name| options.open(name))?
            .into_parts();

        if let Some(old) = old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away. For anyone else, the file becomes their own.
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            }
            if !self.private {
                file.set_permissions(old.permissions())?;
            }
        }
        let writer = BufWriter::with_capacity(BUFFER_BYTES, file);
        Ok(AtomicFile { writer, temporary, target, replace: self.replace })
    }
}

/// A file that is being written. Dropped before it is committed, it leaves nothing and replaces nothing.
#[derive(Debug)]
pub struct AtomicFile {
    writer: BufWriter<File>,
    temporary: TempPath,
    target: PathBuf,
    replace: bool,
}

impl AtomicFile {
    /// Where the bytes that were flushed so far can be read.
    pub fn temporary_path(&self) -> &Path {
        &self.temporary
    }

    /// Gives the file its name. Once this returns, both the bytes and the name survive a power cut.
    pub fn commit(self) -> io::Result<()> {
        sync_folder(&self.place()?)
    }

    /// As [`Self::commit`], but it takes the place of whatever has the name, be that a link. This is for a
    /// writer that can decide on replacing only once the file is complete.
    pub(crate) fn commit_replacing(mut self) -> io::Result<()> {
        self.replace = true;
        self.commit()
    }

    /// As [`Self::commit`], but the name is durable only after [`sync_folder`] of the folder that is
    /// returned. Many files can share that one call.
    pub fn place(mut self) -> io::Result<PathBuf> {
        self.writer.flush()?;
        self.writer.get_ref().sync_all()?;
        if self.replace {
            self.temporary.persist(&self.target)?;
        } else {
            self.temporary.persist_noclobber(&self.target)?;
        }
        Ok(folder_of(&self.target).into())
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// Makes the name of `path` durable, or its removal.
pub(crate) fn sync_parent(path: &Path) -> io::Result<()> {
    match std::path::absolute(path)?.parent() {
        Some(parent) => sync_folder(parent),
        None => Ok(()),
    }
}

/// Creates an empty file that only its owner can read. It fails if the name is taken.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

/// As [`create_dir`], for folders that only their owner can enter.
pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    create_dir(&mut builder, path).map_err(|error| Error::io(path, &error))
}

/// Makes a folder and any that are missing above it, durably.
pub(crate) fn create_dir(builder: &mut fs::DirBuilder, path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing_above = path.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
    builder.recursive(true).create(&path)?;
    for folder in path.ancestors().take(1 + missing_above) {
        sync_parent(folder)?;
    }
    Ok(())
}

/// The text of a file, however an editor saved it.
pub(crate) fn read_secret(path: &Path) -> io::Result<SecretString> {
    match encoding_rs::UTF_8.decode(&Zeroizing::new(fs::read(path)?)) {
        (text, _, false) => Ok(text.into_owned().into()),
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "it is not valid text; save it as UTF-8")),
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What [`scratch`] returns.
pub type Scratch = tempfile::SpooledTempFile;

/// Room for bytes that may not fit in memory. Only once they are many do they go to a temporary file.
pub fn scratch() -> Scratch {
    tempfile::spooled_tempfile(8 << 20)
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_new_file_never_replaces_one_that_appeared_meanwhile() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("n".repeat(255));
        let late = WriteOptions::default().create(&path).unwrap();
        WriteOptions::default().write(&path, b"first").unwrap();

        assert_eq!(late.commit().unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(&path).unwrap(), b"first");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn replacing_follows_a_link_and_keeps_the_mode_unless_private() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let link = folder.path().join("link");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&path, &link).unwrap();
        let replacing = WriteOptions::default().replace(true);

        replacing.write(&link, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(mode(&path), 0o640);

        let private = replacing.private().create(&path).unwrap();
        assert_eq!(mode(private.temporary_path()), 0o600);
        private.commit().unwrap();
        assert_eq!(mode(&path), 0o600);
    }
}
