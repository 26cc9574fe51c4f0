//! The machine's [`Ledger`], in the log's store.

use peaklog_prover::{Address, Hash, Head, Registration};

use super::machine::{Backlog, Change, Flight, Ledger, Select, State, Tracked};
use crate::{
    Log, Result,
    store::{Db, TreeId, chain::Lane},
};

/// What a log stores about one registration.
#[derive(Clone)]
pub(super) struct Books {
    pub log: Log,
    pub log_id: Hash,
    pub lane: Lane,
}

/// The log at `size`, if it is that large.
pub(super) fn head_at(db: &Db, size: u64) -> Result<Option<Head>> {
    (1..=db.size()?).contains(&size).then(|| db.tree(TreeId::LOG).head(size)).transpose()
}

/// What lies beyond size `anchored`. The genesis alone cannot be anchored, so it never waits.
pub(super) fn backlog(db: &Db, log_id: Hash, anchored: u64) -> Result<Backlog> {
    let (anchored, (events, events_since)) = (anchored.max(1), db.events_waiting()?);
    let entries = db.size()?.saturating_sub(anchored);
    let entries_since = if entries > 0 { db.appended_at(anchored)? } else { None };
    let since = entries_since.into_iter().chain(events_since.filter(|_| events > 0)).min();
    let since = since.map(|second| second.max(0) as u64 * 1_000);
    Ok(Backlog { entries, events, since, requested: db.anchor_request(log_id)?.0 })
}

impl Books {
    pub fn new(log: &Log, at: Registration) -> Self {
        let lane = Lane { chain_id: at.chain_id, is_errand: false };
        Self { log: log.clone(), log_id: at.log_id(log.origin()), lane }
    }

    /// Runs `job` on a snapshot, with the log id.
    pub async fn read<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Db, Hash) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let log_id = self.log_id;
        self.log.store.read(move |db| job(db, log_id)).await
    }
}

impl Ledger for Books {
    async fn head_at(&self, size: u64) -> Result<Option<Head>> {
        self.read(move |db, _| head_at(db, size)).await
    }

    async fn backlog(&self, anchored: u64) -> Result<Backlog> {
        self.read(move |db, log_id| backlog(db, log_id, anchored)).await
    }

    async fn cut(&self, from: u64, capsules: bool) -> Result<(Head, Vec<Hash>)> {
        // Entries that are logged already must not wait on a key that went missing.
        if capsules && let Err(error) = self.log.before_anchor().await {
            tracing::error!(%error, "cannot log capsules for the open runs");
        }
        let head = self.log.head().await?;
        Ok((head, self.log.consistency(from, head.size).await?))
    }

    async fn anchors(&self, which: Select) -> Result<Vec<Tracked>> {
        self.read(move |db, log_id| db.tracked_anchors(log_id, which)).await
    }

    async fn commit(&self, changes: Vec<Change>, state: &State) -> Result<()> {
        let (log_id, state) = (self.log_id, state.clone());
        let write = move |db: &Db| {
            changes.iter().try_for_each(|change| db.change_anchor(log_id, change))?;
            db.save_anchorer_state(log_id, &state)
        };
        self.log.store.write(write).await
    }

    async fn flight(&self, sender: Address, nonce: u64) -> Result<Option<Flight>> {
        let lane = self.lane;
        self.read(move |db, _| db.flight(lane, sender, nonce)).await
    }

    async fn open_flights(&self) -> Result<Vec<Flight>> {
        let lane = self.lane;
        self.read(move |db, _| db.open_flights(lane)).await
    }

    async fn charged(&self, since: u64) -> Result<u128> {
        let lane = self.lane;
        self.read(move |db, _| db.charged(lane.chain_id, since)).await
    }

    async fn save_flight(&self, flight: &Flight) -> Result<()> {
        let (lane, flight) = (self.lane, flight.clone());
        self.log.store.write(move |db| db.save_flight(lane, &flight)).await
    }
}
