//! A model of the registry on one chain, and an auditor who asks it.

use std::collections::HashMap;

use peaklog_prover::{
    Anchor, Fault, Hash, Head, Hex, LogLine, Registration, Release,
    tree::Merkle,
    verify::{Answer, Audit, Auditor, Facts, LogAt, Lookup, Trust},
};

use super::log::LogFile;

/// Ethereum.
const CHAIN_ID: u64 = 1;

/// A generation of the keeper's one account.
pub fn registration(generation: u64) -> Registration {
    Registration {
        chain_id: CHAIN_ID,
        registry: Release::current().address,
        creator: Hex([7; 20]),
        generation,
    }
}

/// Every log in the registry. It holds any number of origins, so logs that carry other logs can share it.
#[derive(Clone, Default)]
pub struct Registry {
    /// The anchors of each log id, oldest first.
    logs: HashMap<Hash, Vec<Anchor>>,
    /// The time of the finalized block.
    pub finalized: u64,
}

impl Registry {
    /// Mines an anchor of the log's first `size` entries. As the contract does, it takes only extensions.
    pub fn anchor(&mut self, log: &mut LogFile, generation: u64, size: u64, time: u64) {
        let anchors = self.logs.entry(log.log_id(generation)).or_default();
        if let Some(last) = anchors.last() {
            assert!(last.size < size && last.tree() == log.head_at(last.size), "the registry would revert");
        }
        anchors.push(Anchor::new(registration(generation), log.head_at(size), time));
    }

    pub fn anchors(&self, log_id: Hash) -> &[Anchor] {
        self.logs.get(&log_id).map_or(&[], Vec::as_slice)
    }

    fn head(&self, log: LogAt) -> Option<Head> {
        self.anchors(log.log_id).last().map(Anchor::tree)
    }

    fn answer(&self, lookup: &Lookup) -> Answer {
        let anchors = self.anchors(lookup.log.log_id);
        let found = anchors.iter().position(|anchor| anchor.tree() == lookup.head);
        Answer::Held {
            time: found.map(|at| anchors[at].time),
            previous_size: found.map(|at| anchors[..at].last().map_or(1, |before| before.size)),
            finalized: Some(self.finalized),
        }
    }

    /// Reads a log file as the node's audit does, and gives the auditor the heads that it asks for.
    pub fn read(&self, mut auditor: Auditor, lines: &[LogLine]) -> Result<Audit, Fault> {
        for line in lines {
            if let Some(log) = auditor.push(line)? {
                auditor.chain_head(log, self.head(log).ok_or_else(|| "no such log".into()));
            }
        }
        let mut audit = auditor.finish()?;
        while let Some(log) = audit.generation_to_ask() {
            audit.generation_head(Ok(self.head(log)));
        }
        Ok(audit)
    }

    /// Audits the `lines` of `file`, perhaps with those of its hub, and fetches all that the prover asks for.
    pub fn audit(
        &self,
        file: &mut LogFile,
        lines: &[LogLine],
        hub_lines: Option<&[LogLine]>,
        trust: &Trust,
    ) -> Result<(Audit, Facts), Fault> {
        let mut auditor = Auditor::new(trust);
        for log in trust.pinned_on(&[CHAIN_ID]) {
            if let Some(head) = self.head(log) {
                auditor.chain_head(log, Ok(head));
            }
        }
        let mut audit = self.read(auditor, lines)?;
        if let Some(hub_lines) = hub_lines {
            audit.add_hub(self.read(Auditor::of_hub(trust, audit.origin()), hub_lines))?;
        }
        let size = file.size();
        for old in audit.sizes_to_prove() {
            audit.take_proof(old, &Merkle::KECCAK.consistency(&mut file.tree, old, size).unwrap());
        }
        let facts = self.facts(&audit);
        Ok((audit, facts))
    }

    pub fn facts(&self, audit: &Audit) -> Facts {
        audit.lookups().into_iter().map(|lookup| (lookup, self.answer(&lookup))).collect()
    }
}
