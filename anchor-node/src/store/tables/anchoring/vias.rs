//! The vias: each leads from a head of this log to a final anchor of a hub.

use std::{collections::BTreeMap, ops::RangeInclusive};

use alloy::primitives::keccak256;
use peaklog_prover::{Hash, Hex, Via};
use rusqlite::params;

use super::{
    anchors::{pack, unpack},
    to_json,
};
use crate::{
    Error, Result,
    store::{Db, Params, Row},
};

/// Who has said what about a via. Receipts and log files show it from [`ViaStage::Unconfirmed`] on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ViaStage {
    /// It was shown once, and its chain does not hold its anchor.
    Denied,
    /// It was shown once, and the hub has taken it back. It is kept, since the hub may be lying.
    Disputed,
    /// The hub has offered it, and the member's RPC has yet to confirm it.
    Held,
    /// It rests on the word of the hub, or of the log that a mirror copies.
    Unconfirmed,
    /// Its chain holds its anchor.
    Confirmed,
    /// Its chain still held its anchor after the hub had taken it back.
    Upheld,
}

impl ViaStage {
    const ALL: [Self; 6] =
        [Self::Denied, Self::Disputed, Self::Held, Self::Unconfirmed, Self::Confirmed, Self::Upheld];

    /// Whether receipts and log files show a via at this stage.
    pub fn is_shown(self) -> bool {
        self >= Self::Unconfirmed
    }
}

/// A via, and how far it has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredVia {
    pub via: Via,
    pub stage: ViaStage,
}

/// One of the log ids that the log has through a hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ViaLog {
    pub log_id: Hash,
    /// The hub's origin.
    pub hub: Hash,
    pub hub_log_id: Hash,
    /// The member's generation at that hub.
    pub generation: u64,
    pub chain_id: u64,
    /// The hub's generation on that chain.
    pub hub_generation: u64,
}

impl ViaLog {
    pub fn of(via: &Via, origin: Hash) -> Self {
        Self {
            log_id: via.log_id(origin),
            hub: via.hub,
            hub_log_id: via.hub_log_id(),
            generation: via.generation,
            chain_id: via.anchor.anchor.chain_id,
            hub_generation: via.anchor.anchor.generation,
        }
    }

    /// Whether the member or its hub went on from `other` to this one.
    fn succeeds(&self, other: &Self) -> bool {
        let hub_went_on = self.generation == other.generation
            && self.chain_id == other.chain_id
            && self.hub_generation > other.hub_generation;
        self.hub == other.hub && (self.generation > other.generation || hub_went_on)
    }
}

/// A hash of all that a via claims. Its path and its evidence only support that claim.
pub(crate) fn via_claim(via: &Via) -> Hash {
    let anchor = &via.anchor.anchor;
    let mut bytes = [via.hub_log_id().0, via.root.0, anchor.root.0].concat();
    for number in [via.generation, via.size, via.index, anchor.size, anchor.time] {
        bytes.extend(number.to_be_bytes());
    }
    keccak256(bytes).into()
}

fn stored_via(row: &Row) -> Result<StoredVia> {
    let stage = ViaStage::ALL.get(row.get::<_, usize>("stage")?);
    let stage = *stage.ok_or_else(|| Error::damaged("a via is at no known stage"))?;
    let mut via: Via = serde_json::from_str(&row.get::<_, String>("via")?).map_err(Error::damaged)?;
    let sizes: (u64, u64) = (row.get("size")?, row.get("anchor_size")?);
    if via_claim(&via) != Hex(row.get("claim")?) || sizes != (via.size, via.anchor.anchor.size) {
        return Err(Error::damaged("a via is not as it was stored"));
    }
    via.anchor.anchor.evidence = row.get::<_, Option<_>>("evidence")?.map(unpack).transpose()?;
    Ok(StoredVia { via, stage })
}

fn without_stages(stored: Vec<StoredVia>) -> Vec<Via> {
    stored.into_iter().map(|stored| stored.via).collect()
}

const SHOWN: u8 = ViaStage::Unconfirmed as u8;

/// What receipts, log files, mirrors and archives use.
impl Db {
    /// Whether the log has ever had a via. Its log file then has version 2.
    pub fn has_vias(&self) -> Result<bool> {
        Ok(self.first("SELECT 1 FROM via_logs", [], |_| Ok(()))?.is_some())
    }

    /// For each log id, the earliest via that covers entry `index`.
    pub fn vias_covering(&self, index: u64) -> Result<Vec<Via>> {
        let mut vias = Vec::new();
        for log in self.via_logs()? {
            vias.extend(self.shown_vias(log.log_id, index + 1..=u64::MAX, 1)?);
        }
        Ok(vias)
    }

