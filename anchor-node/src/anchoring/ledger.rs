//! The machine's [`Ledger`], kept in the log's store.

use peaklog_prover::{Address, Hash, Head, Registration};

use super::machine::{Backlog, Ledger};
use crate::{
    Log, Result,
    config::units::UnixMillis,
    store::{
        Db, Fence, TreeId,
        anchoring::{Change, PendingTx, Select, State, Tracked, TxQueue},
    },
};

/// What a log stores about one registration.
#[derive(Clone)]
pub(super) struct StoreLedger {
    pub log: Log,
    log_id: Hash,
    queue: TxQueue,
    /// Of the lock under which it is written.
    fence: Fence,
}

/// The log's head at `size`, if the log is that large.
pub(super) fn head_at(db: &Db, size: u64) -> Result<Option<Head>> {
    (1..=db.size()?).contains(&size).then(|| db.tree(TreeId::LOG).head(size)).transpose()
}

/// What waits for an anchor, if the first `anchored` entries have one.
pub(super) fn backlog(db: &Db, log_id: Hash, anchored: u64) -> Result<Backlog> {
    // The genesis alone cannot be anchored, so it never counts as waiting.
    let anchored = anchored.max(1);
    let (events, events_since) = db.events_waiting()?;
    let entries = db.size()?.saturating_sub(anchored);
    let entries_since = if entries > 0 { db.appended_at(anchored)? } else { None };
    let oldest = entries_since.into_iter().chain(events_since.filter(|_| events > 0)).min();
    let since = oldest.map(|time| UnixMillis::from_secs(time.as_second().max(0) as u64));
    Ok(Backlog { entries, events, since, requested: db.anchor_request(log_id)?.size })
}

impl StoreLedger {
    /// The ledger whose transactions are anchors.
    pub fn new(log: &Log, registration: Registration) -> Self {
        let queue = TxQueue { chain_id: registration.chain_id, is_admin: false };
        Self { log: log.clone(), log_id: registration.log_id(log.origin()), queue, fence: Fence::default() }
    }

    /// The ledger whose transactions register the log or change its roles.
    pub fn for_admin(log: &Log, registration: Registration) -> Self {
        let queue = TxQueue { chain_id: registration.chain_id, is_admin: true };
        Self { queue, ..Self::new(log, registration) }
    }

    /// The same ledger, whose writes are refused once another process has taken the lock.
    pub fn under(self, fence: Fence) -> Self {
        Self { fence, ..self }
    }

    /// The ledger of another registration, under the same lock.
    pub fn of_other(&self, registration: Registration) -> Self {
        Self::new(&self.log, registration).under(self.fence.clone())
    }

    /// Runs `job` as a write, if the lock is still held.
    pub async fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let fence = self.fence.clone();
        self.log.store.write(move |db| fence.check(db).and_then(|()| job(db))).await
    }

    /// The time by the store's clock.
    pub async fn now(&self) -> Result<UnixMillis> {
        self.log.now().await.map(UnixMillis::of)
    }

    /// Runs `query` on a snapshot of the store, and passes it the log id.
    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Db, Hash) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let log_id = self.log_id;
        self.log.store.read(move |db| query(db, log_id)).await
    }
}

impl Ledger for StoreLedger {
    async fn head_at(&self, size: u64) -> Result<Option<Head>> {
        self.read(move |db, _| head_at(db, size)).await
    }

    async fn backlog(&self, anchored: u64) -> Result<Backlog> {
        self.read(move |db, log_id| backlog(db, log_id, anchored)).await
    }

    async fn next_head(&self, from: u64, add_capsules: bool) -> Result<(Head, Vec<Hash>)> {
        // If capsules cannot be signed, the entries that are logged already still get their anchor.
        if add_capsules && let Err(error) = self.log.before_anchor().await {
            tracing::error!(%error, "cannot log capsules for the open runs");
        }
        let head = self.log.head().await?;
        Ok((head, self.log.consistency(from, head.size).await?))
    }

    async fn anchors(&self, which: Select) -> Result<Vec<Tracked>> {
        self.read(move |db, log_id| db.tracked_anchors(log_id, which)).await
    }

    async fn commit(&self, changes: Vec<Change>, state: &State) -> Result<()> {
        let log_id = self.log_id;
        let state = state.clone();
        let write = move |db: &Db| {
            changes.iter().try_for_each(|change| db.change_anchor(log_id, change))?;
            db.save_anchorer_state(log_id, &state)
        };
        self.write(write).await
    }

    async fn pending_tx(&self, sender: Address, nonce: u64) -> Result<Option<PendingTx>> {
        let queue = self.queue;
        self.read(move |db, _| db.pending_tx(queue, sender, nonce)).await
    }

    async fn open_txs(&self) -> Result<Vec<PendingTx>> {
        let queue = self.queue;
        self.read(move |db, _| db.open_txs(queue)).await
    }

    async fn charged(&self, since: UnixMillis) -> Result<u128> {
        let chain_id = self.queue.chain_id;
        self.read(move |db, _| db.charged(chain_id, since)).await
    }

    async fn save_tx(&self, tx: &PendingTx) -> Result<()> {
        let queue = self.queue;
        let tx = tx.clone();
        self.write(move |db| db.save_tx(queue, &tx)).await
    }

    async fn before_sending(&self, tx: &PendingTx) -> Result<()> {
        if self.fence.is_of_lease() { self.save_tx(tx).await } else { Ok(()) }
    }
}
