//! The rows of a JSON Lines file, each stamped as a document of its own.

use std::path::Path;

use peaklog_prover::{
    Fault, Hash, Receipt, StampKind,
    json::{Document, Documents},
};
use rayon::prelude::*;

use super::{FileEvent, OnFileEvent, Stage, digest, open, progress::Counted, unchanged::read_unchanged};
use crate::{Cause, Client, Digest, Error, ErrorKind, Result};

/// Rows in one request, which keep the log's writer for only some tens of milliseconds.
const ROWS_PER_REQUEST: usize = 10_000;
/// How much text is parsed in one go.
const BATCH_BYTES: usize = 2 << 20;

/// Rows that were stamped. Other writers' entries may lie between the first and the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StampedRows {
    /// How many.
    pub rows: usize,
    /// The first row's position in the log.
    pub first_index: u64,
    /// The last row's position in the log.
    pub last_index: u64,
}

/// Stamps every row of one file, and makes no receipts. Nothing is stamped unless all of it can be read.
pub async fn stamp_rows(client: &Client, path: &Path, progress: OnFileEvent<'_>) -> Result<StampedRows> {
    let digests = read_unchanged(path, || digests(path, progress))?;
    let _stage = Stage::Stamping(digests.len() as u64).begin(progress);
    let mut stamped = StampedRows { rows: 0, first_index: 0, last_index: 0 };
    for batch in digests.chunks(ROWS_PER_REQUEST) {
        let entries = client.stamp_without_receipts(batch).await.map_err(|error| match stamped.rows {
            0 => error,
            rows => error.within(format_args!("after the first {rows} rows were stamped")),
        })?;
        if stamped.rows == 0 {
            stamped.first_index = entries.start;
        }
        stamped.last_index = entries.end - 1;
        stamped.rows += batch.len();
        progress(FileEvent::Advanced(batch.len() as u64));
    }
    Ok(stamped)
}

fn digests(path: &Path, progress: OnFileEvent) -> Result<Vec<Digest>> {
    let failed = |fault| unreadable(path, fault).hint("no row was stamped; mend the file and try again");
    let _stage = Stage::hashing([path]).begin(progress);
    let mut rows = Documents::of_rows(Counted(open(path)?, progress));
    let mut digests = Vec::new();
    loop {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH_BYTES
            && let Some(row) = rows.next().transpose().map_err(failed)?
        {
            bytes += row.text().len() + size_of::<Document>();
            batch.push(row);
        }
        if batch.is_empty() {
            break;
        }
        // All results are collected, so that the first bad row is the one that is reported.
        let parsed: Vec<_> = batch.par_iter().map(|row| row.parse().map(|json| json.digest())).collect();
        for digest in parsed {
            digests.push(Digest { kind: StampKind::Json, digest: digest.map_err(failed)? });
        }
    }
    if digests.is_empty() {
        return Err(ErrorKind::Usage.error(Cause::Malformed, format!("{} has no rows", path.display())));
    }
    Ok(digests)
}

fn unreadable(path: &Path, fault: Fault) -> Error {
    Error::from(fault).within(path.display())
}

/// One row of a file.
#[derive(Clone, Debug)]
pub struct Row {
    /// The row as a file of its own.
    pub text: String,
    digest: Hash,
    /// Where it is, in words.
    place: String,
}

impl Row {
    /// The row that starts on this line, counted from 1.
    pub fn read(path: &Path, line: u64) -> Result<Self> {
        for row in Documents::of_rows(open(path)?) {
            let row = row.map_err(|fault| unreadable(path, fault))?;
            if row.line() > line {
                break;
            } else if row.line() == line {
                return Ok(Self {
                    text: format!("{}\n", row.text().trim_end()),
                    digest: row.parse().map_err(|fault| unreadable(path, fault))?.digest(),
                    place: format!("line {line} of {}", path.display()),
                });
            }
        }
        Err(ErrorKind::NotFound
            .error("no_row", format!("no row of {} starts on line {line}", path.display())))
    }

    /// Whether the file at `path` holds this row, in any layout.
    pub fn is_saved_in(&self, path: &Path) -> bool {
        digest(path, StampKind::Json, &|_| {}) == Ok(self.digest)
    }

    /// The receipt of its earliest stamp.
    pub async fn receipt(&self, client: &Client) -> Result<Receipt> {
        client.find(self.digest, Some(StampKind::Json)).await.map_err(|error| error.within(&self.place))
    }
}
