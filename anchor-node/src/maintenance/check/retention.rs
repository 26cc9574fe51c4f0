//! Checking the holds and the retention period against the events that record them.
//!
//! A hold whose row is lost would let salts be destroyed, and so would a period that has become shorter.

use std::collections::{BTreeMap, BTreeSet};

use peaklog_prover::{Event, Field};

use super::{Remedy, walk::Walk};
use crate::{
    Result,
    log::tokens::LOCAL,
    maintenance::{RetentionPeriod, retention::record::PARTY},
    recorder::{HOLD_KIND, RELEASE_KIND, RETENTION_KIND},
    store::{Db, HoldRow, Mend, TreeId},
};

/// What the events that were walked so far say.
#[derive(Default)]
pub(super) struct Recorded {
    /// The run and `seq` of the event that placed each hold.
    placed: BTreeMap<u64, (TreeId, u64)>,
    released: BTreeSet<u64>,
    /// The id of the latest event that set the period, and that period in seconds.
    period: Option<(i64, Option<u64>)>,
}

impl Recorded {
    /// Takes note of an event, whose row has this `id`.
    pub fn note(&mut self, run: TreeId, id: i64, event: &Event) {
        let number =
            |name: &str| event.body().get(name).and_then(|value| value.canonical().parse::<u64>().ok());
        match event.kind() {
            _ if event.source() != LOCAL => {}
            HOLD_KIND => self.placed.extend(number("hold").map(|hold| (hold, (run, event.seq())))),
            RELEASE_KIND => self.released.extend(number("hold")),
            RETENTION_KIND => self.period = self.period.max(Some((id, number("period_seconds")))),
            _ => {}
        }
    }
}

impl Walk<'_> {
    pub fn holds(&mut self) -> Result<()> {
        let mut placed = std::mem::take(&mut self.retention.placed);
        for row in self.db.all_holds()? {
            let is_sound = placed.remove(&row.id) == Some(row.event)
                && self.retention.released.contains(&row.id) == row.released.is_some()
                && is_on_what_was_recorded(self.db, &row)?;
            if !is_sound {
                self.note("holds", Remedy::Restore, format!("hold {} is not as the log records it", row.id));
            }
        }
        for id in placed.into_keys() {
            self.note("holds", Remedy::Restore, format!("the log records hold {id}, which is missing"));
        }
        Ok(())
    }

    pub fn retention(&mut self) -> Result<()> {
        let state = self.db.retention()?;
        let recorded = self.retention.period.and_then(|(_, seconds)| seconds);
        if state.period.map(|period| RetentionPeriod(period).seconds()) != recorded {
            let message = "the period is not the one that the log records; peaklog retention set mends that";
            self.note("retention", Remedy::Restore, message);
        }
        if self.db.is_queue_damaged(state.queued_to)? {
            self.note("retention_queue", Remedy::Repair, "its rows are not those that the runs give");
            self.mend(Mend::Queue)?;
        }
        Ok(())
    }
}

fn is_on_what_was_recorded(db: &Db, row: &HoldRow) -> Result<bool> {
    let (run, seq) = row.event;
    let stored = db.event(run, seq)?;
    let event = stored.event()?;
    if event.body().text("run") != row.series.as_deref() {
        return Ok(false);
    }
    if row.series.is_some() || row.released.is_some() {
        return Ok(row.party.is_none());
    }
    let Some(party) = &row.party else { return Ok(false) };
    let field = Field::Private(PARTY.into());
    // Damage to the salt is a finding of its own, and says nothing about the name.
    let Some(salt) = stored.salts().ok().flatten().and_then(|salts| salts.get(&field)) else {
        return Ok(true);
    };
    Ok(event.content(&field).is_some_and(|content| content.is_opened_by(&salt, party.as_bytes())))
}
