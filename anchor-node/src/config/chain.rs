//! One chain's settings, and the defaults that suit each kind of chain.

use std::{fmt, path::PathBuf, str::FromStr, time::Duration};

use peaklog_prover::{Address, KnownChain, Registration, Release};
use serde::{Deserialize, Serialize};

use super::units::{ETHER, GWEI, Period, Wei, parsed};
use crate::{Error, ErrorKind, Result};

/// The chain id of Anvil.
pub(crate) const ANVIL: u64 = 31337;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3_600);

/// Which block settles what a chain holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Finality {
    /// The finalized block. It is the default everywhere but on Anvil.
    Finalized,
    /// The newest block, which a reorg can still undo.
    Latest,
}

impl Finality {
    pub(crate) fn default_on(chain_id: u64) -> Self {
        if chain_id == ANVIL { Self::Latest } else { Self::Finalized }
    }
}

impl FromStr for Finality {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "finalized" => Ok(Self::Finalized),
            "latest" => Ok(Self::Latest),
            _ => Err(ErrorKind::Usage.error("bad_finality", "finality is `finalized` or `latest`")),
        }
    }
}

impl fmt::Display for Finality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Latest { "latest" } else { "finalized" })
    }
}

/// `[chains.NAME]`, which `docs/operate/chains.md` explains. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChainSettings {
    pub(crate) chain_id: u64,
    pub(crate) creator: Address,
    #[serde(default)]
    pub(crate) generation: u64,
    pub(crate) registry: Option<Address>,
    pub(crate) rpc_env: Option<String>,
    pub(crate) keystore: Option<PathBuf>,
    pub(crate) password_file: Option<PathBuf>,
    pub(crate) finality: Option<Finality>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) interval: Option<Period>,
    pub(crate) max_waiting: Option<u64>,
    #[serde(default, deserialize_with = "parsed")]
    max_fee: Option<Wei>,
    #[serde(default, deserialize_with = "parsed")]
    min_tip: Option<Wei>,
    #[serde(default, deserialize_with = "parsed")]
    daily_budget: Option<Wei>,
    #[serde(default, deserialize_with = "parsed")]
    poll: Option<Period>,
    #[serde(default, deserialize_with = "parsed")]
    resend_after: Option<Period>,
    #[serde(default, deserialize_with = "parsed")]
    bump_after: Option<Period>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) rpc_timeout: Option<Period>,
    #[serde(default, deserialize_with = "parsed")]
    max_lag: Option<Period>,
    #[serde(default, deserialize_with = "parsed")]
    max_finality_lag: Option<Period>,
    min_anchors_left: Option<u64>,
}

/// A chain's settings for the anchorer, with the defaults filled in. Amounts are in wei.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Policy {
    pub finality: Finality,
    /// Whether the chain itself can go back to an earlier block, as Anvil can. On other chains, an RPC that
    /// is behind a final anchor is taken to be lagging.
    pub can_rewind: bool,
    /// How long an entry may wait for its anchor.
    pub interval: Duration,
    /// With this many entries and events waiting, an anchor is due at once.
    pub max_waiting: u64,
    /// The pause between two steps while a transaction is under way.
    pub poll: Duration,
    /// How long a transaction waits before it is sent again.
    pub resend_after: Duration,
    /// How long a transaction waits before its fees are raised.
    pub bump_after: Duration,
    /// The most to offer per gas.
    pub max_fee: u128,
    /// The least tip to offer per gas.
    pub min_tip: u128,
    /// The most that anchors may cost in any 24 hours.
    pub daily_budget: u128,
}

/// The limits beyond which an alarm is raised.
pub(crate) struct Limits {
    /// How long a record may wait for its anchor.
    pub lag: Duration,
    /// How long an anchor may wait to become final.
    pub finality_lag: Duration,
    /// How many more anchors the balance must buy.
    pub anchors_left: u64,
}

fn length_or(period: Option<Period>, default: Duration) -> Duration {
    period.map_or(default, |period| period.0)
}

impl ChainSettings {
    pub(crate) fn new(chain_id: u64, creator: Address) -> Self {
        let required = serde_json::json!({"chain_id": chain_id, "creator": creator});
        Self::deserialize(required).expect("every other setting has a default")
    }

    /// Where the log is registered.
    pub fn registration(&self) -> Registration {
        let registry = self.registry.unwrap_or(Release::current().address);
        Registration { chain_id: self.chain_id, registry, creator: self.creator, generation: self.generation }
    }

    pub(crate) fn policy(&self) -> Policy {
        let is_rollup = KnownChain::find(self.chain_id).is_some_and(|chain| chain.slack > Some(3_600));
        let (interval, poll, bump_after, max_fee, min_tip, budget) = match self.chain_id {
            ANVIL => (SECOND, SECOND / 10, 10 * SECOND, 1_000 * GWEI, 1, 100 * ETHER),
            _ if is_rollup => (5 * MINUTE, 3 * SECOND, 30 * SECOND, GWEI, GWEI / 1_000, ETHER / 500),
            _ => (HOUR, 4 * SECOND, MINUTE, 50 * GWEI, GWEI / 20, ETHER / 50),
        };
        let finality = self.finality.unwrap_or(Finality::default_on(self.chain_id));
        let bump_after = length_or(self.bump_after, bump_after);
        Policy {
            finality,
            can_rewind: self.chain_id == ANVIL && finality == Finality::Latest,
            interval: length_or(self.interval, interval),
            max_waiting: self.max_waiting.unwrap_or(u64::MAX),
            poll: length_or(self.poll, poll),
            resend_after: length_or(self.resend_after, bump_after / 4),
            bump_after,
            max_fee: self.max_fee.map_or(max_fee, |wei| wei.0),
            min_tip: self.min_tip.map_or(min_tip, |wei| wei.0),
            daily_budget: self.daily_budget.map_or(budget, |wei| wei.0),
        }
    }

    /// The limits for an anchorer that runs at this interval.
    pub(crate) fn limits(&self, interval: Duration) -> Limits {
        let anchors_in_three_days = (72 * HOUR).div_duration_f64(interval) as u64;
        Limits {
            lag: length_or(self.max_lag, interval.saturating_mul(2).saturating_add(10 * MINUTE)),
            finality_lag: length_or(self.max_finality_lag, 2 * HOUR),
            anchors_left: self.min_anchors_left.unwrap_or(anchors_in_three_days.clamp(3, 1_000)),
        }
    }
}
