//! The settings of one hub that the log is a member of.

use std::time::Duration;

use peaklog_prover::{Address, Hash};
use serde::Deserialize;

use super::{
    Finality,
    units::{TimeSpan, parsed},
};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3_600);

/// `[hubs.NAME]`, which `docs/operate/joining.md` explains. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MembershipSettings {
    /// A log that its hub hosts has none.
    pub(crate) url: Option<String>,
    /// The hub's origin.
    pub(crate) origin: Hash,
    #[serde(default)]
    pub(crate) generation: u64,
    #[serde(default, deserialize_with = "parsed")]
    hub_interval: Option<TimeSpan>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) interval: Option<TimeSpan>,
    pub(crate) max_waiting: Option<u64>,
    #[serde(default, deserialize_with = "parsed")]
    poll: Option<TimeSpan>,
    #[serde(default, deserialize_with = "parsed")]
    pub(crate) timeout: Option<TimeSpan>,
    #[serde(default, deserialize_with = "parsed")]
    max_lag: Option<TimeSpan>,
    pub(crate) registry: Option<Address>,
    pub(crate) finality: Option<Finality>,
}

/// The lengths of time by which a member works, with the defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pace {
    /// How long a record may wait until a head over it is sent.
    pub interval: Duration,
    /// The pause between two steps while a head waits for its anchor.
    pub poll: Duration,
    /// How long a record may stay unsent, or a hub or an RPC silent, before that is an alarm.
    pub patience: Duration,
    /// How long a record may wait for a final anchor before that is an alarm.
    pub max_lag: Duration,
}

impl MembershipSettings {
    /// `told` is the interval that the hub last named. The one that was saved on joining comes first, so
    /// that a hub cannot quiet an alarm. `flag` is the member's own interval, if a flag overrides it.
    pub(crate) fn pace(&self, told: Option<Duration>, flag: Option<Duration>) -> Pace {
        let length = |period: Option<TimeSpan>| period.map(|period| period.0);
        let hub_interval = length(self.hub_interval).or(told).unwrap_or(HOUR);
        // Half leaves room for the polls, within the one hub interval that a member may take longer than a
        // log with a wallet.
        let interval = flag.or(length(self.interval)).unwrap_or(hub_interval / 2);
        let usual_poll = (hub_interval / 20).clamp(Duration::from_millis(100), MINUTE / 2);
        let patience = interval.saturating_mul(2).saturating_add(10 * MINUTE);
        let usual_lag = patience.saturating_add(hub_interval.saturating_mul(2)).saturating_add(HOUR);
        let max_lag = length(self.max_lag).unwrap_or(usual_lag);
        Pace {
            interval,
            poll: length(self.poll).unwrap_or(usual_poll),
            patience: patience.min(max_lag),
            max_lag,
        }
    }
}
