//! Logging files and digests, and writing their receipts.

mod batch;
mod plan;

use std::{
    collections::HashSet,
    path::{self, Path, PathBuf},
};

use batch::stamp_batch;
use peaklog_prover::{Hash, Receipt, StampKind};
use plan::Job;

use super::{
    Failure, FileOutcome, LogHandle, OnFileEvent, Outcome, Outcomes, OutputFile, Source, Stage, Status,
    UpgradeOptions, Wait,
    failure::Result,
    file_of,
    find::{find, is_same_file},
    is_evidence, is_stream, receipt_of,
    upgrade::{RECEIPTS_PER_REQUEST, upgrade_all},
};
use crate::ErrorKind;

/// How to stamp.
#[derive(Clone, Debug, Default)]
pub struct StampOptions {
    /// Whether to take every file in folders.
    pub recursive: bool,
    /// How digests are made. The default is the kind of a file's existing receipt, or else BLAKE3.
    pub kind: Option<StampKind>,
    /// Where the one receipt goes, if not beside its file.
    pub output: Option<PathBuf>,
    /// Whether a receipt that no longer matches is replaced. It is then kept under another name.
    pub replace: bool,
    /// Whether to go on until every receipt has an anchor.
    pub wait: Option<Wait>,
}

/// Files or a digest, ready to be stamped.
#[derive(Debug)]
pub struct Stamping {
    options: StampOptions,
    jobs: Vec<Job>,
    outcomes: Outcomes,
}

impl Stamping {
    /// Finds the files to stamp. It reads none of them yet.
    pub fn of_paths(paths: &[PathBuf], options: StampOptions, progress: OnFileEvent) -> Result<Self> {
        let refuse = |code, message| Err(ErrorKind::Usage.error(code, message).into());
        if paths.len() > 1 && (options.output.is_some() || paths.iter().any(|path| is_stream(path))) {
            return refuse("usage", "a named output, stdin and pipes go with one input only");
        }
        if options.output.as_ref().is_some_and(|output| paths.iter().any(|path| is_same_file(output, path))) {
            return refuse("usage", "the output is the file to stamp, which its receipt would replace");
        }

        let named: HashSet<_> = paths.iter().collect();
        let mut seen = HashSet::new();
        let mut stamping = Self::new(options);
        for found in find(paths, stamping.options.recursive, progress) {
            // A shell's `*` also names the receipts of the last time, and two paths may name one file.
            let is_receipt_of_named = file_of(&found.path).is_some_and(|file| named.contains(&file));
            let is_evidence_in_folder = found.in_folder && is_evidence(&found.path);
            let absolute = path::absolute(&found.path).unwrap_or_else(|_| found.path.clone());
            if is_receipt_of_named || is_evidence_in_folder || !seen.insert(absolute) {
                continue;
            }
            let source = Source::File(found.path);
            match found.failure {
                Some(failure) => {
                    stamping.outcomes.files.push(FileOutcome { source, outcome: Outcome::Failed(failure) });
                }
                None => stamping.add(source),
            }
        }
        if stamping.outcomes.files.is_empty() {
            return refuse("no_files", "there is nothing to stamp but receipts");
        }
        Ok(stamping)
    }

    /// Prepares to stamp a digest that was made elsewhere.
    pub fn of_digest(digest: Hash, options: StampOptions) -> Self {
        let mut stamping = Self::new(options);
        stamping.add(Source::Digest(digest));
        stamping
    }

    fn new(options: StampOptions) -> Self {
        Self { options, jobs: Vec::new(), outcomes: Outcomes { files: Vec::new(), stopped: None } }
    }

    fn add(&mut self, source: Source) {
        let receipt = match (&self.options.output, source.path()) {
            (Some(output), _) => output.clone(),
            (None, Some(file)) if !is_stream(file) => receipt_of(file),
            (None, _) => "-".into(),
        };
        self.jobs.push(Job { position: self.outcomes.files.len(), source: source.clone(), receipt });
        self.outcomes.files.push(FileOutcome { source, outcome: Outcome::NotReached });
    }

    fn only_job(&self) -> Option<&Job> {
        self.jobs.first().filter(|_| self.outcomes.files.len() == 1)
    }

    /// The stream that the one receipt is meant for. It is `-` if there is no file for it to lie beside.
    /// Such a receipt comes from [`Self::stamp_in_memory`], and the caller writes it.
    pub fn stream(&self) -> Option<&Path> {
        self.only_job().map(|job| job.receipt.as_path()).filter(|receipt| is_stream(receipt))
    }

    /// Stamps the one input, and returns its receipt without writing it. A wait that fails does not lose the
    /// receipt: the failure is in [`Outcomes::stopped`].
    pub async fn stamp_in_memory(
        self,
        log: &LogHandle,
        progress: OnFileEvent<'_>,
    ) -> Result<(Receipt, Outcomes)> {
        let job =
            self.only_job().ok_or_else(|| ErrorKind::Usage.error("usage", "there is not just one input"))?;
        let stage = Stage::hashing(job.source.path()).begin(progress);
        let digest = job.plan(self.options.kind, progress)?.digest;
        drop(stage);

        let mut receipt = log.client().stamp(&[digest]).await?.remove(0);
        let mut stopped = None;
        if let Some(mut wait) = self.options.wait.clone() {
            match wait.until_anchored(log, &receipt, progress).await {
                Ok(anchored) => receipt = anchored,
                Err(failure) => stopped = Some(failure),
            }
        }
        let outcome = Outcome::done(Status::Stamped, &job.receipt, &receipt);
        let files = vec![FileOutcome { source: job.source.clone(), outcome }];
        Ok((receipt, Outcomes { files, stopped }))
    }

    /// Stamps each file that has no matching receipt yet, and writes the receipts durably. A file that fails
    /// does not stop the others.
    pub async fn stamp(mut self, log: &LogHandle, progress: OnFileEvent<'_>) -> Result<Outcomes> {
        if self.stream().is_some() {
            return Err(ErrorKind::Usage.error("usage", "the receipt has no file to go to").into());
        }
        if let Some(job) = self.only_job().filter(|_| self.options.output.is_some()) {
            // A chosen output that cannot be written fails the call before a large file is hashed.
            OutputFile::create(&job.receipt, true)?;
        }
        self.outcomes.stopped = self.stamp_and_wait(log, progress).await.err();
        Ok(self.outcomes)
    }

    async fn stamp_and_wait(&mut self, log: &LogHandle, progress: OnFileEvent<'_>) -> Result<(), Failure> {
        let stage = Stage::hashing(self.jobs.iter().filter_map(|job| job.source.path())).begin(progress);
        for jobs in self.jobs.chunks(RECEIPTS_PER_REQUEST) {
            stamp_batch(log.client(), jobs, &self.options, &mut self.outcomes.files, progress).await?;
        }
        drop(stage);
        if self.options.wait.is_none() {
            return Ok(());
        }

        let queue = self.outcomes.unanchored();
        let options = UpgradeOptions { wait: self.options.wait.clone(), ..UpgradeOptions::default() };
        let record = |position: usize, upgraded| match (&mut self.outcomes.files[position].outcome, upgraded)
        {
            (Outcome::Done(stamped), Outcome::Done(upgraded)) => {
                stamped.anchored_meanwhile = upgraded.summary.is_anchored();
                stamped.summary = upgraded.summary;
            }
            (outcome, failed) => *outcome = failed,
        };
        upgrade_all(log, queue, &options, progress, record).await
    }
}
