//! How the log stands with a hub, and what is wrong there. It is read from the store alone.

use std::time::Duration;

use peaklog_prover::Hash;
use serde::{Deserialize, Serialize};

use super::Membership;
use crate::{
    Error, ErrorKind, Result,
    anchoring::{Alarm, ledger::backlog},
    config::{
        membership::Pace,
        units::{TimeSpan, UnixMillis},
    },
    store::{
        Db,
        anchoring::{Disagreement, HubTrouble, Incident, MemberState, ViaStage},
    },
};

/// One hub, as the member last saw it. Times are Unix seconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HubStatus {
    /// Its name in the settings.
    pub name: String,
    /// Its address. A log that its hub hosts has none.
    pub url: Option<String>,
    /// Its origin.
    pub origin: Hash,
    /// The member's generation there.
    pub generation: u64,
    /// The size of the last head that the hub has, or 0.
    pub sent_size: u64,
    /// The size of the last head under a final anchor of the hub, or 0.
    pub final_size: u64,
    /// Entries that no such head covers.
    pub waiting_entries: u64,
    /// Events that no capsule covers.
    pub waiting_events: u64,
    /// How long the oldest of those has waited.
    pub lag_seconds: u64,
    /// When the hub last answered.
    pub checked_at: Option<u64>,
    /// The member's log ids there. Each appears with its first anchor.
    pub logs: Vec<HubAnchors>,
    /// Problems that make the log unhealthy.
    pub alarms: Vec<Alarm>,
    /// Problems that leave it healthy, at least for now.
    pub warnings: Vec<Alarm>,
}

/// What a member has under one of its hub's log ids.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HubAnchors {
    /// The chain.
    pub chain_id: u64,
    /// The member's log id, which is the one to pin.
    pub log_id: Hash,
    /// The size of its last head under a final anchor.
    pub final_size: u64,
    /// That anchor's time.
    pub anchored_at: u64,
    /// How many of its anchors rest on the hub's word, since the member has had no RPC to ask.
    pub unconfirmed: u64,
}

impl HubStatus {
    pub(crate) fn read(db: &Db, membership: &Membership) -> Result<Self> {
        let state = membership.state(db)?;
        let now = UnixMillis::of(db.now());
        let age = |since: Option<UnixMillis>| since.map_or(Duration::ZERO, |since| now.since(since));
        let mut logs = Vec::new();
        for log in membership.logs(db)? {
            let Some(last) = db.last_vias(log.log_id, ViaStage::Unconfirmed, 1)?.pop() else { continue };
            logs.push(HubAnchors {
                chain_id: log.chain_id,
                log_id: log.log_id,
                final_size: last.via.size,
                anchored_at: last.via.anchor.anchor.time,
                unconfirmed: db.count_vias(log.log_id, ViaStage::Unconfirmed)?,
            });
        }
        let final_size = logs.iter().map(|log| log.final_size).max().unwrap_or(0);
        let waiting = backlog(db, membership.hub(), final_size)?;
        let mut status = Self {
            name: membership.name.clone(),
            url: membership.settings.url.clone(),
            origin: membership.hub(),
            generation: membership.settings.generation,
            // Every generation starts from the genesis, which is never sent.
            sent_size: if state.sent > 1 { state.sent } else { 0 },
            final_size,
            waiting_entries: waiting.entries,
            waiting_events: waiting.events,
            lag_seconds: age(waiting.since).as_secs(),
            checked_at: state.seen_at.map(UnixMillis::as_secs),
            logs,
            alarms: Vec::new(),
            warnings: Vec::new(),
        };
        status.raise_stored(membership, &state, now);
        let unsent = backlog(db, membership.hub(), state.sent.max(final_size))?;
        status.raise_lag(membership, &membership.pace(&state), age(waiting.since), age(unsent.since));
        status.warn_of_disputes(db, membership)?;
        Ok(status)
    }

    fn raise_stored(&mut self, membership: &Membership, state: &MemberState, now: UnixMillis) {
        let patience = membership.pace(state).patience;
        self.alarms.extend(state.disagreement.map(|what| membership.disagreement(what).into()));
        self.alarms.extend(state.incident.as_ref().map(|what| membership.incident(what).into()));
        // Hubs and RPCs fail now and then, so that is only a warning until it has lasted.
        if let Some((since, trouble)) = &state.trouble {
            let may_pass = matches!(trouble, HubTrouble::Unreachable(_)) && now.since(*since) <= patience;
            let list = if may_pass { &mut self.warnings } else { &mut self.alarms };
            list.push(membership.trouble(trouble).into());
        }
        if let Some((since, why)) = &state.chain_trouble {
            let list = if now.since(*since) <= patience { &mut self.warnings } else { &mut self.alarms };
            list.push(membership.chain_trouble(why).into());
        }
    }

