//! A follower's anchors and heads. What the node says is only a claim: an anchor is added or dropped only
//! on its chain's answer.

use std::collections::HashSet;

use peaklog_prover::{
    Code, Hash,
    verify::{Answer, Audit, Auditor, Dating, LogAt},
};

use super::{AnchorChanges, Follower, failure, from_node};
use crate::{
    Result,
    chain::Observer,
    mirror::{
        anchors::{self, Floors},
        state::{FollowerState, Key, KnownAnchor},
    },
};

impl Follower {
    /// Brings the anchors up to date, each with its chain's answer.
    pub(super) async fn anchors(
        &self,
        state: &mut FollowerState,
        chains: &Observer,
    ) -> Result<AnchorChanges> {
        let revision = match &self.state {
            Some(before) => self.revise(before, state, chains).await?,
            None => AnchorChanges::default(),
        };
        self.ask(state, chains, |_, known| known.answer.is_none()).await;
        state.drop_earlier_generations(&self.trust.log_ids);
        Ok(revision)
    }

    /// Compares the anchors over the entries of `before` with those that the node claims now.
    async fn revise(
        &self,
        before: &FollowerState,
        state: &mut FollowerState,
        chains: &Observer,
    ) -> Result<AnchorChanges> {
        let floors = self.recheck(before, state, chains).await;
        let size = before.checkpoint.size;
        let mut doubted: HashSet<Key> =
            before.anchors.keys().filter(|(log_id, size)| floors[log_id] < *size).copied().collect();
        // An anchor on a chain with no RPC is passed over, unless nothing is proven yet: then it is an error.
        let wanted = |dating: &Dating| {
            let anchor = dating.anchor();
            self.trust.accepts(before.key(dating).0, anchor.registry)
                && (before.anchors.is_empty() || chains.chain_ids().contains(&anchor.chain_id))
        };
        let origin = before.checkpoint.origin;
        let claims = anchors::claimed_by(&self.node, origin, floors, size, wanted);
        let claims = claims.await.map_err(from_node)?;
        for claim in &claims {
            let key = before.key(claim);
            if before.anchors.get(&key).is_some_and(|known| known.dating == claim.clone().without_evidence())
            {
                doubted.remove(&key);
            }
        }
        // A node that was restored forgets anchors that still stand, and one that lies may deny them.
        self.ask(state, chains, |key, _| doubted.contains(key)).await;
        let withdrawn =
            state.drop_anchors(|key, known| doubted.contains(key) && known.is_on_chain() == Some(false));

        let mut late = Vec::new();
        for anchor in claims {
            let key = state.key(&anchor);
            let claim = KnownAnchor::new(anchor.clone(), origin);
            match state.anchors.get_mut(&key) {
                // Every later anchor of a hub covers the same head too, so two of them need not conflict.
                Some(known) if known.dating != claim.dating && matches!(claim.dating, Dating::Via(_)) => {
                    continue;
                }
                Some(known) if known.dating != claim.dating && known.is_on_chain() == Some(true) => {
                    let message = format!(
                        "the node gives another anchor of size {} than the one that chain {} holds",
                        key.1, known.lookup.log.chain_id
                    );
                    return Err(failure(Code::AnchorMismatch, &message));
                }
                Some(known) if known.dating != claim.dating => continue,
                Some(known) if claim.evidence_block.is_none_or(|new| known.evidence_block == Some(new)) => {
                    continue;
                }
                Some(known) => known.evidence_block = claim.evidence_block,
                None => {
                    let proof = self.consistency(key.1, state).await?;
                    state.auditor.push_late_anchor(&claim.dating, &proof);
                    state.anchors.insert(key, claim);
                }
            }
            late.push(anchor);
        }
        Ok(AnchorChanges { late, withdrawn })
    }

    /// Asks again about anchors whose answer was not final, or was only remembered by a mirror. It goes from
    /// each log id's latest anchor down to one that the chain still holds, since the chain then holds all
    /// before it too. Returns, for each log id, a size below every anchor that is gone.
    async fn recheck(&self, before: &FollowerState, state: &mut FollowerState, chains: &Observer) -> Floors {
        let mut floors = before.floors();
        for (&log_id, floor) in &mut floors {
            let mut anchors = Vec::from_iter(before.anchors.range((log_id, 0)..=(log_id, u64::MAX)));
            anchors.sort_by_key(|(_, known)| known.time());
            for (key, known) in anchors.into_iter().rev() {
                let is_final = matches!(known.answer, Some(Answer::Held { finalized: Some(_), .. }));
                if is_final || !self.trust.accepts(log_id, known.lookup.log.registry) {
                    break;
                }
                let lookup = known.lookup;
                let now =
                    KnownAnchor { answer: chains.facts(&[lookup]).await.remove(&lookup), ..known.clone() };
                let is_on_chain = now.is_on_chain();
                let is_down = matches!(now.answer, Some(Answer::Unreachable(_)));
                state.anchors.insert(*key, now);
                match is_on_chain {
                    Some(false) => *floor = (*floor).min(key.1 - 1),
                    None if !is_down => {}
                    _ => break,
                }
            }
        }
        floors
    }

    /// Gives the anchors that `which` picks their chains' answers.
    async fn ask(
        &self,
        state: &mut FollowerState,
        chains: &Observer,
        which: impl Fn(&Key, &KnownAnchor) -> bool,
    ) {
        let open = state
            .anchors
            .iter_mut()
            .filter(|(key, known)| which(key, known) && self.trust.accepts(key.0, known.lookup.log.registry));
        let open: Vec<_> = open.map(|(_, known)| known).collect();
        let facts = chains.facts(&Vec::from_iter(open.iter().map(|known| known.lookup))).await;
        for known in open {
            known.answer = facts.get(&known.lookup).cloned();
        }
    }

    /// Gives `auditor` the heads of the pinned log ids, and of those with anchors of their own.
    pub(super) async fn give_heads(
        &self,
        auditor: &mut Auditor,
        state: &FollowerState,
        chains: &Observer,
    ) -> Result<()> {
        let asked = state.anchors.iter().filter(|(key, known)| {
            self.trust.accepts(key.0, known.lookup.log.registry)
                && matches!(known.dating, Dating::Direct(_))
                && matches!(known.answer, Some(Answer::Held { .. }))
        });
        let mut logs: HashSet<LogAt> = asked.map(|(_, known)| known.lookup.log).collect();
        logs.extend(self.trust.pinned_on(&chains.chain_ids()));
        for log in logs {
            let Some(head) = chains.head(log).await? else { continue };
            if head.size < auditor.size() && !state.anchors.contains_key(&(log.log_id, head.size)) {
                auditor.chain_head_with_proof(log, head, &self.consistency(head.size, state).await?);
            } else {
                auditor.chain_head(log, Ok(head));
            }
        }
        Ok(())
    }

    /// Gives `audit` the node's proofs for the heads of other generations and at hubs.
    pub(super) async fn prove_prefixes(&self, audit: &mut Audit, state: &FollowerState) -> Result<()> {
        for size in audit.sizes_to_prove() {
            audit.take_proof(size, &self.consistency(size, state).await?);
        }
        Ok(())
    }

    async fn consistency(&self, old: u64, state: &FollowerState) -> Result<Vec<Hash>> {
        self.node.consistency(old, state.checkpoint.size).await.map_err(from_node)
    }
}
