//! The audit that a pack will get in years to come, made today and with no chain.
//!
//! By then the chains' heads will be far beyond the pack. So this audit knows no head at all, and passes only
//! if the files' own anchors end the period. It is the keeper's, and takes those anchors at their word.

use std::{
    collections::{BTreeSet, HashMap},
    fs::File,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use peaklog_prover::{
    Address, Hash, LogLine, PackPeriod,
    verify::{Answer, Audit, AuditReport, Dating, Facts, Time},
};

use crate::{
    Error, Result,
    audit::{HubSource, Inquiry, spool::lines},
};

/// What a log file says of itself and its anchors.
#[derive(Default)]
pub(super) struct Claimed {
    pub origin: Option<Hash>,
    /// The log ids that it has an anchor or a via under.
    pub log_ids: BTreeSet<Hash>,
    pub chain_ids: BTreeSet<u64>,
    /// The origins of the hubs in its vias.
    pub hubs: BTreeSet<Hash>,
    /// The latest time that a capsule claims.
    pub latest_capsule: Option<Timestamp>,
    /// The time of its latest anchor, in Unix seconds.
    pub latest_anchor: u64,
    registries: BTreeSet<Address>,
    /// What a chain would answer about its own anchors.
    facts: Facts,
}

pub(super) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| Error::io(path, &error))
}

impl Claimed {
    pub fn read(path: &Path) -> Result<Self> {
        let mut claimed = Self::default();
        let mut last_sizes = HashMap::new();
        for line in lines(open(path)?) {
            let line = line?;
            match &line {
                LogLine::Statement(genesis) => _ = claimed.origin.get_or_insert_with(|| genesis.hash_of()),
                LogLine::Capsule(capsule) => {
                    claimed.latest_capsule = claimed.latest_capsule.max(capsule.time.parse().ok());
                }
                _ => {}
            }
            let Some((dating, origin)) = Dating::on_line(&line).zip(claimed.origin) else { continue };
            let log_id = dating.log_id(origin);
            claimed.log_ids.insert(log_id);
            claimed.chain_ids.insert(dating.anchor().chain_id);
            claimed.registries.insert(dating.anchor().registry);
            claimed.latest_anchor = claimed.latest_anchor.max(dating.anchor().time);
            match &dating {
                Dating::Via(via) => _ = claimed.hubs.insert(via.hub),
                Dating::Direct(anchor) => {
                    // A log is registered with its genesis alone.
                    let previous_size = last_sizes.insert(log_id, anchor.size).or(Some(1));
                    let answer = Answer::Held { time: Some(anchor.time), previous_size, finalized: None };
                    claimed.facts.insert(dating.lookup(origin), answer);
                }
            }
        }
        Ok(claimed)
    }
}

/// A log file of a pack, and what it claims.
pub(super) struct LogFile {
    pub path: PathBuf,
    pub claimed: Claimed,
}

pub(super) struct Rehearsal {
    audit: Audit,
    facts: Facts,
    period: PackPeriod,
}

impl Rehearsal {
    /// Reads the log files as an auditor who has pinned `log_ids` will.
    pub async fn new(
        log: &LogFile,
        hubs: &[LogFile],
        log_ids: Vec<Hash>,
        period: PackPeriod,
    ) -> Result<Self> {
        let mut inquiry = Inquiry::default();
        let mut facts = Facts::new();
        for file in hubs.iter().chain([log]) {
            facts.extend(file.claimed.facts.clone());
            inquiry.trust.registries.extend(&file.claimed.registries);
        }
        inquiry.trust.log_ids = log_ids;
        inquiry.hubs = hubs.iter().map(|hub| HubSource::File(hub.path.clone())).collect();
        let audit = inquiry.read(open(&log.path)?).await??;
        Ok(Self { audit, facts, period })
    }

    /// Takes the pack's run files. From now on each run of the period must have one.
    pub fn add_run_files(&mut self, paths: &[PathBuf]) -> Result<()> {
        self.audit.want_run_files();
        for path in paths {
            self.audit.run_file(&path.to_string_lossy(), open(path)?);
        }
        Ok(())
    }

    pub fn conclude(&self) -> AuditReport {
        self.audit.conclude(Time::Chains(&self.facts), self.period.into())
    }
}
