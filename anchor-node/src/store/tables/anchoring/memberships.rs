//! What a member remembers of a hub between two steps. It is stored as JSON, so the stored names never change.

use std::time::Duration;

use peaklog_prover::Hash;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{from_json, to_json};
use crate::{
    Result,
    config::units::{UnixMillis, optional_millis},
    store::Db,
};

/// Why a step could not do its work at a hub. Each step tries again, so any of these can clear.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum HubTrouble {
    /// The hub gave no usable answer, for this reason.
    Unreachable(String),
    /// The hub does not take the member's token or its head, for this reason.
    Refused(String),
    /// The hub's address leads to the log with this origin instead.
    OtherHub(Hash),
    /// The hub is on no chain.
    NoChain,
}

/// What a hub holds for a member that the member did not send, or no longer knows of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Disagreement {
    /// A head of this size that is no prefix of the log.
    Head(u64),
    /// A head in this generation, which is later than the member's.
    Generation(u64),
}

/// Something that a hub did. It stays an alarm until the keeper has seen to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Incident {
    /// It said something that is false, in this way.
    Lied(String),
    /// It took back the anchor over the head of this size.
    Withdrew(u64),
}

/// How the log stands with a hub in one generation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MemberState {
    /// When the hub last answered.
    pub seen_at: Option<UnixMillis>,
    /// The size of the hub's last head, when it last agreed with the log.
    pub sent: u64,
    /// Why the last step failed at the hub, and since when steps have.
    pub trouble: Option<(UnixMillis, HubTrouble)>,
    /// Why the last step could not ask the chain, and since when steps could not.
    pub chain_trouble: Option<(UnixMillis, String)>,
    /// Unlike `trouble`, this stays while the hub cannot be reached.
    pub disagreement: Option<Disagreement>,
    pub incident: Option<Incident>,
    /// The shortest interval at which the hub last said that it anchors.
    #[serde(with = "optional_millis")]
    pub hub_interval: Option<Duration>,
    /// The interval that a flag of the last `serve` set.
    #[serde(with = "optional_millis")]
    pub interval: Option<Duration>,
}

impl Db {
    pub fn member_state(&self, hub: Hash, generation: u64) -> Result<MemberState> {
        let sql = "SELECT state FROM memberships WHERE hub = ? AND generation = ?";
        Ok(self.first(sql, params![hub.0, generation], from_json)?.unwrap_or_default())
    }

    /// Changes the stored state, and returns it as it then is.
    pub fn update_member_state(
        &self,
        hub: Hash,
        generation: u64,
        change: impl FnOnce(&mut MemberState),
    ) -> Result<MemberState> {
        let mut state = self.member_state(hub, generation)?;
        change(&mut state);
        let sql = "INSERT INTO memberships VALUES (?, ?, ?)
                   ON CONFLICT (hub, generation) DO UPDATE SET state = excluded.state";
        self.execute(sql, params![hub.0, generation, to_json(&state)])?;
        Ok(state)
    }

    /// Every stored state, of past hubs and generations too.
    pub fn member_states(&self) -> Result<Vec<MemberState>> {
        self.all("SELECT state FROM memberships", [], from_json)
    }
}
