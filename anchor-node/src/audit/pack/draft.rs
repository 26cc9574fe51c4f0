//! A pack's folder while it is being filled.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use crate::{Error, ErrorKind, Result, evidence::is_litter, sys};

/// The files that were written so far. They are removed again unless [`Draft::keep`] is called.
pub(super) struct Draft<'a> {
    dir: &'a Path,
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

/// A file of a [`Draft`] that is being written.
pub(super) struct DraftFile {
    path: PathBuf,
    pub writer: BufWriter<File>,
}

impl<'a> Draft<'a> {
    /// Starts a pack in `dir`, which must be new or empty: a file of another pack would count in this one.
    pub fn new(dir: &'a Path) -> Result<Self> {
        let failed = |error| Error::io(dir, &error);
        let mut draft = Self { dir, files: Vec::new(), folders: Vec::new() };
        if !dir.exists() {
            sys::fs::create_dir(&mut fs::DirBuilder::new(), dir).map_err(failed)?;
            draft.folders.push(dir.into());
        }
        for entry in fs::read_dir(dir).map_err(failed)? {
            if !is_litter(&entry.map_err(failed)?.path()) {
                let error =
                    ErrorKind::Conflict.error("file_exists", format!("{} is not empty", dir.display()));
                return Err(error.hint("a pack needs a folder of its own; name a new one"));
            }
        }
        Ok(draft)
    }

    pub fn add_folder(&mut self, name: &str) -> Result<()> {
        let path = self.dir.join(name);
        fs::create_dir(&path).map_err(|error| Error::io(&path, &error))?;
        self.folders.push(path);
        Ok(())
    }

    pub fn create(&mut self, name: impl AsRef<Path>) -> Result<DraftFile> {
        let path = self.dir.join(name);
        let file = File::create_new(&path).map_err(|error| Error::io(&path, &error))?;
        self.files.push(path.clone());
        Ok(DraftFile { path, writer: BufWriter::new(file) })
    }

    pub fn write(&mut self, name: &str, text: &str) -> Result<()> {
        let mut file = self.create(name)?;
        file.writer.write_all(text.as_bytes()).map_err(|error| Error::io(&file.path, &error))?;
        file.finish().map(drop)
    }

    /// Makes the files' names durable, and leaves them where they are.
    pub fn keep(mut self) -> Result<()> {
        for folder in self.folders.iter().map(PathBuf::as_path).chain([self.dir]) {
            sys::fs::sync_folder(folder).map_err(|error| Error::io(folder, &error))?;
        }
        self.files.clear();
        self.folders.clear();
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        // What cannot be removed is no pack, since the manifest is written last.
        for file in self.files.iter().rev() {
            let _ = fs::remove_file(file);
        }
        for folder in self.folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    }
}

impl DraftFile {
    /// Puts the bytes on the disk, and returns the file's path.
    pub fn finish(mut self) -> Result<PathBuf> {
        let synced = self.writer.flush().and_then(|()| self.writer.get_ref().sync_all());
        synced.map_err(|error| Error::io(&self.path, &error))?;
        Ok(self.path)
    }
}
