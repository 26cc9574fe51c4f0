//! Auditing a log: this fetches, and the prover decides.

use std::{
    fs::File,
    io::{BufWriter, Read, Seek},
    path::{Path, PathBuf},
};

use peaklog_prover::{
    Code, Fault, Hash, LogLine,
    json::Documents,
    verify::{Audit, AuditReport, Auditor, Facts, Period, Time, Trust},
};

use crate::{Client, Error, Result, chain::Observer};

/// How often a live log is fetched again because an anchor landed during its audit.
const RETRIES: usize = 2;

/// What an auditor wants to know, and whom they trust.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Inquiry<'a> {
    /// The pins.
    pub trust: Trust,
    /// The time asked about.
    pub period: Period,
    /// The run files, if every run in the period must have one.
    pub run_files: Option<Vec<PathBuf>>,
    /// The chains. Without them the best verdict is `intact`.
    pub chains: Option<&'a Observer>,
    /// A chain id and the hash of a final block there, to check the anchors' evidence against instead.
    pub block: Option<(u64, Hash)>,
}

impl Inquiry<'_> {
    /// Audits a log file. It reads on the calling thread.
    pub async fn of_file(&self, file: impl Read) -> Result<AuditReport> {
        let mut auditor = self.auditor().await;
        let mut audit = match self.feed(&mut auditor, file).await.and_then(|()| auditor.finish()) {
            Ok(audit) => audit,
            Err(fault) => return Ok(fault.into()),
        };
        self.check_run_files(&mut audit)?;
        Ok(self.conclude(&audit).await)
    }

    /// Audits a log as it is now. The `audit` scope is enough.
    pub async fn of_log(&self, log: &Client) -> Result<AuditReport> {
        let mut retries = 0..RETRIES;
        loop {
            let report = self.of_file(download(log, 0).await?).await?;
            if report.report.code != Some(Code::LogIncomplete) || retries.next().is_none() {
                return Ok(report);
            }
        }
    }

    /// An auditor that knows the heads of the pinned log ids.
    pub(crate) async fn auditor(&self) -> Auditor {
        let mut auditor = Auditor::new(&self.trust);
        let Some(chains) = self.chains else { return auditor };
        for log in self.trust.pinned_on(&chains.chain_ids()) {
            if let Some(head) = chains.head(log).await.transpose() {
                auditor.chain_head(log, head.map_err(|error| error.message));
            }
        }
        auditor
    }

    /// Gives `auditor` the lines of a log file or a continuation, and the heads that it asks for.
    pub(crate) async fn feed(&self, auditor: &mut Auditor, file: impl Read) -> Result<(), Fault> {
        for document in Documents::of_export(file) {
            if let Some(log) = auditor.push(&LogLine::parse(&document?)?)?
                && let Some(chains) = self.chains
            {
                let head = chains.head(log).await.map_err(|error| error.message);
                auditor
                    .chain_head(log, head.and_then(|head| head.ok_or("the registry has no such log".into())));
            }
        }
        Ok(())
    }

    pub(crate) fn check_run_files(&self, audit: &mut Audit) -> Result<()> {
        let Some(paths) = &self.run_files else { return Ok(()) };
        audit.want_run_files();
        for path in paths {
            audit.run_file(
                &path.to_string_lossy(),
                File::open(path).map_err(|error| Error::io(path, &error))?,
            );
        }
        Ok(())
    }

    pub(crate) async fn conclude(&self, audit: &Audit) -> AuditReport {
        audit.conclude(self.time(&self.facts(audit).await), self.period)
    }

    pub(crate) async fn facts(&self, audit: &Audit) -> Facts {
        match self.chains {
            Some(chains) => chains.facts(&audit.lookups()).await,
            None => Facts::new(),
        }
    }

    pub(crate) fn time<'f>(&self, facts: &'f Facts) -> Time<'f> {
        match (self.block, self.chains) {
            (Some((chain_id, hash)), _) => Time::Block { chain_id, hash },
            (None, Some(_)) => Time::Chains(facts),
            (None, None) => Time::Unasked,
        }
    }
}

/// The log file from entry `from` on, in a temporary file.
pub(crate) async fn download(log: &Client, from: u64) -> Result<File> {
    let failed = |error| Error::io(Path::new("a temporary file"), &error);
    let mut writer = BufWriter::new(tempfile::tempfile().map_err(failed)?);
    log.export_log(from, &mut writer).await?;
    let mut file = writer.into_inner().map_err(|error| failed(error.into_error()))?;
    file.rewind().map_err(failed)?;
    Ok(file)
}
