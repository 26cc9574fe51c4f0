//! Signs a list of steps into a log. The same steps always give the same entries, so a keeper rewrites
//! the past by signing an edited list.

use std::{collections::HashMap, sync::LazyLock};

use peaklog_prover::{
    Anchor, Capsule, Checkpoint, Genesis, Hash, Head, Hex, KeyAlgorithm, Keys, LogLine, RunHash, RunState,
    SecretKey, Signed, StampKind, Via,
    tree::{Merkle, Mmr},
};

use super::registry::registration;

/// What one entry after the genesis records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Stamp(u8),
    Rotation,
    /// A capsule of a run, with the time that it claims.
    Capsule {
        run: u8,
        state: RunState,
        claimed: u64,
    },
}

/// A log's entries, and the key that is in force after them.
#[derive(Clone)]
pub struct LogFile {
    pub steps: Vec<Step>,
    pub tree: Mmr,
    pub entries: Vec<LogLine>,
    pub origin: Hash,
    rotations: u8,
    last_statement: Hash,
    /// Each run's events, and the hash of its last capsule.
    runs: HashMap<u8, (Mmr, Option<Hash>)>,
}

/// Making keys and signatures takes most of the simulation's time, so those that all histories share are kept.
static KEYS: LazyLock<Vec<SecretKey>> =
    LazyLock::new(|| (0..16).map(|seed| SecretKey::from_seed(KeyAlgorithm::Ed25519, &[seed; 32])).collect());
static EMPTY_LOG: LazyLock<LogFile> = LazyLock::new(|| LogFile::named("log"));
static EMPTY_HUB: LazyLock<LogFile> = LazyLock::new(|| LogFile::named("hub"));

fn key(rotations: u8) -> &'static SecretKey {
    &KEYS[usize::from(rotations)]
}

fn rfc3339(time: u64) -> String {
    jiff::Timestamp::from_second(time as i64).unwrap().to_string()
}

impl LogFile {
    pub fn signed(steps: &[Step]) -> Self {
        let mut log = EMPTY_LOG.clone();
        for step in steps {
            log.record(*step);
        }
        log
    }

    /// A hub's log, with these entries after its genesis.
    pub fn hub(heads: impl IntoIterator<Item = LogLine>) -> Self {
        let mut hub = EMPTY_HUB.clone();
        for head in heads {
            hub.append(head);
        }
        hub
    }

    /// A log that has only its genesis.
    pub fn named(name: &str) -> Self {
        let key = key(0);
        let signing = vec![key.public().clone()];
        let genesis = Genesis { name: name.into(), time: rfc3339(0), signing, recovery: Vec::new() };
        let genesis = Signed::sign(genesis, [key]);
        let mut log = Self {
            steps: Vec::new(),
            tree: Mmr::new(Merkle::KECCAK),
            entries: Vec::new(),
            origin: genesis.hash_of(),
            rotations: 0,
            last_statement: genesis.hash_of(),
            runs: HashMap::new(),
        };
        log.append(LogLine::Statement(genesis.envelope().clone()));
        log
    }

    pub fn record(&mut self, step: Step) {
        let line = match step {
            Step::Stamp(byte) => LogLine::Stamp(StampKind::Blake3, Hex([byte; 32])),
            Step::Rotation => self.rotation(),
            Step::Capsule { run, state, claimed } => self.capsule(run, state, claimed),
        };
        self.steps.push(step);
        self.append(line);
    }

    pub fn size(&self) -> u64 {
        self.entries.len() as u64
    }

    pub fn head_at(&mut self, size: u64) -> Head {
        Merkle::KECCAK.head(&mut self.tree, size).unwrap()
    }

    /// Whether the log's first entries give `head`.
    pub fn starts_with(&mut self, head: Head) -> bool {
        head.size <= self.size() && self.head_at(head.size) == head
    }

    pub fn log_id(&self, generation: u64) -> Hash {
        registration(generation).log_id(self.origin)
    }

    /// The log file, with those of `anchors` and `vias` that it has enough entries for.
    pub fn lines(&self, anchors: &[Anchor], vias: &[Via]) -> Vec<LogLine> {
        let is_v2 = !vias.is_empty() || self.entries.iter().any(LogLine::needs_v2);
        let mut lines = vec![if is_v2 { LogLine::HeaderV2 } else { LogLine::Header }];
        for (size, entry) in (1..).zip(&self.entries) {
            lines.push(entry.clone());
            lines.extend(anchors.iter().filter(|anchor| anchor.size == size).cloned().map(LogLine::Anchor));
            lines.extend(vias.iter().filter(|via| via.size == size).cloned().map(Box::new).map(LogLine::Via));
        }
        let Head { size, root } = self.tree.head().unwrap();
        let checkpoint = Checkpoint { origin: self.origin, size, root, time: rfc3339(0) };
        lines.push(LogLine::Checkpoint(Signed::sign(checkpoint, [key(self.rotations)])));
        lines
    }

    pub fn append(&mut self, line: LogLine) {
        self.tree.extend(&[line.entry().unwrap().leaf()]);
        self.entries.push(line);
    }

    fn rotation(&mut self) -> LogLine {
        let old = key(self.rotations);
        self.rotations += 1;
        let new = key(self.rotations);
        let keys = Keys {
            origin: self.origin,
            index: self.size(),
            previous: self.last_statement,
            time: rfc3339(0),
            reason: String::new(),
            signing: vec![new.public().clone()],
            recovery: Vec::new(),
        };
        let keys = Signed::sign(keys, [old, new]);
        self.last_statement = keys.hash_of();
        LogLine::Statement(keys.envelope().clone())
    }

    /// A capsule over one more event than the run's last.
    fn capsule(&mut self, run: u8, state: RunState, claimed: u64) -> LogLine {
        let (events, previous) = self.runs.entry(run).or_insert_with(|| (Mmr::new(Merkle::KECCAK), None));
        let before = events.leaves().len() as u64;
        let head = Hex([before as u8; 32]);
        events.extend(&[head]);
        let Head { size: count, root } = events.head().unwrap();
        let capsule = Capsule {
            origin: self.origin,
            run: run.to_string(),
            state,
            hash: RunHash::STANDARD,
            count,
            head,
            root,
            time: rfc3339(claimed),
            previous: *previous,
            consistency: previous.map(|_| Merkle::KECCAK.consistency(events, before, count).unwrap()),
            reason: None,
            ended_by: None,
        };
        let capsule = Signed::sign(capsule, [key(self.rotations)]);
        *previous = Some(capsule.hash_of());
        LogLine::Capsule(Box::new(capsule))
    }
}
