//! Placing, listing and releasing holds.
//!
//! The event that records a hold on a party has the name only as a salted commitment. The name itself is in
//! the hold's row. A release destroys both the name and that salt.

use peaklog_prover::{Json, json::Object};
use serde::Serialize;

use super::{
    Coverage, expect_runs,
    record::{PARTY, record},
};
use crate::{
    Error, ErrorKind, Log, Result,
    log::{claimed, keyring::Keyring},
    recorder::{HOLD_KIND, RELEASE_KIND, RunFilter, end_user, find_run},
    store::{Db, HoldRow},
};

/// The most bytes in a reason, and in a party's name.
const MAX_TEXT_BYTES: usize = 1024;

/// What to place a hold on.
#[derive(Clone, Debug)]
pub enum HoldOn {
    /// A run, with its whole series.
    Run(String),
    /// All that was or will be done on behalf of a party.
    Party(String),
}

/// A legal hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hold {
    /// Its number, which is never used again.
    pub id: u64,
    /// For a hold on a run: the first run of that run's series.
    pub run: Option<String>,
    /// For a hold on a party: the name, until the hold is released.
    pub on_behalf_of: Option<String>,
    /// Why it was placed.
    pub reason: Option<String>,
    /// When it was placed.
    pub placed: String,
    /// When it was released.
    pub released: Option<String>,
}

impl From<HoldRow> for Hold {
    fn from(row: HoldRow) -> Self {
        Self {
            id: row.id,
            run: row.series,
            on_behalf_of: row.party,
            reason: row.reason,
            placed: claimed(row.placed),
            released: row.released.map(claimed),
        }
    }
}

/// A hold that was just placed or released.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HoldChange {
    /// The hold as it now is.
    #[serde(flatten)]
    pub hold: Hold,
    /// The run that has the event.
    pub recorded_in: String,
    /// The event's place there.
    pub seq: u64,
}

#[doc(hidden)]
impl Log {
    /// Places a hold, and records that in the day's run.
    pub async fn add_hold(&self, on: HoldOn, reason: Option<String>) -> Result<HoldChange> {
        let keyring = self.keyring.clone();
        self.store.write(move |db| add(db, &keyring, on, reason)).await
    }

    /// Releases a hold, and records that in the day's run. What has fallen due meanwhile goes at the next sweep.
    pub async fn release_hold(&self, id: u64, reason: Option<String>) -> Result<HoldChange> {
        let keyring = self.keyring.clone();
        self.store.write(move |db| release(db, &keyring, id, reason.as_deref())).await
    }

    /// Every hold, released or not, the oldest first.
    pub async fn holds(&self) -> Result<Vec<Hold>> {
        let list = |db: &Db| {
            expect_runs(db)?;
            db.all_holds()
        };
        Ok(self.store.read(list).await?.into_iter().map(Hold::from).collect())
    }

    /// Whether any run was opened for this party, or is a trace whose end user it is.
    pub async fn has_runs_for(&self, party: &str) -> Result<bool> {
        let filter =
            RunFilter { on_behalf_of: Some(party.into()), newest_first: true, ..RunFilter::default() };
        self.store.read(move |db| Ok(!end_user::list_runs(db, &filter, None, 1)?.is_empty())).await
    }
}

fn add(db: &Db, keyring: &Keyring, on: HoldOn, reason: Option<String>) -> Result<HoldChange> {
    expect_runs(db)?;
    let id = db.next_hold_id()?;
    let mut series = None;
    let mut party = None;
    match on {
        HoldOn::Run(name) => series = Some(find_run(db, &name)?.series),
        HoldOn::Party(name) => party = Some(checked_party(name)?),
    }
    let mut body = event_body(id, reason.as_deref(), party.as_deref())?;
    if let Some(series) = &series {
        body.insert("run", series.as_str());
    }
    if let Some(party) = &party {
        let mut private = Object::default();
        private.insert(PARTY, party.as_str());
        body.insert("private", private);
    }
    let place = record(db, keyring, HOLD_KIND, body)?;
    let event = (place.run, place.seq);
    let row = HoldRow { id, series, party, reason, placed: db.now(), released: None, event };
    db.add_hold(&row)?;
    Ok(HoldChange { hold: row.into(), recorded_in: place.run_name, seq: place.seq })
}

fn release(db: &Db, keyring: &Keyring, id: u64, reason: Option<&str>) -> Result<HoldChange> {
    expect_runs(db)?;
    let Some(mut row) = db.hold(id)? else {
        return Err(ErrorKind::NotFound
            .error("no_hold", format!("there is no hold {id}"))
            .hint("peaklog hold list"));
    };
    if let Some(released) = row.released {
        let message = format!("hold {id} was released at {}", claimed(released));
        return Err(ErrorKind::Conflict.error("hold_released", message).hint("peaklog hold list"));
    }
    let place = record(db, keyring, RELEASE_KIND, event_body(id, reason, row.party.as_deref())?)?;
    let now = db.now();
    db.release_hold(id, now)?;
    row.released = Some(now);
    if row.party.take().is_some() {
        let (run, seq) = row.event;
        // The day's run may be under a hold of its own.
        if Coverage::read(db)?.of_run(db, &db.run_by_id(run)?)?.is_none() {
            db.destroy_salts_at(run, seq..seq + 1)?;
        }
        let mut state = db.retention()?;
        state.removals += 1;
        db.save_retention(&state)?;
    }
    Ok(HoldChange { hold: row.into(), recorded_in: place.run_name, seq: place.seq })
}

fn checked_party(name: String) -> Result<String> {
    if name.trim().is_empty() || name.len() > MAX_TEXT_BYTES || name.contains('\0') {
        let message = format!("a party's name is text of 1 to {MAX_TEXT_BYTES} bytes");
        return Err(ErrorKind::Usage.error("bad_party", message));
    }
    Ok(name)
}

/// What the events for placing and for releasing share.
fn event_body(id: u64, reason: Option<&str>, party: Option<&str>) -> Result<Object> {
    let mut body = Object::default();
    body.insert("hold", Json::of(&id)?);
    let Some(reason) = reason else { return Ok(body) };
    if reason.len() > MAX_TEXT_BYTES || reason.contains('\0') {
        return Err(bad_reason(&format!("a reason is text of at most {MAX_TEXT_BYTES} bytes")));
    }
    if party.is_some_and(|party| reason.to_lowercase().contains(&party.to_lowercase())) {
        return Err(bad_reason("the reason stays readable for good, and it names the party"));
    }
    body.insert("reason", reason);
    Ok(body)
}

fn bad_reason(message: &str) -> Error {
    ErrorKind::Usage.error("bad_reason", message).hint("give a case's number instead")
}
