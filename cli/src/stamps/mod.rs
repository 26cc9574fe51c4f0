//! Commands that get receipts from a log: `stamp`, `upgrade` and `prove`.

mod lines;
mod plan;
pub mod prove;
mod splice;
pub mod stamp;
mod tally;
pub mod upgrade;
mod wait;

use std::{collections::BTreeSet, path::PathBuf};

use peaklog_node::Result;

use crate::{file, parallel};

/// How many receipts go in one request.
const BATCH: usize = 1000;

/// Does `write` for each item, and makes all of them durable. It returns what [`file::Sink::place`] does.
fn write_all<T: Sync>(items: &[T], write: impl Fn(&T) -> Result<Option<PathBuf>> + Sync) -> Vec<Result<()>> {
    let placed = parallel::map(parallel::WRITERS, items, write);
    let folders = Vec::from_iter(placed.iter().flatten().flatten().collect::<BTreeSet<_>>());
    let synced = parallel::map(parallel::WRITERS, &folders, |folder| file::sync_folder(folder));
    let outcome = |folder: &PathBuf| folders.binary_search(&folder).map_or(Ok(()), |at| synced[at].clone());
    placed.iter().map(|placed| placed.clone()?.as_ref().map_or(Ok(()), outcome)).collect()
}
