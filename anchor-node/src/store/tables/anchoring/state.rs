//! What the anchorer remembers between two steps. It is stored as JSON, so the stored names never change.

use std::time::Duration;

use peaklog_prover::Address;
use serde::{Deserialize, Serialize};

use crate::config::units::{UnixMillis, Wei, optional_millis};

/// Why anchoring is paused. Each step checks again, so any of these can clear.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stop {
    /// The RPC gave no usable answer, for this reason.
    Unreachable(String),
    /// The RPC serves another chain.
    WrongChain { expected: u64, found: u64 },
    /// The RPC's newest block is older than an anchor that is already final.
    Lagging { block: u64 },
    /// The registry does not know the log.
    NotRegistered,
    /// The log's owner has closed this registration.
    Retired,
    /// The chain's head is not a prefix of the local log.
    Forked { chain_size: u64, local_size: u64 },
    /// The log is an old copy of itself, and refuses records.
    Behind,
    /// The registry takes anchors from another account.
    NotWriter { wallet: Address, writer: Address },
    /// A simulation of the transaction reverted, for this reason.
    WouldRevert(String),
    /// The remote signer gave no signature, for this reason.
    SignerFailed(String),
    /// What the remote signer returned differs from what was asked for, in this way.
    SignerMismatch(String),
    /// The account cannot pay for the transaction.
    NoFunds { account: Address, balance: Wei, needed: Wei },
    /// The transaction could exceed the daily budget.
    Budget { budget: Wei, charged: Wei, needed: Wei },
    /// Gas costs more than the settings allow.
    Ceiling { ceiling: Wei, base_fee: Wei },
}

/// The anchorer's state for one registration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    /// When the last step began.
    pub tried_at: UnixMillis,
    /// When a step last succeeded in reading the chain.
    pub seen_at: Option<UnixMillis>,
    /// Whether the last step had no wallet, and so could only read.
    #[serde(rename = "only_looked")]
    pub was_read_only: bool,
    /// Why the last step ended early.
    pub stop: Option<Stop>,
    /// Since when steps have ended early.
    pub stopped_at: UnixMillis,
    /// The last [`Stop::Forked`]. Unlike `stop`, it stays while the chain cannot be read.
    pub fork: Option<Stop>,
    /// Whether the last step came as far as comparing the chain's head with the log.
    #[serde(skip)]
    pub has_compared: bool,
    /// The size of the chain's head, when it last agreed with the log.
    pub anchored: u64,
    /// Sizes at which the chain may hold an anchor that is not tracked yet.
    pub gaps: Vec<u64>,
    /// The account that the registry takes anchors from.
    pub writer: Option<Address>,
    /// The writer's balance, in wei.
    pub balance: u128,
    /// What an anchor costs in wei, by the last receipt or quote.
    pub price: Option<u128>,
    /// The interval that a flag of the last `serve` set.
    #[serde(with = "optional_millis")]
    pub interval: Option<Duration>,
    /// When one of our transactions was last found to have reverted.
    pub reverted_at: Option<UnixMillis>,
    /// The time of the finalized block when it was last read, in Unix seconds.
    pub finalized_time: Option<u64>,
    /// Since when the RPC has given no finalized block.
    pub no_finality: Option<UnixMillis>,
    /// Whether this registration has been read once more since the log moved on to another.
    #[serde(rename = "left")]
    pub read_after_leaving: bool,
    /// When fetching evidence last failed, and why.
    pub no_evidence: Option<(UnixMillis, String)>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_json_keeps_its_names_and_units() {
        let stored = serde_json::json!({
            "tried_at": 1500, "seen_at": 1400, "only_looked": true, "stop": {"Lagging": {"block": 3}},
            "stopped_at": 1300, "fork": null, "anchored": 2, "gaps": [5], "writer": null, "balance": 7,
            "price": 6, "interval": 2500, "reverted_at": null, "no_finality": 1200, "left": true,
            "no_evidence": [1100, "why"],
        });
        let state: State = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(state.interval, Some(Duration::from_millis(2500)));
        let written = serde_json::to_value(state).unwrap();
        for (name, value) in stored.as_object().unwrap() {
            assert_eq!(&written[name], value, "{name}");
        }
    }
}
