//! Getting the anchors that end a period.
//!
//! On a chain those are two anchors from the period's end on, and through a hub one, over a capsule that is as
//! late. A log that has gone quiet makes no anchors, so it is given an entry to anchor.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use peaklog_prover::{Algorithm, Hash, KnownChain, PackPeriod, StampKind};
use serde_json::json;

use super::ExportStep;
use crate::{
    Client, Digest, Error, ErrorKind, Log, Result,
    anchoring::{
        self, ChainAccess, Status, Until, Waiting,
        member::{self, HubStatus},
    },
};

/// A hub that has left a head unanchored on one chain for so many seconds longer than on another is taken to
/// have left that chain.
const LEFT_CHAIN_AFTER: u64 = 7 * 24 * 3_600;
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// One log id that the log is still being anchored under.
struct Place {
    /// The name of the chain or hub.
    name: String,
    /// The chain's id and the log id. A member learns them only with its first anchor.
    ids: Option<(u64, Hash)>,
    final_size: u64,
}

/// Where a log is being anchored, and how far.
pub(super) struct Anchoring {
    size: u64,
    places: Vec<Place>,
    /// The log's hubs, all of them.
    pub hubs: Vec<HubStatus>,
    is_through_hub: bool,
}

impl Anchoring {
    /// Asks the log. If `only` names one of its chains or hubs, the others are not waited for.
    pub async fn of(client: &Client, only: Option<&str>) -> Result<Self> {
        let Status { size, chains, hubs, .. } = client.status().await?;
        let is_chosen = |name: &str| only.is_none_or(|only| only == name);
        let mut places = Vec::new();
        for chain in chains.into_iter().filter(|chain| is_chosen(&chain.name)) {
            let ids = Some((chain.chain_id, chain.log_id));
            places.push(Place { name: chain.name, ids, final_size: chain.final_size });
        }
        let mut is_through_hub = false;
        for hub in hubs.iter().filter(|hub| is_chosen(&hub.name)) {
            is_through_hub = true;
            let Some(newest) = hub.logs.iter().map(|log| log.anchored_at).max() else {
                places.push(Place { name: hub.name.clone(), ids: None, final_size: 0 });
                continue;
            };
            for log in hub.logs.iter().filter(|log| newest - log.anchored_at < LEFT_CHAIN_AFTER) {
                let ids = Some((log.chain_id, log.log_id));
                places.push(Place { name: hub.name.clone(), ids, final_size: log.final_size });
            }
        }
        if let Some(name) = only.filter(|_| places.is_empty()) {
            return Err(
                ErrorKind::Usage.error("no_chain", format!("the log has no chain or hub named {name}"))
            );
        }
        Ok(Self { size, places, hubs, is_through_hub })
    }

    /// Whether the log is on no chain and in no hub, so that no anchor will come.
    pub fn is_nowhere(&self) -> bool {
        self.places.is_empty()
    }

    /// The log ids whose anchors must end the period, or `None` while some hub has given no anchor yet.
    pub fn log_ids(&self) -> Option<Vec<Hash>> {
        self.places.iter().map(|place| place.ids.map(|(_, log_id)| log_id)).collect()
    }

    /// The time from which an anchor counts as later than `period`, even on a chain whose clock runs ahead.
    pub fn counts_from(&self, period: PackPeriod) -> Timestamp {
        let leads = self.places.iter().filter_map(|place| KnownChain::find(place.ids?.0)?.lead);
        let lead = SignedDuration::from_secs(leads.max().unwrap_or(0) as i64);
        period.end().checked_add(lead).unwrap_or(Timestamp::MAX)
    }

    /// Whether only a new entry can bring the period's end nearer. `latest_capsule` is the latest time that a
    /// capsule claims.
    pub fn needs_entry(&self, period: PackPeriod, latest_capsule: Option<Timestamp>) -> bool {
        let lacks_capsule = self.is_through_hub && latest_capsule < Some(period.end());
        lacks_capsule || self.behind(self.size).is_none()
    }

    /// Logs an entry that stands for nothing but the pack: a stamp of its manifest or, since only a capsule ends
    /// a member's period, an empty run.
    pub async fn log_entry(&self, client: &Client, period: PackPeriod) -> Result<()> {
        let logged = async {
            if self.is_through_hub {
                let id = format!("pack-{}", Timestamp::now().as_millisecond());
                let purpose = format!("Ends the period {period}, for an audit");
                let run = client.open_run(&json!({"id": id, "purpose": purpose})).await?;
                return client.seal(&run, None).await.map(drop);
            }
            let digest = Algorithm::Blake3.hash(&[period.to_manifest().as_bytes()]);
            client.stamp_without_receipts(&[Digest { kind: StampKind::Blake3, digest }]).await.map(drop)
        };
        logged.await.map_err(|error| {
            let error = error.within("the period can end only with a new entry");
            match error.kind {
                ErrorKind::Forbidden => error.hint("use a token with the scopes read and write"),
                _ => error,
            }
        })
    }

    /// The first place whose final anchors cover fewer than `size` entries. The genesis needs none.
    fn behind(&self, size: u64) -> Option<&Place> {
        self.places.iter().find(|place| place.final_size.max(1) < size)
    }
}

/// Has a log in a folder anchor all that it holds, as `peaklog anchor --wait` does. A tenant's hub does that
/// for it.
pub(super) async fn anchor_folder(
    log: &Log,
    access: &ChainAccess,
    report: &(dyn Fn(ExportStep) + Sync),
) -> Result<()> {
    let until = Until { is_final: true, timeout: None };
    let report = |name: &str, _: &Waiting| report(ExportStep::WaitingForAnchor(name));
    let (chains, hubs) = tokio::try_join!(
        anchoring::anchor(log, access, until, &report),
        member::anchor(log, access, until, &report)
    )?;
    for chain in chains {
        chain.outcome.map_err(|error| error.within(chain.chain))?;
    }
    let settings = log.settings()?;
    for hub in hubs {
        if settings.hubs.get(&hub.name).is_some_and(|hub| hub.url.is_some()) {
            hub.outcome.map_err(|error| error.within(hub.name))?;
        }
    }
    Ok(())
}

/// Returns once all that the log holds now has a final anchor in each place. A node that is down for a while is
/// waited for, too.
pub(super) async fn until_final(
    client: &Client,
    only: Option<&str>,
    refresh: impl AsyncFn() -> Result<(), Error>,
    report: &(dyn Fn(ExportStep) + Sync),
) -> Result<()> {
    let began = tokio::time::Instant::now();
    let mut wanted = None;
    loop {
        match Anchoring::of(client, only).await {
            Ok(anchoring) => match anchoring.behind(*wanted.get_or_insert(anchoring.size)) {
                Some(place) => report(ExportStep::WaitingForAnchor(&place.name)),
                None => return Ok(()),
            },
            Err(error) if error.kind == ErrorKind::Unavailable => report(ExportStep::LogUnavailable(&error)),
            Err(error) => return Err(error),
        }
        tokio::time::sleep((began.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        refresh().await?;
    }
}
