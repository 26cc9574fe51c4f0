//! One hosted tenant: opening its log for requests, its rounds, and closing it. `tenants.rs` has the words.

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use axum::Router;
use peaklog_prover::Hash;
use tokio::{
    sync::{Mutex as AsyncMutex, OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout},
};
use tracing::Instrument;

use super::round::{Activity, Changes, Schedule};
use crate::{
    Error, ErrorKind, Log, Result, Settings,
    api::{self, shares::Accounts, tenants::Admitted},
    hub::Tenant,
    log::tokens,
    store::{Db, Revision},
    sys::blocking,
};

/// How long a tenant stays open after its last request.
const IDLE: Duration = Duration::from_secs(3);
/// How many requests of one tenant are answered at once. It is a quarter of what the node takes.
const MAX_REQUESTS: usize = 200;
/// How long a request waits for another tenant to be closed, if too many are open.
const WAIT_FOR_PLACE: Duration = Duration::from_secs(10);
/// The pause after a round that failed.
const RETRY: Duration = Duration::from_secs(10);

/// Whom a change in the hub's anchors concerns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum News {
    ForThoseWaiting,
    ForAll,
}

/// An enabled tenant, open or closed.
pub(super) struct Hosted {
    hub: Log,
    row: Tenant,
    dir: PathBuf,
    /// Shared by all tenants. An open one holds a permit.
    open_places: Arc<Semaphore>,
    requests: Arc<Semaphore>,
    pub accounts: Arc<Accounts>,
    /// Held while the log is being opened for requests, or summarised for one, so that each happens once.
    opening: AsyncMutex<()>,
    state: Mutex<State>,
}

struct State {
    open: Option<Open>,
    /// Missing until the log has been read once.
    summary: Option<Arc<Summary>>,
    schedule: Schedule,
    /// When the next round is due, if the log is closed.
    wake_at: Instant,
    /// What has happened since the last round began.
    changes: Changes,
    /// Whether the hub's next anchor concerns it.
    is_waiting: bool,
    /// Why the last round failed, as the hub's store has it.
    trouble: Option<String>,
}

struct Open {
    log: Log,
    router: Router,
    last_request: Instant,
    _place: OwnedSemaphorePermit,
}

/// What is kept of a closed log.
struct Summary {
    /// The state of its files from before the rest was read.
    files: Files,
    /// The hashes of its live tokens, so that no stranger's request can have the log opened.
    tokens: Vec<Hash>,
    activity: Activity,
}

#[derive(PartialEq)]
struct Files {
    store: Revision,
    settings_changed: Option<SystemTime>,
}

fn overloaded(message: &str) -> Error {
    ErrorKind::Unavailable.error("overloaded", message).hint("try again shortly")
}

impl Hosted {
    /// A tenant that is closed, and due for a round.
    pub fn new(hub: Log, row: Tenant, open_places: Arc<Semaphore>) -> Result<Self> {
        let state = State {
            open: None,
            summary: None,
            schedule: Schedule::default(),
            wake_at: Instant::now(),
            changes: Changes::default(),
            is_waiting: true,
            trouble: row.trouble.clone(),
        };
        Ok(Self {
            dir: hub.tenant_dir(&row.name)?,
            accounts: Accounts::of_tenant(&row.name),
            hub,
            row,
            open_places,
            requests: Arc::new(Semaphore::new(MAX_REQUESTS)),
            opening: AsyncMutex::new(()),
            state: Mutex::new(state),
        })
    }

    pub fn name(&self) -> &str {
        &self.row.name
    }

    /// Lets a request in if `secret` is a live token of this tenant, and opens the log for it.
    pub async fn admit(self: Arc<Self>, secret: &str) -> Result<Option<Admitted>> {
        if !self.knows_token(secret).await {
            return Ok(None);
        }
        let permit = self.requests.clone().try_acquire_owned();
        let permit = permit.map_err(|_| overloaded("this log has too many requests under way"))?;
        let (log, router) = self.open_for_request().await?;
        // A summary may be out of date, and the routes that are open on other logs check no token themselves.
        Ok(log.live_token(secret).await?.map(|_| Admitted { router, permit }))
    }

