//! How anchoring stands, from the store alone: asking never waits for a chain.

use std::time::Duration;

use peaklog_prover::{Address, Hash, Head};
use serde::{Deserialize, Serialize};

use super::{
    ChainSettings, Finality, Period, Wei,
    books::backlog,
    machine::{DAY, Select, Stage, State, Stop},
    once::no_finality,
    target::configured,
    units::now,
};
use crate::{
    Error, ErrorKind, Log, Result,
    log::keyring::RECOVERY_FILE,
    store::{Db, TreeId, chain::Lane},
};

/// A log and its chains.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The log's identity.
    pub origin: Hash,
    /// The number of entries.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
    /// Whether neither the log nor a chain has an alarm.
    pub healthy: bool,
    /// What turns health red, apart from any one chain.
    #[serde(default)]
    pub alarms: Vec<Alarm>,
    /// What deserves a look, apart from any one chain.
    pub warnings: Vec<Alarm>,
    /// The chains, by name.
    pub chains: Vec<ChainStatus>,
}

/// One chain, as its anchorer last saw it. Times are Unix seconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChainStatus {
    /// Its name in the settings.
    pub name: String,
    /// Its id.
    pub chain_id: u64,
    /// The contract.
    pub registry: Address,
    /// The log's id there.
    pub log_id: Hash,
    /// Which of its creator's registrations this is.
    pub generation: u64,
    /// What makes an anchor final.
    pub finality: Finality,
    /// The size of the latest anchor, or 0.
    pub anchored_size: u64,
    /// Its block's time.
    pub anchored_at: Option<u64>,
    /// The size of the latest final anchor, or 0.
    pub final_size: u64,
    /// Entries that no anchor covers.
    pub waiting_entries: u64,
    /// Events that no capsule covers.
    pub waiting_events: u64,
    /// How long the oldest of those has waited.
    pub lag_seconds: u64,
    /// How long the oldest anchor that is not final has waited.
    pub finality_lag_seconds: u64,
    /// When the chain was last read.
    pub checked_at: Option<u64>,
    /// Transactions that are signed and not seen mined.
    pub pending: Vec<Pending>,
    /// The account that anchors.
    pub writer: Option<Address>,
    /// Its balance.
    pub balance_wei: Option<Wei>,
    /// How many anchors that buys, at the price of the last.
    pub anchors_left: Option<u64>,
    /// All that this folder has paid on the chain.
    pub spent_wei: Wei,
    /// What the last 24 hours take from the budget, with pending transactions at their worst.
    pub budget_used_wei: Wei,
    /// The budget for any 24 hours.
    pub daily_budget_wei: Wei,
    /// What turns health red.
    pub alarms: Vec<Alarm>,
    /// What does not, or not yet.
    pub warnings: Vec<Alarm>,
}

/// The attempts at one nonce.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pending {
    /// The nonce.
    pub nonce: u64,
    /// The size that it anchors.
    pub size: u64,
    /// The hash of each attempt, the latest last.
    pub attempts: Vec<Hash>,
    /// The most that the latest pays per gas.
    pub max_fee_wei: Wei,
    /// When the first was signed.
    pub since: u64,
}

/// Something wrong, and what to do about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alarm {
    /// A stable name, which the runbook lists.
    pub code: String,
    /// What happened.
    pub message: String,
    /// The next step.
    pub hint: String,
}

impl Alarm {
    fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), hint: hint.into() }
    }

    fn of(error: Error) -> Self {
        Self::new(&error.code, error.message, error.hint.unwrap_or_default())
    }
}

