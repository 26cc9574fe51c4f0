//! A follower's anchors and heads. What the node says is only a claim: an anchor is added or dropped only
//! on its chain's answer.

use std::collections::{HashMap, HashSet};

use peaklog_prover::{
    Anchor, Code, Hash, Head,
    tree::Merkle,
    verify::{Answer, Audit, LogAt},
};

use super::{AnchorChanges, Follower, failure, from_node};
use crate::{
    Result,
    audit::ask_generations,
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
        let wanted = |anchor: &Anchor| {
            self.trust.accepts(before.key(anchor).0, anchor.registry)
                && (before.anchors.is_empty() || chains.chain_ids().contains(&anchor.chain_id))
        };
        let claims = anchors::claimed_by(&self.node, before.checkpoint.origin, floors, size, wanted);
        let claims = claims.await.map_err(from_node)?;
        for (key, claim) in claims.iter().map(|anchor| (before.key(anchor), KnownAnchor::new(anchor))) {
            if before.anchors.get(&key).is_some_and(|known| known.anchor == claim.anchor) {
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
            let claim = KnownAnchor::new(&anchor);
            match state.anchors.get_mut(&key) {
                Some(known) if known.anchor != claim.anchor && known.is_on_chain() == Some(true) => {
                    let message = format!(
                        "the node gives another anchor of size {} than the one that chain {} holds",
                        anchor.size, anchor.chain_id
                    );
                    return Err(failure(Code::AnchorMismatch, &message));
                }
                Some(known) if known.anchor != claim.anchor => continue,
                Some(known) if claim.evidence_block.is_none_or(|new| known.evidence_block == Some(new)) => {
                    continue;
                }
                Some(known) => known.evidence_block = claim.evidence_block,
                None => {
                    let proof = self.consistency(anchor.size, state).await?;
                    state.auditor.push_late_anchor(&claim.anchor, &proof);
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
            anchors.sort_by_key(|(_, known)| known.anchor.time);
            for (key, known) in anchors.into_iter().rev() {
                let is_final = matches!(known.answer, Some(Answer::Held { finalized: Some(_), .. }));
                if is_final || !self.trust.accepts(log_id, known.anchor.registry) {
                    break;
                }
                let lookup = known.lookup(*key);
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
            .filter(|(key, known)| which(key, known) && self.trust.accepts(key.0, known.anchor.registry));
        let open: Vec<_> = open.map(|(key, known)| (known.lookup(*key), known)).collect();
        let mut facts = chains.facts(&open.iter().map(|(lookup, _)| *lookup).collect::<Vec<_>>()).await;
        for (lookup, known) in open {
            known.answer = facts.remove(&lookup);
        }
    }

    /// The heads of the pinned log ids and of those with anchors. One below the log's size is checked here.
    pub(super) async fn heads(
        &self,
        state: &FollowerState,
        chains: &Observer,
    ) -> Result<HashMap<LogAt, Head>> {
        let asked = state.anchors.iter().filter(|(key, known)| {
            self.trust.accepts(key.0, known.anchor.registry)
                && matches!(known.answer, Some(Answer::Held { .. }))
        });
        let mut logs: HashSet<LogAt> = asked.map(|(key, known)| known.lookup(*key).log).collect();
        logs.extend(self.trust.pinned_on(&chains.chain_ids()));
        let ours = state.checkpoint.tree();
        let mut heads = HashMap::new();
        for log in logs {
            let Some(head) = chains.head(log).await? else { continue };
            let is_known =
                state.anchors.get(&(log.log_id, head.size)).is_some_and(|known| known.anchor.tree() == head);
            if head.size < ours.size
                && !is_known
                && !Merkle::KECCAK.is_consistent(head, ours, &self.consistency(head.size, state).await?)
            {
                let message = format!(
                    "the first {} entries do not give the root of the head on chain {}",
                    head.size, log.chain_id
                );
                return Err(failure(Code::LogForked, &message));
            }
            heads.insert(log, head);
        }
        Ok(heads)
    }

    /// Gives `audit` the heads of the log's other generations, and the node's proofs for them.
    pub(super) async fn generations(
        &self,
        audit: &mut Audit,
        state: &FollowerState,
        chains: &Observer,
    ) -> Result<()> {
        ask_generations(audit, chains).await;
        for size in audit.sizes_to_prove() {
            audit.take_proof(size, &self.consistency(size, state).await?);
        }
        Ok(())
    }

    async fn consistency(&self, old: u64, state: &FollowerState) -> Result<Vec<Hash>> {
        self.node.consistency(old, state.checkpoint.size).await.map_err(from_node)
    }
}
