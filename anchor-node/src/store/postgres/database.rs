//! One log in the database, and what each transaction checks before it is trusted.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use peaklog_prover::{Hash, Hex};

use super::{
    Place, Session, StoreSecret,
    driver::Pool,
    schema,
    seen::{Mark, Seen},
    value::{Rows, Statement, Value},
};
use crate::{
    Cause, Error, ErrorKind, Result,
    store::{Db, Row, connection::Backend, moving},
};

/// A writer that says nothing for this long loses the log's lock, and its transaction.
const SILENCE_SECONDS: u32 = 4;
/// How long a writer goes on asking for the lock.
const LOCK_WAIT: Duration = Duration::from_secs(30);
/// How long the tenants' counts of news are kept before they are read again.
const NEWS_AGE: Duration = Duration::from_millis(500);

/// The last entry's position and commitment.
const LAST_ENTRY: &str = "(SELECT position, commitment FROM entries ORDER BY position DESC LIMIT 1) AS last";

/// The setting by which the server may lose a commit that it has acknowledged, or null. With a standby, a
/// commit must also wait for that standby's disk.
const UNSAFE_SETTING: &str = "CASE
    WHEN current_setting('fsync') = 'off' THEN 'fsync = off'
    WHEN current_setting('synchronous_commit') = 'off'
      OR (current_setting('synchronous_commit') IN ('local', 'remote_write')
          AND current_setting('synchronous_standby_names') != '')
    THEN 'synchronous_commit = ' || current_setting('synchronous_commit') END";

/// What a transaction is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::store) enum Mode {
    /// It sees one snapshot.
    Read,
    /// It holds the log's lock.
    Write,
    /// It takes no lock and checks nothing. This is for making and moving a log.
    Unchecked,
}

/// Whether the database's copy of a log is the one in use. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::store) enum State {
    /// It is complete, but the copy in SQLite may still be recording.
    Arriving = 0,
    Live = 1,
    /// The log has moved to SQLite.
    Left = 2,
}

impl State {
    pub(super) fn of(row: &Row) -> Result<Self> {
        let state = [Self::Arriving, Self::Live, Self::Left].get(row.get::<_, usize>("state")?).copied();
        state.ok_or_else(|| Error::damaged("the log is in no known state"))
    }
}

pub(in crate::store) struct Database {
    pub place: Place,
    pub(super) schema: String,
    /// The folder that has `store.key`: the log's own, or for a tenant its hub's.
    pub(super) secret_dir: PathBuf,
    pool: Arc<Pool>,
    seen: Seen,
    /// In a hub: each tenant's count of news by its schema, and when those were read.
    news: Mutex<Option<(Instant, HashMap<String, u64>)>>,
}

/// The time that one of the server's functions gives, in Unix microseconds.
fn micros(function: &str) -> String {
    format!("(extract(epoch FROM {function}()) * 1000000)::bigint")
}

/// The same as the log's time. After a failover to a server whose clock is up to an hour behind, it stands
/// still until that has caught up.
fn clock(function: &str) -> String {
    let now = micros(function);
    format!("CASE WHEN clock - {now} BETWEEN 0 AND 3600000000 THEN clock ELSE {now} END")
}

fn mark(row: &Row) -> Result<Mark> {
    Ok(Mark {
        commits: row.get("commits")?,
        position: row.get("position")?,
        commitment: Hex(row.get("commitment")?),
    })
}

