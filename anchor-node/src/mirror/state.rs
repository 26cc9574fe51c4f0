//! What a follower has checked so far, and how anchors come into it and leave it.

use std::{
    collections::{BTreeMap, HashSet},
    io::Read,
};

use peaklog_prover::{
    Anchor, Checkpoint, Envelope, Hash, KeyHistory, LogLine, Signed,
    verify::{Answer, Auditor, Facts, LogAt, Lookup},
};

use super::{alarm::KeyedCheckpoint, anchors::Floors};
use crate::{
    Result,
    api::problem::not_a_node,
    audit::{RECENT_ANCHORS, spool::lines},
};

/// An anchor's log id and size.
pub(super) type Key = (Hash, u64);

/// A follower's state: the log as far as it was checked.
#[derive(Clone)]
pub(super) struct FollowerState {
    pub auditor: Auditor,
    pub checkpoint: Signed<Checkpoint>,
    pub statements: Vec<Envelope>,
    /// Between steps, only those that their chain was seen to hold.
    pub anchors: BTreeMap<Key, KnownAnchor>,
}

/// An anchor that the node has claimed.
#[derive(Clone)]
pub(super) struct KnownAnchor {
    /// Without its evidence, which is large.
    pub anchor: Anchor,
    pub evidence_block: Option<Hash>,
    /// What its chain said, if it has been asked.
    pub answer: Option<Answer>,
}

impl KnownAnchor {
    pub fn new(anchor: &Anchor) -> Self {
        let evidence_block = anchor.evidence.as_ref().map(|evidence| evidence.block_hash());
        Self { anchor: anchor.without_evidence(), evidence_block, answer: None }
    }

    pub fn lookup(&self, (log_id, _): Key) -> Lookup {
        let Anchor { chain_id, registry, .. } = self.anchor;
        Lookup { log: LogAt { chain_id, registry, log_id }, head: self.anchor.tree() }
    }

    /// Whether its chain holds it, if that is settled.
    pub fn is_on_chain(&self) -> Option<bool> {
        let Some(Answer::Held { time, finalized, .. }) = self.answer else { return None };
        let is_settled = finalized.is_none_or(|finalized| finalized > self.anchor.time);
        is_settled.then_some(time == Some(self.anchor.time))
    }
}

impl FollowerState {
    /// Goes on from `before` with a continuation, or with a whole log file if `auditor` is new. Any rule that
    /// the lines break is reported later, by the auditor's `finish`.
    pub fn read(mut auditor: Auditor, before: Option<&Self>, file: impl Read) -> Result<Self> {
        let mut statements = before.map(|before| before.statements.clone()).unwrap_or_default();
        let mut anchors = before.map(|before| before.anchors.clone()).unwrap_or_default();
        let mut origin = statements.first().map(Envelope::hash_of);
        let mut last = None;
        for line in lines(file) {
            let mut line = line?;
            match &mut line {
                LogLine::Statement(envelope) => {
                    origin.get_or_insert_with(|| envelope.hash_of());
                    statements.push(envelope.clone());
                }
                LogLine::Anchor(anchor) => {
                    let log_id = anchor.registration().log_id(origin.unwrap_or(Hash::ZERO));
                    if anchors.insert((log_id, anchor.size), KnownAnchor::new(anchor)).is_some() {
                        return Err(not_a_node("it gives an anchor twice"));
                    }
                    anchor.evidence = None;
                }
                LogLine::Checkpoint(checkpoint) => last = Some(checkpoint.clone()),
                _ => {}
            }
            auditor.push(&line)?;
        }
        let checkpoint = last.ok_or_else(|| not_a_node("its log file has no checkpoint"))?;
        Ok(Self { auditor, checkpoint, statements, anchors })
    }

    pub fn key(&self, anchor: &Anchor) -> Key {
        (anchor.registration().log_id(self.checkpoint.origin), anchor.size)
    }

    pub fn keyed_checkpoint(&self) -> Result<KeyedCheckpoint> {
        Ok(KeyedCheckpoint {
            envelope: self.checkpoint.clone(),
            keys: KeyHistory::open(self.statements.clone())?,
        })
    }

    /// For each log id, the size below its recent anchors.
    pub fn floors(&self) -> Floors {
        let floor = |log_id| self.anchors.range((log_id, 0)..=(log_id, u64::MAX)).nth_back(RECENT_ANCHORS);
        self.logs().iter().map(|log| (log.log_id, floor(log.log_id).map_or(0, |(key, _)| key.1))).collect()
    }

    pub fn logs(&self) -> HashSet<LogAt> {
        self.anchors.iter().map(|(key, known)| known.lookup(*key).log).collect()
    }

    pub fn facts(&self) -> Facts {
        self.anchors
            .iter()
            .filter_map(|(key, known)| Some((known.lookup(*key), known.answer.clone()?)))
            .collect()
    }

    /// Drops the anchors that `goes` picks, and returns them.
    pub fn drop_anchors(&mut self, goes: impl Fn(&Key, &KnownAnchor) -> bool) -> Vec<Anchor> {
        let gone: BTreeMap<Key, KnownAnchor> =
            self.anchors.extract_if(.., |key, known| goes(key, known)).collect();
        if !gone.is_empty() {
            let origin = self.checkpoint.origin;
            self.auditor.retain_anchors(|anchor| {
                !gone.contains_key(&(anchor.registration().log_id(origin), anchor.size))
            });
        }
        gone.into_values().map(|known| known.anchor).collect()
    }

    /// Drops each chain's earlier generations once a later one has an anchor, as the log file does.
    pub fn drop_earlier_generations(&mut self, pinned: &[Hash]) {
        let mut current: BTreeMap<u64, u64> = BTreeMap::new();
        for KnownAnchor { anchor, .. } in
            self.anchors.values().filter(|known| known.is_on_chain() == Some(true))
        {
            let generation = current.entry(anchor.chain_id).or_default();
            *generation = anchor.generation.max(*generation);
        }
        self.drop_anchors(|(log_id, _), KnownAnchor { anchor, .. }| {
            !pinned.contains(log_id)
                && current.get(&anchor.chain_id).is_some_and(|now| anchor.generation < *now)
        });
    }
}
