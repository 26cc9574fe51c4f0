//! A follower's anchors and heads. The node only makes claims: the chain decides what comes and what goes.

use std::collections::{HashMap, HashSet};

use peaklog_prover::{
    Anchor, Code, Hash, Head,
    tree::Merkle,
    verify::{Answer, Audit, LogAt},
};

use super::{Follower, failure, from_node};
use crate::{
    Result,
    audit::ask_generations,
    chain::Observer,
    copies::{
        anchors::{self, Floors},
        seen::{Held, Key, Seen},
    },
};

/// The late anchors, and the withdrawn.
type Revision = (Vec<Anchor>, Vec<Anchor>);

impl Follower {
    /// Brings the anchors up to date, each with its chain's answer.
    pub(super) async fn anchors(&self, seen: &mut Seen, chains: &Observer) -> Result<Revision> {
        let revision = match &self.seen {
            Some(before) => self.revise(before, seen, chains).await?,
            None => Revision::default(),
        };
        self.ask(seen, chains, |_, held| held.answer.is_none()).await;
        seen.drop_earlier_generations(&self.trust.log_ids);
        Ok(revision)
    }

    /// Compares the anchors over the entries of `before` with those that the node claims now.
    async fn revise(&self, before: &Seen, seen: &mut Seen, chains: &Observer) -> Result<Revision> {
        let (floors, Head { size, .. }) =
            (self.recheck(before, seen, chains).await, before.checkpoint.tree());
        let mut doubted: HashSet<Key> =
            before.anchors.keys().filter(|(log_id, size)| floors[log_id] < *size).copied().collect();
        // With nothing proven yet, one that cannot be checked is worth an error.
        let wanted = |anchor: &Anchor| {
            self.trust.accepts(before.key(anchor).0, anchor.registry)
                && (before.anchors.is_empty() || chains.chain_ids().contains(&anchor.chain_id))
        };
        let claims = anchors::claimed_by(&self.node, before.checkpoint.origin, floors, size, wanted);
        let claims = claims.await.map_err(from_node)?;
        for (key, claim) in claims.iter().map(|anchor| (before.key(anchor), Held::new(anchor))) {
            if before.anchors.get(&key).is_some_and(|held| held.anchor == claim.anchor) {
                doubted.remove(&key);
            }
        }
        // A node that was restored forgets anchors that still stand, and one that lies may deny them.
        self.ask(seen, chains, |key, _| doubted.contains(key)).await;
        let withdrawn = seen.drop_anchors(|key, held| doubted.contains(key) && held.stands() == Some(false));

        let mut late = Vec::new();
        for anchor in claims {
            let (key, claim) = (seen.key(&anchor), Held::new(&anchor));
            match seen.anchors.get_mut(&key) {
                Some(held) if held.anchor != claim.anchor && held.stands() == Some(true) => {
                    let message = format!(
                        "the node gives another anchor of size {} than the one that chain {} holds",
                        anchor.size, anchor.chain_id
                    );
                    return Err(failure(Code::AnchorMismatch, &message));
                }
                Some(held) if held.anchor != claim.anchor => continue,
                Some(held) if claim.evidence_block.is_none_or(|new| held.evidence_block == Some(new)) => {
                    continue;
                }
                Some(held) => held.evidence_block = claim.evidence_block,
                None => {
                    let proof = self.consistency(anchor.size, seen).await?;
                    seen.auditor.push_late_anchor(&claim.anchor, &proof);
                    seen.anchors.insert(key, claim);
                }
            }
            late.push(anchor);
        }
        Ok((late, withdrawn))
    }

    /// An answer that was not final, or that a mirror only remembers, gives no verdict again. So each
    /// log id's anchors are asked about from the latest down to one that stands, which vouches for those
    /// before it. Returns floors that lie below all that fell.
    async fn recheck(&self, before: &Seen, seen: &mut Seen, chains: &Observer) -> Floors {
        let mut floors = before.floors();
        for (&log_id, floor) in &mut floors {
            let mut anchors = Vec::from_iter(before.anchors.range((log_id, 0)..=(log_id, u64::MAX)));
            anchors.sort_by_key(|(_, held)| held.anchor.time);
            for (key, held) in anchors.into_iter().rev() {
                let is_final = matches!(held.answer, Some(Answer::Held { finalized: Some(_), .. }));
                if is_final || !self.trust.accepts(log_id, held.anchor.registry) {
                    break;
                }
                let lookup = held.lookup(*key);
                let now = Held { answer: chains.facts(&[lookup]).await.remove(&lookup), ..held.clone() };
                let (stands, is_down) = (now.stands(), matches!(now.answer, Some(Answer::Unreachable(_))));
                seen.anchors.insert(*key, now);
                match stands {
                    Some(false) => *floor = (*floor).min(key.1 - 1),
                    None if !is_down => {}
                    _ => break,
                }
            }
        }
        floors
    }

    /// Gives the anchors that `which` picks their chains' answers.
    async fn ask(&self, seen: &mut Seen, chains: &Observer, which: impl Fn(&Key, &Held) -> bool) {
        let open = seen
            .anchors
            .iter_mut()
            .filter(|(key, held)| which(key, held) && self.trust.accepts(key.0, held.anchor.registry));
        let open: Vec<_> = open.map(|(key, held)| (held.lookup(*key), held)).collect();
        let mut facts = chains.facts(&open.iter().map(|(lookup, _)| *lookup).collect::<Vec<_>>()).await;
        open.into_iter().for_each(|(lookup, held)| held.answer = facts.remove(&lookup));
    }

    /// The heads of the pinned log ids and of those with anchors. One below the log's size is checked here.
    pub(super) async fn heads(&self, seen: &Seen, chains: &Observer) -> Result<HashMap<LogAt, Head>> {
        let asked = seen.anchors.iter().filter(|(key, held)| {
            self.trust.accepts(key.0, held.anchor.registry)
                && matches!(held.answer, Some(Answer::Held { .. }))
        });
        let mut logs: HashSet<LogAt> = asked.map(|(key, held)| held.lookup(*key).log).collect();
        logs.extend(self.trust.pinned_on(&chains.chain_ids()));
        let (mut heads, ours) = (HashMap::new(), seen.checkpoint.tree());
        for log in logs {
            let Some(head) = chains.head(log).await? else { continue };
            let is_known =
                seen.anchors.get(&(log.log_id, head.size)).is_some_and(|held| held.anchor.tree() == head);
            if head.size < ours.size
                && !is_known
                && !Merkle::KECCAK.is_consistent(head, ours, &self.consistency(head.size, seen).await?)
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
    pub(super) async fn generations(&self, audit: &mut Audit, seen: &Seen, chains: &Observer) -> Result<()> {
        ask_generations(audit, chains).await;
        for size in audit.generation_sizes() {
            audit.generation_proof(size, &self.consistency(size, seen).await?);
        }
        Ok(())
    }

    async fn consistency(&self, old: u64, seen: &Seen) -> Result<Vec<Hash>> {
        self.node.consistency(old, seen.checkpoint.size).await.map_err(from_node)
    }
}
