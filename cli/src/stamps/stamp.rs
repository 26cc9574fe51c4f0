//! `stamp`: logging files and digests, and writing their receipts.

use std::{
    collections::{HashMap, HashSet},
    path::{self, PathBuf},
};

use clap::Args;
use indicatif::ProgressBar;
use peaklog_node::{Client, Digest, Error, ErrorKind, Result, evidence};
use peaklog_prover::{Hash, Receipt, StampKind};

use super::{
    BATCH, lines,
    plan::{Job, Old, Plan, Source, check_folder, check_name},
    tally::Tally,
    upgrade::{Upgraded, Waiting, upgrade_all},
    wait::WaitArgs,
};
use crate::{
    digest,
    exit::Exit,
    file::{self, Sink},
    held,
    output::{Output, shell_word},
    parallel,
    reach::LogArgs,
};

#[derive(Args)]
pub struct Stamp {
    /// Files; - is stdin. Only their digests reach the log
    #[arg(value_name = "PATH", required_unless_present = "digest")]
    paths: Vec<PathBuf>,
    /// Take every file in folders
    #[arg(short, long)]
    recursive: bool,
    /// How the digest is made; json ignores a document's layout [default: blake3]
    #[arg(long, value_parser = digest::kind_parser())]
    kind: Option<StampKind>,
    /// Stamp this digest instead of a file
    #[arg(long, value_name = "HEX", conflicts_with_all = ["paths", "recursive"])]
    digest: Option<Hash>,
    /// Stamp each row of a JSON Lines file, and write no receipts; `prove --line` fetches one
    #[arg(long, conflicts_with_all = ["recursive", "kind", "digest", "output", "wait", "force"])]
    lines: bool,
    /// Where the one receipt goes [default: PATH.peak.json, or stdout if there is no file]
    #[arg(short, long, value_name = "PATH", conflicts_with = "recursive")]
    output: Option<PathBuf>,
    /// Replace a receipt that no longer matches, keeping it as PATH.oldN.peak.json
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    wait: WaitArgs,
    #[command(flatten)]
    log: LogArgs,
}

/// A job, or a path that cannot be one.
type Task = Result<Job, (PathBuf, peaklog_node::Error)>;

struct Stamping<'a> {
    args: &'a Stamp,
    client: Client,
    out: Output,
    tally: Tally,
    /// Receipts that have no anchor yet.
    pending: Vec<Waiting>,
}

impl Stamp {
    fn tasks(&self, out: Output) -> Result<Vec<Task>> {
        let output = |default| self.output.clone().unwrap_or(default);
        if let Some(digest) = self.digest {
            if self.kind.is_none() {
                out.note("taking the digest as blake3; if another hash made it, say which with --kind");
            }
            return Ok(vec![Ok(Job { source: Source::Digest(digest), receipt: output("-".into()) })]);
        }
        if self.paths.len() > 1
            && (self.output.is_some() || self.paths.iter().any(|path| file::is_stream(path)))
        {
            return Err(ErrorKind::Usage.error("usage", "-o, stdin and pipes go with one input only"));
        }
        if let (Some(output), Ok(input)) = (&self.output, self.paths[0].canonicalize())
            && output.canonicalize().is_ok_and(|output| output == input)
        {
            return Err(ErrorKind::Usage
                .error("usage", "-o names the file to stamp, which its receipt would replace"));
        }
        // `stamp *` names the receipts of the last time too, and two paths may name one file.
        let (named, mut seen): (HashSet<_>, _) = (self.paths.iter().collect(), HashSet::new());
        let tasks = held::expand(&self.paths, self.recursive, out).into_iter().filter(|found| {
            let is_receipt = held::file_of(&found.path).is_some_and(|file| named.contains(&file));
            !(is_receipt || found.in_folder && held::is_evidence(&found.path))
                && seen.insert(path::absolute(&found.path).unwrap_or(found.path.clone()))
        });
        let tasks = tasks.map(|held::Found { path, error, .. }| match error {
            Some(error) => Err((path, error)),
            None if file::is_stream(&path) => {
                Ok(Job { receipt: output("-".into()), source: Source::File(path) })
            }
            None => Ok(Job { receipt: output(held::receipt_of(&path)), source: Source::File(path) }),
        });
        Ok(tasks.collect())
    }
}

