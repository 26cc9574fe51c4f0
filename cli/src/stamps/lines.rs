//! The rows of a JSON Lines file, each stamped as a document of its own.

use std::path::{Path, PathBuf};

use peaklog_node::{Client, Digest, Error, ErrorKind, Result};
use peaklog_prover::{
    StampKind,
    json::{Document, Documents},
};
use serde_json::json;

use crate::{
    digest,
    exit::Exit,
    file,
    output::{self, Output, shell_word},
    parallel,
};

/// Rows in one request, which is well below its limit.
const ROWS_PER_REQUEST: usize = 250_000;
/// How much text is parsed in one go.
const BATCH_BYTES: usize = 2 << 20;

/// Stamps every row of one file. Nothing is stamped unless all of it can be read.
pub async fn stamp(client: &Client, paths: &[PathBuf], out: Output) -> Result<Exit> {
    let [path] = paths else { return Err(ErrorKind::Usage.error("usage", "--lines takes one file")) };
    let digests = peaklog_node::evidence::read_unchanged(path, || digests(path))?;
    if digests.len() == 1 {
        out.warn("the file holds one JSON value, so it is one row; `jq -c '.[]'` splits an array into rows");
    }
    let (bar, mut entries) = (output::count_bar("stamping", digests.len() as u64), Vec::new());
    for batch in digests.chunks(ROWS_PER_REQUEST) {
        let done = bar.position();
        let partly = |error: Error| {
            if done == 0 {
                error
            } else {
                error.within(format_args!("after the first {done} rows were stamped"))
            }
        };
        entries.push(client.stamp_without_receipts(batch).await.map_err(partly)?);
        bar.inc(batch.len() as u64);
    }
    drop(bar);
    let (first, last) = (entries[0].start, entries[entries.len() - 1].end - 1);
    let (name, word) = if file::is_dash(path) {
        ("stdin".into(), "FILE".into())
    } else {
        (path.to_string_lossy(), shell_word(path))
    };
    out.say(format_args!(
        "stamped: {} of {name}, from entry {first} to {last}",
        output::count(digests.len(), "row")
    ));
    out.hint(format_args!("for one row and its receipt: peaklog prove {word} --line N"));
    out.json(&json!({"path": path.to_string_lossy(), "rows": digests.len(), "first_index": first, "last_index": last}));
    Ok(Exit::DONE)
}

fn digests(path: &Path) -> Result<Vec<Digest>> {
    let within = |fault| {
        Error::from(fault).within(path.display()).hint("no row was stamped; mend the file and try again")
    };
    let mut rows = Documents::of_rows(digest::bar([path]).wrap_read(file::open(path)?));
    let mut digests = Vec::new();
    loop {
        let (mut batch, mut bytes) = (Vec::<Document>::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(row) = rows.next().transpose().map_err(within)?
        {
            bytes += row.text().len() + size_of::<Document>();
            batch.push(row);
        }
        if batch.is_empty() {
            break;
        }
        for digest in parallel::map(parallel::cores(), &batch, |row| row.parse().map(|json| json.digest())) {
            digests.push(Digest { kind: StampKind::Json, digest: digest.map_err(within)? });
        }
    }
    if digests.is_empty() {
        return Err(ErrorKind::Usage.error("malformed", format!("{} has no rows", path.display())));
    }
    Ok(digests)
}

/// The row that starts on this line, counted from 1.
pub fn row(path: &Path, line: u64) -> Result<Document> {
    let mut rows = Documents::of_rows(file::open(path)?);
    let row = rows.find(|row| !row.as_ref().is_ok_and(|row| row.line() < line)).transpose();
    let row =
        row.map_err(|fault| Error::from(fault).within(path.display()))?.filter(|row| row.line() == line);
    row.ok_or_else(|| {
        ErrorKind::NotFound.error("no_row", format!("no row of {} starts on line {line}", path.display()))
    })
}