    /// The vias of the current log ids that have one of these sizes, by size.
    pub fn vias_sized(&self, sizes: RangeInclusive<u64>) -> Result<Vec<Via>> {
        let mut vias = Vec::new();
        for log in self.current_via_logs()? {
            vias.extend(self.shown_vias(log.log_id, sizes.clone(), u64::MAX)?);
        }
        vias.sort_by_key(|via| via.size);
        Ok(vias)
    }

    /// For each current log id, its first `limit` vias above its size in `after` and up to `up_to`.
    pub fn final_vias_after(&self, after: &BTreeMap<Hash, u64>, up_to: u64, limit: u64) -> Result<Vec<Via>> {
        let mut vias = Vec::new();
        for log in self.current_via_logs()? {
            let from = after.get(&log.log_id).map_or(0, |size| size.saturating_add(1));
            vias.extend(self.shown_vias(log.log_id, from..=up_to, limit)?);
        }
        vias.sort_by_key(|via| via.size);
        Ok(vias)
    }

    /// The vias covering entry `index` that were shown once, and no longer are. They have no evidence.
    pub fn vias_withdrawn(&self, index: u64) -> Result<Vec<Via>> {
        let values = params![ViaStage::Disputed as u8, index];
        let mut vias = without_stages(self.stored_vias("WHERE stage <= ? AND size > ?", values)?);
        for via in &mut vias {
            via.anchor.anchor.evidence = None;
        }
        vias.sort_by_key(|via| via.size);
        Ok(vias)
    }

    /// Stores a via that is known from elsewhere to be final, such as from a log file.
    pub fn add_final_via(&self, via: &Via, origin: Hash) -> Result<()> {
        self.put_via(via, ViaStage::Unconfirmed, origin)
    }

    /// Undoes [`Db::add_final_via`].
    pub fn withdraw_final_via(&self, via: &Via, origin: Hash) -> Result<()> {
        self.set_via_stage(via, ViaStage::Denied, origin)
    }

    /// The log ids that no later generation, of the member or of its hub, has taken over from.
    fn current_via_logs(&self) -> Result<Vec<ViaLog>> {
        let mut shown = Vec::new();
        for log in self.via_logs()? {
            let sql = "SELECT 1 FROM vias WHERE log_id = ? AND stage >= ?";
            if self.first(sql, params![log.log_id.0, SHOWN], |_| Ok(()))?.is_some() {
                shown.push(log);
            }
        }
        Ok(shown.iter().filter(|log| !shown.iter().any(|other| other.succeeds(log))).copied().collect())
    }
}

/// What a member uses.
impl Db {
    /// Every log id that the log has through a hub, past ones too.
    pub fn via_logs(&self) -> Result<Vec<ViaLog>> {
        let sql = "SELECT * FROM via_logs ORDER BY hub, generation, chain_id, hub_generation, log_id";
        self.all(sql, [], |row| {
            Ok(ViaLog {
                log_id: Hex(row.get("log_id")?),
                hub: Hex(row.get("hub")?),
                hub_log_id: Hex(row.get("hub_log_id")?),
                generation: row.get("generation")?,
                chain_id: row.get("chain_id")?,
                hub_generation: row.get("hub_generation")?,
            })
        })
    }

    /// The first `limit` vias of a log id that receipts show and that have one of these sizes.
    pub fn shown_vias(&self, log_id: Hash, sizes: RangeInclusive<u64>, limit: u64) -> Result<Vec<Via>> {
        let signed = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
        let clauses = "WHERE log_id = ? AND size BETWEEN ? AND ? AND stage >= ? ORDER BY size, claim LIMIT ?";
        let values = params![log_id.0, signed(*sizes.start()), signed(*sizes.end()), SHOWN, signed(limit)];
        self.stored_vias(clauses, values).map(without_stages)
    }

    /// The largest `limit` vias of a log id that have reached `stage`, the largest first.
    pub fn last_vias(&self, log_id: Hash, stage: ViaStage, limit: u64) -> Result<Vec<StoredVia>> {
        let clauses = "WHERE log_id = ? AND stage >= ? ORDER BY size DESC LIMIT ?";
        self.stored_vias(clauses, params![log_id.0, stage as u8, limit])
    }

    /// The first `limit` vias of a log id that are at `stage`.
    pub fn vias_at(&self, log_id: Hash, stage: ViaStage, limit: u64) -> Result<Vec<StoredVia>> {
        let clauses = "WHERE stage = ? AND log_id = ? ORDER BY anchor_size LIMIT ?";
        self.stored_vias(clauses, params![stage as u8, log_id.0, limit])
    }