pub async fn run(args: Stamp, out: Output) -> Result<Exit> {
    let client = args.log.client()?;
    if args.lines {
        return lines::stamp(&client, &args.paths, out).await;
    }
    let tasks = args.tasks(out)?;
    match &tasks[..] {
        [] => return Err(ErrorKind::Usage.error("no_files", "there is nothing to stamp but receipts")),
        [Ok(job)] if file::is_stream(&job.receipt) => return to_stream(&args, &client, job, out).await,
        // A receipt with nowhere to go must stop the stamp, not follow it.
        [Ok(job)] if args.output.is_some() => drop(Sink::create(out, &job.receipt, true)?),
        _ => {}
    }
    let mut stamping =
        Stamping { args: &args, client, out, tally: Tally::new(out, tasks.len()), pending: Vec::new() };
    let stopped = stamping.all(&tasks).await.err();
    let (pending, complete) = (stamping.pending, stopped.is_none());
    let exit = stamping.tally.finish(&["stamped", "unchanged"], stopped);
    match &pending[..] {
        [] => {}
        _ if !complete => {}
        [(_, receipt)] => {
            out.hint(format_args!("after the next anchor: peaklog upgrade {}", shell_word(receipt)))
        }
        _ => out.hint("after the next anchor, run peaklog upgrade on the same paths"),
    }
    Ok(exit)
}

async fn to_stream(args: &Stamp, client: &Client, job: &Job, out: Output) -> Result<Exit> {
    let mut sink = Sink::create(out, &job.receipt, false)?;
    let plan = job.plan(args.kind, &digest::bar(job.path()))?;
    let (mut receipt, mut stopped) = (client.stamp(&[plan.digest]).await?.remove(0), None);
    if let Some(mut wait) = args.wait.begin(&args.log) {
        match wait.until_anchored(client, &receipt, out).await {
            Ok(anchored) => receipt = anchored,
            Err(error) => stopped = Some(error),
        }
    }
    sink.put(receipt.to_file().as_bytes()).and_then(|()| sink.finish())?;
    let (mut tally, words) = (Tally::new(out, 1), format!("{} as entry {}", job.name(), receipt.index));
    tally.done(0, "stamped", words, (job.path(), &job.receipt), &receipt);
    Ok(tally.finish(&["stamped", "unchanged"], stopped))
}

