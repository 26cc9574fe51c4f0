//! One chain's settings, and the defaults that suit each kind of chain.

use std::{fmt, path::PathBuf, str::FromStr, time::Duration};

use peaklog_prover::{Address, ChainDefaults, KnownChain, Registration, Release};
use serde::{Deserialize, Serialize};

use super::units::{TimeSpan, Wei, parsed};
use crate::{Error, ErrorKind, Result};

const ETHEREUM: u64 = 1;
/// The chain id of Anvil.
pub(crate) const ANVIL: u64 = 31337;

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

/// `[chains.NAME]`, which `docs/reference/settings.md` explains. It holds no secret.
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
    pub(crate) signer_account: Option<Address>,
    pub(crate) finality: Option<Finality>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) interval: Option<TimeSpan>,
    pub(crate) max_waiting: Option<u64>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) max_fee: Option<Wei>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) min_tip: Option<Wei>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) daily_budget: Option<Wei>,
    #[serde(default, deserialize_with = "parsed")]
    poll: Option<TimeSpan>,
    #[serde(default, deserialize_with = "parsed")]
    resend_after: Option<TimeSpan>,
    #[serde(default, deserialize_with = "parsed")]
    bump_after: Option<TimeSpan>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) rpc_timeout: Option<TimeSpan>,
    #[serde(default, deserialize_with = "parsed")]
    max_lag: Option<TimeSpan>,
    #[serde(default, deserialize_with = "parsed")]
    max_finality_lag: Option<TimeSpan>,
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

fn own_defaults(chain_id: u64) -> Option<ChainDefaults> {
    KnownChain::find(chain_id)?.defaults
}

/// A setting, or else its default from the table of chains.
fn or_default<T: FromStr<Err = Error>>(setting: Option<T>, default: &str) -> T {
    setting.unwrap_or_else(|| default.parse().expect("a test reads every default in the table"))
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

    /// Whether the table of chains has defaults for this one.
    pub(crate) fn has_own_defaults(&self) -> bool {
        own_defaults(self.chain_id).is_some()
    }

    /// A chain without defaults of its own takes Ethereum's, for whatever `deploy` has not saved.
    fn defaults(&self) -> ChainDefaults {
        own_defaults(self.chain_id).or_else(|| own_defaults(ETHEREUM)).expect("the table has Ethereum")
    }

    pub(crate) fn policy(&self) -> Policy {
        let defaults = self.defaults();
        let finality = self.finality.unwrap_or(Finality::default_on(self.chain_id));
        let bump_after = or_default(self.bump_after, defaults.bump_after).0;
        Policy {
            finality,
            can_rewind: self.chain_id == ANVIL && finality == Finality::Latest,
            interval: or_default(self.interval, defaults.interval).0,
            max_waiting: self.max_waiting.unwrap_or(u64::MAX),
            poll: or_default(self.poll, defaults.poll).0,
            resend_after: self.resend_after.map_or(bump_after / 4, |period| period.0),
            bump_after,
            max_fee: or_default(self.max_fee, defaults.max_fee).0,
            min_tip: or_default(self.min_tip, defaults.min_tip).0,
            daily_budget: or_default(self.daily_budget, defaults.daily_budget).0,
        }
    }

    /// The limits for an anchorer that runs at this interval.
    pub(crate) fn limits(&self, interval: Duration) -> Limits {
        let anchors_in_three_days = (72 * HOUR).div_duration_f64(interval) as u64;
        Limits {
            lag: self
                .max_lag
                .map_or(interval.saturating_mul(2).saturating_add(10 * MINUTE), |period| period.0),
            finality_lag: or_default(self.max_finality_lag, self.defaults().max_finality_lag).0,
            anchors_left: self.min_anchors_left.unwrap_or(anchors_in_three_days.clamp(3, 1_000)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_of_every_chain_pay_for_a_day_of_anchors_at_its_least_tip() {
        // An anchor in a large log takes less than this, even under Amsterdam's rules.
        const GAS: u128 = 200_000;
        let table = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../prover/chains.json")).unwrap();
        let table: serde_json::Value = serde_json::from_slice(&table).unwrap();
        for chain in table["chains"].as_array().unwrap() {
            let settings = ChainSettings::new(chain["id"].as_u64().unwrap(), Address::ZERO);
            let policy = settings.policy();
            let anchors = (24 * HOUR).as_millis() / policy.interval.as_millis();
            assert!(10 * anchors * GAS * policy.min_tip <= policy.daily_budget, "{chain}");
            assert!(GAS * policy.max_fee <= policy.daily_budget, "{chain}");
            assert!(10 * policy.min_tip <= policy.max_fee, "{chain}");
            assert!(settings.limits(policy.interval).finality_lag >= 2 * HOUR, "{chain}");
        }
    }
}
