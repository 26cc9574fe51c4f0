//! Hosting a hub's tenants, so that an idle one costs no thread and no open file.
//!
//! A tenant's log is *open* from a request until it has been idle for a moment. Otherwise the node keeps only a
//! *summary* of it. A *round* does for a tenant what its own node would: it ends the runs that are due, applies
//! retention, hands the head to the hub, fetches vias and writes the archive. An open tenant has a round at every
//! tick.
//!
//! ```text
//!            a request with one of its tokens
//!   closed ─────────────────────────────────► open ─► a round at every tick ─► idle ─► closed
//!      └─► one round, when something falls due, the hub has news, or another process has changed its files
//! ```
//!
//! Every node of a hub opens tenants for requests. Only the one that is *in charge*, by holding the lock
//! `tenants`, does the work of their rounds.

use std::{
    collections::{HashMap, HashSet},
    convert::Infallible,
    future,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use peaklog_prover::Hash;
use tokio::{
    sync::Semaphore,
    task::{Id, JoinSet},
};

use super::tenant::{Hosted, News};
use crate::{
    Log, Result,
    api::tenants::{Admitted, FindTenant},
    hub::Tenant,
    store::{Db, anchoring::Stage},
    sys::blocking,
};

const TICK: Duration = Duration::from_millis(250);
/// Every so many ticks, the node reads the list of tenants, and looks at the files of those that are closed.
const TICKS_PER_SWEEP: u64 = 4;
/// How many tenants may be open for requests at once.
const MAX_OPEN: usize = 128;
/// How many closed tenants may have a round at once.
const MAX_WOKEN: usize = 4;

/// The enabled tenants of one hub.
pub(super) struct Tenants {
    hub: Log,
    by_name: Mutex<HashMap<String, Arc<Hosted>>>,
    open_places: Arc<Semaphore>,
    is_in_charge: AtomicBool,
}

/// What tenants need to know of the hub's anchors, reduced to values that change when there is news.
#[derive(Default, PartialEq)]
struct Anchors {
    /// For each log id: the size of the last anchor that is mined, final, and final with evidence.
    latest: Vec<[Option<u64>; 3]>,
    withdrawn: usize,
}

impl Anchors {
    fn read(db: &Db, hub: Hash) -> Result<Self> {
        let mut latest = Vec::new();
        for registration in db.registrations()? {
            let size_at = |stage| -> Result<Option<u64>> {
                Ok(db.last_anchor(registration.log_id(hub), stage)?.map(|anchor| anchor.head.size))
            };
            latest.push([size_at(Stage::Seen)?, size_at(Stage::Final)?, size_at(Stage::Evidenced)?]);
        }
        Ok(Self { latest, withdrawn: db.anchors_withdrawn(0)?.len() })
    }

    fn news_since(&self, before: &Self) -> Option<News> {
        let final_chains =
            |anchors: &Self| anchors.latest.iter().filter(|[_, size, _]| size.is_some()).count();
        if self.withdrawn != before.withdrawn || final_chains(self) != final_chains(before) {
            return Some(News::ForAll);
        }
        (self != before).then_some(News::ForThoseWaiting)
    }
}

impl Tenants {
    pub fn of(hub: Log) -> Self {
        Self {
            hub,
            by_name: Mutex::default(),
            open_places: Arc::new(Semaphore::new(MAX_OPEN)),
            is_in_charge: false.into(),
        }
    }

    /// Gives each tenant its rounds, for as long as the node serves.
    pub async fn keep_up(&self) -> Infallible {
        tokio::select! {
            never = self.take_charge() => never,
            never = self.give_rounds() => never,
        }
    }

    /// Rounds of two nodes may overlap without harm, so a round checks no fence.
    async fn take_charge(&self) -> Infallible {
        let mut last_error = None;
        loop {
            let Err::<Infallible, _>(error) = async {
                let lock = self.hub.lock("tenants").await?;
                let rows = self.hub.tenants().await?;
                self.is_in_charge.store(true, Ordering::Relaxed);
                for row in rows {
                    if let Some(tenant) = self.by_name().get(&row.name) {
                        tenant.take_over(row.trouble);
                    }
                }
                lock.during(future::pending()).await
            }
            .await;
            self.is_in_charge.store(false, Ordering::Relaxed);
            self.hub.pause_after(error, &mut last_error).await;
        }
    }

    async fn give_rounds(&self) -> Infallible {
        let woken = Arc::new(Semaphore::new(MAX_WOKEN));
        let mut rounds = JoinSet::new();
        let mut in_round = HashMap::<String, Id>::new();
        let mut anchors = Anchors::default();
        let mut tick = 0;
        loop {
            let mut ended = HashSet::new();
            while let Some(round) = rounds.try_join_next_with_id() {
                ended.insert(round.map_or_else(|panic| panic.id(), |(id, ())| id));
            }
            in_round.retain(|_, round| !ended.contains(round));
            let is_in_charge = self.is_in_charge.load(Ordering::Relaxed);
            if tick % TICKS_PER_SWEEP == 0
                && let Err(error) = self.sweep(&mut anchors).await
            {
                tracing::error!(%error, "cannot read the hub's tenants");
            }
            for tenant in self.all() {
                if tenant.is_due(is_in_charge) && !in_round.contains_key(tenant.name()) {
                    let name = tenant.name().to_owned();
                    in_round.insert(name, rounds.spawn(tenant.round(woken.clone(), is_in_charge)).id());
                }
            }
            tick += 1;
            tokio::time::sleep(TICK).await;
        }
    }

    /// Follows the hub's list of tenants, and makes those due for which there is something new.
    async fn sweep(&self, known: &mut Anchors) -> Result<()> {
        let origin = self.hub.origin();
        let read = move |db: &Db| Ok((db.tenants()?, Anchors::read(db, origin)?));
        let (rows, anchors) = self.hub.store.read(read).await?;
        for row in rows {
            if row.disabled.is_some() {
                if let Some(disabled) = self.by_name().remove(&row.name) {
                    disabled.accounts.dismiss_all();
                }
            } else {
                self.hosted(row)?;
            }
        }
        if !self.is_in_charge.load(Ordering::Relaxed) {
            return Ok(());
        }
        let news = anchors.news_since(known);
        *known = anchors;
        let tenants = self.all();
        blocking(move || {
            tenants.iter().for_each(|tenant| tenant.notice(news));
            Ok(())
        })
        .await
    }

    fn hosted(&self, row: Tenant) -> Result<Arc<Hosted>> {
        let mut by_name = self.by_name();
        if let Some(tenant) = by_name.get(&row.name) {
            return Ok(tenant.clone());
        }
        let name = row.name.clone();
        let tenant = Arc::new(Hosted::new(self.hub.clone(), row, self.open_places.clone())?);
        by_name.insert(name, tenant.clone());
        Ok(tenant)
    }

    fn all(&self) -> Vec<Arc<Hosted>> {
        self.by_name().values().cloned().collect()
    }

    fn by_name(&self) -> MutexGuard<'_, HashMap<String, Arc<Hosted>>> {
        self.by_name.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FindTenant for Tenants {
    async fn admit(&self, name: &str, secret: &str) -> Result<Option<Admitted>> {
        let row = self.hub.find_tenant(name).await?;
        let Some(row) = row.filter(|row| row.disabled.is_none()) else { return Ok(None) };
        let quota = row.quota;
        let tenant = self.hosted(row)?;
        tenant.accounts.set_tenant_quota(quota);
        tenant.admit(secret).await
    }
}