impl Stamping<'_> {
    async fn all(&mut self, tasks: &[Task]) -> Result<()> {
        let mut jobs = Vec::new();
        for (at, task) in tasks.iter().enumerate() {
            match task {
                Ok(job) => jobs.push((at, job)),
                Err((path, error)) => self.tally.failed(at, Some(path), error.clone()),
            }
        }
        let bar = digest::bar(jobs.iter().filter_map(|(_, job)| job.path()));
        for batch in jobs.chunks(BATCH) {
            self.batch(batch, &bar).await?;
        }
        drop(bar);
        let Some(wait) = self.args.wait.begin(&self.args.log) else { return Ok(()) };
        let note = |(at, path): &Waiting, upgraded: Upgraded| match upgraded {
            Ok((receipt, _)) if receipt.anchors.is_empty() => {}
            Ok((receipt, _)) => self.tally.anchored(*at, &receipt),
            Err(error) => self.tally.failed(*at, Some(path), error),
        };
        upgrade_all(&self.client, &[], std::mem::take(&mut self.pending), Some(wait), self.out, note).await
    }

    async fn batch(&mut self, jobs: &[(usize, &Job)], bar: &ProgressBar) -> Result<()> {
        let kind = self.args.kind;
        let plans = parallel::map(parallel::cores(), jobs, |(_, job)| job.plan(kind, bar));
        // A receipt that matches its file is no use if it waits for an anchor that this log will never give it.
        let matching = plans.iter().flatten().filter_map(|plan| match &plan.old {
            Old::Matches(receipt) if receipt.anchors.is_empty() => Some(Receipt::clone(receipt)),
            _ => None,
        });
        let matching: Vec<_> = matching.collect();
        let known = if matching.is_empty() { Vec::new() } else { self.client.upgrade(&matching).await? };
        let (mut known, mut new) = (known.into_iter(), Vec::new());

        let mut folders = HashMap::new();
        for (&(at, job), plan) in jobs.iter().zip(plans) {
            let replaces = plan.and_then(|Plan { digest, old }| {
                let objection = match old {
                    Old::Nothing => return Ok(Some((digest, false))),
                    Old::InTheWay(error) => error,
                    Old::Matches(receipt) => match receipt.anchors.is_empty().then(|| known.next()).flatten()
                    {
                        Some(Err(error)) => error
                            .within(job.receipt.display())
                            .hint("--force stamps it in this log, and keeps the old receipt"),
                        _ => {
                            self.done(at, job, "unchanged", &receipt);
                            return Ok(None);
                        }
                    },
                };
                if self.args.force { Ok(Some((digest, true))) } else { Err(objection) }
            });
            // A receipt with nowhere to go must stop the stamp, or each retry would log another entry.
            let replaces = replaces.and_then(|replaces| {
                let Some((_, replace)) = replaces else { return Ok(None) };
                let folder = folders
                    .entry(file::folder_of(&job.receipt))
                    .or_insert_with(|| check_folder(&job.receipt));
                let writable = folder
                    .as_ref()
                    .map_err(|error| Error::io(&job.receipt, error))
                    .and_then(|()| check_name(&job.receipt, replace));
                writable.map(|()| replaces).map_err(|error| {
                    error
                        .within(format_args!(
                            "{} is not stamped, as its receipt cannot be written",
                            job.name()
                        ))
                        .hint("stamp it alone, with -o and another place for the receipt")
                })
            });
            match replaces {
                Ok(replaces) => new.extend(replaces.map(|(digest, replace)| (at, job, digest, replace))),
                Err(error) => self.tally.failed(at, job.path(), error),
            }
        }
        if new.is_empty() { Ok(()) } else { self.stamp(&new).await }
    }

    async fn stamp(&mut self, new: &[(usize, &Job, Digest, bool)]) -> Result<()> {
        let digests: Vec<_> = new.iter().map(|(_, _, digest, _)| *digest).collect();
        // Committed: whatever happens to the files below, `prove` can fetch these receipts again.
        let stamped: Vec<_> = new.iter().zip(self.client.stamp(&digests).await?).collect();
        let out = self.out;
        let written = super::write_all(&stamped, |((_, job, _, replace), receipt)| {
            if *replace {
                let aside = evidence::keep_copy(&job.receipt)?;
                out.warn(format_args!("the old {} is now {}", job.receipt.display(), aside.display()));
            }
            let mut sink = Sink::create(out, &job.receipt, *replace)?.without_keeping();
            sink.put(receipt.to_file().as_bytes()).and_then(|()| sink.place())
        });
        for ((&(at, job, digest, _), receipt), written) in stamped.into_iter().zip(written) {
            if let Err(error) = written {
                let error = error.within(format_args!(
                    "{} is logged as entry {}, but has no receipt",
                    job.name(),
                    receipt.index
                ));
                self.tally.failed(
                    at,
                    job.path(),
                    error.hint(format!("peaklog prove --digest {} -o PATH", digest.digest)),
                );
            } else {
                self.done(at, job, "stamped", &receipt);
            }
        }
        Ok(())
    }

    fn done(&mut self, at: usize, job: &Job, status: &'static str, receipt: &Receipt) {
        let link = if status == "stamped" { "as" } else { "is already" };
        let words = format!("{} {link} entry {}, in {}", job.name(), receipt.index, job.receipt.display());
        self.tally.done(at, status, words, (job.path(), &job.receipt), receipt);
        if receipt.anchors.is_empty() {
            self.pending.push((at, job.receipt.clone()));
        }
    }
}
