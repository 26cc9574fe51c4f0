//! The retention period, and the queue of the runs that retention has not finished with.
//!
//! Recording never touches the queue. Retention feeds it, from the runs whose ids are above `queued_to`.
//!
//! ```text
//! runs ─► open ─► waiting ─► its salts are destroyed, and its row is deleted
//!                  │   ▲
//!       some are held  └─ a hold is released
//!                  ▼   │
//!                  held
//! ```

use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use crate::{
    Result,
    store::{Db, Row, TreeId, time},
};

/// How many rows one statement adds to the queue or changes in it.
const ROWS_AT_ONCE: u64 = 1000;

/// Whether the run `r` has a salt.
const HAS_SALTS: &str = "EXISTS (SELECT 1 FROM events e JOIN salts s ON s.event = e.id
                         WHERE e.run = r.id AND s.salts IS NOT NULL)";
/// The runs `r` that have ended since they were queued.
const NEWLY_ENDED: &str = "retention_queue q CROSS JOIN runs r ON r.id = q.run
                           WHERE q.ended IS NULL AND q.next_seq IS NOT NULL AND r.state <> 'open'";

/// The one row of `retention`. Without a row, retention is off.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RetentionRow {
    /// How long after a run's end its salts are destroyed.
    pub period: Option<SignedDuration>,
    pub is_paused: bool,
    /// The id of the last run that was put into the queue.
    pub queued_to: i64,
    /// How many writes have destroyed something.
    pub removals: u64,
    /// How many of those have left no stale copy in the store's files.
    pub wiped: u64,
    /// The earliest time for the next wipe.
    pub wipe_at: Timestamp,
}

/// A run in the queue that has ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct QueuedRun {
    pub run: TreeId,
    pub ended: Timestamp,
    /// The first event that has not been dealt with.
    pub next_seq: u64,
    /// The epoch of the holds in which one of its salts was first kept, or 0.
    pub kept_in: u64,
}

fn queued_run(row: &Row) -> Result<QueuedRun> {
    Ok(QueuedRun {
        run: TreeId(row.get(0)?),
        ended: time(row, 1)?,
        next_seq: row.get(2)?,
        kept_in: row.get(3)?,
    })
}

impl Db {
    pub fn retention(&self) -> Result<RetentionRow> {
        let sql = "SELECT period, paused, queued_to, removals, wiped, wipe_at FROM retention";
        let found = self.first(sql, [], |row| {
            let period: Option<i64> = row.get(0)?;
            let paused: i64 = row.get(1)?;
            Ok(RetentionRow {
                period: period.map(SignedDuration::from_micros),
                is_paused: paused != 0,
                queued_to: row.get(2)?,
                removals: row.get(3)?,
                wiped: row.get(4)?,
                wipe_at: time(row, 5)?,
            })
        })?;
        Ok(found.unwrap_or_default())
    }

    pub fn save_retention(&self, row: &RetentionRow) -> Result<()> {
        let sql = "INSERT INTO retention VALUES (0, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE
                   SET period = ?1, paused = ?2, queued_to = ?3, removals = ?4, wiped = ?5, wipe_at = ?6";
        let period = row.period.map(|period| period.as_micros() as i64);
        let paused = i64::from(row.is_paused);
        let wipe_at = row.wipe_at.as_microsecond();
        self.execute(sql, params![period, paused, row.queued_to, row.removals, row.wiped, wipe_at])?;
        Ok(())
    }

    /// Stops retention until it is set again. A backup needs this, since it lacks every later hold.
    pub fn pause_retention(&self) -> Result<()> {
        self.execute("UPDATE retention SET paused = 1 WHERE period IS NOT NULL", [])?;
        Ok(())
    }

