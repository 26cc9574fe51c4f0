//! Adding anchors to receipts and run files, in place.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use peaklog_prover::Receipt;
use rayon::prelude::*;

use super::{
    FileEvent, FileOutcome, LogHandle, OnFileEvent, Outcome, Outcomes, Rpcs, Source, Stage, Status, Wait,
    anchors::{Upgrade, upgrades},
    failure::Result,
    find::{Found, find},
    is_evidence, is_kept_copy, is_stream, locate, receipt_in,
    rewrite::rewrite,
    write::write_all,
};
use crate::{ErrorKind, log::claim::is_anchored};

/// How many receipts go in one request.
pub(super) const RECEIPTS_PER_REQUEST: usize = 1000;

/// How to upgrade.
#[derive(Clone, Debug, Default)]
pub struct UpgradeOptions {
    /// Whether to take every receipt and run file in folders.
    pub recursive: bool,
    /// Whom to ask before a receipt that has an anchor gains or loses one.
    pub rpcs: Rpcs,
    /// Whether to go on until every receipt has an anchor.
    pub wait: Option<Wait>,
}

/// Upgrades receipts and run files. A stamped file stands for its receipt.
///
/// Whatever the log answers, the files on the disk afterwards prove all that they proved before.
pub async fn upgrade(
    log: &LogHandle,
    paths: &[PathBuf],
    options: &UpgradeOptions,
    progress: OnFileEvent<'_>,
) -> Result<Outcomes> {
    if paths.iter().any(|path| is_stream(path)) {
        let message = "upgrade rewrites files in place, so it cannot take a pipe";
        return Err(ErrorKind::Usage.error("usage", message).into());
    }
    let mut files = Vec::new();
    let mut queue = Vec::new();
    let mut seen = HashSet::new();
    for found in find(paths, options.recursive, progress).into_iter().filter(is_wanted) {
        match found.failure.map_or_else(|| locate(&found.path), Err) {
            Ok(evidence) if seen.insert(evidence.clone()) => {
                queue.push((files.len(), evidence.clone()));
                files.push(FileOutcome { source: Source::File(evidence), outcome: Outcome::NotReached });
            }
            Ok(_) => {}
            Err(failure) => {
                files.push(FileOutcome {
                    source: Source::File(found.path),
                    outcome: Outcome::Failed(failure),
                });
            }
        }
    }
    if files.is_empty() {
        return Err(ErrorKind::Usage.error("no_files", "there is no receipt or run file to upgrade").into());
    }

    log.refresh().await?;
    let record = |position: usize, outcome| files[position].outcome = outcome;
    let stopped = upgrade_all(log, queue, options, progress, record).await.err();
    Ok(Outcomes { files, stopped })
}

/// In a folder only evidence is upgraded. A kept copy that has an anchor is left as it is, since it was kept
/// in case the log spoils the receipt that replaced it.
fn is_wanted(found: &Found) -> bool {
    let has_anchor = || receipt_in(&found.path).is_ok_and(|receipt| is_anchored(&receipt));
    !found.in_folder
        || found.failure.is_some()
        || (is_evidence(&found.path) && !(is_kept_copy(&found.path) && has_anchor()))
}

/// Upgrades the files in `queue`, and with a wait does so again until each has an anchor. `record` hears of
/// every attempt, with the number that the file has in `queue`.
pub(super) async fn upgrade_all(
    log: &LogHandle,
    mut queue: Vec<(usize, PathBuf)>,
    options: &UpgradeOptions,
    progress: OnFileEvent<'_>,
    mut record: impl FnMut(usize, Outcome),
) -> Result<()> {
    let mut wait = options.wait.clone();
    if let Some(wait) = &mut wait {
        wait.start();
    }
    loop {
        let mut pending = Vec::new();
        let mut oldest_pending: Option<Receipt> = None;
        let stage = Stage::Upgrading(queue.len() as u64).begin(progress);
        for batch in queue.chunks(RECEIPTS_PER_REQUEST) {
            let paths: Vec<&Path> = batch.iter().map(|(_, path)| path.as_path()).collect();
            let results = upgrade_batch(log, &paths, &options.rpcs, progress).await?;
            for ((position, path), result) in batch.iter().zip(results) {
                let (status, receipt) = match result {
                    Ok(upgraded) => upgraded,
                    Err(failure) => {
                        record(*position, Outcome::Failed(failure));
                        continue;
                    }
                };
                record(*position, Outcome::done(status, path, &receipt));
                if status == Status::Pending {
                    pending.push((*position, path.clone()));
                    if oldest_pending.as_ref().is_none_or(|oldest| receipt.index < oldest.index) {
                        oldest_pending = Some(receipt);
                    }
                }
            }
            progress(FileEvent::Advanced(batch.len() as u64));
        }
        drop(stage);
        let (Some(wait), Some(oldest)) = (&mut wait, oldest_pending) else { return Ok(()) };
        wait.until_anchored(log, &oldest, progress).await?;
        queue = pending;
    }
}

/// One attempt for each file. The files are read anew, since one may have been replaced during a wait.
async fn upgrade_batch(
    log: &LogHandle,
    paths: &[&Path],
    rpcs: &Rpcs,
    progress: OnFileEvent<'_>,
) -> Result<Vec<Result<(Status, Receipt)>>> {
    let read: Vec<Result<Receipt>> = paths.par_iter().map(|path| receipt_in(path)).collect();
    let receipts: Vec<Receipt> = read.iter().flatten().cloned().collect();
    let mut upgrades = upgrades(log.client(), &receipts, rpcs).await?.into_iter();

    let mut changes = Vec::new();
    for (&path, old) in paths.iter().zip(read) {
        changes.push(old.and_then(|old| {
            let upgrade = upgrades.next().expect("there is an answer for each receipt");
            Ok(Change { path, old, upgrade: upgrade.map_err(|failure| failure.within(path.display()))? })
        }));
    }
    let written = write_all(&changes, |change| match change {
        Ok(Change { path, old, upgrade }) if *old != upgrade.receipt => {
            rewrite(path, old, upgrade, progress).map(Some)
        }
        _ => Ok(None),
    })?;
    let results = changes.into_iter().zip(written).map(|(change, written)| written.and(change));
    Ok(results.map(|change| change.map(|change| (change.status(), change.upgrade.receipt))).collect())
}

/// One file's receipt, before and after.
struct Change<'a> {
    path: &'a Path,
    old: Receipt,
    upgrade: Upgrade,
}

impl Change<'_> {
    fn status(&self) -> Status {
        if !is_anchored(&self.upgrade.receipt) {
            Status::Pending
        } else if self.upgrade.receipt == self.old {
            Status::Unchanged
        } else {
            Status::Upgraded
        }
    }
}
