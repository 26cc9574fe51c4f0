//! Asking the chain about stored vias, which is the only way to expose a false anchor.

use futures_util::future::join_all;
use peaklog_prover::{Hash, KnownChain, Via, verify::Answer};
use secrecy::{ExposeSecret, SecretString};

use super::Membership;
use crate::{
    Log, Observer, Result,
    anchoring::{
        ChainAccess,
        target::{configured, saved_urls},
    },
    config::Finality,
    store::{
        Db,
        anchoring::{Incident, StoredVia, ViaStage, via_claim},
    },
};

/// How many vias of one log id and stage a step asks about.
pub(super) const PER_STEP: u64 = 128;
/// How many of a log id's latest vias a second look takes in.
const SECOND_LOOK: u64 = 8;
/// How many blocks are asked for at the same time.
const AT_ONCE: usize = 8;

/// The RPCs by which a member can check one hub.
pub(super) struct Chains {
    /// The hub's saved RPCs, and those that the command was given. They may serve any chain.
    urls: Vec<SecretString>,
    /// The log's own chains, each by its id, with their RPCs and what makes an anchor final there.
    own: Vec<(u64, Vec<SecretString>, Finality)>,
    finality: Option<Finality>,
    /// Whether an RPC is saved for this hub. Then nothing is taken on the hub's word, or it could avoid
    /// every check by naming another chain.
    pub is_strict: bool,
}

/// What a chain says of a via's anchor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    True,
    /// The anchor is true, but its evidence is of a block that the chain does not have.
    FalseEvidence,
    False,
    /// The chain is not final up to the anchor's time yet.
    TooEarly,
    NoRpc,
    Unreachable(String),
}

impl Chains {
    /// `membership` is `None` for a hub that the log has left.
    pub fn new(log: &Log, access: &ChainAccess, membership: Option<&Membership>) -> Result<Self> {
        let saved = membership.map(|membership| membership.saved_rpcs(log)).transpose()?.unwrap_or_default();
        let mut own = Vec::new();
        for (name, chain) in configured(log)? {
            own.push((chain.chain_id, saved_urls(log, &name, &chain)?, chain.policy().finality));
        }
        Ok(Self {
            is_strict: !saved.is_empty(),
            urls: [access.rpc_urls.clone(), saved].concat(),
            own,
            finality: membership.and_then(|membership| membership.settings.finality),
        })
    }

    fn urls_for(&self, chain_id: u64) -> Vec<&str> {
        let own = self.own.iter().filter(|(id, ..)| *id == chain_id).flat_map(|(_, urls, _)| urls);
        self.urls.iter().chain(own).map(ExposeSecret::expose_secret).collect()
    }

    /// Whether there is an RPC that may serve this chain.
    pub fn may_serve(&self, chain_id: u64) -> bool {
        !self.urls_for(chain_id).is_empty()
    }

    /// A finding for each of `vias`, which are all on this chain.
    pub async fn ask(&self, chain_id: u64, vias: &[StoredVia]) -> Vec<Finding> {
        if vias.is_empty() {
            return Vec::new();
        }
        let own_finality = self.own.iter().find(|(id, ..)| *id == chain_id).map(|(.., finality)| *finality);
        let observer = match Observer::connect(&self.urls_for(chain_id), self.finality.or(own_finality)).await
        {
            Ok(observer) => observer,
            Err(error) => return vec![Finding::Unreachable(error.message); vias.len()],
        };
        let lookups: Vec<_> = vias.iter().map(|stored| stored.via.lookup()).collect();
        let facts = observer.facts(&lookups).await;
        let mut findings = Vec::new();
        for some in vias.chunks(AT_ONCE) {
            let mut asked = Vec::new();
            for StoredVia { via, .. } in some {
                asked.push(judge_evidence(&observer, via, judge(via, facts.get(&via.lookup()))));
            }
            findings.extend(join_all(asked).await);
        }
        findings
    }
}

/// Anyone can make up a block whose state proves an anchor, so evidence counts only if its block is the chain's.
async fn judge_evidence(observer: &Observer, via: &Via, of_anchor: Finding) -> Finding {
    let anchor = &via.anchor.anchor;
    let Some(evidence) = anchor.evidence.as_ref().filter(|_| of_anchor == Finding::True) else {
        return of_anchor;
    };
    let Ok(block) = evidence.block() else { return Finding::FalseEvidence };
    match observer.block_hash(anchor.chain_id, block.number).await {
        Ok(hash) if hash == block.hash => Finding::True,
        Ok(_) => Finding::FalseEvidence,
        Err(why) => Finding::Unreachable(why),
    }
}

fn judge(via: &Via, answer: Option<&Answer>) -> Finding {
    let claimed = via.anchor.anchor.time;
    match answer {
        // Blocks can share a time, so only a strictly later final block settles the anchor's.
        Some(Answer::Held { finalized: Some(finalized), .. }) if *finalized <= claimed => Finding::TooEarly,
        Some(Answer::Held { time, .. }) if *time == Some(claimed) => Finding::True,
        Some(Answer::Held { .. }) => Finding::False,
        Some(Answer::Unreachable(why)) => Finding::Unreachable(why.clone()),
        _ => Finding::NoRpc,
    }
}

/// What came of asking.
#[derive(Default)]
pub(super) struct Confirmed {
    pub incident: Option<Incident>,
    /// Why some via could not be asked about.
    pub trouble: Option<String>,
}

