//! Exports events to other systems, a page at a time, in the order in which they were stored.
//!
//! No exported record holds a salt.

mod ocsf;
mod spans;

use std::{ops::ControlFlow, str::FromStr};

use jiff::Timestamp;
use peaklog_prover::{Event, Hash, RunHash};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Error, ErrorKind, Log, Result,
    error::bad_request,
    recorder::find_run,
    store::{
        Db,
        runs::{BLOCK_EVENTS, PositionedEvent, Run, recorded_in},
    },
};

const MAX_PAGE_EVENTS: usize = 1000;
/// A page ends with the event that takes it past this size.
const MAX_PAGE_BYTES: usize = 1 << 20;
/// The most events that are read for one page, including those that the selection leaves out. It is small,
/// since only at its start does a page pass over the blocks of events that are outside the period.
const MAX_SCANNED_EVENTS: u64 = 4 * BLOCK_EVENTS;

/// The shape of exported records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Each event as it is stored, with its leaf.
    #[default]
    Jsonl,
    /// One OTLP/JSON request a page, with a span for each event.
    Otlp,
    /// Each event as OCSF's API Activity, class 6003.
    Ocsf,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        serde_json::from_value(name.into()).map_err(|_| bad_request("a format is jsonl, otlp or ocsf"))
    }
}

/// Which events to export, and how. Times are the recorder's claims.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Selection {
    /// `jsonl`, which is the default, `otlp` or `ocsf`.
    #[param(value_type = Option<String>)]
    pub format: Format,
    /// Only the events of this run.
    pub run: Option<String>,
    /// Only events recorded at or after this time, in RFC 3339.
    #[param(value_type = Option<String>)]
    pub from: Option<Timestamp>,
    /// Only events recorded before this time.
    #[param(value_type = Option<String>)]
    pub to: Option<Timestamp>,
    /// Go on from here: the `cursor` of an earlier page with the same `run`, `from` and `to`.
    pub cursor: Option<String>,
}

/// Some of the selected events.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Page {
    /// JSON objects, each on one line.
    #[schema(value_type = Vec<Object>)]
    pub records: Vec<Box<RawValue>>,
    /// How many events they hold.
    pub events: u64,
    /// Where to go on from, now or at any later time. There is none until the log has an event.
    pub cursor: Option<String>,
    /// Whether to ask again at once. A page can be empty and not be the last.
    pub more: bool,
}

/// A stored event that has been checked against its leaf and is about to be exported.
struct ExportedEvent {
    origin: Hash,
    leaf: Hash,
    event: Event,
    /// The event's canonical JSON.
    text: Box<RawValue>,
    recorded: Timestamp,
}

/// When a step began and ended, as its sender claims.
#[derive(Clone, Copy)]
struct StepTimes {
    started: Timestamp,
    ended: Timestamp,
}

impl ExportedEvent {
    /// The HTTP route that returns the event's receipt.
    fn receipt_route(&self) -> String {
        format!("/v1/runs/{}/events/{}/receipt", self.event.run(), self.event.seq())
    }

    /// The times in the event's body, if they are in order and OTLP can express them.
    fn times(&self) -> Option<StepTimes> {
        let time = |field| self.event.body().text(field)?.parse::<Timestamp>().ok();
        let started = time("started")?;
        let ended = time("ended")?;
        let is_in_order = Timestamp::UNIX_EPOCH < started && started <= ended;
        let fits_otlp = u64::try_from(ended.as_nanosecond()).is_ok();
        (is_in_order && fits_otlp).then_some(StepTimes { started, ended })
    }

    /// Whether the step worked, if its event says.
    fn succeeded(&self) -> Option<bool> {
        let body = self.event.body();
        if self.event.kind() == "policy_denial" || body.get("error").is_some() {
            return Some(false);
        }
        let effect = body.get("decision").and_then(|decision| decision.text("effect"));
        match body.text("status").or(effect) {
            Some("ok" | "allow") => Some(true),
            Some("error" | "deny") => Some(false),
            _ => body.get("exit_code").map(|code| code.as_count() == Some(0)),
        }
    }

    /// The event as a record of [`Format::Jsonl`].
    fn json_line(&self) -> serde_json::Result<Box<RawValue>> {
        #[derive(Serialize)]
        struct Line<'a> {
            origin: Hash,
            run: &'a str,
            seq: u64,
            leaf: Hash,
            receipt: String,
            event: &'a RawValue,
        }
        to_raw_value(&Line {
            origin: self.origin,
            run: self.event.run(),
            seq: self.event.seq(),
            leaf: self.leaf,
            receipt: self.receipt_route(),
            event: &self.text,
        })
    }
}

/// How many events of `run` are at `position` or before it.
fn count_up_to(db: &Db, run: &Run, position: u64) -> Result<u64> {
    let mut counts = 0..run.count;
    while !counts.is_empty() {
        let middle = counts.start.midpoint(counts.end);
        if db.moment_of(run.id, middle)? <= position {
            counts.start = middle + 1;
        } else {
            counts.end = middle;
        }
    }
    Ok(counts.start)
}

