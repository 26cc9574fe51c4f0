//! The anchors: all of them for the anchorer, and the final ones for receipts.

use std::{collections::BTreeMap, ops::RangeInclusive};

use alloy::{primitives::Bytes, rlp};
use peaklog_prover::{Anchor, Evidence, Hash, Head, Hex, HexBytes, Registration};
use rusqlite::params;

use super::{BlockRef, Change, Select, Stage, Tracked, registration};
use crate::{
    Error, Result,
    config::units::UnixMillis,
    store::{Db, Params, Row, connection::upsert},
};

/// Encodes evidence as RLP: `[[header], account proof, storage proof]`.
pub(super) fn pack(Evidence { header, account_proof, storage_proof }: &Evidence) -> Vec<u8> {
    let list = |nodes: &[HexBytes]| nodes.iter().map(|node| Bytes::from(node.0.clone())).collect::<Vec<_>>();
    rlp::encode(vec![list(std::slice::from_ref(header)), list(account_proof), list(storage_proof)])
}

pub(super) fn unpack(bytes: Vec<u8>) -> Result<Evidence> {
    let read = || {
        let lists: [Vec<Bytes>; 3] = rlp::decode_exact::<Vec<Vec<Bytes>>>(bytes).ok()?.try_into().ok()?;
        let [mut header, account_proof, storage_proof] =
            lists.map(|list| list.into_iter().map(|node| HexBytes(node.into())).collect::<Vec<_>>());
        Some(Evidence { header: header.pop()?, account_proof, storage_proof })
    };
    read().ok_or_else(|| Error::damaged("an anchor's evidence cannot be read"))
}

fn tracked(row: &Row) -> Result<Tracked> {
    let stage = [Stage::Seen, Stage::Final, Stage::Evidenced].get(row.get::<_, usize>("stage")?);
    Ok(Tracked {
        head: Head { size: row.get("size")?, root: Hex(row.get("root")?) },
        time: row.get("time")?,
        stage: *stage.ok_or_else(|| Error::damaged("an anchor is at no known stage"))?,
        block: BlockRef { number: row.get("block_number")?, hash: Hex(row.get("block_hash")?) },
        evidence: row.get::<_, Option<_>>("evidence")?.map(unpack).transpose()?,
        noticed_at: UnixMillis(row.get("noticed_at")?),
    })
}

/// An anchor as a receipt holds it.
fn for_receipt(row: &Row) -> Result<Anchor> {
    let anchor = tracked(row)?;
    let mut claim = anchor.claim(registration(row)?);
    claim.evidence = anchor.evidence.filter(|_| anchor.stage == Stage::Evidenced);
    Ok(claim)
}

impl Db {
    /// For each log id, the earliest anchor that covers entry `index`, with its evidence, if that is final.
    /// The answer is the same for each later entry, up to the position that comes with it.
    pub fn anchors_covering(&self, index: u64) -> Result<(Vec<Anchor>, u64)> {
        let sql = "SELECT a.*, chain_id, registry, creator, generation FROM registrations r CROSS JOIN anchors a
                   ON a.log_id = r.log_id AND a.size = (SELECT min(size) FROM anchors WHERE log_id = r.log_id AND size > ?)
                   ORDER BY r.rowid";
        let earliest =
            self.all(sql, [index], |row| Ok((for_receipt(row)?, row.get::<_, u8>("stage")? > 0)))?;
        let until = earliest.iter().map(|(anchor, _)| anchor.size).min().unwrap_or(u64::MAX);
        Ok((
            earliest.into_iter().filter(|(_, is_final)| *is_final).map(|(anchor, _)| anchor).collect(),
            until,
        ))
    }

    /// The final anchors of each chain's current generation that have one of these sizes, by size.
    pub fn anchors_sized(&self, sizes: RangeInclusive<u64>) -> Result<Vec<Anchor>> {
        let sql =
            "SELECT a.*, chain_id, registry, creator, generation FROM registrations r CROSS JOIN anchors a
                   ON a.log_id = r.log_id WHERE is_current != 0 AND size BETWEEN ? AND ? AND stage > 0
                   ORDER BY size, chain_id";
        self.all(sql, [sizes.start(), sizes.end()], for_receipt)
    }

    /// Anchors covering entry `index` that their chain held once, and no longer does.
    pub fn anchors_withdrawn(&self, index: u64) -> Result<Vec<Anchor>> {
        let sql = "SELECT w.*, chain_id, registry, creator, generation FROM registrations r
                   CROSS JOIN withdrawn_anchors w ON w.log_id = r.log_id WHERE size > ?";
        self.all(sql, [index], |row| {
            let head = Head { size: row.get("size")?, root: Hex(row.get("root")?) };
            Ok(Anchor::new(registration(row)?, head, row.get("time")?))
        })
    }

    /// Stores an anchor that is known from elsewhere to be final, such as from a log file. Its registration
    /// becomes its chain's current one, unless that is of a later generation.
    pub fn add_final_anchor(&self, anchor: &Anchor, origin: Hash) -> Result<()> {
        let at = anchor.registration();
        let log_id = self.add_registration(at, origin)?;
        let is_later =
            |other: &Registration| other.chain_id == at.chain_id && other.generation > at.generation;
        if !self.registrations()?.iter().any(is_later) {
            self.make_current(at, origin)?;
        }
        // Without evidence no block is known, and an anchorer will read the anchor again.
        let block = anchor.evidence.as_ref().map(Evidence::block).transpose()?;
        let tracked = Tracked {
            head: anchor.tree(),
            time: anchor.time,
            stage: if block.is_some() { Stage::Evidenced } else { Stage::Final },
            block: block.map_or(BlockRef { number: 0, hash: Hash::ZERO }, |block| BlockRef {
                number: block.number,
                hash: block.hash,
            }),
            evidence: anchor.evidence.clone(),
            noticed_at: UnixMillis::from_secs(anchor.time),
        };
        self.change_anchor(log_id, &Change::Put(tracked))
    }

