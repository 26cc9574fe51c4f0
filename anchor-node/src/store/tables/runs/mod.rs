//! Runs and their capsules. Their events, their reads and the index of events have a file each.

mod event_index;
mod event_times;
mod events;
mod filter;
mod in_order;
mod listed_reads;
mod open;
mod reads;

pub(crate) use event_index::Role;
pub(crate) use event_times::{BLOCK_EVENTS, recorded_in};
pub(in crate::store) use events::stored_event_of;
pub(crate) use events::{KeyedEvent, StoredEvent, salts_checksum};
pub use filter::RunFilter;
pub(crate) use in_order::PositionedEvent;
use jiff::Timestamp;
use peaklog_prover::{Hash, Hex, Json, RunState};
pub(crate) use reads::{NewRead, ReadKey, StoredRead};
pub use reads::{Read, RepositoryId};
use rusqlite::params;

use super::checksums::{checksum, number};
use crate::{
    Error, Result,
    store::{Db, Params, Row, TreeId, cache::Number, hash, optional_time, time},
};

/// A row of `runs`.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    /// Also the id of its tree.
    pub id: TreeId,
    pub name: String,
    /// The name of the first run of its series, which may be this one.
    pub series: String,
    pub state: RunState,
    /// How many events it has.
    pub count: u64,
    /// The leaf of its last event.
    pub head: Hash,
    /// How many of its events a capsule covers.
    pub covered: u64,
    /// The leaf of its last `read_manifest` event.
    pub manifest: Option<Hash>,
    /// The ways in which its reads are observed.
    pub coverage: Vec<String>,
    /// Whether a manifest is due, for reads or coverage that none lists yet.
    pub unlisted: bool,
    pub opened: Timestamp,
    /// When it was last written to.
    pub touched: Timestamp,
    /// Since when it has held something that no capsule covers.
    pub waiting_since: Option<Timestamp>,
    /// When it is to be sealed, if a time is set.
    pub seal_at: Option<Timestamp>,
    /// Why it ended.
    pub reason: Option<String>,
    pub opener: Opener,
    /// The bits in which the row's checksum was wrong. They are saved again, so that `check` still finds the
    /// damage while the run goes on.
    checksum_error: i32,
}

/// The fields of a run's `run_open` event by which runs are looked up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Opener {
    pub principal: Option<String>,
    pub on_behalf_of: Option<String>,
    pub parent_run: Option<String>,
    pub continues: Option<String>,
}

impl Opener {
    /// Reads the body of a `run_open` event.
    pub fn of(body: &Json) -> Self {
        let field = |name| body.text(name).map(String::from);
        Self {
            principal: field("principal"),
            on_behalf_of: field("on_behalf_of"),
            parent_run: field("parent_run"),
            continues: field("continues"),
        }
    }
}

fn micros(time: Option<Timestamp>) -> Option<i64> {
    time.map(Timestamp::as_microsecond)
}

pub(in crate::store) fn run_of(row: &Row) -> Result<Run> {
    let guarded: Result<Vec<_>, _> = (8..=13).map(|column: usize| row.get_ref(column)).collect();
    let stored_checksum: Option<i32> = row.get(19).ok();
    Ok(Run {
        id: TreeId(row.get(0)?),
        name: row.get(1)?,
        series: row.get(2)?,
        state: row.get::<_, String>(3)?.parse().map_err(Error::damaged)?,
        count: row.get(4)?,
        head: hash(row, 5)?,
        covered: row.get(6)?,
        manifest: row.get::<_, Option<_>>(7)?.map(Hex),
        coverage: serde_json::from_str(&row.get::<_, String>(8)?).map_err(Error::damaged)?,
        unlisted: row.get(9)?,
        opened: time(row, 10)?,
        touched: time(row, 11)?,
        waiting_since: optional_time(row, 12)?,
        seal_at: optional_time(row, 13)?,
        reason: row.get(14)?,
        opener: Opener {
            principal: row.get(15)?,
            on_behalf_of: row.get(16)?,
            parent_run: row.get(17)?,
            continues: row.get(18)?,
        },
        checksum_error: checksum(&guarded?) ^ stored_checksum.unwrap_or_default(),
    })
}