impl Status {
    /// For cron: fails if the log or a chain has an alarm or lags by more than `max_lag`, which takes the place of the
    /// chains' own limits, or if there is no chain.
    pub fn require(&self, max_lag: Period) -> Result<()> {
        if self.chains.is_empty() {
            return Err(ErrorKind::Usage
                .error("no_chain", "this log has no chain yet")
                .hint("peaklog deploy --broadcast"));
        }
        let problems = self.chains.iter().flat_map(|chain| {
            let late =
                (Duration::from_secs(chain.lag_seconds) > max_lag.0).then(|| lag_alarm(chain.lag_seconds));
            let alarms = chain.alarms.iter().filter(|alarm| alarm.code != "lag").cloned();
            alarms.chain(late).map(|Alarm { code, message, hint }| {
                let (rank, kind) = match code.as_str() {
                    "log_forked" => (0, ErrorKind::Invalid),
                    "lag" => (2, ErrorKind::Pending),
                    _ => (1, ErrorKind::Unavailable),
                };
                (rank, Error { kind, code: code.into(), message, hint: Some(hint) }.within(&chain.name))
            })
        });
        let of_log = self.alarms.iter().cloned().map(|Alarm { code, message, hint }| {
            (1, Error { kind: ErrorKind::Unavailable, code: code.into(), message, hint: Some(hint) })
        });
        of_log.chain(problems).min_by_key(|(rank, _)| *rank).map_or(Ok(()), |(_, error)| Err(error))
    }
}

#[doc(hidden)]
impl Log {
    /// How anchoring stands.
    pub async fn status(&self) -> Result<Status> {
        let mut status = self.status_without_totals().await?;
        for ChainStatus { chain_id, spent_wei, .. } in &mut status.chains {
            let chain_id = *chain_id;
            *spent_wei = Wei(self.store.read(move |db| db.spent(chain_id)).await?);
        }
        Ok(status)
    }

    /// The part whose cost does not grow with the log's age, which is all that health needs.
    pub(crate) async fn status_without_totals(&self) -> Result<Status> {
        let (origin, chains, mut warnings) = (self.origin(), configured(self)?, Vec::new());
        if chains.is_empty() {
            warnings.push(Alarm::new(
                "no_chain",
                "this log has no chain, so nothing is anchored",
                "peaklog deploy --broadcast",
            ));
        }
        if self.dir().join(RECOVERY_FILE).exists() {
            let message = "the recovery key lies in the log's folder, where a thief would find it too";
            warnings.push(Alarm::new(
                "recovery_key_here",
                message,
                format!("move {RECOVERY_FILE} to another machine"),
            ));
        }
        let read = move |db: &Db| {
            let Head { size, root } = db.tree(TreeId::LOG).head(db.size()?)?;
            let archive =
                |why| Alarm::new("archive_failing", why, "check the archive's settings and credentials");
            warnings.extend(db.archive_trouble()?.map(archive));
            let chains = chains.into_iter().map(|(name, settings)| chain_status(db, origin, name, &settings));
            let chains = chains.collect::<Result<Vec<_>>>()?;
            let alarms = Vec::from_iter(db.behind()?.map(|behind| Alarm::of(behind.into())));
            Ok(Status {
                origin,
                size,
                root,
                healthy: alarms.is_empty() && chains.iter().all(|chain| chain.alarms.is_empty()),
                alarms,
                warnings,
                chains,
            })
        };
        self.store.read(read).await
    }
}