/// The events of one page, before they are given a format.
struct Scanned {
    events: Vec<ExportedEvent>,
    cursor: Option<String>,
    more: bool,
}

impl Selection {
    /// The cursor that stands after the event at `position`.
    ///
    /// It includes a hash of the event's leaf and of this selection. Without that, a cursor from another
    /// log, from before a restore, or from a narrower selection would be accepted and would skip events.
    fn cursor_at(&self, position: u64, leaf: Hash) -> String {
        let time = |time: Option<Timestamp>| time.map(|time| time.to_string()).unwrap_or_default();
        let run = self.run.as_deref().unwrap_or_default();
        let checked = format!("{leaf} {run} {} {}", time(self.from), time(self.to));
        let check = blake3::hash(checked.as_bytes()).to_hex();
        format!("{position}-{}", &check[..16])
    }

    /// The position after which this page starts. It fails if the cursor does not fit this log and selection.
    fn start_position(&self, db: &Db) -> Result<u64> {
        let Some(cursor) = &self.cursor else { return Ok(0) };
        let position = cursor.split_once('-').and_then(|(position, _)| position.parse::<i64>().ok());
        let Some(position) = position.map(i64::unsigned_abs) else {
            return Err(ErrorKind::Usage.error("bad_cursor", "this is not a cursor"));
        };
        let leaf = db.leaf_at_position(position)?;
        if leaf.is_some_and(|leaf| self.cursor_at(position, leaf) == *cursor) {
            return Ok(position);
        }
        let message = "the cursor is for another run or period, or for an event that this log does not have";
        let error = ErrorKind::Conflict.error("bad_cursor", message);
        Err(error.hint("select as before, or start again without it"))
    }

    /// Moves `position` past events that are known to be outside the period. It stays before the last of them,
    /// so that the page reads an event from which to make its cursor.
    fn pass_over(&self, db: &Db, run: Option<&Run>, position: u64) -> Result<u64> {
        let has_period = self.from.is_some() || self.to.is_some();
        if !has_period || run.is_some_and(|run| run.count <= BLOCK_EVENTS) {
            return Ok(position);
        }
        let end = db.end_of_events_outside(position, self.from, self.to)?;
        let before_last = match run {
            None => end.saturating_sub(1),
            Some(run) => {
                count_up_to(db, run, end)?.checked_sub(2).map_or(Ok(0), |seq| db.moment_of(run.id, seq))?
            }
        };
        Ok(position.max(before_last))
    }

    fn includes(&self, recorded: Timestamp) -> bool {
        self.from.is_none_or(|from| from <= recorded) && self.to.is_none_or(|to| recorded < to)
    }

    /// Reads the selected events of the next page.
    fn scan(&self, db: &Db, origin: Hash) -> Result<Scanned> {
        let run = self.run.as_deref().map(|run| find_run(db, run)).transpose()?;
        let mut events = Vec::new();
        let mut bytes = 0;
        let mut scanned = 0;
        let mut last = None;
        let visit = |PositionedEvent { position, leaf, text }: PositionedEvent| {
            if events.len() == MAX_PAGE_EVENTS || bytes >= MAX_PAGE_BYTES || scanned == MAX_SCANNED_EVENTS {
                return Ok(ControlFlow::Break(()));
            }
            scanned += 1;
            last = Some((position, leaf));

            // The hash is checked before the filter, so that editing an event's time cannot hide the event.
            let is_intact = RunHash::STANDARD.leaf_of(text) == leaf;
            let recorded = recorded_in(text).and_then(|time| time.parse::<Timestamp>().ok());
            let Some(recorded) = recorded.filter(|_| is_intact) else {
                return Err(Error::damaged("an event does not hash to its leaf"));
            };
            if self.includes(recorded) {
                bytes += text.len();
                let event = Event::parse(text).map_err(Error::damaged)?;
                let text = RawValue::from_string(text.into()).map_err(Error::damaged)?;
                events.push(ExportedEvent { origin, leaf, event, text, recorded });
            }
            Ok(ControlFlow::Continue(()))
        };
        let start = self.pass_over(db, run.as_ref(), self.start_position(db)?)?;
        let more = db.events_after(start, run.map(|run| run.id), visit)?;
        let cursor = match last {
            Some((position, leaf)) => Some(self.cursor_at(position, leaf)),
            None => self.cursor.clone(),
        };
        Ok(Scanned { events, cursor, more })
    }
}

impl Log {
    /// The next page of the selected events.
    pub(crate) async fn export_page(&self, selection: Selection) -> Result<Page> {
        let origin = self.origin();
        let page = move |db: &Db| {
            let Scanned { events, cursor, more } = selection.scan(db, origin)?;
            let records: serde_json::Result<_> = match selection.format {
                Format::Jsonl => events.iter().map(ExportedEvent::json_line).collect(),
                Format::Ocsf => ocsf::activities(db, &events)?.iter().map(to_raw_value).collect(),
                Format::Otlp => spans::request(origin, &events).iter().map(to_raw_value).collect(),
            };
            Ok(Page { records: records.map_err(Error::damaged)?, events: events.len() as u64, cursor, more })
        };
        self.store.read(page).await
    }
}