impl Database {
    /// Nothing is asked of the database yet.
    pub fn at(dir: &Path, place: Place) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            pool: Pool::shared()?,
            schema: place.schema(),
            secret_dir: StoreSecret::folder_for(dir, &place),
            seen: Seen::load(dir, place.origin),
            news: Mutex::default(),
            place,
        }))
    }

    /// A transaction that has not begun. Readers have their own share of the connections, so that they never
    /// take a writer's.
    pub fn session(self: &Arc<Self>, mode: Mode) -> Result<Session> {
        self.session_in_share(mode, mode == Mode::Read)
    }

    pub(super) fn session_in_share(self: &Arc<Self>, mode: Mode, is_reader: bool) -> Result<Session> {
        Ok(Session::new(self.clone(), self.pool.take(&self.schema, is_reader)?, mode))
    }

    /// Runs `begin`, which makes a session and its first round trip, until that works. Nothing is stored by
    /// then, so trying again is harmless.
    pub fn begin_with(self: &Arc<Self>, begin: impl Fn() -> Result<Session>) -> Result<Db> {
        let started = Instant::now();
        let mut has_reconnected = false;
        loop {
            match begin() {
                Ok(session) => return Ok(session.into()),
                Err(error) if started.elapsed() >= LOCK_WAIT => return Err(error),
                Err(error) if error.is(Cause::StoreBusy) => self.end_silent_writers()?,
                // A connection can die while it is idle.
                Err(error) if error.is(Cause::StoreUnreachable) && !has_reconnected => has_reconnected = true,
                Err(error) => return Err(error),
            }
        }
    }

    /// A transaction that has begun, for work on the whole store.
    pub fn begin(self: &Arc<Self>, mode: Mode) -> Result<Db> {
        self.begin_with(|| {
            let session = self.session(mode)?;
            session.begin()?;
            Ok(session.patient())
        })
    }

    /// The server itself ends a writer that is silent between two statements. This ends one that stopped in
    /// the middle of sending a statement or of reading its result. One that waits for a standby is left alone.
    fn end_silent_writers(self: &Arc<Self>) -> Result<()> {
        let sql = format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
             WHERE backend_xid = (SELECT xmax FROM {} WHERE name = ?) AND usename = current_user
             AND wait_event_type = 'Client' AND state_change < now() - interval '{SILENCE_SECONDS} s'",
            self.place.stores()
        );
        self.session(Mode::Unchecked)?.run(&sql, &[&self.schema]).map(|_| ())
    }

    pub(super) fn opening(&self, mode: Mode) -> Opening<'_> {
        Opening { database: self, mode, seen: self.seen.latest() }
    }

    /// The last statement of a write. Its result is for [`Database::note_commit`].
    pub(super) fn closing(&self, has_news: bool) -> Statement {
        let sql = format!(
            "UPDATE {} SET commits = commits + 1, news = news + $2 FROM {LAST_ENTRY} WHERE name = $1
             RETURNING commits, position, commitment",
            self.place.stores()
        );
        Statement::new(sql, vec![Value::text(&self.schema), Value::Integer(has_news.into())])
    }

    pub(super) fn note_commit(&self, closing: &Rows) -> Result<()> {
        for row in closing.iter() {
            self.seen.advance(mark(&row)?);
        }
        Ok(())
    }

    /// In a hub: a number that grows whenever the tenant with this origin gets a record or a change of tokens.
    /// Unless it must be `fresh`, it may be half a second old, so that a look at every tenant takes one query.
    pub fn news_of(self: &Arc<Self>, tenant: Hash, fresh: bool) -> Result<Option<u64>> {
        let schema = self.place.tenant_schema(tenant);
        let read = |name: Option<&str>| {
            let sql = format!("SELECT name, news FROM {} WHERE ?1 IS NULL OR name = ?1", self.place.stores());
            Db::from(self.session(Mode::Unchecked)?).all(&sql, [name], |row| Ok((row.get(0)?, row.get(1)?)))
        };
        let news = || self.news.lock().unwrap_or_else(PoisonError::into_inner);
        let is_old = news().as_ref().is_none_or(|(read_at, _)| read_at.elapsed() >= NEWS_AGE);
        if is_old {
            // A failure is kept for as long as an answer, or each tenant would wait for its own.
            let counts: Result<Vec<(String, u64)>> = read(None);
            *news() = Some((Instant::now(), counts.clone().unwrap_or_default().into_iter().collect()));
            counts?;
        } else if fresh {
            let counts = read(Some(&schema))?;
            if let Some((_, known)) = news().as_mut() {
                known.extend(counts);
            }
        }
        Ok(news().as_ref().and_then(|(_, known)| known.get(&schema).copied()))
    }
}

