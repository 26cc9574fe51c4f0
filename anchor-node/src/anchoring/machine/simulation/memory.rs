//! A ledger in memory. A write can fail in two ways: it is lost, or it is stored and the reply is lost.

use std::{cell::RefCell, collections::BTreeMap};

use super::world::{Simulated, tree};
use crate::{ErrorKind, anchoring::machine::*, store::anchoring::Stage};

#[derive(Default)]
pub struct Tables {
    /// When each entry after the genesis was logged.
    pub logged: Vec<UnixMillis>,
    pub anchors: BTreeMap<u64, Tracked>,
    pub withdrawn: Vec<(Head, u64)>,
    pub txs: BTreeMap<u64, PendingTx>,
    pub state: State,
    /// The chance of a crash at each write, in percent.
    pub crashes: u8,
}

pub struct Memory<'a> {
    pub tables: RefCell<Tables>,
    pub world: &'a Simulated,
}

impl Memory<'_> {
    pub fn size(&self) -> u64 {
        1 + self.tables.borrow().logged.len() as u64
    }

    fn write(&self, change: impl FnOnce(&mut Tables)) -> Result<()> {
        let tables = &mut *self.tables.borrow_mut();
        let roll = self.world.0.borrow_mut().rng.u8(..200);
        if roll >= tables.crashes {
            change(tables);
        }
        if roll < 2 * tables.crashes { Err(ErrorKind::Unavailable.error("crash", "")) } else { Ok(()) }
    }
}

impl Ledger for Memory<'_> {
    async fn head_at(&self, size: u64) -> Result<Option<Head>> {
        Ok((size <= self.size()).then(|| tree(size)))
    }

    async fn backlog(&self, anchored: u64) -> Result<Backlog> {
        let since = self.tables.borrow().logged.get(anchored as usize - 1).copied();
        Ok(Backlog { entries: self.size().saturating_sub(anchored), since, ..Backlog::default() })
    }

    async fn next_head(&self, _: u64, _: bool) -> Result<(Head, Vec<Hash>)> {
        Ok((tree(self.size()), Vec::new()))
    }

    async fn anchors(&self, which: Select) -> Result<Vec<Tracked>> {
        let tables = self.tables.borrow();
        let all = tables.anchors.values();
        let place = |anchor: &&Tracked| (anchor.block.number, anchor.head.size);
        let is_unsettled = |anchor: &&Tracked| {
            anchor.stage == Stage::Seen || anchor.stage == Stage::Final && anchor.evidence.is_some()
        };
        Ok(match which {
            Select::Size(size) => tables.anchors.get(&size).cloned().into_iter().collect(),
            Select::Below { block, size } => all
                .filter(|anchor| place(anchor) < (block, size))
                .max_by_key(place)
                .cloned()
                .into_iter()
                .collect(),
            Select::Unsettled => all.filter(is_unsettled).cloned().collect(),
            Select::WithoutEvidence(limit) => {
                all.rev().filter(|anchor| anchor.evidence.is_none()).take(limit as usize).cloned().collect()
            }
        })
    }

    async fn commit(&self, changes: Vec<Change>, state: &State) -> Result<()> {
        self.write(|tables| {
            tables.state = state.clone();
            for change in changes {
                match change {
                    Change::Put(anchor) => {
                        tables.withdrawn.retain(|gone| *gone != (anchor.head, anchor.time));
                        tables.anchors.insert(anchor.head.size, anchor);
                    }
                    Change::Withdraw(anchor) => {
                        tables.anchors.remove(&anchor.head.size);
                        tables.withdrawn.push((anchor.head, anchor.time));
                    }
                }
            }
        })
    }

    async fn pending_tx(&self, _: Address, nonce: u64) -> Result<Option<PendingTx>> {
        Ok(self.tables.borrow().txs.get(&nonce).cloned())
    }

    async fn open_txs(&self) -> Result<Vec<PendingTx>> {
        Ok(self.tables.borrow().txs.values().filter(|tx| tx.outcome.is_none()).cloned().collect())
    }

    async fn charged(&self, since: UnixMillis) -> Result<u128> {
        Ok(self.tables.borrow().txs.values().map(|tx| tx.charge(since)).sum())
    }

    async fn before_sending(&self, _: &PendingTx) -> Result<()> {
        Ok(())
    }

    async fn save_tx(&self, tx: &PendingTx) -> Result<()> {
        self.write(|tables| {
            self.world.0.borrow_mut().stored.extend(tx.attempts.last());
            tables.txs.insert(tx.nonce, tx.clone());
        })
    }
}