    /// The vias of a log id that are at `stage`, and lead to the hub's anchor of this size.
    pub fn vias_under(&self, log_id: Hash, stage: ViaStage, anchor_size: u64) -> Result<Vec<StoredVia>> {
        let clauses = "WHERE stage = ? AND log_id = ? AND anchor_size = ?";
        self.stored_vias(clauses, params![stage as u8, log_id.0, anchor_size])
    }

    /// How many vias of a log id are at `stage`.
    pub fn count_vias(&self, log_id: Hash, stage: ViaStage) -> Result<u64> {
        self.number(
            "SELECT count(*) FROM vias WHERE stage = ? AND log_id = ?",
            params![stage as u8, log_id.0],
        )
    }

    /// The vias of one size, at any stage.
    pub fn vias_of_size(&self, log_id: Hash, size: u64) -> Result<Vec<StoredVia>> {
        self.stored_vias("WHERE log_id = ? AND size = ?", params![log_id.0, size])
    }

    /// A page of the vias above `size`, at any stage, by size. It never ends between two of one size.
    pub fn vias_above(&self, log_id: Hash, size: u64) -> Result<Vec<StoredVia>> {
        let clauses = "WHERE log_id = ?1 AND size IN
                       (SELECT size FROM vias WHERE log_id = ?1 AND size > ?2 ORDER BY size LIMIT 256) ORDER BY size";
        self.stored_vias(clauses, params![log_id.0, size])
    }

    /// Stores a via, or sets the stage of the one with the same claim. Stored evidence is never replaced.
    pub fn put_via(&self, via: &Via, stage: ViaStage, origin: Hash) -> Result<()> {
        let ViaLog { log_id, hub, hub_log_id, generation, chain_id, hub_generation } =
            ViaLog::of(via, origin);
        let sql = "INSERT INTO via_logs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
        self.execute(sql, params![log_id.0, hub.0, hub_log_id.0, generation, chain_id, hub_generation])?;

        let mut bare = via.clone();
        let evidence = bare.anchor.anchor.evidence.take().as_ref().map(pack);
        let sql = "INSERT INTO vias VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (log_id, size, claim)
                   DO UPDATE SET stage = excluded.stage, evidence = coalesce(vias.evidence, excluded.evidence)";
        let claim = via_claim(via);
        let anchor_size = via.anchor.anchor.size;
        self.execute(
            sql,
            params![log_id.0, via.size, claim.0, stage as u8, anchor_size, to_json(&bare), evidence],
        )?;
        Ok(())
    }

    /// Sets the stage of a via, if it is stored.
    pub fn set_via_stage(&self, via: &Via, stage: ViaStage, origin: Hash) -> Result<()> {
        let sql = "UPDATE vias SET stage = ? WHERE log_id = ? AND size = ? AND claim = ?";
        self.execute(sql, params![stage as u8, via.log_id(origin).0, via.size, via_claim(via).0])?;
        Ok(())
    }

    /// Deletes the evidence of a via, if it is the very evidence that `via` has.
    pub fn drop_via_evidence(&self, via: &Via, origin: Hash) -> Result<()> {
        let evidence = via.anchor.anchor.evidence.as_ref().map(pack);
        let sql = "UPDATE vias SET evidence = NULL WHERE log_id = ? AND size = ? AND evidence = ?";
        self.execute(sql, params![via.log_id(origin).0, via.size, evidence])?;
        Ok(())
    }

    /// Deletes a via that was never shown, and its log id if that has no other.
    pub fn drop_held_via(&self, via: &Via, origin: Hash) -> Result<()> {
        let log_id = via.log_id(origin);
        let sql = "DELETE FROM vias WHERE log_id = ? AND size = ? AND claim = ? AND stage = ?";
        self.execute(sql, params![log_id.0, via.size, via_claim(via).0, ViaStage::Held as u8])?;
        let sql =
            "DELETE FROM via_logs WHERE log_id = ?1 AND NOT EXISTS (SELECT 1 FROM vias WHERE log_id = ?1)";
        self.execute(sql, [log_id.0])?;
        Ok(())
    }

    /// How many vias have a log id that [`Db::via_logs`] does not list. That is damage.
    pub fn stray_vias(&self) -> Result<u64> {
        self.number("SELECT count(*) FROM vias WHERE log_id NOT IN (SELECT log_id FROM via_logs)", [])
    }

    fn stored_vias(&self, clauses: &str, params: impl Params) -> Result<Vec<StoredVia>> {
        self.all(&format!("SELECT * FROM vias {clauses}"), params, stored_via)
    }
}
