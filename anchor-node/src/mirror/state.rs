//! What a follower has checked so far, and how anchors come into it and leave it.

use std::{
    collections::{BTreeMap, HashSet, btree_map::Entry},
    io::Read,
};

use peaklog_prover::{
    Checkpoint, Envelope, Hash, KeyHistory, LogLine, Signed,
    verify::{Answer, Auditor, Dating, Facts, Lookup},
};

use super::{alarm::KeyedCheckpoint, anchors::Floors};
use crate::{
    Result,
    api::problem::not_a_node,
    audit::{RECENT_ANCHORS, generations::LatestGenerations, spool::lines},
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

/// An anchor that the node has claimed: the log's own, or a hub's.
#[derive(Clone)]
pub(super) struct KnownAnchor {
    /// Without its evidence, which is large.
    pub dating: Dating,
    /// The question that confirms it.
    pub lookup: Lookup,
    pub evidence_block: Option<Hash>,
    /// What its chain said, if it has been asked.
    pub answer: Option<Answer>,
}

/// The key of an anchor of the log with this origin.
pub(super) fn key_of(dating: &Dating, origin: Hash) -> Key {
    (dating.log_id(origin), dating.tree().size)
}

impl KnownAnchor {
    pub fn new(dating: Dating, origin: Hash) -> Self {
        let evidence_block = dating.anchor().evidence.as_ref().map(|evidence| evidence.block_hash());
        let lookup = dating.lookup(origin);
        Self { dating: dating.without_evidence(), lookup, evidence_block, answer: None }
    }

    /// The time that it claims, in Unix seconds.
    pub fn time(&self) -> u64 {
        self.dating.anchor().time
    }

    /// Whether its chain holds it, if that is settled.
    pub fn is_on_chain(&self) -> Option<bool> {
        let Some(Answer::Held { time, finalized, .. }) = self.answer else { return None };
        let is_settled = finalized.is_none_or(|finalized| finalized > self.time());
        is_settled.then_some(time == Some(self.time()))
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
            if let Some(dating) = Dating::on_line(&line) {
                let origin = origin.unwrap_or(Hash::ZERO);
                let known = KnownAnchor::new(dating, origin);
                line = known.dating.clone().into();
                match anchors.entry(key_of(&known.dating, origin)) {
                    Entry::Vacant(place) => place.insert(known),
                    // Several anchors of a hub can cover one head, and the first is enough.
                    Entry::Occupied(_) if matches!(known.dating, Dating::Via(_)) => continue,
                    Entry::Occupied(_) => return Err(not_a_node("it gives an anchor twice")),
                };
            }
            match &line {
                LogLine::Statement(envelope) => {
                    origin.get_or_insert_with(|| envelope.hash_of());
                    statements.push(envelope.clone());
                }
                LogLine::Checkpoint(checkpoint) => last = Some(checkpoint.clone()),
                _ => {}
            }
            auditor.push(&line)?;
        }
        let checkpoint = last.ok_or_else(|| not_a_node("its log file has no checkpoint"))?;
        Ok(Self { auditor, checkpoint, statements, anchors })
    }

    pub fn key(&self, dating: &Dating) -> Key {
        key_of(dating, self.checkpoint.origin)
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
        let log_ids: HashSet<Hash> = self.anchors.keys().map(|(log_id, _)| *log_id).collect();
        log_ids.into_iter().map(|log_id| (log_id, floor(log_id).map_or(0, |(key, _)| key.1))).collect()
    }

    pub fn facts(&self) -> Facts {
        self.anchors.values().filter_map(|known| Some((known.lookup, known.answer.clone()?))).collect()
    }

    /// Drops the anchors that `goes` picks, and returns them.
    pub fn drop_anchors(&mut self, goes: impl Fn(&Key, &KnownAnchor) -> bool) -> Vec<Dating> {
        let gone: BTreeMap<Key, KnownAnchor> =
            self.anchors.extract_if(.., |key, known| goes(key, known)).collect();
        if !gone.is_empty() {
            let origin = self.checkpoint.origin;
            self.auditor.retain_anchors(|dating| !gone.contains_key(&key_of(dating, origin)));
        }
        gone.into_values().map(|known| known.dating).collect()
    }

    /// Ends a step. An anchor that its chain was not seen to hold is fetched again in the next one.
    pub fn drop_unproven_anchors(&mut self) {
        self.drop_anchors(|_, known| known.is_on_chain() != Some(true));
    }

    /// Drops the earlier generations on each chain and at each hub once a later one has an anchor, as the log
    /// file does.
    pub fn drop_earlier_generations(&mut self, pinned: &[Hash]) {
        let proven = self.anchors.values().filter(|known| known.is_on_chain() == Some(true));
        let latest = LatestGenerations::among(proven.map(|known| &known.dating));
        self.drop_anchors(|(log_id, _), known| !pinned.contains(log_id) && latest.replaces(&known.dating));
    }
}