impl Db {
    /// Adds an open run with no event yet, whose chain starts from `origin`.
    pub fn add_run(
        &self,
        name: &str,
        series: &str,
        origin: Hash,
        opener: &Opener,
        now: Timestamp,
    ) -> Result<Run> {
        let Opener { principal, on_behalf_of, parent_run, continues } = opener;
        let id = self.next_ids(Number::LastRun, "SELECT id FROM runs ORDER BY id DESC LIMIT 1", 1)?;
        let now = now.as_microsecond();
        let sum = checksum(&["[]".into(), number(0), number(now), number(now), number(None), number(None)]);
        self.insert(
            "INSERT INTO runs VALUES (?1, ?2, ?3, 'open', 0, ?4, 0, NULL, '[]', 0, ?5, ?5, NULL, NULL, NULL, ?6, ?7, ?8, ?9, ?10)",
            params![id, name, series, origin.0, now, principal, on_behalf_of, parent_run, continues, sum],
        )?;
        let id = TreeId(id);
        self.with_cache(|cache| {
            cache.runs.remove(name);
            cache.series.remove(series);
            cache.new_runs.insert(id);
        });
        self.run_by_id(id)
    }

    /// Stores all of `run` that can change.
    pub fn save_run(&self, run: &Run) -> Result<()> {
        self.expect_recording()?;
        let coverage = serde_json::to_string(&run.coverage).map_err(Error::damaged)?;
        let manifest = run.manifest.map(|leaf| leaf.0);
        let touched = run.touched.as_microsecond();
        let waiting_since = micros(run.waiting_since);
        let seal_at = micros(run.seal_at);
        let sql = "UPDATE runs SET count = ?2, head = ?3, covered = ?4, manifest = ?5, coverage = ?6, unlisted = ?7,
                                   touched = ?8, waiting_since = ?9, seal_at = ?10, checksum = ?11 WHERE id = ?1";
        let Run { id, count, head, covered, unlisted, .. } = run;
        let sum = run.checksum_error
            ^ checksum(&[
                coverage.as_str().into(),
                number(i64::from(*unlisted)),
                number(run.opened.as_microsecond()),
                number(touched),
                number(waiting_since),
                number(seal_at),
            ]);
        let values = params![
            id.0,
            count,
            head.0,
            covered,
            manifest,
            coverage,
            unlisted,
            touched,
            waiting_since,
            seal_at,
            sum
        ];
        self.replace(sql, 1, values)?;
        // This is a statement of its own, since setting `state` rewrites an index even if it is unchanged.
        if run.state != RunState::Open {
            let sql = "UPDATE runs SET state = ?2, reason = ?3 WHERE id = ?1";
            self.replace(sql, 1, params![id.0, run.state.to_string(), run.reason])?;
        }
        self.with_cache(|cache| cache.runs.insert(run.name.clone(), Some(run.clone())));
        Ok(())
    }

    fn runs_where(&self, condition: &str, params: impl Params) -> Result<Vec<Run>> {
        self.all(&format!("SELECT * FROM runs WHERE {condition}"), params, run_of)
    }

    pub fn run(&self, name: &str) -> Result<Option<Run>> {
        self.cached(
            |cache| &mut cache.runs,
            name,
            || self.first("SELECT * FROM runs WHERE name = ?", [name], run_of),
        )
    }

    /// The run that a row of another table names.
    pub fn run_by_id(&self, id: TreeId) -> Result<Run> {
        self.runs_where("id = ?", [id.0])?.pop().ok_or_else(|| Error::damaged("a run is missing"))
    }

    /// The latest run of a series.
    pub fn series_end(&self, series: &str) -> Result<Option<Run>> {
        match self.with_cache(|cache| cache.series.get(series).cloned()).flatten() {
            Some(Some(latest)) => self.run(&latest),
            Some(None) => Ok(None),
            None => self.first("SELECT * FROM runs WHERE series = ? ORDER BY id DESC", [series], run_of),
        }
    }