impl From<Session> for Db {
    fn from(session: Session) -> Self {
        Self(Backend::Postgres(session.into()))
    }
}

/// The start of a transaction.
pub(super) struct Opening<'a> {
    database: &'a Database,
    mode: Mode,
    /// What this node had seen before the transaction began.
    seen: Mark,
}

impl Opening<'_> {
    /// The result of the last of these is for [`Opening::accept`].
    pub fn statements(&self) -> Vec<Statement> {
        let stores = self.database.place.stores();
        let name = Value::text(&self.database.schema);
        // A read's time is from before its snapshot, and a write's from after it got the lock.
        let time = if self.mode == Mode::Read { clock("transaction_timestamp") } else { "clock".into() };
        let look = format!(
            "SELECT version, origin, state, commits, position, commitment, {time} AS now,
                    {UNSAFE_SETTING} AS unsafe, (SELECT commitment FROM entries WHERE position = $2) AS seen
             FROM {stores} LEFT JOIN {LAST_ENTRY} ON true WHERE name = $1"
        );
        let look = Statement::new(look, vec![name.clone(), Value::Integer(self.seen.position as i64)]);
        let begin = Statement::plain("BEGIN ISOLATION LEVEL READ COMMITTED");
        match self.mode {
            Mode::Read => vec![Statement::plain("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"), look],
            Mode::Write => {
                let lock = format!(
                    "UPDATE {stores} SET clock = {} WHERE name = $1
                     RETURNING set_config('idle_in_transaction_session_timeout', '{SILENCE_SECONDS}s', true)",
                    clock("clock_timestamp")
                );
                vec![begin, Statement::new(lock, vec![name]), look]
            }
            Mode::Unchecked => {
                let look = format!("SELECT {UNSAFE_SETTING} AS unsafe, {} AS now", micros("clock_timestamp"));
                vec![begin, Statement::plain(look)]
            }
        }
    }

    /// Refuses a database that is not fit for the log, and otherwise returns its time.
    pub fn accept(&self, look: &Rows) -> Result<Timestamp> {
        let row = look.iter().next().ok_or_else(schema::log_missing)?;
        if let Some(setting) = row.get::<_, Option<String>>("unsafe")? {
            let message = format!("with {setting} the database can lose commits that it has acknowledged");
            return Err(ErrorKind::Unavailable.error("store_unsafe", message).hint("set it to on"));
        }
        let now = Timestamp::from_microsecond(row.get("now")?).map_err(Error::damaged)?;
        if self.mode == Mode::Unchecked {
            return Ok(now);
        }
        schema::expect_known(row.get("version")?)?;
        let origin = self.database.place.origin;
        if Hex(row.get("origin")?) != origin {
            let message = format!("the database holds another log than {origin}, which is this folder's");
            return Err(ErrorKind::Unavailable
                .error("other_log", message)
                .hint("check PEAKLOG_DATABASE_URL"));
        }
        match State::of(&row)? {
            State::Live => {}
            State::Arriving => return Err(moving::cut_short()),
            State::Left if self.database.place.leaving.is_some() => return Err(moving::cut_short()),
            State::Left => return Err(moving::moved_to("SQLite")),
        }
        let is_same_entry = row.get::<_, Option<[u8; 32]>>("seen")? == Some(self.seen.commitment.0);
        if !is_same_entry || row.get::<_, u64>("commits")? < self.seen.commits {
            return Err(Seen::gone_back(self.seen));
        }
        self.database.seen.advance(mark(&row)?);
        Ok(now)
    }
}
