//! One chain's settings, and the defaults that suit each kind of chain.

use std::path::PathBuf;

use peaklog_prover::{Address, KnownChain, Registration, Release};
use serde::Deserialize;

use super::{
    Finality,
    machine::Policy,
    observer::ANVIL,
    units::{ETHER, GWEI, Period, Wei, parsed},
};

const SECOND: u64 = 1_000;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;

/// `[chains.NAME]`, which `docs/chains.md` explains. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChainSettings {
    pub(super) chain_id: u64,
    pub(super) creator: Address,
    #[serde(default)]
    pub(super) generation: u64,
    pub(super) registry: Option<Address>,
    pub(super) rpc_env: Option<String>,
    pub(super) keystore: Option<PathBuf>,
    pub(super) password_file: Option<PathBuf>,
    pub(super) finality: Option<Finality>,
    #[serde(default, deserialize_with = "parsed")]
    pub(super) interval: Option<Period>,
    pub(super) max_waiting: Option<u64>,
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
    pub(super) rpc_timeout: Option<Period>,
    #[serde(default, deserialize_with = "parsed")]
    max_lag: Option<Period>,
    #[serde(default, deserialize_with = "parsed")]
    max_finality_lag: Option<Period>,
    min_anchors_left: Option<u64>,
}

/// When health turns red. Times are in milliseconds.
pub(super) struct Limits {
    pub lag: u64,
    pub finality_lag: u64,
    pub anchors_left: u64,
}

fn millis(period: Option<Period>, default: u64) -> u64 {
    period.map_or(default, |period| period.0.as_millis() as u64)
}

impl ChainSettings {
    pub(super) fn new(chain_id: u64, creator: Address) -> Self {
        let required = serde_json::json!({"chain_id": chain_id, "creator": creator});
        Self::deserialize(required).expect("every other setting has a default")
    }

    /// Where the log is registered.
    pub fn registration(&self) -> Registration {
        let registry = self.registry.unwrap_or(Release::current().address);
        Registration { chain_id: self.chain_id, registry, creator: self.creator, generation: self.generation }
    }

    pub(super) fn policy(&self) -> Policy {
        let is_rollup = KnownChain::find(self.chain_id).is_some_and(|chain| chain.slack > Some(3_600));
        let (interval, poll, bump_after, max_fee, min_tip, budget) = match self.chain_id {
            ANVIL => (SECOND, 100, 10 * SECOND, 1_000 * GWEI, 1, 100 * ETHER),
            _ if is_rollup => (5 * MINUTE, 3 * SECOND, 30 * SECOND, GWEI, GWEI / 1_000, ETHER / 500),
            _ => (HOUR, 4 * SECOND, MINUTE, 50 * GWEI, GWEI / 20, ETHER / 50),
        };
        let finality = self.finality.unwrap_or(Finality::default_on(self.chain_id));
        let bump_after = millis(self.bump_after, bump_after);
        Policy {
            finality,
            rewinds: self.chain_id == ANVIL && finality == Finality::Latest,
            interval: millis(self.interval, interval),
            max_waiting: self.max_waiting.unwrap_or(u64::MAX),
            poll: millis(self.poll, poll),
            resend_after: millis(self.resend_after, bump_after / 4),
            bump_after,
            max_fee: self.max_fee.map_or(max_fee, |wei| wei.0),
            min_tip: self.min_tip.map_or(min_tip, |wei| wei.0),
            daily_budget: self.daily_budget.map_or(budget, |wei| wei.0),
        }
    }

    /// The limits for an anchorer that runs at this interval.
    pub(super) fn limits(&self, interval: u64) -> Limits {
        Limits {
            lag: millis(self.max_lag, 2 * interval + 10 * MINUTE),
            finality_lag: millis(self.max_finality_lag, 2 * HOUR),
            anchors_left: self.min_anchors_left.unwrap_or((72 * HOUR / interval.max(1)).clamp(3, 1_000)),
        }
    }
}