    /// Whether `secret` is a live token, as far as can be told. A failure gives a stranger no other answer.
    async fn knows_token(self: &Arc<Self>, secret: &str) -> bool {
        if let Some(log) = self.open_log()
            && let Ok(token) = log.live_token(secret).await
        {
            return token.is_some();
        }
        if self.has_changed(true) {
            let _opening = self.opening.lock().await;
            // If this fails, the next round reports why.
            if self.has_changed(true) && self.summarise().await.is_ok() {
                self.state().changes.in_folder = true;
            }
        }
        self.state().summary.as_ref().is_some_and(|summary| summary.tokens.contains(&tokens::hash(secret)))
    }

    async fn open_for_request(self: &Arc<Self>) -> Result<(Log, Router)> {
        let _opening = self.opening.lock().await;
        if let Some(open) = &mut self.state().open {
            open.last_request = Instant::now();
            return Ok((open.log.clone(), open.router.clone()));
        }
        // A hub that is an old copy lacks the heads that would show whether its tenants are too.
        if let Ok(Some(behind)) = self.hub.behind().await {
            return Err(Error::from(behind).within("the hub"));
        }
        let Ok(Ok(place)) = timeout(WAIT_FOR_PLACE, self.open_places.clone().acquire_owned()).await else {
            return Err(overloaded("the node has too many logs open"));
        };
        let this = self.clone();
        let open = move || {
            let log = this.open_to_write()?;
            Ok((log.clone(), api::router_with(log, this.accounts.clone())))
        };
        let (log, router) = blocking(open).await?;
        // A request may come before the first round, which reports any failure of this.
        let _ = self.hub.compare_tenant(&log).await;
        let open =
            Open { log: log.clone(), router: router.clone(), last_request: Instant::now(), _place: place };
        self.state().open = Some(open);
        Ok((log, router))
    }

    /// Takes note of the hub's news, and of any change that another process has made to a closed log.
    pub fn notice(&self, news: Option<News>) {
        let has_changed = self.open_log().is_none() && self.has_changed(false);
        let mut state = self.state();
        // A log that cannot be read is never summarised, so it would seem changed at every look.
        state.changes.in_folder |= has_changed && state.trouble.is_none();
        state.changes.at_hub |= news == Some(News::ForAll) || (news.is_some() && state.is_waiting);
    }

    /// Makes it due for a full round, since another node may have left any work undone. `trouble` is what the
    /// hub's store has.
    pub fn take_over(&self, trouble: Option<String>) {
        let mut state = self.state();
        state.changes = Changes { at_hub: true, in_folder: true };
        state.trouble = trouble;
    }

    pub fn is_due(&self, is_in_charge: bool) -> bool {
        let state = self.state();
        let has_work = state.changes != Changes::default() || state.wake_at <= Instant::now();
        !state.schedule.is_resting() && (state.open.is_some() || (is_in_charge && has_work))
    }

    /// Does all that is due, and closes the log if it is idle. A closed log waits for one of `woken` first.
    pub async fn round(self: Arc<Self>, woken: Arc<Semaphore>, is_in_charge: bool) {
        if !is_in_charge {
            let idle = self.take_if_idle(&mut self.state());
            // Closing a store waits for its writer.
            let _ = blocking(move || {
                drop(idle);
                Ok(())
            })
            .await;
            return;
        }
        let mut permit = None;
        if self.open_log().is_none() {
            permit = woken.acquire().await.ok();
        }
        let span = tracing::error_span!("tenant", name = self.name());
        let outcome = self.work_and_close().instrument(span).await;
        drop(permit);
        if outcome.is_err() {
            self.state().wake_at = Instant::now() + RETRY;
        }
        self.record(outcome.err()).await;
    }