    /// Whether [`Db::update_queue`] has anything to do.
    pub fn is_queue_behind(&self, queued_to: i64, epoch: u64) -> Result<bool> {
        let sql = format!(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM runs WHERE id > ?1) OR EXISTS (SELECT 1 FROM {NEWLY_ENDED})
             OR EXISTS (SELECT 1 FROM retention_queue WHERE next_seq IS NULL AND kept_in < ?2)"
        );
        Ok(self.first(&sql, params![queued_to, epoch], |_| Ok(()))?.is_some())
    }

    /// Queues some new runs, notes the end of some that were open, and makes some wait again that were held
    /// before `epoch`. Returns the id of the last run that is now queued.
    pub fn update_queue(&self, queued_to: i64, epoch: u64) -> Result<i64> {
        let sql = "SELECT max(id) FROM (SELECT id FROM runs WHERE id > ?1 ORDER BY id LIMIT ?2) AS batch";
        let last: Option<i64> =
            self.first(sql, params![queued_to, ROWS_AT_ONCE], |row| Ok(row.get(0)?))?.flatten();
        let last = last.unwrap_or(queued_to);
        let add = "INSERT INTO retention_queue
                   SELECT id, CASE WHEN state <> 'open' THEN touched END, 0, 0 FROM runs WHERE id > ?1 AND id <= ?2
                   ON CONFLICT (run) DO NOTHING";
        self.execute(add, params![queued_to, last])?;
        let note_ends = format!(
            "UPDATE retention_queue SET ended = (SELECT touched FROM runs WHERE id = retention_queue.run)
             WHERE run IN (SELECT q.run FROM {NEWLY_ENDED} LIMIT ?1)"
        );
        self.execute(&note_ends, params![ROWS_AT_ONCE])?;
        let requeue = "UPDATE retention_queue SET next_seq = 0, kept_in = 0 WHERE run IN
                       (SELECT run FROM retention_queue WHERE next_seq IS NULL AND kept_in < ?1 LIMIT ?2)";
        self.execute(requeue, params![epoch, ROWS_AT_ONCE])?;
        Ok(last)
    }

    /// The waiting runs that ended first.
    pub fn waiting_runs(&self, limit: u64) -> Result<Vec<QueuedRun>> {
        let sql = "SELECT run, ended, next_seq, kept_in FROM retention_queue
                   WHERE next_seq IS NOT NULL AND ended IS NOT NULL ORDER BY ended, run LIMIT ?1";
        self.all(sql, params![limit], queued_run)
    }

    /// As [`Db::waiting_runs`] would be if the queue were up to date, each with whether it has a salt.
    pub fn runs_to_fall_due(&self, queued_to: i64, epoch: u64, limit: u64) -> Result<Vec<(TreeId, bool)>> {
        let sql = format!(
            "SELECT r.id, CASE WHEN {HAS_SALTS} THEN 1 ELSE 0 END FROM (
                 SELECT * FROM (SELECT run AS id, ended FROM retention_queue
                                WHERE next_seq IS NOT NULL AND ended IS NOT NULL ORDER BY ended, run LIMIT ?3) AS waiting
                 UNION ALL SELECT run, ended FROM retention_queue WHERE next_seq IS NULL AND kept_in < ?2
                 UNION ALL SELECT r.id, r.touched FROM {NEWLY_ENDED}
                 UNION ALL SELECT id, touched FROM runs WHERE id > ?1 AND state <> 'open'
                 ORDER BY 2, 1 LIMIT ?3
             ) AS r ORDER BY r.ended, r.id"
        );
        self.all(&sql, params![queued_to, epoch, limit], |row| {
            let has_salts: u64 = row.get(1)?;
            Ok((TreeId(row.get(0)?), has_salts != 0))
        })
    }

    /// How many runs ended no later than `cutoff` and have a salt. It reads every run.
    pub fn salted_runs_ended_by(&self, cutoff: Timestamp) -> Result<u64> {
        let sql =
            format!("SELECT count(*) FROM runs r WHERE state <> 'open' AND touched <= ?1 AND {HAS_SALTS}");
        self.number(&sql, params![cutoff.as_microsecond()])
    }

    /// How many runs have fallen due and are kept, whole or in part.
    pub fn kept_runs(&self, epoch: u64) -> Result<u64> {
        self.number(
            "SELECT count(*) FROM retention_queue WHERE next_seq IS NULL AND kept_in >= ?1",
            params![epoch],
        )
    }

    /// Stores how far a run has been dealt with. Without `next_seq`, only held salts are left.
    pub fn save_queued_run(&self, run: TreeId, next_seq: Option<u64>, kept_in: u64) -> Result<()> {
        let sql = "UPDATE retention_queue SET next_seq = ?1, kept_in = ?2 WHERE run = ?3";
        self.execute(sql, params![next_seq, kept_in, run.0])?;
        Ok(())
    }

    pub fn dequeue_run(&self, run: TreeId) -> Result<()> {
        self.execute("DELETE FROM retention_queue WHERE run = ?1", params![run.0])?;
        Ok(())
    }

    /// Whether the queue has lost a run that may still have salts, or has a row that its run does not bear out.
    pub fn is_queue_damaged(&self, queued_to: i64) -> Result<bool> {
        let sql = format!(
            "SELECT 1 WHERE ?1 > (SELECT coalesce(max(id), 0) FROM runs)
             OR EXISTS (SELECT 1 FROM runs r WHERE id <= ?1 AND (state = 'open' OR {HAS_SALTS})
                        AND NOT EXISTS (SELECT 1 FROM retention_queue q WHERE q.run = r.id))
             OR EXISTS (SELECT 1 FROM retention_queue q LEFT JOIN runs r ON r.id = q.run WHERE r.id IS NULL
                        OR (q.ended IS NOT NULL AND (r.state = 'open' OR q.ended <> r.touched)))"
        );
        Ok(self.first(&sql, params![queued_to], |_| Ok(()))?.is_some())
    }

    /// Empties the queue, which retention then fills again from the first run on.
    pub fn reset_queue(&self) -> Result<()> {
        self.execute("DELETE FROM retention_queue", [])?;
        self.execute("UPDATE retention SET queued_to = 0", [])?;
        Ok(())
    }
}
