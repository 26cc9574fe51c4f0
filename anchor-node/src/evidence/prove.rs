//! Fetching the receipt of a file that is logged already.

use std::path::{Path, PathBuf};

use peaklog_prover::{Receipt, StampKind, json};

use super::{
    FileEvent, FileRemedy, OnFileEvent, Stage, digest,
    failure::Result,
    file_of,
    find::is_same_file,
    is_stream,
    keep::{copy_to, name_for_copy},
    read::size_of_file,
    receipt_in, receipt_of,
};
use crate::{Cause, Client, Error, ErrorKind};

/// Where a fetched receipt goes, and the row that it is for.
#[derive(Clone, Debug)]
pub struct ProofPaths {
    /// The receipt. It is `-` if there is no file for it to lie beside.
    pub receipt: PathBuf,
    /// The row, if one is proven and its receipt's name says where it belongs.
    pub row: Option<PathBuf>,
}

impl ProofPaths {
    /// The paths for proving `file`, or its row on `line`. `output` is the receipt's path, if one was chosen.
    /// It fails if either path leads to `file` itself.
    pub fn new(file: Option<&Path>, line: Option<u64>, output: Option<&Path>) -> Result<Self, Error> {
        let receipt = match (output, file.filter(|file| !is_stream(file)), line) {
            (Some(output), ..) => output.into(),
            (None, Some(file), None) => receipt_of(file),
            (None, Some(file), Some(line)) => receipt_of(&file.with_extension(format!("line{line}.json"))),
            (None, None, _) => "-".into(),
        };
        let row = line.and_then(|_| file_of(&receipt));
        if file.is_some_and(|file| row.iter().chain([&receipt]).any(|output| is_same_file(output, file))) {
            let message = "with that output, the stamped file itself would be replaced";
            return Err(ErrorKind::Usage.error("usage", message));
        }
        Ok(Self { receipt, row })
    }

    /// Call this before the row's file is replaced. If the receipt there is of another entry than `new`, it
    /// will be kept, and proves nothing without its row. So the row is copied to lie beside the kept receipt.
    pub fn keep_earlier_row(&self, new: &Receipt, progress: OnFileEvent) -> Result<(), Error> {
        let Some(row) = self.row.as_deref().filter(|row| row.is_file()) else { return Ok(()) };
        if receipt_in(&self.receipt).is_ok_and(|old| old.subject != new.subject)
            && let Some(copy) = file_of(&name_for_copy(&self.receipt)?)
        {
            copy_to(row, &copy)?;
            progress(FileEvent::KeptReplaced { path: row, copy: &copy });
        }
        Ok(())
    }

    /// Fails if the receipt would replace `content`, the file whose text is being proven.
    pub fn check_keeps(&self, content: &Path) -> Result<(), Error> {
        if is_same_file(&self.receipt, content) {
            return Err(
                ErrorKind::Usage.error("usage", "with that output, the content itself would be replaced")
            );
        }
        Ok(())
    }
}

/// The receipt of the earliest stamp of a file, of this kind or of any. A stream can be read only once, so
/// without a kind it is taken as BLAKE3. A large file is read again only while no stamp has been found.
pub async fn earliest_receipt(
    client: &Client,
    path: &Path,
    kind: Option<StampKind>,
    progress: OnFileEvent<'_>,
) -> Result<Receipt> {
    let size = size_of_file(path);
    let only = kind.or(size.is_none().then_some(StampKind::Blake3));
    let kinds = only.map_or(StampKind::ALL.to_vec(), |only| vec![only]);
    let mut found = Vec::new();
    for kind in kinds {
        if !found.is_empty() && size > Some(json::MAX_BYTES as u64) {
            break;
        }
        let stage = Stage::hashing([path]).begin(progress);
        let digest = match digest(path, kind, progress) {
            // A file that is not JSON cannot have been stamped as JSON.
            Err(failure) if only.is_none() && failure.error.is(Cause::Malformed) => continue,
            digest => digest?,
        };
        drop(stage);
        match client.find(digest, Some(kind)).await {
            Err(error) if error.is(Cause::NotStamped) => {}
            receipt => found.push(receipt?),
        }
    }
    found.into_iter().min_by_key(|receipt| receipt.index).ok_or_else(|| {
        let message = format!("this log has no stamp of {} as it is now", path.display());
        ErrorKind::NotFound.error(Cause::NotStamped, message).remedy(FileRemedy::Stamp(path.into()))
    })
}
