//! Keeps the stored anchors equal to the chain's, from contract storage alone.

use std::collections::BTreeMap;

use peaklog_prover::Head;

use super::{Chain, Ledger, Machine, StepError, View};
use crate::{
    chain::rpc::RpcError,
    config::Finality,
    store::anchoring::{BlockRef, Change, Select, Stage, State, Stop, Tracked},
};

/// Anchors to look for in one step, so that a long recovery holds up no new anchor.
const GAPS_PER_STEP: usize = 32;
/// Proofs to fetch in one step.
const PROOFS_PER_STEP: u64 = 8;
/// A node may have dropped the headers of blocks that lie this far behind its newest.
const PRUNING_DEPTH: u64 = 100_000;

/// The changes of one step. They are stored together, and only if no reorg came during the step.
#[derive(Default)]
struct Draft {
    put: BTreeMap<u64, Tracked>,
    withdrawn: BTreeMap<u64, Tracked>,
    gaps: Vec<u64>,
}

impl Draft {
    /// The anchors among `stored` that the draft neither replaces nor withdraws.
    fn untouched(&self, mut stored: Vec<Tracked>) -> Vec<Tracked> {
        stored.retain(|anchor| {
            ![&self.put, &self.withdrawn].iter().any(|map| map.contains_key(&anchor.head.size))
        });
        stored
    }
}

