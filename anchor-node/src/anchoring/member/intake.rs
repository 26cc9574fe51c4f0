//! Checking and storing the vias that a hub hands over. All that can be checked without a chain is checked here.

use std::collections::BTreeMap;

use peaklog_prover::{Anchor, Evidence, Hash, Release, Via};

use super::Membership;
use crate::{
    Result,
    anchoring::ledger::head_at,
    config::units::UnixMillis,
    log::claim::is_same_anchor,
    store::{
        Db,
        anchoring::{Incident, StoredVia, ViaLog, ViaStage, via_claim},
    },
};

/// The most log ids that a member takes from a hub in one generation. Each adds an item to every receipt.
pub(super) const MAX_LOG_IDS: usize = 16;
/// Of a log id's vias, this many of the latest are asked for again while they lack evidence.
const AWAITING_EVIDENCE: u64 = 8;
/// How far an anchor's time may lie ahead of this machine's clock, in seconds.
const MAX_SECONDS_AHEAD: u64 = 24 * 3_600;
/// The most bytes in an anchor's evidence. Real evidence has a few thousand, and padding could otherwise push
/// receipts past their limit.
const MAX_EVIDENCE_BYTES: usize = 48 << 10;

/// The bytes in `evidence`, with an allowance for the JSON around each part.
fn weight(evidence: &Evidence) -> usize {
    let parts = evidence.account_proof.iter().chain(&evidence.storage_proof).chain([&evidence.header]);
    parts.map(|part| part.0.len() + 16).sum()
}

/// For each of the hub's log ids, the size above which the member wants vias.
pub(super) fn wanted(db: &Db, membership: &Membership) -> Result<BTreeMap<Hash, u64>> {
    let mut after = BTreeMap::new();
    for log in membership.logs(db)? {
        let latest = db.last_vias(log.log_id, ViaStage::Held, AWAITING_EVIDENCE)?;
        let lacking = latest.iter().rfind(|stored| stored.via.anchor.anchor.evidence.is_none());
        let size = match lacking {
            Some(stored) => stored.via.size - 1,
            None => latest.first().map_or(0, |stored| stored.via.size),
        };
        after.insert(log.hub_log_id, size);
    }
    Ok(after)
}

/// Takes in one reply of a hub, inside one write.
pub(super) struct Intake<'a> {
    pub db: &'a Db,
    pub membership: &'a Membership,
    pub origin: Hash,
    /// Whether the hub is known to hold a head that is not this log's. Vias of such heads are then no news.
    pub has_other_heads: bool,
    pub taken: Taken,
}

/// What came of a reply.
#[derive(Default)]
pub(super) struct Taken {
    /// How many vias were new.
    pub new: usize,
    pub incident: Option<Incident>,
    /// Stored vias that the hub offers with their first evidence, or although they are denied or disputed.
    /// The store's copy stays as it is until the chain has been asked.
    pub offered_again: Vec<StoredVia>,
}

impl Intake<'_> {
    /// New vias are stored as held, so that none is shown before the chain has had its say.
    pub fn take(mut self, vias: &[Via], withdrawn: &[Anchor]) -> Result<Taken> {
        for anchor in withdrawn {
            self.withdraw(anchor)?;
        }
        for via in vias {
            if withdrawn.iter().any(|anchor| is_same_anchor(anchor, &via.anchor.anchor)) {
                continue;
            }
            let is_ours = head_at(self.db, via.size)? == Some(via.tree());
            if !is_ours && self.has_other_heads {
                continue;
            }
            let fault = if is_ours { self.fault(via)? } else { Some("is not of this log's entries".into()) };
            match fault {
                Some(fault) => {
                    let lie = format!("what it gave as the anchor of {} entries {fault}", via.size);
                    self.taken.incident = Some(Incident::Lied(lie));
                }
                None => self.store(via)?,
            }
        }
        Ok(self.taken)
    }

    /// What is wrong with a via of one of this log's heads, as the end of a sentence.
    fn fault(&self, via: &Via) -> Result<Option<String>> {
        let settings = &self.membership.settings;
        let anchor = &via.anchor.anchor;
        let logs = self.membership.logs(self.db)?;
        let is_known = logs.iter().any(|log| *log == ViaLog::of(via, self.origin));
        let fault = if via.hub != settings.origin || via.generation != settings.generation {
            "is of another hub or generation".into()
        } else if via.check_path(self.origin).is_err() {
            "does not lead to that anchor's root".into()
        } else if anchor.registry != Release::current().address && Some(anchor.registry) != settings.registry
        {
            format!("is in {}, which is not the released registry", anchor.registry)
        } else if anchor.time > UnixMillis::of(self.db.now()).as_secs() + MAX_SECONDS_AHEAD {
            "has a time that has not come yet".into()
        } else if anchor.evidence.as_ref().is_some_and(|evidence| weight(evidence) > MAX_EVIDENCE_BYTES) {
            "has far more evidence than any chain gives".into()
        } else if anchor.evidence.as_ref().is_some_and(|evidence| evidence.check(anchor, via.hub).is_err()) {
            "has evidence that does not prove it".into()
        } else if !is_known && logs.len() >= MAX_LOG_IDS {
            format!("is under yet another log id, after {MAX_LOG_IDS}")
        } else {
            return Ok(None);
        };
        Ok(Some(fault))
    }

    fn store(&mut self, via: &Via) -> Result<()> {
        let anchor = &via.anchor.anchor;
        let of_that_size = self.db.vias_of_size(via.log_id(self.origin), via.size)?;
        let same = of_that_size.iter().find(|stored| via_claim(&stored.via) == via_claim(via));
        if let Some(stored) = same {
            let brings_evidence = stored.via.anchor.anchor.evidence.is_none() && anchor.evidence.is_some();
            if stored.stage < ViaStage::Held || brings_evidence {
                self.taken.offered_again.push(StoredVia { via: via.clone(), stage: stored.stage });
            }
            return Ok(());
        }
        if let Some(present) = of_that_size.iter().find(|stored| stored.stage >= ViaStage::Held) {
            // One via of a head is enough. Another takes its place only if the two cannot both be true.
            let present_anchor = &present.via.anchor.anchor;
            let contradicts = present_anchor.size == anchor.size && !is_same_anchor(present_anchor, anchor);
            if !contradicts || present.stage == ViaStage::Upheld {
                return Ok(());
            }
            self.set_aside(present)?;
        }
        self.taken.new += 1;
        self.db.put_via(via, ViaStage::Held, self.origin)
    }

    /// Sets aside every via that leads to `anchor`, unless its chain has upheld it against the hub.
    fn withdraw(&mut self, anchor: &Anchor) -> Result<()> {
        let hub_log_id = anchor.registration().log_id(self.membership.hub());
        for log in self.db.via_logs()?.into_iter().filter(|log| log.hub_log_id == hub_log_id) {
            for stage in [ViaStage::Held, ViaStage::Unconfirmed, ViaStage::Confirmed] {
                for stored in self.db.vias_under(log.log_id, stage, anchor.size)? {
                    if is_same_anchor(&stored.via.anchor.anchor, anchor) {
                        self.set_aside(&stored)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// A via that may be false would make every new receipt invalid, so it is shown no longer. One that
    /// was shown is kept, since the hub may be lying about a true anchor.
    fn set_aside(&mut self, stored: &StoredVia) -> Result<()> {
        if !stored.stage.is_shown() {
            return self.db.drop_held_via(&stored.via, self.origin);
        }
        self.taken.incident.get_or_insert(Incident::Withdrew(stored.via.size));
        self.db.set_via_stage(&stored.via, ViaStage::Disputed, self.origin)
    }
}
