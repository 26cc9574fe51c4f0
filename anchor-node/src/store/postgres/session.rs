//! One transaction. It begins with its first round trip, and is rolled back if it is dropped.

use std::{cell::RefCell, ops::ControlFlow, sync::Arc, time::Duration};

use jiff::Timestamp;
use rusqlite::ToSql;

use super::{
    Database, Mode,
    driver::Connection,
    queue::Queue,
    sql,
    value::{Rows, Statement, Value},
};
use crate::{
    Error, Result,
    store::{Row, cache::Cache},
};

/// How many bytes of rows may wait before they are sent.
const MAX_QUEUED_BYTES: usize = 8 << 20;
/// A walk fetches this many rows at first, and then more at a time, up to the two limits below.
const FIRST_PAGE: usize = 32;
const MAX_PAGE: usize = 1024;
const PAGE_BYTES: usize = 2 << 20;
/// How long the database may take over one round trip.
const TIMEOUT: Duration = Duration::from_secs(30);
/// The same for work on the whole store, where one query may read a whole table.
const LONG_TIMEOUT: Duration = Duration::from_secs(3600);
/// A write to one of these tables is news for a node that looks after the log without having it open.
const NEWS: [&str; 4] = ["entries", "events", "runs", "tokens"];

pub(in crate::store) struct Session {
    pub(super) database: Arc<Database>,
    mode: Mode,
    timeout: Duration,
    cache: Option<RefCell<Cache>>,
    progress: RefCell<Progress>,
}

struct Progress {
    connection: Connection,
    queue: Queue,
    /// The database's time, from the moment that the transaction has begun.
    began: Option<Timestamp>,
    is_committed: bool,
    /// Why the transaction is lost, if it is.
    failure: Option<Error>,
    has_news: bool,
    open_cursors: usize,
}

impl Session {
    pub(super) fn new(database: Arc<Database>, connection: Connection, mode: Mode) -> Self {
        let progress = Progress {
            connection,
            queue: Queue::default(),
            began: None,
            is_committed: false,
            failure: None,
            has_news: false,
            open_cursors: 0,
        };
        Self { database, mode, timeout: TIMEOUT, cache: None, progress: RefCell::new(progress) }
    }

    /// Makes this the session of a batch.
    pub(super) fn caching(mut self) -> Self {
        self.cache = Some(RefCell::default());
        self
    }

    /// Makes this a session for work on the whole store.
    pub fn patient(mut self) -> Self {
        self.timeout = LONG_TIMEOUT;
        self
    }

    pub fn with_cache<T>(&self, work: impl FnOnce(&mut Cache) -> T) -> Option<T> {
        self.cache.as_ref().map(|cache| work(&mut cache.borrow_mut()))
    }

    /// Sends all that is queued and then `statements`, in one round trip, and returns the results of those.
    pub(super) fn send(&self, statements: Vec<Statement>) -> Result<Vec<Rows>> {
        let mut progress = self.progress.borrow_mut();
        if let Some(failure) = &progress.failure {
            return Err(failure.clone());
        }
        let outcome = self.exchange(&mut progress, statements);
        progress.failure = outcome.as_ref().err().cloned();
        outcome
    }

    fn exchange(&self, progress: &mut Progress, statements: Vec<Statement>) -> Result<Vec<Rows>> {
        let opening = progress.began.is_none().then(|| self.database.opening(self.mode));
        let mut all = opening.as_ref().map_or(Vec::new(), |opening| opening.statements());
        let opening_length = all.len();
        let wanted = statements.len();
        all.extend(progress.queue.take().into_iter().chain(statements));
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let mut results = progress.connection.run(all, self.timeout)?;
        if self.mode == Mode::Write {
            progress.connection.keep_alive();
        }
        if let Some(opening) = opening {
            progress.began = Some(opening.accept(&results[opening_length - 1])?);
        }
        Ok(results.split_off(results.len() - wanted))
    }

    /// Begins the transaction if it has not begun, and fails if it is lost.
    pub fn begin(&self) -> Result<()> {
        let progress = self.progress.borrow();
        if progress.began.is_some() {
            return progress.failure.clone().map_or(Ok(()), Err);
        }
        drop(progress);
        self.send(Vec::new()).map(|_| ())
    }

    /// If the database cannot be asked this is the system's time, and the transaction's end reports that.
    pub fn now(&self) -> Timestamp {
        let _ = self.begin();
        self.progress.borrow().began.unwrap_or_else(Timestamp::now)
    }

    pub fn run(&self, sql: &str, params: &[&dyn ToSql]) -> Result<Rows> {
        self.note_statement(sql);
        Ok(self.send(vec![sql::single(sql, Value::all_of(params)?)])?.remove(0))
    }