impl<C: Chain, L: Ledger> Machine<'_, C, L> {
    /// Returns the chain's head, if the log is registered.
    pub(super) async fn track(&self, view: &View, state: &mut State) -> Result<Option<Head>, StepError> {
        let mut draft = Draft { gaps: state.gaps.clone(), ..Draft::default() };
        self.recheck(view, &mut draft).await?;
        let head = self.chain.head(view.latest.number).await?;
        self.discover(view, head, &mut draft).await?;
        self.fetch_evidence(view, state, &mut draft).await?;
        self.promote(view, &mut draft).await?;

        if draft.put.is_empty() && draft.withdrawn.is_empty() {
            state.gaps = draft.gaps;
            return Ok(head);
        }
        // Reads name blocks by number, so a reorg in mid-step would have mixed two forks.
        for block in view.finalized.iter().chain([&view.latest]) {
            if !self.is_canonical((*block).into()).await? {
                return Err(Stop::Unreachable("the chain changed while it was being read".into()).into());
            }
        }
        for Tracked { head, time, .. } in draft.withdrawn.values() {
            tracing::warn!(size = head.size, time, "the chain no longer holds an anchor");
        }
        let withdrawn = draft.withdrawn.into_values().map(Change::Withdraw);
        let changes = withdrawn.chain(draft.put.into_values().map(Change::Put)).collect();
        self.ledger.commit(changes, &State { gaps: draft.gaps.clone(), ..state.clone() }).await?;
        state.gaps = draft.gaps;
        Ok(head)
    }

    /// Whether `block` is the canonical one at its height.
    pub(super) async fn is_canonical(&self, block: BlockRef) -> Result<bool, RpcError> {
        Ok(self.chain.block(block.number.into()).await?.hash == block.hash)
    }

    /// Reads anchors again, from the highest block down to the first whose block is still canonical.
    /// Final anchors are checked too, since an RPC can be wrong about finality.
    async fn recheck(&self, view: &View, draft: &mut Draft) -> Result<(), StepError> {
        let latest = view.latest;
        let mut next = Select::Below { block: i64::MAX as u64, size: 0 };
        while let Some(anchor) = self.ledger.anchors(next).await?.pop() {
            let size = anchor.head.size;
            let is_ahead_of_rpc = anchor.block.number > latest.number;
            next = Select::Below { block: anchor.block.number, size };
            let is_settled =
                anchor.stage == Stage::Evidenced || anchor.stage == Stage::Final && anchor.evidence.is_none();
            let is_canonical =
                if is_ahead_of_rpc { Ok(false) } else { self.is_canonical(anchor.block).await };
            let pruned = match is_canonical {
                Ok(true) => break,
                Ok(false) => false,
                Err(RpcError::Refused(_))
                    if is_settled && anchor.block.number + PRUNING_DEPTH < latest.number =>
                {
                    true
                }
                Err(error) => return Err(error.into()),
            };
            let record = self.chain.anchored_at(anchor.head, latest.number).await?;
            let record = record.filter(|record| record.time == anchor.time);
            // An RPC that has not reached a final anchor yet must not make us discard it or its evidence.
            let would_discard_final = match record {
                Some(_) => anchor.stage == Stage::Evidenced,
                None => anchor.stage >= Stage::Final && latest.time <= anchor.time,
            };
            if is_ahead_of_rpc && would_discard_final && !self.policy.can_rewind {
                return Err(Stop::Lagging { block: latest.number }.into());
            }
            match record {
                Some(_) if pruned => break,
                Some(record) => {
                    let stage = anchor.stage.min(Stage::Final);
                    draft.put.insert(size, Tracked { block: latest.into(), evidence: None, stage, ..anchor });
                    draft.gaps.push(record.previous_size);
                }
                None => {
                    draft.withdrawn.insert(size, anchor);
                    draft.gaps.push(size);
                }
            }
        }
        Ok(())
    }

    /// Walks back from the head by `previousSize`, to the anchors that are tracked already.
    async fn discover(&self, view: &View, head: Option<Head>, draft: &mut Draft) -> Result<(), StepError> {
        draft.gaps.extend(head.map(|head| head.size));
        for _ in 0..GAPS_PER_STEP {
            draft.gaps.sort_unstable();
            draft.gaps.dedup();
            let Some(size) = draft.gaps.pop().filter(|size| *size > 1) else { break };
            let stored = draft.untouched(self.ledger.anchors(Select::Size(size)).await?);
            if !stored.is_empty() || draft.put.contains_key(&size) {
                continue;
            }
            // A head that is not ours is never tracked, but honest anchors may lie under it.
            let ours = self.ledger.head_at(size).await?;
            let Some(tree) = head.filter(|head| head.size == size).or(ours) else { continue };
            let Some(record) = self.chain.anchored_at(tree, view.latest.number).await? else { continue };
            draft.gaps.push(record.previous_size);
            if ours == Some(tree) {
                tracing::info!(size, time = record.time, "anchored");
                let anchor = Tracked {
                    head: tree,
                    time: record.time,
                    stage: Stage::Seen,
                    block: view.latest.into(),
                    evidence: None,
                    noticed_at: self.now,
                };
                draft.put.insert(size, anchor);
            }
        }
        Ok(())
    }

    /// Takes evidence at the newest block, the only one whose proofs every RPC has.
    async fn fetch_evidence(
        &self,
        view: &View,
        state: &mut State,
        draft: &mut Draft,
    ) -> Result<(), StepError> {
        let mut lacking: Vec<Tracked> =
            draft.put.values().rev().take(PROOFS_PER_STEP as usize).cloned().collect();
        if state.no_evidence.as_ref().is_none_or(|(at, _)| self.now.has_waited(*at, self.policy.bump_after)) {
            let room = PROOFS_PER_STEP - lacking.len() as u64;
            lacking.extend(draft.untouched(self.ledger.anchors(Select::WithoutEvidence(room)).await?));
        }
        if lacking.is_empty() {
            return Ok(());
        }
        match self.chain.evidence(&lacking, view.latest.number).await {
            Ok((block, all)) => {
                state.no_evidence = None;
                for (anchor, evidence) in lacking.into_iter().zip(all) {
                    draft.put.insert(anchor.head.size, Tracked { block, evidence: Some(evidence), ..anchor });
                }
            }
            Err(error) => {
                if state.no_evidence.replace((self.now, error.to_string())).is_none() {
                    tracing::warn!(%error, "no offline evidence, so verifying these anchors will need an RPC");
                }
            }
        }
        Ok(())
    }

    /// Moves anchors to later stages, by the verifier's own rule: an anchor is final once a block with a later
    /// time is finalized.
    async fn promote(&self, view: &View, draft: &mut Draft) -> Result<(), StepError> {
        let (time, number) = match (self.policy.finality, view.finalized) {
            (Finality::Latest, _) => (u64::MAX, u64::MAX),
            (_, Some(block)) => (block.time, block.number),
            (_, None) => return Ok(()),
        };
        let mut unsettled = draft.untouched(self.ledger.anchors(Select::Unsettled).await?);
        unsettled.extend(draft.put.values().cloned());
        for anchor in unsettled.into_iter().filter(|anchor| anchor.time < time) {
            let evidenced = anchor.evidence.is_some() && anchor.block.number <= number;
            let stage = if evidenced { Stage::Evidenced } else { Stage::Final };
            if anchor.stage == Stage::Seen {
                tracing::info!(size = anchor.head.size, time = anchor.time, "final");
            }
            if stage > anchor.stage {
                draft.put.insert(anchor.head.size, Tracked { stage, ..anchor });
            }
        }
        Ok(())
    }
}