    /// Undoes [`Db::add_final_anchor`], unless another anchor has taken that one's place.
    pub fn withdraw_final_anchor(&self, anchor: &Anchor, origin: Hash) -> Result<()> {
        let log_id = anchor.registration().log_id(origin);
        let stored = self.tracked_anchors(log_id, Select::Size(anchor.size))?.pop();
        let same = stored.filter(|stored| (stored.head, stored.time) == (anchor.tree(), anchor.time));
        same.map_or(Ok(()), |stored| self.change_anchor(log_id, &Change::Withdraw(stored)))
    }

    /// For each current log id, its first `limit` final anchors above its size in `after` and up to `up_to`.
    pub fn final_anchors_after(
        &self,
        after: &BTreeMap<Hash, u64>,
        up_to: u64,
        limit: u64,
    ) -> Result<Vec<Anchor>> {
        let sql =
            "SELECT a.*, chain_id, registry, creator, generation FROM registrations r CROSS JOIN anchors a
                   ON a.log_id = r.log_id WHERE r.log_id = ? AND size > ? AND size <= ? AND stage > 0
                   ORDER BY size LIMIT ?";
        let mut anchors = Vec::new();
        for log_id in self
            .all("SELECT log_id FROM registrations WHERE is_current != 0", [], |row| Ok(Hex(row.get(0)?)))?
        {
            let after = after.get(&log_id).unwrap_or(&0);
            anchors.extend(self.all(sql, params![log_id.0, after, up_to, limit], for_receipt)?);
        }
        anchors.sort_by_key(|anchor| (anchor.size, anchor.chain_id));
        Ok(anchors)
    }

    pub fn change_anchor(&self, log_id: Hash, change: &Change) -> Result<()> {
        match change {
            Change::Put(Tracked { head, time, stage, block, evidence, noticed_at }) => {
                let stage = *stage as u8;
                let evidence = evidence.as_ref().map(pack);
                let row = params![
                    log_id.0,
                    head.size,
                    head.root.0,
                    time,
                    stage,
                    block.number,
                    block.hash.0,
                    noticed_at.0,
                    evidence
                ];
                let others =
                    ["root", "time", "stage", "block_number", "block_hash", "noticed_at", "evidence"];
                self.execute(&upsert("anchors", &["log_id", "size"], &others), row)?;
                let sql = "DELETE FROM withdrawn_anchors WHERE log_id = ? AND size = ? AND time = ?";
                self.execute(sql, params![log_id.0, head.size, time])?;
            }
            Change::Withdraw(Tracked { head, time, .. }) => {
                self.execute(
                    "DELETE FROM anchors WHERE log_id = ? AND size = ?",
                    params![log_id.0, head.size],
                )?;
                // Even an anchor that is not final here may be in a receipt from before a reorg or a restore.
                let sql = "INSERT INTO withdrawn_anchors VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
                self.execute(sql, params![log_id.0, head.size, head.root.0, time])?;
            }
        }
        Ok(())
    }

    pub fn tracked_anchors(&self, log_id: Hash, which: Select) -> Result<Vec<Tracked>> {
        match which {
            Select::Size(size) => self.tracked("WHERE log_id = ? AND size = ?", params![log_id.0, size]),
            Select::Below { block, size } => self.tracked(
                "WHERE log_id = ? AND (block_number, size) < (?, ?) ORDER BY block_number DESC, size DESC LIMIT 1",
                params![log_id.0, block, size],
            ),
            Select::Unsettled => self.tracked(
                "INDEXED BY anchors_unsettled
                 WHERE log_id = ? AND (stage = 0 OR (stage = 1 AND evidence IS NOT NULL)) ORDER BY size",
                [log_id.0],
            ),
            Select::WithoutEvidence(limit) => self.tracked(
                "INDEXED BY anchors_without_evidence WHERE log_id = ? AND evidence IS NULL ORDER BY size DESC LIMIT ?",
                params![log_id.0, limit],
            ),
        }
    }

    /// A page of the anchors above `size`, by size.
    pub fn anchors_above(&self, log_id: Hash, size: u64) -> Result<Vec<Tracked>> {
        self.tracked("WHERE log_id = ? AND size > ? ORDER BY size LIMIT 512", params![log_id.0, size])
    }

    /// The largest anchor that has reached `stage`.
    pub fn last_anchor(&self, log_id: Hash, stage: Stage) -> Result<Option<Tracked>> {
        Ok(self
            .tracked(
                "WHERE log_id = ? AND stage >= ? ORDER BY size DESC LIMIT 1",
                params![log_id.0, stage as u8],
            )?
            .pop())
    }

    fn tracked(&self, clauses: &str, params: impl Params) -> Result<Vec<Tracked>> {
        self.all(&format!("SELECT * FROM anchors {clauses}"), params, tracked)
    }
}
