//! The status of a log and its chains. It is read from the store alone, so asking never waits for a chain.

use peaklog_prover::{Address, Hash, Head};
use serde::{Deserialize, Serialize};

use super::{
    Alarm, alarms,
    ledger::backlog,
    machine::BUDGET_SPAN,
    member::{HubStatus, Membership},
    target::configured,
};
use crate::{
    Error, Log, Result,
    config::{
        chain::{ChainSettings, Finality},
        units::{UnixMillis, Wei},
    },
    log::keyring::RECOVERY_FILE,
    store::{
        Db, TreeId,
        anchoring::{Select, Stage, TxQueue},
    },
    sys::blocking,
};

/// The largest integer that every JSON reader holds exactly.
const MAX_JSON_INTEGER: u128 = 1 << 53;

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
    /// Whether neither the log nor a chain or hub has an alarm.
    pub healthy: bool,
    /// Problems of the log as a whole, which make it unhealthy.
    #[serde(default)]
    pub alarms: Vec<Alarm>,
    /// Problems of the log as a whole that leave it healthy.
    pub warnings: Vec<Alarm>,
    /// The chains, by name.
    pub chains: Vec<ChainStatus>,
    /// The hubs that it is a member of, by name.
    #[serde(default)]
    pub hubs: Vec<HubStatus>,
    /// Only if the log is a hub itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_hub: Option<Served>,
    /// Only if the log has a retention period or a hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retention: Option<RetentionStatus>,
}

/// Retention and legal holds. Times are Unix seconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RetentionStatus {
    /// How long after a run's end its salts are destroyed. Without it retention is off.
    pub period_seconds: Option<u64>,
    /// Whether a restore has stopped it until the period is set again.
    pub paused: bool,
    /// How many holds are in force.
    pub holds: u64,
    /// How many runs have fallen due and are kept, whole or in part.
    pub kept_runs: u64,
    /// What falls due next, of the runs that have ended and are not held.
    pub next: Option<NextDue>,
    /// If stale copies of what was destroyed may lie in the files, when they are to be wiped.
    pub wipe_at: Option<u64>,
}

/// The next run to lose its salts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NextDue {
    /// When it falls due.
    pub at: u64,
    /// Its id. That is left out for a caller who may not list runs. It is also left out if many runs that
    /// lose nothing come first, and then nothing falls due before `at`.
    pub run: Option<String>,
}

/// Whom a hub serves.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Served {
    /// How many logs have a member's token that is not revoked.
    pub members: u64,
    /// How many tenants are enabled.
    pub tenants: u64,
}

impl Served {
    fn read(db: &Db) -> Result<Option<Self>> {
        if !db.is_marked_as_hub()? {
            return Ok(None);
        }
        Ok(Some(Self { members: db.live_members()?, tenants: db.enabled_tenants()? }))
    }
}

/// The alarm of a hub whose node cannot look after some of its tenants.
fn tenants_alarm(db: &Db) -> Result<Option<Alarm>> {
    let failing = db.failing_tenants()?;
    let message = format!("the node cannot serve or anchor {failing} of its tenants");
    Ok((failing > 0)
        .then(|| Alarm::new("tenant_failing", message, "peaklog tenant list says which, and why")))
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
    /// Problems that make the log unhealthy.
    pub alarms: Vec<Alarm>,
    /// Problems that leave it healthy, at least for now.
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

#[doc(hidden)]
impl Log {
    /// How anchoring stands.
    pub async fn status(&self) -> Result<Status> {
        let mut status = self.status_without_totals().await?;
        for ChainStatus { chain_id, spent_wei, .. } in &mut status.chains {
            let chain_id = *chain_id;
            *spent_wei = Wei(self.store.read(move |db| db.spent(chain_id)).await?);
        }
        status.as_hub = self.store.read(Served::read).await?;
        Ok(status)
    }

    /// The status with `spent_wei` left at zero, and no `as_hub`. Those totals take longer as the log grows, and
    /// a health check does not need them.
    pub(crate) async fn status_without_totals(&self) -> Result<Status> {
        let origin = self.origin();
        let log = self.clone();
        let (chains, memberships) = blocking(move || Ok((configured(&log)?, Membership::all(&log)?))).await?;
        let mut warnings = Vec::new();
        if chains.is_empty() && memberships.is_empty() {
            warnings.push(Alarm::new(
                "no_chain",
                "this log has no chain, so nothing is anchored",
                "peaklog deploy --broadcast, or with no wallet: peaklog join URL",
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
            let mut alarms = Vec::from_iter(db.behind()?.map(|behind| Error::from(behind).into()));
            alarms.extend(tenants_alarm(db)?);
            let hubs = memberships.iter().map(|membership| HubStatus::read(db, membership));
            let hubs = hubs.collect::<Result<Vec<_>>>()?;
            let healthy = alarms.is_empty()
                && chains.iter().all(|chain| chain.alarms.is_empty())
                && hubs.iter().all(|hub| hub.alarms.is_empty());
            Ok(Status {
                origin,
                size,
                root,
                healthy,
                alarms,
                warnings,
                chains,
                hubs,
                as_hub: None,
                retention: None,
            })
        };
        self.store.read(read).await
    }
}

fn chain_status(db: &Db, origin: Hash, name: String, settings: &ChainSettings) -> Result<ChainStatus> {
    let at = settings.registration();
    let policy = settings.policy();
    let log_id = at.log_id(origin);
    let now = UnixMillis::of(db.now());
    let seconds_since = |start: Option<UnixMillis>| start.map_or(0, |start| now.since(start).as_secs());
    let state = db.anchorer_state(log_id)?;
    let last = db.last_anchor(log_id, Stage::Seen)?;
    let anchored_size = last.as_ref().map_or(0, |anchor| anchor.head.size);
    let backlog = backlog(db, log_id, anchored_size)?;
    let not_final = db
        .tracked_anchors(log_id, Select::Unsettled)?
        .into_iter()
        .filter(|anchor| anchor.stage == Stage::Seen);
    let txs = db.open_txs(TxQueue { chain_id: at.chain_id, is_admin: false })?;
    let pending = txs.into_iter().filter(|tx| tx.nonce_used_at.is_none()).map(|tx| Pending {
        nonce: tx.nonce,
        size: tx.job.size().unwrap_or_default(),
        attempts: tx.attempts,
        max_fee_wei: Wei(tx.fees.cap),
        since: tx.started_at.as_secs(),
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
        lag_seconds: seconds_since(backlog.since),
        finality_lag_seconds: seconds_since(not_final.map(|anchor| anchor.noticed_at).min()),
        checked_at: state.seen_at.map(UnixMillis::as_secs),
        pending: pending.collect(),
        writer: state.writer,
        balance_wei: state.writer.map(|_| Wei(state.balance)),
        anchors_left: anchors_left.map(|count| count.min(MAX_JSON_INTEGER) as u64),
        spent_wei: Wei(0),
        budget_used_wei: Wei(db.charged(at.chain_id, now.minus(BUDGET_SPAN))?),
        daily_budget_wei: Wei(policy.daily_budget),
        alarms: Vec::new(),
        warnings: Vec::new(),
    };
    alarms::raise(&mut status, &state, settings, now);
    Ok(status)
}
