//! Anchoring for as long as a node runs.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc, time::Duration};

use tokio::{
    task::{AbortHandle, JoinSet},
    time::Instant,
};
use tracing::Instrument;

use super::{
    ChainAccess, anchorer::Anchorer, first_look::FirstLooks, member, target::Target, wallet::Wallets,
};
use crate::{
    Log, Result, config::units::TimeSpan, log::locks::LOCK_POLL, store::anchoring::Stop, sys::blocking,
};

/// How often the settings are read again.
const RECHECK: Duration = Duration::from_secs(1);
/// For how long a node that cannot anchor leaves the lock to others.
const GIVE_WAY: Duration = LOCK_POLL.saturating_mul(4);

/// An anchorer for each of a log's chains and hubs. Each is its own task, so none delays another.
pub struct Anchorers {
    log: Log,
    access: ChainAccess,
    interval: Option<TimeSpan>,
    max_waiting: Option<u64>,
    wallets: Wallets,
    first_looks: FirstLooks,
}

impl Anchorers {
    /// Anchors on the chains in the log's `peaklog.toml`, with the keystores and RPCs that its folder names.
    /// It opens the wallets, so that a wrong password or setting is an error at the start.
    pub fn from_settings(log: Log) -> Result<Self> {
        Self::new(log, ChainAccess::default(), None, None)
    }

    /// As [`Anchorers::from_settings`]. The arguments override the settings of every chain.
    #[doc(hidden)]
    pub fn new(
        log: Log,
        access: ChainAccess,
        interval: Option<TimeSpan>,
        max_waiting: Option<u64>,
    ) -> Result<Self> {
        let targets = access.targets(&log)?;
        let log_ids = targets.iter().map(|target| target.settings.registration().log_id(log.origin()));
        let first_looks = FirstLooks::at(log_ids.collect());
        let mut this = Self { log, access, interval, max_waiting, wallets: Wallets::default(), first_looks };
        for target in targets {
            let wallet = || this.wallets.open(&this.access, &target, this.log.dir());
            target.rpcs().and_then(|_| wallet()).map_err(|error| error.within(&target.name))?;
        }
        member::check_settings(&this.log, &this.access)?;
        this.access.ask_password = None;
        Ok(this)
    }

    /// Ends once [`Anchorers::run`] has tried each chain, or after three seconds. A node that waits for this
    /// before it serves acknowledges nothing if its log turns out to be an old copy.
    pub fn first_look(&self) -> impl Future<Output = ()> + use<> {
        self.first_looks.all_tried()
    }

    /// Anchors until dropped, which is safe at any moment. It follows changes to the settings and the
    /// `.rpc` files, so chains may be added, changed and removed meanwhile.
    pub async fn run(self) -> Infallible {
        let this = Arc::new(self);
        let mut tasks = JoinSet::new();
        let mut running = BTreeMap::<String, (Target, AbortHandle)>::new();
        // The last error in reading the settings, so that it is logged only once.
        let mut last_error = None;
        tasks.spawn(member::serve(this.log.clone(), this.access.clone(), this.interval, this.max_waiting));
        if this.log.settings().is_ok_and(|settings| settings.chains.is_empty() && settings.hubs.is_empty()) {
            tracing::warn!(
                "this log has no chain, so nothing is anchored until `peaklog deploy --broadcast` or `peaklog join`"
            );
        }
        loop {
            let reader = this.clone();
            match blocking(move || reader.targets()).await {
                Ok(targets) => {
                    last_error = None;
                    let is_stale = |_: &String, (old, task): &mut (Target, AbortHandle)| {
                        !targets.contains(old) || task.is_finished()
                    };
                    running.extract_if(.., is_stale).for_each(|(_, (_, task))| task.abort());
                    for target in targets {
                        running.entry(target.name.clone()).or_insert_with(|| {
                            let span = tracing::error_span!("anchorer", chain = target.name);
                            (
                                target.clone(),
                                tasks.spawn(this.clone().anchor_with_retries(target).instrument(span)),
                            )
                        });
                    }
                }
                Err(error) if last_error.as_ref() == Some(&error) => {}
                Err(error) => {
                    tracing::error!(%error, "keeping the last good settings");
                    last_error = Some(error);
                }
            }
            while tasks.try_join_next().is_some() {}
            tokio::time::sleep(RECHECK).await;
        }
    }

    fn targets(&self) -> Result<Vec<Target>> {
        let mut targets = self.access.targets(&self.log)?;
        for Target { settings, .. } in &mut targets {
            settings.interval = self.interval.or(settings.interval);
            settings.max_waiting = self.max_waiting.or(settings.max_waiting);
        }
        Ok(targets)
    }

    async fn anchor_with_retries(self: Arc<Self>, target: Target) {
        let mut last_error = None;
        loop {
            match self.clone().anchor(&target).await {
                Ok(()) => tokio::time::sleep(GIVE_WAY).await,
                Err(error) => {
                    self.first_looks.note_tried(target.settings.registration().log_id(self.log.origin()));
                    self.log.pause_after(error, &mut last_error).await;
                }
            }
        }
    }

    /// Becomes the chain's anchorer as soon as no other is. Returns when another node should have a try.
    async fn anchor(self: Arc<Self>, target: &Target) -> Result<()> {
        let this = self.clone();
        let for_wallet = target.clone();
        let wallet = blocking(move || this.wallets.open(&this.access, &for_wallet, this.log.dir())).await?;
        let log_id = target.settings.registration().log_id(self.log.origin());
        let mut anchorer = loop {
            if let Some(anchorer) = Anchorer::claim(&self.log, target).await? {
                break anchorer;
            }
            self.first_looks.note_tried(log_id);
            self.first_looks.note_others_steps(&self.log, log_id).await?;
            tokio::time::sleep(LOCK_POLL).await;
        };
        let interval = anchorer.policy.interval;
        tracing::info!(chain_id = target.settings.chain_id, interval = %TimeSpan(interval), "anchoring");
        anchorer.state.interval = self.interval.map(|_| interval);
        let is_shared = self.log.store.is_shared();
        // Forgetting the last process's stop makes this one log it again, if it still applies. Nodes that take
        // turns keep it, or it would never have lasted long enough for an alarm.
        if !is_shared {
            anchorer.state.stop = None;
        }
        let patience = self.log.lease();
        let mut stuck_since = None;
        loop {
            anchorer.advance(Some(&wallet)).await?;
            self.first_looks.note_step(&self.log, target, &anchorer.state).await?;
            self.first_looks.note_tried(log_id);
            let is_stuck = is_shared && anchorer.state.stop.as_ref().is_some_and(Stop::may_be_local);
            stuck_since = is_stuck.then(|| stuck_since.unwrap_or_else(Instant::now));
            if stuck_since.is_some_and(|since| since.elapsed() >= patience) {
                tracing::warn!("this node cannot anchor, so it lets another try");
                return Ok(());
            }
            anchorer.wait(if is_stuck { patience } else { Duration::MAX }).await?;
        }
    }
}
