//! `upgrade`: adding anchors to receipts and run files, in place.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use clap::Args;
use peaklog_node::{Client, ErrorKind, Result, evidence};
use peaklog_prover::{Receipt, json::Documents};
use secrecy::SecretString;

use super::{
    BATCH, splice,
    tally::Tally,
    wait::{Wait, WaitArgs, anchor_words, refresh},
};
use crate::{
    exit::Exit,
    file::{self, Sink},
    held::{self, Held},
    output::{self, Output},
    parallel,
    reach::LogArgs,
};

#[derive(Args)]
pub struct Upgrade {
    /// Receipts, run files, or stamped files
    #[arg(value_name = "RECEIPT", required = true)]
    paths: Vec<PathBuf>,
    /// Take every receipt and run file in folders
    #[arg(short, long)]
    recursive: bool,
    /// An RPC that you trust, to ask before a receipt with an anchor gains or loses one [env: ETH_RPC_URL]
    #[arg(long, value_name = "URL")]
    rpc_url: Vec<SecretString>,
    #[command(flatten)]
    wait: WaitArgs,
    #[command(flatten)]
    log: LogArgs,
}

/// A file to upgrade, and its place in a [`Tally`].
pub(super) type Waiting = (usize, PathBuf);

/// A receipt as it is now, and whether its file was rewritten.
pub(super) type Upgraded = Result<(Receipt, bool)>;

pub async fn run(args: Upgrade, out: Output) -> Result<Exit> {
    if args.paths.iter().any(|path| file::is_stream(path)) {
        return Err(
            ErrorKind::Usage.error("usage", "upgrade rewrites files in place, so it cannot take a pipe")
        );
    }
    let client = args.log.client()?;
    let mut seen = HashSet::new();
    let found = held::expand(&args.paths, args.recursive, out).into_iter();
    let found =
        found.filter(|found| !found.in_folder || found.error.is_some() || held::is_evidence(&found.path));
    // A kept copy is worth something only while it stays as it was, or has no anchor to lose.
    let is_anchored =
        |path: &Path| Held::receipt_in(path).is_ok_and(|(receipt, _)| !receipt.anchors.is_empty());
    let found = found.filter(|found| {
        !(evidence::is_kept_copy(&found.path) && found.in_folder && is_anchored(&found.path))
    });
    let located = found.map(|found| (found.error.map_or_else(|| held::locate(&found.path), Err), found.path));
    let located: Vec<_> =
        located.filter(|(path, _)| path.as_ref().map_or(true, |path| seen.insert(path.clone()))).collect();
    if located.is_empty() {
        return Err(ErrorKind::Usage.error("no_files", "there is no receipt or run file to upgrade"));
    }

    refresh(&args.log).await?;
    let (mut tally, mut files) = (Tally::new(out, located.len()), Vec::new());
    for (at, (evidence, path)) in located.into_iter().enumerate() {
        match evidence {
            Ok(evidence) => files.push((at, evidence)),
            Err(error) => tally.failed(at, Some(&path), error),
        }
    }
    let note = |(at, path): &Waiting, upgraded: Upgraded| match upgraded {
        Ok((receipt, changed)) => {
            let anchored = !receipt.anchors.is_empty();
            let status = if !anchored {
                "pending"
            } else if changed {
                "upgraded"
            } else {
                "unchanged"
            };
            let words = format!("{} is entry {}, {}", path.display(), receipt.index, anchor_words(&receipt));
            tally.done(*at, status, words, (Some(path), path), &receipt);
        }
        Err(error) if ["no_chain", "chain_unreachable"].contains(&&*error.code) => {
            tally.failed(*at, Some(path), error.hint("give --rpc-url for that chain"));
        }
        Err(error) => tally.failed(*at, Some(path), error),
    };
    let stopped =
        upgrade_all(&client, &args.rpc_url, files, args.wait.begin(&args.log), out, note).await.err();
    let pending = (tally.count("pending") > 0).then(|| {
        let message =
            format!("no final anchor covers {} yet", output::count(tally.count("pending"), "receipt"));
        ErrorKind::Pending
            .error("not_anchored", message)
            .hint("try again after peaklog anchor --wait, or add --wait")
    });
    Ok(tally.finish(&["upgraded", "unchanged", "pending"], stopped.or(pending)))
}

