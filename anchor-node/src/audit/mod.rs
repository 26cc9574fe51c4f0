//! Auditing a log: this fetches, and the prover decides.

#[cfg(feature = "sqlite")]
pub(crate) mod generations;
#[cfg(feature = "sqlite")]
pub(crate) mod handover;
pub(crate) mod later_format;
#[cfg(feature = "sqlite")]
pub(crate) mod live;
#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub mod pack;
pub(crate) mod spool;
pub(crate) mod streamed_proofs;

use std::{
    fs::File,
    io::{BufReader, BufWriter, Read, Seek, Write},
    path::PathBuf,
};

use peaklog_prover::{
    Fault, Hash, Hex, LogLine,
    json::Documents,
    tree::Merkle,
    verify::{Audit, AuditReport, Auditor, Facts, Period, Time, Trust},
};

use tempfile::SpooledTempFile;

#[cfg(feature = "sqlite")]
pub use self::live::export_with_runs;
use self::spool::spool_failed;
use crate::{Error, Result, chain::Observer};

/// How many of a log id's newest anchors a mirror or an archive looks at again, since they may gain evidence
/// or be undone.
pub(crate) const RECENT_ANCHORS: usize = 8;
/// How many bytes of leaves stay in memory before they go to a temporary file.
const LEAVES_IN_MEMORY: usize = 8 << 20;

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
    /// The logs of the log's hubs. Without them nothing shows how far a member has anchored.
    pub hubs: Vec<HubSource>,
}

/// Where the log file of a hub comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum HubSource {
    /// A file that someone exported.
    File(PathBuf),
    /// The hub itself, or a mirror of it. It is asked after the member's file has been read.
    #[cfg(feature = "sqlite")]
    Node(crate::Client),
}

impl Inquiry<'_> {
    /// Audits a log file. It reads on the calling thread.
    pub async fn of_file(&self, file: impl Read) -> Result<AuditReport> {
        let mut audit = match self.read(file).await? {
            Ok(audit) => audit,
            Err(fault) => return Ok(fault.into()),
        };
        self.check_run_files(&mut audit)?;
        Ok(self.conclude(&audit).await)
    }

    /// Checks a log file by itself and against the heads on the chains. The inner error is a verdict.
    pub(crate) async fn read(&self, file: impl Read) -> Result<Result<Audit, Fault>> {
        let mut log = match self.read_lines(self.auditor().await, file).await? {
            Ok(log) => log,
            Err(fault) => return Ok(Err(fault)),
        };
        for source in &self.hubs {
            let hub = self.read_hub(source.open().await?, log.audit.origin()).await?;
            if let Err(fault) = log.audit.add_hub(hub) {
                return Ok(Err(fault));
            }
        }
        log.prove_prefixes().map(Ok)
    }

    /// Checks the log file of a hub, and keeps the heads of the member with this origin.
    async fn read_hub(&self, file: File, member: Hash) -> Result<Result<Audit, Fault>> {
        match self.read_lines(Auditor::of_hub(&self.trust, member), file).await? {
            Ok(log) => log.prove_prefixes().map(Ok),
            Err(fault) => Ok(Err(fault)),
        }
    }

    /// Gives `auditor` all of a log file, and asks the chains about the log's other generations.
    async fn read_lines(&self, mut auditor: Auditor, file: impl Read) -> Result<Result<SoundLog, Fault>> {
        let mut leaves = BufWriter::new(SpooledTempFile::new(LEAVES_IN_MEMORY));
        // Only the anchors name the generation, and only the genesis the member. So the heads of other
        // generations and at hubs are learned too late to be compared as the entries go by.
        let needs_leaves = self.chains.is_some() || !self.hubs.is_empty();
        for document in Documents::of_export(file) {
            let line = match self.feed(&mut auditor, document.and_then(|text| LogLine::parse(&text))).await {
                Ok(line) => line,
                Err(fault) => return Ok(Err(fault)),
            };
            if needs_leaves && let Some(entry) = line.entry() {
                leaves.write_all(&entry.leaf().0).map_err(spool_failed)?;
            }
        }
        let mut audit = match auditor.finish() {
            Ok(audit) => audit,
            Err(fault) => return Ok(Err(fault)),
        };
        if let Some(chains) = self.chains {
            ask_generations(&mut audit, chains).await;
        }
        let leaves = leaves.into_inner().map_err(|error| spool_failed(error.into_error()))?;
        Ok(Ok(SoundLog { audit, leaves, size: auditor.size() }))
    }

    /// An auditor that knows the heads of the pinned log ids.
    async fn auditor(&self) -> Auditor {
        let mut auditor = Auditor::new(&self.trust);
        let Some(chains) = self.chains else { return auditor };
        for log in self.trust.pinned_on(&chains.chain_ids()) {
            if let Some(head) = chains.head(log).await.transpose() {
                auditor.chain_head(log, head.map_err(|error| error.message));
            }
        }
        auditor
    }

    /// Gives `auditor` a line, and the head that it then asks for. Returns the line.
    async fn feed(&self, auditor: &mut Auditor, line: Result<LogLine, Fault>) -> Result<LogLine, Fault> {
        let line = line?;
        if let Some(log) = auditor.push(&line)?
            && let Some(chains) = self.chains
        {
            let head = match chains.head(log).await {
                Ok(Some(head)) => Ok(head),
                Ok(None) => Err("the registry has no such log".into()),
                Err(error) => Err(error.message),
            };
            auditor.chain_head(log, head);
        }
        Ok(line)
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

impl HubSource {
    async fn open(&self) -> Result<File> {
        match self {
            Self::File(path) => File::open(path).map_err(|error| Error::io(path, &error)),
            #[cfg(feature = "sqlite")]
            Self::Node(hub) => live::download(hub, 0).await.map_err(|error| error.within("the hub")),
        }
    }
}

/// Gives `audit` the heads of the log's other generations.
pub(crate) async fn ask_generations(audit: &mut Audit, chains: &Observer) {
    while let Some(log) = audit.generation_to_ask() {
        audit.generation_head(chains.head(log).await.map_err(|error| error.message));
    }
}

/// A log file that is sound in itself, with the leaves of its `size` entries.
struct SoundLog {
    audit: Audit,
    leaves: SpooledTempFile,
    size: u64,
}

impl SoundLog {
    /// Gives the audit the consistency proofs that it wants, from one pass over the leaves.
    fn prove_prefixes(self) -> Result<Audit> {
        let Self { mut audit, mut leaves, size } = self;
        let sizes = audit.sizes_to_prove();
        if sizes.is_empty() {
            return Ok(audit);
        }
        leaves.rewind().map_err(spool_failed)?;
        let mut reader = BufReader::new(leaves);
        let leaves = (0..size).map(|_| {
            let mut leaf = [0; 32];
            reader.read_exact(&mut leaf).map_err(spool_failed)?;
            Ok(Hex(leaf))
        });
        let proofs: Vec<Vec<Hash>> = streamed_proofs::prove(leaves, |nodes| {
            sizes.iter().map(|&old| Merkle::KECCAK.consistency(nodes, old, size)).collect()
        })?;
        for (old, proof) in sizes.into_iter().zip(proofs) {
            audit.take_proof(old, &proof);
        }
        Ok(audit)
    }
}
