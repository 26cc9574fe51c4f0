//! The connections of a process, which all its logs share, and the thread that drives them.

use std::{
    process,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak, mpsc},
    time::Duration,
};

use tokio::{
    runtime::{Builder, Runtime},
    task::AbortHandle,
};

use super::{error::unreachable, link::Link, url::Address};
use crate::{
    Cause, ErrorKind, Result,
    store::postgres::value::{Rows, Statement},
};

/// How many connections the writers and the readers may have in use. Those two are the *shares*.
const SHARES: [usize; 2] = [8, 12];
/// How long to wait for a connection to come free, and how long making one may take.
const WAIT: Duration = Duration::from_secs(10);

/// When the server was started, if its commits wait for a standby.
const STARTED: &str =
    "SELECT pg_postmaster_start_time()::text WHERE current_setting('synchronous_standby_names') != ''";
/// A commit that changes no table, and waits for the standby as any other does.
const EMPTY_COMMIT: &str = "SELECT pg_logical_emit_message(true, 'peaklog', '')";

pub(in crate::store::postgres) struct Pool {
    address: Address,
    /// Missing only while the pool is dropped.
    runtime: Option<Runtime>,
    connections: Mutex<Connections>,
    returned: Condvar,
    /// The start time of the server whose standby is known to have caught up.
    caught_up: Arc<Mutex<Option<String>>>,
}

#[derive(Default)]
struct Connections {
    idle: Vec<Link>,
    in_use: [usize; 2],
}

/// A connection that is lent from the pool, and goes back when it is dropped.
pub(in crate::store::postgres) struct Connection {
    pool: Arc<Pool>,
    share: usize,
    /// Missing once it has failed.
    link: Option<Link>,
    heartbeat: Option<AbortHandle>,
}

impl Pool {
    /// The pool for the database that the environment names.
    pub fn shared() -> Result<Arc<Self>> {
        // The child of a fork has no thread for its parent's pool, so a pool belongs to one process id.
        static SHARED: Mutex<(u32, Weak<Pool>)> = Mutex::new((0, Weak::new()));
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        if shared.0 == process::id()
            && let Some(pool) = shared.1.upgrade()
        {
            return Ok(pool);
        }
        let address = Address::from_environment()?;
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("peaklog-postgres")
            .enable_all()
            .build();
        let pool = Arc::new(Self {
            address,
            runtime: Some(runtime.map_err(unreachable)?),
            connections: Mutex::default(),
            returned: Condvar::new(),
            caught_up: Arc::default(),
        });
        *shared = (process::id(), Arc::downgrade(&pool));
        Ok(pool)
    }

    /// A connection that looks for tables in `schema`, and in no other.
    pub fn take(self: &Arc<Self>, schema: &str, is_reader: bool) -> Result<Connection> {
        let share = usize::from(is_reader);
        let is_full = |connections: &mut Connections| connections.in_use[share] == SHARES[share];
        let waited = self.returned.wait_timeout_while(self.connections(), WAIT, is_full);
        let (mut connections, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            let error =
                ErrorKind::Unavailable.error("overloaded", "all connections to the database are in use");
            return Err(error.hint("try again shortly"));
        }
        connections.in_use[share] += 1;
        connections.idle.retain(|link| !link.is_closed());
        // Changing a connection's schema has its statements planned again, so a few more are opened first.
        let fitting = connections.idle.iter().rposition(|link| link.schema == schema);
        let open = connections.idle.len() + connections.in_use.iter().sum::<usize>();
        let oldest = (open > SHARES[0] && !connections.idle.is_empty()).then_some(0);
        let idle = fitting.or(oldest).map(|position| connections.idle.remove(position));
        drop(connections);

        let mut connection = Connection { pool: self.clone(), share, link: idle, heartbeat: None };
        if connection.link.is_none() {
            connection.link =
                Some(self.wait_for(connect(self.address.clone(), self.caught_up.clone()), WAIT)?);
        }
        if let Some(link) = connection.link.as_mut().filter(|link| link.schema != schema) {
            link.schema = schema.into();
            connection.run_script(format!("SET search_path = \"{schema}\""), WAIT)?;
        }
        Ok(connection)
    }

    /// Has the pool's thread do `work`, and blocks this one meanwhile.
    fn wait_for<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
        timeout: Duration,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        if let Some(runtime) = &self.runtime {
            runtime.spawn(async move { sender.send(tokio::time::timeout(timeout, work).await).is_ok() });
        }
        let outcome = match receiver.recv() {
            Ok(Ok(outcome)) => outcome,
            _ => Err(unreachable("it did not answer in time")),
        };
        // The idle connections lead to the same server.
        if outcome.as_ref().is_err_and(|error| error.is(Cause::StoreUnreachable)) {
            self.connections().idle.clear();
        }
        outcome
    }

    fn connections(&self) -> MutexGuard<'_, Connections> {
        self.connections.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A primary that has restarted shows commits which its standby may lack. Signing over those, and then failing
/// over, would fork the log. So the first connection to such a server waits until the standby has them.
async fn connect(address: Address, caught_up: Arc<Mutex<Option<String>>>) -> Result<Link> {
    let mut link = Link::connect(address).await?;
    let rows = link.run(vec![Statement::plain(STARTED)]).await?.remove(0);
    let started: Option<String> = rows.iter().next().map(|row| row.get(0)).transpose()?;
    if started.is_some() && started != *caught_up.lock().unwrap_or_else(PoisonError::into_inner) {
        link.run_script(EMPTY_COMMIT).await?;
        *caught_up.lock().unwrap_or_else(PoisonError::into_inner) = started;
    }
    Ok(link)
}

impl Drop for Pool {
    fn drop(&mut self) {
        // This may be an async thread, which must not wait for another runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Connection {
    /// Runs `statements` in order, in one round trip. After any error the connection is closed.
    pub fn run(&mut self, statements: Vec<Statement>, timeout: Duration) -> Result<Vec<Rows>> {
        let mut link = self.take_link()?;
        let work = async move { Ok((link.run(statements).await?, link)) };
        let (results, link) = self.pool.wait_for(work, timeout)?;
        self.link = Some(link);
        Ok(results)
    }

    pub fn run_script(&mut self, script: String, timeout: Duration) -> Result<()> {
        let link = self.take_link()?;
        let work = async move { link.run_script(&script).await.map(|()| link) };
        self.link = Some(self.pool.wait_for(work, timeout)?);
        Ok(())
    }

    /// Until the next round trip, keeps the server from taking a job that computes for a process that has stopped.
    pub fn keep_alive(&mut self) {
        if let (Some(link), Some(runtime)) = (&self.link, &self.pool.runtime) {
            self.heartbeat = Some(runtime.spawn(link.heartbeat()).abort_handle());
        }
    }

    fn stop_heartbeat(&mut self) {
        if let Some(heartbeat) = self.heartbeat.take() {
            heartbeat.abort();
        }
    }

    pub fn roll_back(&mut self) {
        if let Some(link) = &self.link {
            link.roll_back();
        }
    }

    pub fn discard(&mut self) {
        self.link = None;
    }

    fn take_link(&mut self) -> Result<Link> {
        self.stop_heartbeat();
        self.link.take().ok_or_else(|| unreachable("the connection was lost"))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.stop_heartbeat();
        let mut connections = self.pool.connections();
        connections.in_use[self.share] -= 1;
        connections.idle.extend(self.link.take());
        self.pool.returned.notify_all();
    }
}