/// Asks the chains about the vias of `hub` that they have not settled, in any generation, and about those that the
/// hub has `offered_again`. With `look_again` it asks about the latest confirmed ones too, which a reorg may have undone.
pub(super) async fn confirm(
    log: &Log,
    hub: Hash,
    chains: &Chains,
    offered_again: &[StoredVia],
    look_again: bool,
) -> Result<Confirmed> {
    let origin = log.origin();
    let mut confirmed = Confirmed::default();
    for via_log in log.store.read(Db::via_logs).await?.into_iter().filter(|via_log| via_log.hub == hub) {
        let has_rpc = chains.may_serve(via_log.chain_id);
        let read = move |db: &Db| open_questions(db, via_log.log_id, has_rpc, look_again);
        let mut vias = log.store.read(read).await?;
        vias.extend(
            offered_again.iter().filter(|stored| stored.via.log_id(origin) == via_log.log_id).cloned(),
        );

        let findings = chains.ask(via_log.chain_id, &vias).await;
        let chain = KnownChain::describe(via_log.chain_id);
        let mut moves = Vec::new();
        for (stored, finding) in vias.into_iter().zip(findings) {
            if let Some(lie) = lie(&stored, &finding, &chain) {
                confirmed.incident = Some(Incident::Lied(lie));
            }
            match &finding {
                Finding::Unreachable(why) => confirmed.trouble = Some(format!("cannot ask {chain}: {why}")),
                Finding::NoRpc if chains.is_strict && stored.stage == ViaStage::Held => {
                    confirmed.trouble = Some(format!("no saved RPC serves {chain}, where the hub anchors"));
                }
                _ => {}
            }
            let is_offered_again = offered_again.contains(&stored);
            let hubs_word_counts = !chains.is_strict && (is_offered_again || stored.stage == ViaStage::Held);
            let Some(next) = next_stage(stored.stage, &finding, hubs_word_counts) else { continue };
            let has_false_evidence = finding == Finding::FalseEvidence;
            if next != stored.stage || is_offered_again || has_false_evidence {
                moves.push(Move { was: stored, next, has_false_evidence });
            }
        }
        if !moves.is_empty() {
            log.store.write(move |db| moves.iter().try_for_each(|change| change.apply(db, origin))).await?;
        }
    }
    Ok(confirmed)
}

fn open_questions(db: &Db, log_id: Hash, has_rpc: bool, look_again: bool) -> Result<Vec<StoredVia>> {
    let mut vias = db.vias_at(log_id, ViaStage::Held, PER_STEP)?;
    if has_rpc {
        vias.extend(db.vias_at(log_id, ViaStage::Disputed, PER_STEP)?);
        vias.extend(db.vias_at(log_id, ViaStage::Unconfirmed, PER_STEP)?);
    }
    if has_rpc && look_again {
        vias.extend(db.last_vias(log_id, ViaStage::Confirmed, SECOND_LOOK)?);
    }
    Ok(vias)
}

/// The stage that a finding leads to, or `None` if it settles nothing. `hubs_word_counts` says that the hub
/// offers the via now, and that this is enough where no chain can be asked.
fn next_stage(stage: ViaStage, finding: &Finding, hubs_word_counts: bool) -> Option<ViaStage> {
    match (finding, stage) {
        (Finding::True | Finding::FalseEvidence, ViaStage::Disputed | ViaStage::Upheld) => {
            Some(ViaStage::Upheld)
        }
        (Finding::True | Finding::FalseEvidence, _) => Some(ViaStage::Confirmed),
        (Finding::False, ViaStage::Denied) => None,
        (Finding::False, _) => Some(ViaStage::Denied),
        // Only the chain brings back what the chain has denied.
        (Finding::NoRpc, ViaStage::Denied) => None,
        (Finding::NoRpc, ViaStage::Upheld) if hubs_word_counts => Some(ViaStage::Upheld),
        // Even a confirmed via rests on the hub's word again, once it has evidence that no chain has seen.
        (Finding::NoRpc, _) if hubs_word_counts => Some(ViaStage::Unconfirmed),
        _ => None,
    }
}

/// How the hub's last word on a via differs from the chain's, if it does.
fn lie(stored: &StoredVia, finding: &Finding, chain: &str) -> Option<String> {
    let size = stored.via.size;
    match (finding, stored.stage) {
        (Finding::True, ViaStage::Disputed) => {
            Some(format!("it took back its anchor of {size} entries, which {chain} still holds"))
        }
        (Finding::FalseEvidence, _) => Some(format!(
            "its evidence for the anchor of {size} entries is of a block that {chain} does not have"
        )),
        (Finding::False, stage) if stage >= ViaStage::Held => {
            Some(format!("{chain} does not hold what it gave as the anchor of {size} entries"))
        }
        _ => None,
    }
}

/// A change to one via.
struct Move {
    was: StoredVia,
    next: ViaStage,
    has_false_evidence: bool,
}

impl Move {
    /// It does nothing if another process has moved the via since it was read.
    fn apply(&self, db: &Db, origin: Hash) -> Result<()> {
        let StoredVia { via, stage } = &self.was;
        let now = db.vias_of_size(via.log_id(origin), via.size)?;
        if !now.iter().any(|stored| stored.stage == *stage && via_claim(&stored.via) == via_claim(via)) {
            return Ok(());
        }
        match self.next {
            ViaStage::Denied if *stage == ViaStage::Held => db.drop_held_via(via, origin),
            ViaStage::Denied => db.set_via_stage(via, self.next, origin),
            _ if self.has_false_evidence => {
                db.drop_via_evidence(via, origin)?;
                db.set_via_stage(via, self.next, origin)
            }
            _ => db.put_via(via, self.next, origin),
        }
    }
}
