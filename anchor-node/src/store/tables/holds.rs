//! Legal holds, and the links between runs along which a hold reaches.

use jiff::Timestamp;
use rusqlite::params;

use crate::{
    Result,
    store::{Db, Row, TreeId, optional_time, time},
};

/// A row of `holds`.
#[derive(Clone, Debug)]
pub(crate) struct HoldRow {
    pub id: u64,
    pub series: Option<String>,
    /// It is erased when the hold is released.
    pub party: Option<String>,
    pub reason: Option<String>,
    pub placed: Timestamp,
    pub released: Option<Timestamp>,
    /// The run and `seq` of the event that records its placing.
    pub event: (TreeId, u64),
}

/// What the runs of one series were opened with.
#[derive(Default)]
pub(crate) struct SeriesLinks {
    /// The parties on whose behalf they were opened.
    pub parties: Vec<String>,
    /// The series of the runs that spawned them, or that they carry on.
    pub earlier: Vec<String>,
}

const COLUMNS: &str = "id, series, party, reason, placed, released, event_run, event_seq";

fn hold(row: &Row) -> Result<HoldRow> {
    Ok(HoldRow {
        id: row.get(0)?,
        series: row.get(1)?,
        party: row.get(2)?,
        reason: row.get(3)?,
        placed: time(row, 4)?,
        released: optional_time(row, 5)?,
        event: (TreeId(row.get(6)?), row.get(7)?),
    })
}

impl Db {
    /// Every hold, released or not, the oldest first.
    pub fn all_holds(&self) -> Result<Vec<HoldRow>> {
        self.all(&format!("SELECT {COLUMNS} FROM holds ORDER BY id"), [], hold)
    }

    /// The holds in force, the oldest first.
    pub fn holds_in_force(&self) -> Result<Vec<HoldRow>> {
        self.all(&format!("SELECT {COLUMNS} FROM holds WHERE released IS NULL ORDER BY id"), [], hold)
    }

    pub fn hold(&self, id: u64) -> Result<Option<HoldRow>> {
        let id = id.min(i64::MAX as u64);
        self.first(&format!("SELECT {COLUMNS} FROM holds WHERE id = ?1"), params![id], hold)
    }

    pub fn next_hold_id(&self) -> Result<u64> {
        Ok(self.number("SELECT id FROM holds ORDER BY id DESC LIMIT 1", [])? + 1)
    }

    /// The *epoch* of the holds: a number from 1 up that rises with each release.
    pub fn holds_epoch(&self) -> Result<u64> {
        Ok(self.number("SELECT count(*) FROM holds WHERE released IS NOT NULL", [])? + 1)
    }

    pub fn add_hold(&self, hold: &HoldRow) -> Result<()> {
        let HoldRow { id, series, party, reason, placed, event: (run, seq), .. } = hold;
        let sql = format!("INSERT INTO holds ({COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, NULL, ?6, ?7)");
        self.execute(&sql, params![*id, *series, *party, *reason, placed.as_microsecond(), run.0, *seq])?;
        Ok(())
    }

    /// Ends a hold, and erases its party's name.
    pub fn release_hold(&self, id: u64, now: Timestamp) -> Result<()> {
        let sql = "UPDATE holds SET released = ?1, party = NULL WHERE id = ?2";
        self.execute(sql, params![now.as_microsecond(), id])?;
        Ok(())
    }

    pub fn series_links(&self, series: &str) -> Result<SeriesLinks> {
        let sql = "SELECT DISTINCT r.on_behalf_of, parent.series, earlier.series FROM runs r
                   LEFT JOIN runs parent ON parent.name = r.parent_run
                   LEFT JOIN runs earlier ON earlier.name = r.continues
                   WHERE r.series = ?1";
        let mut links = SeriesLinks::default();
        self.each(sql, params![series], |row| {
            let party: Option<String> = row.get(0)?;
            let parent: Option<String> = row.get(1)?;
            let continued: Option<String> = row.get(2)?;
            links.parties.extend(party);
            links.earlier.extend(parent.into_iter().chain(continued));
            Ok(())
        })?;
        Ok(links)
    }
}
