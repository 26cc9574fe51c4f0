//! Stamping as many files as go in one request, and writing their receipts.

use std::path::PathBuf;

use peaklog_prover::Receipt;
use rayon::prelude::*;

use super::{
    StampOptions,
    plan::{Existing, Job, Plan, WriteCheck},
};
use crate::{
    Client, Digest,
    evidence::{
        FileEvent, FileOutcome, FileRemedy, OnFileEvent, Outcome, OutputFile, Status, failure::Result,
        keep::keep_copy, write::write_all,
    },
    log::claim::is_anchored,
};

/// A job that is to be logged.
struct NewStamp<'a> {
    job: &'a Job,
    digest: Digest,
    /// Whether its receipt replaces another.
    replaces: bool,
}

/// Does `jobs`, and sets their outcomes in `files`. An error is the log's, and ends all work.
pub(super) async fn stamp_batch(
    client: &Client,
    jobs: &[Job],
    options: &StampOptions,
    files: &mut [FileOutcome],
    progress: OnFileEvent<'_>,
) -> Result<()> {
    let mut plans: Vec<_> = jobs.par_iter().map(|job| job.plan(options.kind, progress)).collect();
    reject_unknown_receipts(client, jobs, &mut plans).await?;

    let mut new = Vec::new();
    let mut write_check = WriteCheck::default();
    for (job, plan) in jobs.iter().zip(plans) {
        let outcome = &mut files[job.position].outcome;
        let (digest, replaces) = match plan {
            Ok(Plan { digest, existing: Existing::Nothing }) => (digest, false),
            Ok(Plan { digest, existing: Existing::Obstacle(_) }) if options.replace => (digest, true),
            Ok(Plan { existing: Existing::Matching(receipt), .. }) => {
                *outcome = Outcome::done(Status::Unchanged, &job.receipt, &receipt);
                continue;
            }
            Ok(Plan { existing: Existing::Obstacle(failure), .. }) | Err(failure) => {
                *outcome = Outcome::Failed(failure);
                continue;
            }
        };
        match write_check.check(job, replaces) {
            Ok(()) => new.push(NewStamp { job, digest, replaces }),
            Err(failure) => *outcome = Outcome::Failed(failure),
        }
    }
    if new.is_empty() {
        return Ok(());
    }

    let digests: Vec<_> = new.iter().map(|stamp| stamp.digest).collect();
    // Committed: whatever happens to the files below, these receipts can be fetched again.
    let stamped: Vec<_> = new.iter().zip(client.stamp(&digests).await?).collect();
    let written = write_all(&stamped, |(stamp, receipt)| write_receipt(stamp, receipt, progress).map(Some))?;
    for ((NewStamp { job, digest, .. }, receipt), written) in stamped.iter().zip(written) {
        files[job.position].outcome = match written {
            Ok(()) => Outcome::done(Status::Stamped, &job.receipt, receipt),
            Err(failure) => {
                let what = format!("{} is logged as entry {}, but has no receipt", job.source, receipt.index);
                Outcome::Failed(
                    failure
                        .error
                        .within(what)
                        .remedy(FileRemedy::FetchReceiptOfDigest(Box::new(digest.digest))),
                )
            }
        };
    }
    Ok(())
}

/// A receipt that matches its file is of no use if it waits for an anchor that this log will never give it.
/// Such a receipt becomes an obstacle.
async fn reject_unknown_receipts(client: &Client, jobs: &[Job], plans: &mut [Result<Plan>]) -> Result<()> {
    let mut receipts = Vec::new();
    let mut places = Vec::new();
    for (job, plan) in jobs.iter().zip(plans) {
        if let Ok(Plan { existing, .. }) = plan
            && let Existing::Matching(receipt) = existing
            && !is_anchored(receipt)
        {
            receipts.push(Receipt::clone(receipt));
            places.push((job, existing));
        }
    }
    if receipts.is_empty() {
        return Ok(());
    }
    for ((job, existing), answer) in places.into_iter().zip(client.upgrade(&receipts).await?) {
        if let Err(error) = answer {
            *existing =
                Existing::Obstacle(error.within(job.receipt.display()).remedy(FileRemedy::StampInThisLog));
        }
    }
    Ok(())
}

fn write_receipt(stamp: &NewStamp, receipt: &Receipt, progress: OnFileEvent) -> Result<PathBuf> {
    let path = &stamp.job.receipt;
    if stamp.replaces {
        // The old receipt may be the only proof of an earlier version of the file.
        progress(FileEvent::KeptReplaced { path, copy: &keep_copy(path)? });
    }
    let mut file = OutputFile::create(path, stamp.replaces)?;
    file.put(&receipt.to_file())?;
    file.place_without_keeping()
}