    fn raise_lag(&mut self, membership: &Membership, pace: &Pace, lag: Duration, unsent_for: Duration) {
        if unsent_for > pace.patience {
            self.alarms.push(Alarm::lag(lag));
        }
        if lag > pace.max_lag && lag.as_secs() > unsent_for.as_secs() {
            let waited = TimeSpan(Duration::from_secs(lag.as_secs()));
            let message =
                format!("the hub has a head over a record that has waited {waited} for a final anchor");
            self.alarms.push(Alarm::new("hub_stalled", message, membership.ask_or_leave()));
        }
    }

    fn warn_of_disputes(&mut self, db: &Db, membership: &Membership) -> Result<()> {
        let mut disputed = 0;
        for log in db.via_logs()?.iter().filter(|log| log.hub == membership.hub()) {
            disputed += db.count_vias(log.log_id, ViaStage::Disputed)?;
        }
        if disputed > 0 {
            let message =
                format!("anchors that the hub took back are left out of new receipts ({disputed} in all)");
            let hint = "peaklog status --rpc-url URL asks the chain, and brings back any that it holds";
            self.warnings.push(Alarm::new("hub_disputed", message, hint));
        }
        Ok(())
    }
}

/// The words for what can go wrong. A command fails with the same ones that an alarm shows.
impl Membership {
    fn join_again(&self) -> String {
        format!("peaklog join {}", self.settings.url.as_deref().unwrap_or("URL"))
    }

    fn ask_or_leave(&self) -> String {
        format!("ask the hub's keeper; or join another hub, and run peaklog leave {}", self.name)
    }

    pub(super) fn trouble(&self, trouble: &HubTrouble) -> Error {
        let (code, message) = match trouble {
            HubTrouble::Unreachable(why) => ("hub_unreachable", format!("cannot use the hub: {why}")),
            HubTrouble::NoChain => ("hub_no_chain", "the hub is on no chain, so it anchors nothing".into()),
            HubTrouble::OtherHub(other) => (
                "hub_changed",
                format!("the hub's address leads to {other}, and no longer to {}", self.hub()),
            ),
            HubTrouble::Refused(why) => {
                let hint = format!(
                    "get a token from the hub's keeper, put it in PEAKLOG_HUB_TOKEN, and run {}",
                    self.join_again()
                );
                return ErrorKind::Unavailable
                    .error("hub_refused", format!("the hub refuses this log: {why}"))
                    .hint(hint);
            }
        };
        ErrorKind::Unavailable.error(code, message).hint(self.ask_or_leave())
    }

    pub(super) fn chain_trouble(&self, why: &str) -> Error {
        let message = format!("the hub's anchors cannot be confirmed: {why}");
        let hint = format!(
            "mend the RPC; with none in {}.rpc, --rpc-url or ETH_RPC_URL, the hub's word is taken",
            self.name
        );
        ErrorKind::Unavailable.error("hub_unconfirmed", message).hint(hint)
    }

    /// It is not of the kind `Invalid`, because a hub's word is no evidence against a log.
    pub(super) fn disagreement(&self, disagreement: Disagreement) -> Error {
        let join = self.join_again();
        let (message, hint) = match disagreement {
            Disagreement::Head(size) => (
                format!(
                    "the hub holds a head of {size} entries that this log has never had, and so takes no more"
                ),
                format!(
                    "if this log is an old copy, restore a later backup; or else {join} --next-generation"
                ),
            ),
            Disagreement::Generation(generation) => (
                format!("the hub holds heads of this log in the later generation {generation}"),
                format!("if no other copy of this log is running, {join} goes on from there"),
            ),
        };
        ErrorKind::Unavailable.error("hub_disagrees", message).hint(hint)
    }

    pub(super) fn incident(&self, incident: &Incident) -> Error {
        let hint = format!(
            "run peaklog upgrade --rpc-url URL on receipts that you gave out; then {} clears this, or peaklog leave {}",
            self.join_again(),
            self.name
        );
        let (code, message) = match incident {
            Incident::Lied(how) => ("hub_lied", format!("the hub's word was false: {how}")),
            Incident::Withdrew(size) => (
                "hub_withdrew",
                format!("the hub took back its final anchor of {size} entries, as after a reorg"),
            ),
        };
        ErrorKind::Unavailable.error(code, message).hint(hint)
    }
}