    pub fn run_for_first(&self, sql: &str, params: &[&dyn ToSql]) -> Result<Rows> {
        self.run(&sql::first_only(sql), params)
    }

    pub fn run_each(&self, sql: &str, rows: &[&[&dyn ToSql]]) -> Result<Vec<usize>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.note_statement(sql);
        let statements: Result<_> =
            rows.iter().map(|row| Ok(sql::single(sql, Value::all_of(row)?))).collect();
        Ok(self.send(statements?)?.iter().map(|rows| rows.changed).collect())
    }

    /// Runs statements that have no parameters and give no rows, such as those of a schema.
    pub(super) fn run_script(&self, script: String) -> Result<()> {
        self.send(Vec::new())?;
        self.progress.borrow_mut().connection.run_script(script, self.timeout)
    }

    pub fn queue_row(&self, sql: &str, key_length: usize, params: &[&dyn ToSql]) -> Result<()> {
        let mut progress = self.progress.borrow_mut();
        progress.has_news |= sql::written_table(sql).is_some_and(|table| NEWS.contains(&table));
        progress.queue.push_row(sql, key_length, Value::all_of(params)?);
        let is_full = progress.queue.bytes >= MAX_QUEUED_BYTES;
        drop(progress);
        if is_full { self.send(Vec::new()).map(|_| ()) } else { Ok(()) }
    }

    fn note_statement(&self, sql: &str) {
        let Some(table) = sql::written_table(sql) else { return };
        self.progress.borrow_mut().has_news |= NEWS.contains(&table);
        if Cache::TABLES.contains(&table) {
            self.with_cache(std::mem::take);
        }
    }

    /// Reads a query through a cursor, so that `visit` can run other queries. Returns whether `visit` stopped.
    pub fn walk(
        &self,
        sql: &str,
        params: &[&dyn ToSql],
        visit: &mut dyn FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<bool> {
        let values = Value::all_of(params)?;
        let cursor = {
            let mut progress = self.progress.borrow_mut();
            progress.open_cursors += 1;
            let cursor = format!("c{}", progress.open_cursors);
            progress.queue.push(sql::single(&format!("DECLARE {cursor} NO SCROLL CURSOR FOR {sql}"), values));
            cursor
        };
        let outcome = self.fetch_pages(&cursor, visit);
        let mut progress = self.progress.borrow_mut();
        progress.open_cursors -= 1;
        progress.queue.push(Statement::plain(format!("CLOSE {cursor}")));
        outcome
    }

    fn fetch_pages(
        &self,
        cursor: &str,
        visit: &mut dyn FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<bool> {
        let mut wanted = FIRST_PAGE;
        loop {
            let fetch = Statement::plain(format!("FETCH {wanted} FROM {cursor}"));
            let page = self.send(vec![Statement { has_varying_columns: true, ..fetch }])?.remove(0);
            for row in page.iter() {
                if visit(&row)?.is_break() {
                    return Ok(true);
                }
            }
            if page.rows.len() < wanted {
                return Ok(false);
            }
            let bytes: usize = page.rows.iter().flatten().map(Value::bytes).sum();
            wanted = (wanted * PAGE_BYTES / bytes.max(1)).clamp(1, MAX_PAGE.min(wanted * 4));
        }
    }

    /// See [`Db::attempt`](crate::store::Db::attempt).
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        let depth = self.progress.borrow_mut().queue.save();
        let outcome = work();
        let mut progress = self.progress.borrow_mut();
        if outcome.is_err() && progress.queue.roll_back(depth) {
            self.with_cache(std::mem::take);
        }
        progress.queue.release(depth);
        progress.failure.clone().map_or(Ok(outcome), Err)
    }

    /// Why the transaction is lost, if it is. A job that only reads may have ignored that.
    pub fn failure(&self) -> Option<Error> {
        self.progress.borrow().failure.clone()
    }

    /// After an error the transaction may or may not be stored, since the reply may be what was lost.
    pub fn commit(&self) -> Result<()> {
        // Nothing may be committed in the round trip whose results say whether the database is fit for it.
        self.begin()?;
        let has_news = self.progress.borrow().has_news;
        let mut statements = Vec::new();
        if self.mode == Mode::Write {
            statements.push(self.database.closing(has_news));
        }
        // The commit point.
        statements.push(Statement::plain("COMMIT"));
        let results = self.send(statements)?;
        self.progress.borrow_mut().is_committed = true;
        if self.mode == Mode::Write { self.database.note_commit(&results[0]) } else { Ok(()) }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let progress = self.progress.get_mut();
        if progress.failure.is_some() {
            progress.connection.discard();
        } else if progress.began.is_some() && !progress.is_committed {
            progress.connection.roll_back();
        }
    }
}