fn chain_status(db: &Db, origin: Hash, name: String, settings: &ChainSettings) -> Result<ChainStatus> {
    let (at, policy, now) = (settings.registration(), settings.policy(), now());
    let (log_id, age) =
        (at.log_id(origin), |since: Option<u64>| now.saturating_sub(since.unwrap_or(now)) / 1_000);
    let (state, last) = (db.anchorer_state(log_id)?, db.last_anchor(log_id, Stage::Seen)?);
    let anchored_size = last.as_ref().map_or(0, |anchor| anchor.head.size);
    let backlog = backlog(db, log_id, anchored_size)?;
    let not_final = db
        .tracked_anchors(log_id, Select::Unsettled)?
        .into_iter()
        .filter(|anchor| anchor.stage == Stage::Seen);
    let flights = db.open_flights(Lane { chain_id: at.chain_id, is_errand: false })?;
    let pending = flights.into_iter().filter(|flight| flight.passed_at.is_none()).map(|flight| Pending {
        nonce: flight.nonce,
        size: flight.job.size().unwrap_or_default(),
        attempts: flight.attempts,
        max_fee_wei: Wei(flight.fees.cap),
        since: flight.started_at / 1_000,
    });
    let anchors_left = state.price.and_then(|price| state.balance.checked_div(price));
    let mut status = ChainStatus {
        name,
        chain_id: at.chain_id,
        registry: at.registry,
        log_id,
        generation: at.generation,
        finality: policy.finality,
        anchored_size,
        anchored_at: last.map(|anchor| anchor.time),
        final_size: db.last_anchor(log_id, Stage::Final)?.map_or(0, |anchor| anchor.head.size),
        waiting_entries: backlog.entries,
        waiting_events: backlog.events,
        lag_seconds: age(backlog.since),
        finality_lag_seconds: age(not_final.map(|anchor| anchor.noticed_at).min()),
        checked_at: state.seen_at.map(|at| at / 1_000),
        pending: pending.collect(),
        writer: state.writer,
        balance_wei: state.writer.map(|_| Wei(state.balance)),
        anchors_left: anchors_left.map(|count| count.min(1 << 53) as u64),
        spent_wei: Wei(0),
        budget_used_wei: Wei(db.charged(at.chain_id, now.saturating_sub(DAY))?),
        daily_budget_wei: Wei(policy.daily_budget),
        alarms: Vec::new(),
        warnings: Vec::new(),
    };
    raise_alarms(&mut status, state, settings, now);
    Ok(status)
}

fn raise_alarms(status: &mut ChainStatus, state: State, settings: &ChainSettings, now: u64) {
    let policy = settings.policy();
    let (limits, lacks_finality) =
        (settings.limits(state.interval.unwrap_or(policy.interval)), state.lacks_finality(&policy));
    let fork = state.fork.filter(|fork| state.stop.as_ref() != Some(fork));
    // A refusal of records is the whole log's alarm.
    for stop in fork.into_iter().chain(state.stop).filter(|stop| *stop != Stop::Behind) {
        // RPCs fail now and then, and that is nobody's business until it lasts.
        let is_brief = stop.is_passing() && now.saturating_sub(state.stopped_at) <= limits.lag;
        if is_brief { &mut status.warnings } else { &mut status.alarms }.push(Alarm::of(stop.into()));
    }
    if status.lag_seconds * 1_000 > limits.lag {
        status.alarms.push(lag_alarm(status.lag_seconds));
    }
    if lacks_finality {
        status.alarms.push(Alarm::of(no_finality()));
    } else if status.finality_lag_seconds * 1_000 > limits.finality_lag {
        let message =
            format!("an anchor has waited {} to become final", seconds(status.finality_lag_seconds));
        status.alarms.push(Alarm::new(
            "finality_stalled",
            message,
            "compare the finalized block with another RPC's",
        ));
    }
    if let (Some(left), Some(writer)) =
        (status.anchors_left.filter(|left| *left < limits.anchors_left), state.writer)
    {
        let message = format!("the balance of {} buys about {left} more anchors", Wei(state.balance));
        status.alarms.push(Alarm::new("low_balance", message, format!("fund {writer} on this chain")));
    }
    if let Some((_, why)) = state.no_evidence {
        let message = format!("receipts get no offline evidence: {why}");
        status.warnings.push(Alarm::new("no_evidence", message, "use an RPC that serves eth_getProof"));
    }
}

fn lag_alarm(lag: u64) -> Alarm {
    let message = format!("the oldest record without an anchor has waited {}", seconds(lag));
    Alarm::new("lag", message, "check that peaklog serve or a timer for peaklog anchor is running")
}

fn seconds(count: u64) -> Period {
    Period(Duration::from_secs(count))
}
