//! A log's registrations, and for each its anchors, its transactions and the anchorer's state.

mod anchors;
mod current;
mod memberships;
mod state;
mod tracked;
mod transactions;
mod vias;

pub(crate) use memberships::{Disagreement, HubTrouble, Incident, MemberState};
use peaklog_prover::{Hash, Hex, Registration};
use rusqlite::params;
use serde::{Serialize, de::DeserializeOwned};
pub(crate) use state::{State, Stop};
pub(crate) use tracked::{BlockRef, Change, Select, Stage, Tracked};
pub(crate) use transactions::{Fees, Job, PendingTx, TxOutcome, TxQueue};
pub(crate) use vias::{StoredVia, ViaLog, ViaStage, via_claim};

use crate::{
    Error, Result,
    config::units::UnixMillis,
    store::{Db, Row},
};

/// What `peaklog anchor` last asked of whichever process is the anchorer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AnchorRequest {
    /// The log is to be anchored up to this size at once.
    pub size: u64,
    pub at: UnixMillis,
}

/// The columns that [`registration`] reads.
const REGISTRATION: &str = "chain_id, registry, creator, generation";

fn registration(row: &Row) -> Result<Registration> {
    Ok(Registration {
        chain_id: row.get("chain_id")?,
        registry: Hex(row.get("registry")?),
        creator: Hex(row.get("creator")?),
        generation: row.get("generation")?,
    })
}

fn from_json<T: DeserializeOwned>(row: &Row) -> Result<T> {
    serde_json::from_str(&row.get::<_, String>(0)?).map_err(Error::damaged)
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records have string keys")
}

impl Db {
    /// Makes this the log's current registration on its chain. Going on as a later generation is a way out
    /// for a log that was behind an earlier one.
    pub fn make_current(&self, at: Registration, origin: Hash) -> Result<()> {
        let log_id = self.add_registration(at, origin)?;
        self.lift_refusals_before(at)?;
        let sql =
            "UPDATE registrations SET is_current = CASE WHEN log_id = ? THEN 1 ELSE 0 END WHERE chain_id = ?";
        self.execute(sql, params![log_id.0, at.chain_id]).map(|_| ())
    }

    fn add_registration(&self, at: Registration, origin: Hash) -> Result<Hash> {
        let sql = format!(
            "INSERT INTO registrations (log_id, {REGISTRATION}) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        );
        let log_id = at.log_id(origin);
        self.execute(&sql, params![log_id.0, at.chain_id, at.registry.0, at.creator.0, at.generation])?;
        Ok(log_id)
    }

    /// Every registration, past ones too.
    pub fn registrations(&self) -> Result<Vec<Registration>> {
        self.all(&format!("SELECT {REGISTRATION} FROM registrations ORDER BY rowid"), [], registration)
    }

    pub fn is_registered(&self, log_id: Hash) -> Result<bool> {
        Ok(self.first("SELECT 1 FROM registrations WHERE log_id = ?", [log_id.0], |_| Ok(()))?.is_some())
    }

    pub fn anchorer_state(&self, log_id: Hash) -> Result<State> {
        Ok(self
            .first("SELECT state FROM registrations WHERE log_id = ?", [log_id.0], from_json)?
            .unwrap_or_default())
    }

    pub fn save_anchorer_state(&self, log_id: Hash, state: &State) -> Result<()> {
        self.execute("UPDATE registrations SET state = ? WHERE log_id = ?", params![to_json(state), log_id.0])
            .map(|_| ())
    }

    /// Asks for the log as it is now to be anchored at once. Returns its size.
    pub fn request_anchor(&self, at: Registration, origin: Hash, now: UnixMillis) -> Result<u64> {
        let log_id = self.add_registration(at, origin)?;
        let size = self.size()?;
        let sql = "UPDATE registrations SET requested = ?, requested_at = ? WHERE log_id = ?";
        self.execute(sql, params![size, now.0, log_id.0]).map(|_| size)
    }

    pub fn anchor_request(&self, log_id: Hash) -> Result<AnchorRequest> {
        let sql = "SELECT requested, requested_at FROM registrations WHERE log_id = ?";
        Ok(self
            .first(sql, [log_id.0], |row| {
                Ok(AnchorRequest { size: row.get(0)?, at: UnixMillis(row.get(1)?) })
            })?
            .unwrap_or_default())
    }
}
