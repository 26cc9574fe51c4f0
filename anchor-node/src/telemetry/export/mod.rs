//! Events for other systems, a page at a time, in the order of storing. No record holds a salt.

mod ocsf;
mod spans;

use std::{ops::ControlFlow, str::FromStr};

use jiff::Timestamp;
use peaklog_prover::{Event, Hash, Json, RunHash};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Client, Error, ErrorKind, Log, Result,
    api::extract::bad_request,
    client::with_query,
    recorder::find_run,
    store::{Db, telemetry::Placed},
};

/// The most events in a page, about the most bytes of them, and the most that it passes over.
const PAGE: usize = 1000;
const PAGE_BYTES: usize = 1 << 20;
const PAGE_SCAN: usize = 50_000;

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

/// An event on its way out.
struct Outgoing {
    origin: Hash,
    leaf: Hash,
    event: Event,
    /// Its canonical JSON.
    text: Box<RawValue>,
    recorded: Timestamp,
}

impl Outgoing {
    /// The route that gives its receipt.
    fn receipt(&self) -> String {
        format!("/v1/runs/{}/events/{}/receipt", self.event.run(), self.event.seq())
    }

    /// When the step began and ended, if its sender said so.
    fn times(&self) -> Option<[Timestamp; 2]> {
        let time = |field| self.event.body().text(field)?.parse::<Timestamp>().ok();
        let (started, ended) = (time("started")?, time("ended")?);
        (Timestamp::UNIX_EPOCH < started && started <= ended && u64::try_from(ended.as_nanosecond()).is_ok())
            .then_some([started, ended])
    }

    /// Whether the step worked, if its event says.
    fn succeeded(&self) -> Option<bool> {
        let body = self.event.body();
        let effect = body.get("decision").and_then(|decision| decision.text("effect"));
        match (body.text("status").or(effect), body.get("exit_code")) {
            _ if self.event.kind() == "policy_denial" || body.get("error").is_some() => Some(false),
            (Some("ok" | "allow"), _) => Some(true),
            (Some("error" | "deny"), _) => Some(false),
            (_, code) => code.map(|code| Json::as_count(code) == Some(0)),
        }
    }

    fn line(&self) -> serde_json::Result<Box<RawValue>> {
        #[derive(Serialize)]
        struct Line<'a> {
            origin: Hash,
            run: &'a str,
            seq: u64,
            leaf: Hash,
            receipt: String,
            event: &'a RawValue,
        }
        let Self { origin, leaf, event, text, .. } = self;
        let (run, seq) = (event.run(), event.seq());
        to_raw_value(&Line { origin: *origin, run, seq, leaf: *leaf, receipt: self.receipt(), event: text })
    }
}

/// An event's `recorded`, without parsing its body. Nothing after the body is nested, so the last match is it.
fn recorded(text: &str) -> Option<Timestamp> {
    text.rsplit_once(",\"recorded\":\"")?.1.split('"').next()?.parse().ok()
}

impl Selection {
    /// A cursor names an event by its place and its leaf, and the selection too. In another log, a log that
    /// was restored, or a wider selection, going on from that place would silently miss events.
    fn cursor_at(&self, place: u64, leaf: Hash) -> String {
        let [from, to] =
            [self.from, self.to].map(|time| time.map(|time| time.to_string()).unwrap_or_default());
        let check = blake3::hash(
            format!("{leaf} {} {from} {to}", self.run.as_deref().unwrap_or_default()).as_bytes(),
        );
        format!("{place}-{}", &check.to_hex()[..16])
    }

    fn start(&self, db: &Db) -> Result<u64> {
        let Some(cursor) = &self.cursor else { return Ok(0) };
        let place = cursor.split_once('-').and_then(|(place, _)| place.parse::<i64>().ok());
        let place =
            place.ok_or_else(|| ErrorKind::Usage.error("bad_cursor", "this is not a cursor"))?.unsigned_abs();
        if db.leaf_placed_at(place)?.is_some_and(|leaf| self.cursor_at(place, leaf) == *cursor) {
            return Ok(place);
        }
        let message = "the cursor is for another run or period, or for an event that this log does not have";
        Err(ErrorKind::Conflict
            .error("bad_cursor", message)
            .hint("select as before, or start again without it"))
    }

    /// The events of the next page, the cursor after them, and whether more may follow.
    fn scan(&self, db: &Db, origin: Hash) -> Result<(Vec<Outgoing>, Option<String>, bool)> {
        let run = self.run.as_deref().map(|run| find_run(db, run)).transpose()?;
        let (mut events, mut bytes, mut scanned, mut last) = (Vec::new(), 0, 0, None);
        let more =
            db.events_after(self.start(db)?, run.map(|run| run.id), |Placed { place, leaf, text }| {
                if events.len() == PAGE || bytes >= PAGE_BYTES || scanned == PAGE_SCAN {
                    return Ok(ControlFlow::Break(()));
                }
                (scanned, last) = (scanned + 1, Some((place, leaf)));
                // Before the filter, so that editing an event's time cannot hide it.
                let recorded = recorded(text).filter(|_| RunHash::STANDARD.leaf_of(text) == leaf);
                let recorded =
                    recorded.ok_or_else(|| Error::damaged("an event does not hash to its leaf"))?;
                if self.from.is_none_or(|from| from <= recorded) && self.to.is_none_or(|to| recorded < to) {
                    bytes += text.len();
                    let event = Event::parse(text).map_err(Error::damaged)?;
                    let text = RawValue::from_string(text.into()).map_err(Error::damaged)?;
                    events.push(Outgoing { origin, leaf, event, text, recorded });
                }
                Ok(ControlFlow::Continue(()))
            })?;
        Ok((
            events,
            last.map(|(place, leaf)| self.cursor_at(place, leaf)).or_else(|| self.cursor.clone()),
            more,
        ))
    }
}

impl Log {
    pub(crate) async fn export_page(&self, selection: Selection) -> Result<Page> {
        let origin = self.origin();
        let page = move |db: &Db| {
            let (events, cursor, more) = selection.scan(db, origin)?;
            let records: serde_json::Result<_> = match selection.format {
                Format::Jsonl => events.iter().map(Outgoing::line).collect(),
                Format::Ocsf => ocsf::activities(db, &events)?.iter().map(to_raw_value).collect(),
                Format::Otlp => spans::request(origin, &events).iter().map(to_raw_value).collect(),
            };
            Ok(Page { records: records.map_err(Error::damaged)?, events: events.len() as u64, cursor, more })
        };
        self.store.read(page).await
    }
}

#[doc(hidden)]
impl Client {
    /// The next page of events for another system.
    pub async fn export_page(&self, selection: &Selection) -> Result<Page> {
        self.get(&with_query("/v1/export", selection)?).await
    }
}