    /// The runs that name `parent` as their `parent_run`.
    pub fn runs_spawned_by(&self, parent: &str) -> Result<Vec<Run>> {
        self.runs_where(
            "parent_run = ?1 /*postgres AND sha256(parent_run) = sha256(?1)*/ ORDER BY id",
            [parent],
        )
    }

    /// The runs that name `earlier` in `continues`.
    pub fn runs_continuing(&self, earlier: &str) -> Result<Vec<Run>> {
        self.runs_where(
            "continues = ?1 /*postgres AND sha256(continues) = sha256(?1)*/ ORDER BY id",
            [earlier],
        )
    }

    /// Open runs after `after` whose time to be sealed has come, or that have none and were last touched
    /// before `idle`.
    pub fn runs_due(
        &self,
        now: Timestamp,
        idle: Option<Timestamp>,
        after: Option<TreeId>,
        limit: u64,
    ) -> Result<Vec<Run>> {
        let condition = "state = 'open' AND (seal_at <= ? OR (seal_at IS NULL AND touched < ?))
                         AND id > ? ORDER BY id LIMIT ?";
        self.runs_where(
            condition,
            params![now.as_microsecond(), micros(idle), after.map_or(0, |id| id.0), limit],
        )
    }

    /// Of the open runs: the earliest time to be sealed, and the earliest touch of one that has no such time.
    pub fn earliest_run_times(&self) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
        let sql = "SELECT min(seal_at), min(CASE WHEN seal_at IS NULL THEN touched END)
                   FROM runs WHERE state = 'open'";
        let times = self.first(sql, [], |row| Ok((optional_time(row, 0)?, optional_time(row, 1)?)))?;
        Ok(times.unwrap_or_default())
    }

    /// Open runs after `after` that hold something which no capsule covers.
    pub fn runs_grown(&self, after: Option<TreeId>, limit: u64) -> Result<Vec<Run>> {
        let condition = "state = 'open' AND waiting_since IS NOT NULL AND id > ? ORDER BY id LIMIT ?";
        self.runs_where(condition, params![after.map_or(0, |id| id.0), limit])
    }

    /// How many events no capsule covers, a manifest that is due included, and since when.
    pub fn events_waiting(&self) -> Result<(u64, Option<Timestamp>)> {
        let sql = "SELECT CAST(coalesce(sum(count - covered + unlisted), 0) AS BIGINT), min(waiting_since)
                   FROM runs WHERE state = 'open'";
        Ok(self.first(sql, [], |row| Ok((row.get(0)?, optional_time(row, 1)?)))?.unwrap_or_default())
    }

    pub fn add_capsule(&self, run: TreeId, count: u64, position: u64) -> Result<()> {
        self.insert("INSERT INTO capsules VALUES (?, ?, ?)", params![run.0, count, position])
    }

    /// The position in the log of the run's latest capsule.
    pub fn last_capsule(&self, run: TreeId) -> Result<Option<u64>> {
        let sql = "SELECT position FROM capsules WHERE run = ? ORDER BY count DESC, position DESC";
        self.first(sql, [run.0], |row| Ok(row.get(0)?))
    }

    /// The position in the log of the latest capsule that does not cover event `seq` yet.
    pub fn capsule_short_of(&self, run: TreeId, seq: u64) -> Result<Option<u64>> {
        let sql =
            "SELECT position FROM capsules WHERE run = ? AND count <= ? ORDER BY count DESC, position DESC";
        self.first(sql, params![run.0, seq], |row| Ok(row.get(0)?))
    }

    /// The position in the log of the earliest capsule that covers event `seq`.
    pub fn capsule_covering(&self, run: TreeId, seq: u64) -> Result<Option<u64>> {
        let sql = "SELECT position FROM capsules WHERE run = ? AND count > ? ORDER BY count, position";
        self.first(sql, params![run.0, seq], |row| Ok(row.get(0)?))
    }
}