    async fn work_and_close(self: &Arc<Self>) -> Result<()> {
        let (mut schedule, changes) = {
            let mut state = self.state();
            // News that comes during the round may concern it, whatever it waited for before.
            state.is_waiting = true;
            (state.schedule.clone(), std::mem::take(&mut state.changes))
        };
        // It may have waited for its turn, and a disabled tenant's folder is never touched.
        if self.hub.find_tenant(self.name()).await?.is_none_or(|row| row.disabled.is_some()) {
            return Ok(());
        }
        let this = self.clone();
        let log = match self.open_log() {
            Some(log) => log,
            None => blocking(move || this.open_to_write()).await?,
        };
        let outcome = schedule.work(&self.hub, &log, changes).await;
        let worked_on = schedule.activity();
        let idle = {
            let mut state = self.state();
            state.wake_at = schedule.next();
            state.is_waiting = schedule.is_waiting();
            state.schedule = schedule;
            let idle = self.take_if_idle(&mut state);
            if state.open.is_some() {
                return outcome;
            }
            idle
        };
        // Closing a store waits for its writer, and changes its files.
        blocking(move || {
            drop((log, idle));
            Ok(())
        })
        .await?;
        let summary = self.summarise().await?;
        self.state().changes.in_folder |= outcome.is_ok() && Some(summary.activity) != worked_on;
        outcome
    }

    /// Takes the open log out of `state`, if it should be closed.
    fn take_if_idle(&self, state: &mut State) -> Option<Open> {
        let is_unused = self.requests.available_permits() == MAX_REQUESTS;
        let is_wanted = self.open_places.available_permits() == 0;
        state.open.take_if(|open| is_unused && (is_wanted || open.last_request.elapsed() >= IDLE))
    }

    /// Reads the log anew, and writes nothing to it.
    async fn summarise(self: &Arc<Self>) -> Result<Arc<Summary>> {
        let this = self.clone();
        let read = move || {
            let files = this.files(true);
            let summary =
                |db: &Db| Ok(Summary { files, tokens: db.live_token_hashes()?, activity: Activity::of(db)? });
            this.read_folder()?.store.read_now(summary)
        };
        let summary = Arc::new(blocking(read).await?);
        self.state().summary = Some(summary.clone());
        Ok(summary)
    }

    /// Unless the answer must be `fresh`, it may miss what another node has just done.
    fn has_changed(&self, fresh: bool) -> bool {
        let summary = self.state().summary.clone();
        summary.is_none_or(|summary| summary.files != self.files(fresh))
    }

    fn files(&self, fresh: bool) -> Files {
        let settings = fs::metadata(self.dir.join(Settings::FILE)).and_then(|file| file.modified());
        let store = self.hub.store.revision_of_tenant(&self.dir, self.row.origin, fresh);
        Files { store, settings_changed: settings.ok() }
    }

    /// Opens the log, which is closed again when the last handle to it is dropped.
    fn read_folder(&self) -> Result<Log> {
        let log = self.hub.open_tenant(&self.row)?;
        log.store.use_less_memory()?;
        if let Some(since) = self.hub.serving_since.get() {
            log.serving_since.get_or_init(|| *since);
        }
        Ok(log)
    }

    fn open_to_write(&self) -> Result<Log> {
        let log = self.read_folder()?;
        // A full disk must not keep the node from serving what the tenant has.
        if let Err(error) = log.store.sync_wal() {
            tracing::warn!(tenant = self.name(), %error, "cannot sync what the last process left in the store");
        }
        Ok(log)
    }

    /// Stores in the hub why a round failed, or that it did not, for the hub's status.
    async fn record(&self, failure: Option<Error>) {
        let trouble = failure.map(|error| error.message);
        if self.state().trouble == trouble {
            return;
        }
        if let Some(trouble) = &trouble {
            tracing::error!(tenant = self.name(), "cannot look after a tenant: {trouble}");
        }
        self.state().trouble.clone_from(&trouble);
        let name = self.row.name.clone();
        // If the hub's store cannot take this note, every other write to it reports that.
        let _ = self.hub.store.write(move |db| db.set_tenant_trouble(&name, trouble.as_deref())).await;
    }

    fn open_log(&self) -> Option<Log> {
        self.state().open.as_ref().map(|open| open.log.clone())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
