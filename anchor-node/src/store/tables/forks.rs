//! The forks that the log knows of. A fork that is stored with `refuses` makes the log refuse new records.

use peaklog_prover::{Hash, Registration};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Error, ErrorKind, Result,
    store::{Db, Row, connection::upsert},
};

/// Why a log refuses records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Behind {
    /// The chain's name in the settings.
    pub chain: String,
    /// The generation whose head this log does not contain.
    pub generation: u64,
    /// The size of that head.
    pub anchored_size: u64,
}

impl From<Behind> for Error {
    fn from(behind: Behind) -> Self {
        let Behind { chain, generation, anchored_size } = behind;
        let message = format!(
            "this log takes no records, since it lacks some of the {anchored_size} entries that are \
             anchored on {chain} in generation {generation}"
        );
        let hint = "restore a later backup; or go on without those entries, by peaklog resume on the \
                    log's folder, which needs no wallet";
        ErrorKind::Unavailable.error("log_behind", message).hint(hint)
    }
}

/// A head on a chain, or at a hub, that is no prefix of the log.
pub(crate) struct Fork {
    /// The name of the chain or the hub in the settings.
    chain: String,
    /// For a hub it is 0.
    chain_id: u64,
    generation: u64,
    /// For a hub it is the hub's origin.
    log_id: Hash,
    /// The size of that head.
    chain_size: u64,
}

impl Fork {
    pub fn on_chain(name: &str, registration: Registration, origin: Hash, size: u64) -> Self {
        let Registration { chain_id, generation, .. } = registration;
        let log_id = registration.log_id(origin);
        Self { chain: name.into(), chain_id, generation, log_id, chain_size: size }
    }

    pub fn at_hub(name: &str, hub: Hash, generation: u64, size: u64) -> Self {
        Self { chain: name.into(), chain_id: 0, generation, log_id: hub, chain_size: size }
    }
}

impl Db {
    /// Why the log refuses records, if it does.
    pub fn behind(&self) -> Result<Option<Behind>> {
        let sql =
            "SELECT chain, generation, chain_size FROM forks WHERE refuses != 0 ORDER BY chain_size DESC";
        let read = |row: &Row| {
            Ok(Behind { chain: row.get(0)?, generation: row.get(1)?, anchored_size: row.get(2)? })
        };
        self.cached(|cache| &mut cache.behind, &(), || self.first(sql, [], read))
    }

    /// Fails while the log refuses records. Every write of an entry or to a run calls this in its own
    /// transaction, so the refusal holds in all processes from the moment that it is stored.
    pub(in crate::store) fn expect_recording(&self) -> Result<()> {
        match self.behind()? {
            Some(behind) => Err(behind.into()),
            None => Ok(()),
        }
    }

    /// Whether a fork is stored for this log id.
    pub fn knows_fork(&self, log_id: Hash) -> Result<bool> {
        Ok(self.first("SELECT 1 FROM forks WHERE log_id = ?", [log_id.0], |_| Ok(()))?.is_some())
    }

    /// Whether a fork at this hub is stored, of this generation or a later one.
    pub fn knows_fork_at_hub(&self, hub: Hash, generation: u64) -> Result<bool> {
        let sql = "SELECT 1 FROM forks WHERE log_id = ? AND generation >= ?";
        Ok(self.first(sql, params![hub.0, generation], |_| Ok(()))?.is_some())
    }

    /// Stores a fork, in place of any earlier one of its registration or its hub.
    pub fn save_fork(&self, fork: &Fork, refuses: bool) -> Result<()> {
        // Whoever holds the wallet can anchor any size, but a stored integer is signed.
        let chain_size = fork.chain_size.min(i64::MAX as u64);
        let values = params![fork.log_id.0, fork.chain, fork.chain_id, fork.generation, chain_size, refuses];
        self.execute(
            &upsert("forks", &["log_id"], &["chain", "chain_id", "generation", "chain_size", "refuses"]),
            values,
        )?;
        Ok(())
    }

    /// Drops a fork that a reorg has undone, now that the chain's head of size `agreed` is a prefix of the
    /// log. A smaller head shows nothing, since the RPC may only be lagging.
    pub fn drop_undone_fork(&self, log_id: Hash, agreed: u64) -> Result<()> {
        let sql = "DELETE FROM forks WHERE log_id = ? AND chain_size <= ? AND refuses = 0";
        self.execute(sql, params![log_id.0, agreed])?;
        Ok(())
    }

    /// Lifts the refusal. The forks stay known.
    pub fn lift_refusals(&self) -> Result<()> {
        self.execute("UPDATE forks SET refuses = 0", [])?;
        Ok(())
    }

    /// Lifts the refusals that came from generations before `next` on its chain.
    pub fn lift_refusals_before(&self, next: Registration) -> Result<()> {
        let sql = "UPDATE forks SET refuses = 0 WHERE chain_id = ? AND generation < ?";
        self.execute(sql, [next.chain_id, next.generation])?;
        Ok(())
    }

    /// Lifts the refusal that came from this hub, if its generation is before `next`.
    pub fn lift_refusal_at_hub(&self, hub: Hash, next: u64) -> Result<()> {
        let sql = "UPDATE forks SET refuses = 0 WHERE log_id = ? AND generation < ?";
        self.execute(sql, params![hub.0, next])?;
        Ok(())
    }
}
