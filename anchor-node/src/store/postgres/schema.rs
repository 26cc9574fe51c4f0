//! Making a log's schema, and changing its row in `stores`.

use std::sync::Arc;

use peaklog_prover::{Hash, Hex};
use rusqlite::params;

use super::{
    Database, Mode, State, StoreSecret,
    definitions::{Definitions, SCHEMA},
};
use crate::{Error, ErrorKind, Result, store::Db};

/// The version of `schema.sql`. A release that changes the schema raises it, and migrates.
const VERSION: u64 = 1;

const STORES: &str = "(
    name    bytea PRIMARY KEY,  -- the log's schema
    version bigint NOT NULL,
    origin  bytea NOT NULL,
    state   bigint NOT NULL,
    leaving bytea,              -- the name of the move that took it to SQLite
    secret  bytea NOT NULL,     -- the id of the secret under which its secrets are wrapped
    commits bigint NOT NULL DEFAULT 0,
    news    bigint NOT NULL DEFAULT 0,  -- how many of the commits changed records or tokens
    clock   bigint NOT NULL DEFAULT 0   -- the time of the last one, in Unix microseconds
) WITH (fillfactor = 20)";

/// What `stores` says of a log.
pub(in crate::store) struct Listed {
    pub origin: Hash,
    pub state: State,
    pub leaving: Option<String>,
}

pub(super) fn expect_known(version: u64) -> Result<()> {
    if version <= VERSION {
        return Ok(());
    }
    let message =
        format!("this log's tables have version {version}, and this peaklog knows only up to {VERSION}");
    Err(ErrorKind::Unavailable.error("store_too_new", message).hint("install a later release of peaklog"))
}

pub(super) fn log_missing() -> Error {
    let message = "the database does not hold this log, or has lost one of its tables";
    ErrorKind::Unavailable.error("store_missing", message).hint("check PEAKLOG_DATABASE_URL")
}

impl Database {
    /// What the database holds in this log's place, if anything.
    pub fn listed(self: &Arc<Self>) -> Result<Option<Listed>> {
        self.listed_in(&self.begin(Mode::Unchecked)?)
    }

    fn listed_in(&self, db: &Db) -> Result<Option<Listed>> {
        let stores = self.place.stores();
        if db.number(&format!("SELECT to_regclass('{stores}') IS NOT NULL"), [])? == 0 {
            return Ok(None);
        }
        db.first(
            &format!("SELECT origin, state, leaving FROM {stores} WHERE name = ?"),
            [&self.schema],
            |row| Ok(Listed { origin: Hex(row.get(0)?), state: State::of(row)?, leaving: row.get(2)? }),
        )
    }

    /// Refuses a place that holds a log. A copy of this very log that is not in use does not count.
    pub fn expect_vacant(self: &Arc<Self>) -> Result<()> {
        self.check_vacant(self.listed()?.as_ref())
    }

    fn check_vacant(&self, listed: Option<&Listed>) -> Result<()> {
        match listed {
            Some(other) if other.state == State::Live || other.origin != self.place.origin => {
                let message = format!("the schema {} holds the log {} already", self.schema, other.origin);
                let hint =
                    "to serve that log, copy its folder here; for a second one, set PEAKLOG_DATABASE_SCHEMA";
                Err(ErrorKind::Conflict.error("log_exists", message).hint(hint))
            }
            _ => Ok(()),
        }
    }

    /// Makes the log's tables and has `fill` write its rows, all in one transaction.
    pub fn create(self: &Arc<Self>, state: State, fill: impl FnOnce(&Db) -> Result<()>) -> Result<()> {
        let db = self.begin(Mode::Unchecked)?;
        let session = db.session().ok_or_else(log_missing)?;
        let stores = self.place.stores();
        let schema = &self.schema;
        // Two that make the same log take turns, so the second finds the first one's.
        db.execute(&format!("SELECT 1 FROM pg_advisory_xact_lock(hashtext('peaklog {schema}'))"), [])?;
        let listed = self.listed_in(&db)?;
        self.check_vacant(listed.as_ref())?;

        // An administrator may have made the schema for a role that could not.
        let make = |name: &str| -> Result<String> {
            let is_there = db.number(&format!("SELECT to_regnamespace('\"{name}\"') IS NOT NULL"), [])? == 1;
            Ok(if is_there { String::new() } else { format!("CREATE SCHEMA \"{name}\";") })
        };
        session
            .run_script(make(&self.place.home)? + &format!("CREATE TABLE IF NOT EXISTS {stores} {STORES}"))?;
        let mut script = make(schema)?;
        if listed.is_some() {
            script += &format!("DROP FUNCTION instr, lease_key CASCADE; DROP TABLE {};", tables());
        }
        session.run_script(script + SCHEMA)?;

        let hubs_secret =
            format!("SELECT secret FROM {stores} WHERE name = ? AND state = {}", State::Live as u8);
        let secret = match db.first(&hubs_secret, [&self.place.home], |row| Ok(Hex(row.get(0)?)))? {
            Some(id) => id,
            None => StoreSecret::first_in(&self.secret_dir)?.id(),
        };
        // The count of commits is kept, since folders from the log's earlier time here remember it.
        let sql = format!(
            "INSERT INTO {stores} (name, version, origin, state, secret) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (name) DO UPDATE SET version = ?2, state = ?4, secret = ?5, leaving = NULL"
        );
        db.execute(&sql, params![schema, VERSION, self.place.origin.0, state as u8, secret.0])?;
        fill(&db)?;
        session.commit()
    }

    /// Sets the log's state, and notes the move that the folder has named.
    pub fn set_state(self: &Arc<Self>, mode: Mode, state: State) -> Result<()> {
        let db = self.begin(mode)?;
        let sql = format!("UPDATE {} SET state = ?, leaving = ? WHERE name = ?", self.place.stores());
        db.execute(&sql, params![state as u8, self.place.leaving, self.schema])?;
        db.commit()
    }

    /// Empties the tables of a log that has left by the move which the folder has named. Its row in `stores`
    /// stays and refuses all use. That forgets the move's name, so no folder can copy the empty tables.
    pub fn empty(self: &Arc<Self>) -> Result<()> {
        let db = self.begin(Mode::Unchecked)?;
        let session = db.session().ok_or_else(log_missing)?;
        let stores = self.place.stores();
        let sql = format!("UPDATE {stores} SET leaving = NULL WHERE name = ? AND state = ? AND leaving = ?");
        if db.execute(&sql, params![self.schema, State::Left as u8, self.place.leaving])? == 1 {
            // Every reader starts with `entries`, so locking that first makes no deadlock.
            let lock = "SET LOCAL lock_timeout = '1min'; LOCK TABLE entries";
            session.run_script(format!("{lock}; TRUNCATE {}", tables()))?;
        }
        session.commit()
    }
}

/// The names of a log's tables, as a list in SQL.
fn tables() -> String {
    Definitions::of_schema().tables.iter().map(|table| table.name).collect::<Vec<_>>().join(", ")
}
