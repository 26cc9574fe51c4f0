//! What is wrong with a log or a chain, and how grave it is.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::{ChainStatus, Status, once::no_finality, target::no_chain};
use crate::{
    Error, ErrorKind, Result,
    config::{
        chain::ChainSettings,
        units::{TimeSpan, UnixMillis, Wei},
    },
    store::anchoring::{State, Stop},
};

/// Something that is wrong, and what to do about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alarm {
    /// A stable name, which the runbook lists.
    pub code: AlarmCode,
    /// What happened.
    pub message: String,
    /// The next step.
    pub hint: String,
}

/// The name of an alarm. In JSON it is a string, and a newer node may send names that are unknown here.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum AlarmCode {
    /// A record has waited too long for its anchor.
    Lag,
    /// A chain has anchored entries that the log lacks.
    LogForked,
    /// Any other alarm. No code treats one of these differently from the rest.
    Other(String),
}

impl AlarmCode {
    /// The name, as users see it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Lag => "lag",
            Self::LogForked => "log_forked",
            Self::Other(name) => name,
        }
    }
}

impl From<String> for AlarmCode {
    fn from(name: String) -> Self {
        [Self::Lag, Self::LogForked]
            .into_iter()
            .find(|code| code.as_str() == name)
            .unwrap_or(Self::Other(name))
    }
}

impl From<AlarmCode> for String {
    fn from(code: AlarmCode) -> Self {
        code.as_str().into()
    }
}

impl fmt::Display for AlarmCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl From<Error> for Alarm {
    fn from(error: Error) -> Self {
        Self::new(&error.code, error.message, error.hint.unwrap_or_default())
    }
}

impl Alarm {
    pub(crate) fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: code.to_owned().into(), message: message.into(), hint: hint.into() }
    }

    pub(super) fn lag(lag: Duration) -> Self {
        Self {
            code: AlarmCode::Lag,
            message: format!("the oldest record without an anchor has waited {}", TimeSpan(lag)),
            hint: "check that peaklog serve or a timer for peaklog anchor is running".into(),
        }
    }

    fn to_error(&self) -> Error {
        let kind = match self.code {
            AlarmCode::LogForked => ErrorKind::Invalid,
            AlarmCode::Lag => ErrorKind::Pending,
            AlarmCode::Other(_) => ErrorKind::Unavailable,
        };
        let mut error = kind.error("alarm", &self.message).hint(&self.hint);
        error.code = self.code.to_string().into();
        error
    }
}

impl Status {
    /// A check for cron. It fails with the gravest alarm of the log, a chain or a hub, if one lags by more than
    /// `max_lag`, or if there is neither. `max_lag` takes the place of the chains' own limits.
    pub fn require(&self, max_lag: TimeSpan) -> Result<()> {
        if self.chains.is_empty() && self.hubs.is_empty() {
            return Err(no_chain());
        }
        let mut problems: Vec<Error> = self.alarms.iter().map(Alarm::to_error).collect();
        let chains = self.chains.iter().map(|chain| (&chain.name, chain.lag_seconds, &chain.alarms));
        let hubs = self.hubs.iter().map(|hub| (&hub.name, hub.lag_seconds, &hub.alarms));
        for (name, lag_seconds, alarms) in chains.chain(hubs) {
            let lag = Duration::from_secs(lag_seconds);
            let late = (lag > max_lag.0).then(|| Alarm::lag(lag));
            let alarms = alarms.iter().filter(|alarm| alarm.code != AlarmCode::Lag).chain(&late);
            problems.extend(alarms.map(|alarm| alarm.to_error().within(name)));
        }
        let gravest = problems.into_iter().min_by_key(|error| match error.kind {
            ErrorKind::Invalid => 0,
            ErrorKind::Pending => 2,
            _ => 1,
        });
        gravest.map_or(Ok(()), Err)
    }
}

/// Fills in a chain's alarms and warnings, from its figures and the anchorer's state.
pub(super) fn raise(status: &mut ChainStatus, state: &State, settings: &ChainSettings, now: UnixMillis) {
    let policy = settings.policy();
    let limits = settings.limits(state.interval.unwrap_or(policy.interval));
    let earlier_fork = state.fork.iter().filter(|fork| state.stop.as_ref() != Some(fork));
    // A log that refuses records has an alarm of its own, which is not repeated for each chain.
    for stop in earlier_fork.chain(&state.stop).filter(|stop| **stop != Stop::Behind) {
        let alarm = Error::from(stop.clone()).into();
        // RPCs fail now and then, so such a stop is only a warning until it has lasted.
        if stop.is_passing() && now.since(state.stopped_at) <= limits.lag {
            status.warnings.push(alarm);
        } else {
            status.alarms.push(alarm);
        }
    }
    let lag = Duration::from_secs(status.lag_seconds);
    if lag > limits.lag {
        status.alarms.push(Alarm::lag(lag));
    }
    let finality_lag = Duration::from_secs(status.finality_lag_seconds);
    if state.lacks_finality(&policy) {
        status.alarms.push(no_finality().into());
    } else if finality_lag > limits.finality_lag {
        let message = format!("an anchor has waited {} to become final", TimeSpan(finality_lag));
        let hint = "compare the finalized block with another RPC's";
        status.alarms.push(Alarm::new("finality_stalled", message, hint));
    }
    if let Some(left) = status.anchors_left.filter(|left| *left < limits.anchors_left)
        && let Some(writer) = state.writer
    {
        let message = format!("the balance of {} buys about {left} more anchors", Wei(state.balance));
        status.alarms.push(Alarm::new("low_balance", message, format!("fund {writer} on this chain")));
    }
    if let Some((_, why)) = &state.no_evidence {
        let message = format!("receipts get no offline evidence: {why}");
        status.warnings.push(Alarm::new("no_evidence", message, "use an RPC that serves eth_getProof"));
    }
}
