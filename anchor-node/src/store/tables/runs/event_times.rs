//! When events were recorded, by *blocks*, so that an export of a period need not read the whole log.
//!
//! A block is the 512 events up to one whose id is a multiple of that. Its row, with their least and greatest
//! time, is written with its last event, so the other 511 pay nothing. Since each block has both bounds, a clock
//! that is set back or forward hides no event. A block that has no row, or a damaged one, is never passed over.

use std::ops::ControlFlow;

use jiff::Timestamp;
use rusqlite::params;

use crate::{Result, store::Db};

/// How many events a block has. The schema has this number too.
pub(crate) const BLOCK_EVENTS: u64 = 512;
/// An event has its time within this many bytes of its end: only the names of its run and its sender follow.
const END_BYTES: usize = 512;

/// Finds an event's `recorded` time in its canonical JSON, without the cost of parsing its body.
///
/// The body may have a member of the same name, but nothing after the body is nested. So the last match is
/// the event's own.
pub(crate) fn recorded_in(text: &str) -> Option<&str> {
    let (_, rest) = text.rsplit_once(",\"recorded\":\"")?;
    rest.split('"').next()
}

impl Db {
    /// Writes the row of the block that the new event `id` completes, if it completes one.
    pub(super) fn note_event_times(&self, id: i64) -> Result<()> {
        if !id.unsigned_abs().is_multiple_of(BLOCK_EVENTS) {
            return Ok(());
        }
        let (earliest, latest) = self.times_of_block(id)?;
        let sql = "INSERT INTO event_times VALUES (?, ?, ?, ?) ON CONFLICT (last_event)
                   DO UPDATE SET earliest = excluded.earliest, latest = excluded.latest, copy = excluded.copy";
        self.replace(sql, 1, params![id, earliest, latest, format!("{earliest}{latest}")])
    }

    /// The ids of the events that complete a block.
    pub(in crate::store) fn block_ends(&self) -> Result<Vec<i64>> {
        self.all("SELECT id FROM events WHERE id % ? = 0", [BLOCK_EVENTS], |row| Ok(row.get(0)?))
    }

    /// The least and the greatest time in a block, from its events. Times have a fixed width, so they sort as
    /// text. One that is missing counts as empty.
    pub(in crate::store) fn times_of_block(&self, last_event: i64) -> Result<(String, String)> {
        // The time is near an event's end, so PostgreSQL sends no more than that.
        let sql = "SELECT /*postgres substr(*/ event /*postgres , length(event) - 512)*/
                   FROM events WHERE id > ? AND id <= ?";
        let ids = [last_event.saturating_sub_unsigned(BLOCK_EVENTS), last_event];
        let times = self.all(sql, ids, |row| {
            let bytes = row.get_ref(0)?.as_bytes().unwrap_or_default();
            let end = &bytes[bytes.len().saturating_sub(END_BYTES)..];
            let (end, _) = encoding_rs::UTF_8.decode_without_bom_handling(end);
            Ok(recorded_in(&end).unwrap_or_default().to_owned())
        })?;
        let earliest = times.iter().min().cloned().unwrap_or_default();
        Ok((earliest, times.into_iter().max().unwrap_or_default()))
    }

    /// The position up to which all events after `position` were recorded before `from`, or at `to` or later, as
    /// far as whole blocks show.
    pub fn end_of_events_outside(
        &self,
        position: u64,
        from: Option<Timestamp>,
        to: Option<Timestamp>,
    ) -> Result<u64> {
        let sql = "SELECT last_event, earliest, latest FROM event_times
                   WHERE last_event > ? AND copy = earliest || latest ORDER BY last_event";
        let mut end = position;
        self.each_until(sql, [position], |row| {
            let last_event: u64 = row.get(0)?;
            let time = |column| row.text(column)?.parse::<Timestamp>().ok();
            let is_outside = time(1).zip(time(2)).is_some_and(|(earliest, latest)| {
                from.is_some_and(|from| latest < from) || to.is_some_and(|to| to <= earliest)
            });
            if !is_outside || last_event > end + BLOCK_EVENTS {
                return Ok(ControlFlow::Break(()));
            }
            end = last_event;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(end)
    }
}