/// Upgrades `files`, and with `wait` again until each has an anchor. `note` hears of every attempt.
pub(super) async fn upgrade_all(
    client: &Client,
    rpcs: &[SecretString],
    mut files: Vec<Waiting>,
    mut wait: Option<Wait>,
    out: Output,
    mut note: impl FnMut(&Waiting, Upgraded),
) -> Result<()> {
    loop {
        let (mut pending, mut oldest) = (Vec::new(), None::<Receipt>);
        let bar = output::count_bar("upgrading", files.len() as u64);
        for batch in files.chunks(BATCH) {
            for (file, upgraded) in batch.iter().zip(upgrade_batch(client, rpcs, batch, out).await?) {
                if let Ok((receipt, _)) = &upgraded
                    && receipt.anchors.is_empty()
                {
                    pending.push(file.clone());
                    oldest = oldest
                        .filter(|oldest| oldest.index <= receipt.index)
                        .or_else(|| Some(receipt.clone()));
                }
                note(file, upgraded);
            }
            bar.inc(batch.len() as u64);
        }
        drop(bar);
        let (Some(wait), Some(oldest)) = (&mut wait, oldest) else { return Ok(()) };
        wait.until_anchored(client, &oldest, out).await?;
        files = pending;
    }
}

/// The files are read anew each time: one may have been replaced during a wait.
async fn upgrade_batch(
    client: &Client,
    rpcs: &[SecretString],
    files: &[Waiting],
    out: Output,
) -> Result<Vec<Upgraded>> {
    let held = parallel::map(parallel::cores(), files, |(_, path)| Held::receipt_in(path));
    let receipts: Vec<Receipt> = held.iter().flatten().map(|(receipt, _)| receipt.clone()).collect();
    let connect = async |lookups: &[_]| crate::verify::observer(rpcs, lookups).await;
    let mut answers = evidence::upgrades(client, &receipts, connect).await?.into_iter();
    let jobs = files.iter().zip(held).map(|((_, path), held)| {
        let (old, is_run) = held?;
        let new = answers.next().expect("the client gives an answer for each receipt");
        let new = new.map_err(|error| error.within(path.display()))?;
        Ok((path, old, new, is_run))
    });
    let jobs: Vec<Result<_>> = jobs.collect();
    let written = super::write_all(&jobs, |job| match job {
        Ok((path, old, new, is_run)) if *old != new.receipt => rewrite(path, old, new, *is_run, out),
        _ => Ok(None),
    });
    let upgraded = |(job, written): (Result<(_, Receipt, evidence::Upgrade, _)>, Result<()>)| {
        written.and(job).map(|(_, old, new, _)| {
            let changed = old != new.receipt;
            (new.receipt, changed)
        })
    };
    Ok(jobs.into_iter().zip(written).map(upgraded).collect())
}

fn rewrite(
    path: &Path,
    old: &Receipt,
    new: &evidence::Upgrade,
    is_run: bool,
    out: Output,
) -> Result<Option<PathBuf>> {
    let unreadable = |fault| held::unreadable(path, fault);
    let mut documents = Documents::of_export(file::open(path)?);
    let first = documents.next().transpose().map_err(unreadable)?;
    let first =
        first.and_then(|first| splice::with_anchors(first.text(), is_run, old, &new.receipt)).ok_or_else(
            || ErrorKind::Conflict.error("file_changed", format!("{} changed meanwhile", path.display())),
        )?;
    if first.len() >= Receipt::MAX_BYTES {
        let message = format!("with its anchors, {} would pass the limit of 4 MiB", path.display());
        return Err(ErrorKind::TooLarge.error("too_large", message).hint("take out what was added to it"));
    }
    let mut sink = Sink::create(out, path, true)?.without_keeping();
    let mut put = |text: &str| sink.put(text.as_bytes()).and_then(|()| sink.put(b"\n"));
    put(&first)?;
    documents.try_for_each(|document| put(document.map_err(unreadable)?.text()))?;
    if new.keep_earlier {
        let copy = evidence::keep_copy(path)?;
        out.warn(format_args!(
            "no chain confirmed the new anchor of {}, so the earlier file is kept as {}",
            path.display(),
            copy.display()
        ));
    }
    sink.place()
}
