//! The folder or bucket that holds an archive's objects. They can only be created, listed and read.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use super::bucket::Bucket;
use crate::{
    Error, Result,
    sys::{
        blocking,
        fs::{WriteOptions, create_dir, folder_of},
    },
};

/// No writer makes a larger object, so no more of one is read.
pub(super) const MAX_OBJECT: usize = 128 << 20;

pub(super) enum ObjectStore {
    Folder(PathBuf),
    Bucket(Box<Bucket>),
}

/// What has been put under one name.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    /// The ids of its versions, the newest first. A folder has no versions.
    pub versions: Vec<String>,
    pub has_delete_marker: bool,
}

/// Objects by name.
pub(super) type Listing = BTreeMap<String, History>;

impl ObjectStore {
    /// The objects in one of the archive's two folders.
    pub async fn list(&self, folder: &'static str) -> Result<Listing> {
        let path = match self {
            Self::Bucket(bucket) => return bucket.list(folder).await,
            Self::Folder(root) => root.join(folder),
        };
        let name = move |entry: fs::DirEntry| format!("{folder}/{}", entry.file_name().to_string_lossy());
        blocking(move || {
            let names = fs::read_dir(&path)
                .and_then(|all| all.map(|entry| Ok((name(entry?), History::default()))).collect());
            match names {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Listing::new()),
                names => names.map_err(|error| Error::io(&path, &error)),
            }
        })
        .await
    }

    /// What was first put under a name.
    pub async fn first(&self, name: &str, history: &History) -> Result<Vec<u8>> {
        self.get(name, history.versions.last()).await
    }

    /// Whether a plain read of this name would give anything but its first version.
    pub async fn is_hidden(&self, name: &str, history: &History) -> Result<bool> {
        if history.has_delete_marker || history.versions.len() < 2 {
            return Ok(history.has_delete_marker);
        }
        // Replication and retries can repeat an object, which changes nothing.
        Ok(self.first(name, history).await? != self.get(name, history.versions.first()).await?)
    }

    /// Stores an object durably. Returns false, and changes nothing, if the name is taken.
    pub async fn create(&self, name: &str, bytes: Vec<u8>) -> Result<bool> {
        match self {
            Self::Bucket(bucket) => bucket.create(name, bytes).await,
            Self::Folder(root) => {
                let path = root.join(name);
                blocking(move || create_file(&path, &bytes).map_err(|error| Error::io(&path, &error))).await
            }
        }
    }

    async fn get(&self, name: &str, version: Option<&String>) -> Result<Vec<u8>> {
        let path = match self {
            Self::Bucket(bucket) => return bucket.get(name, version).await,
            Self::Folder(root) => root.join(name),
        };
        blocking(move || {
            let mut bytes = Vec::new();
            let read =
                File::open(&path).and_then(|file| file.take(MAX_OBJECT as u64).read_to_end(&mut bytes));
            read.map(|_| bytes).map_err(|error| Error::io(&path, &error))
        })
        .await
    }
}

/// Creates a read-only file. Returns false if the name is taken.
fn create_file(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    if !folder_of(path).is_dir() {
        create_dir(&mut fs::DirBuilder::new(), folder_of(path))?;
    }
    let mut file = WriteOptions::default().create(path)?;
    file.write_all(bytes)?;
    let mut permissions = fs::metadata(file.temporary_path())?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(file.temporary_path(), permissions)?;
    match file.commit() {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
