//! Stores the spans or log records of a request. Each goes into the series of runs that its trace id names.

use std::{collections::HashSet, sync::Arc};

use axum::body::Bytes;
use jiff::{SignedDuration, Timestamp};
use peaklog_prover::{Field, Json, RunState, commit};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    nesting::Nesting,
    otlp::{Encoding, Rejected, Signal},
    prepare::{ITEMS_IN_PART, NewMessages, NewSpan, NewTrace, Prepared, conflict, prepare},
};
use crate::{
    Error, ErrorKind, Log, Result, Settings,
    log::{keyring::Keyring, tokens::LOCAL},
    recorder::{Access, Intake, NewStep, Sender, Target, access::TRACE_PREFIX, end_user, writer::RunWriter},
    store::{Db, JobSize, Need, runs::StoredEvent},
    sys::{blocking, party::Requester, permit::WorkPermit},
};

/// The most events that may share the span, the time and the number of their log records.
const MAX_EVENTS_WITH_ONE_TIME: usize = 1000;
/// The most traces in a request that is stored in one commit. Each may need a signed capsule.
const TRACES_IN_ONE_COMMIT: usize = 64;

/// What became of the spans or log records of one request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Imported {
    /// How many were stored.
    pub stored: u64,
    /// How many of the stored ones are log records, and not spans.
    #[serde(default)]
    pub log_records: u64,
    /// How many had been stored before.
    pub repeated: u64,
    /// How many log records hold no GenAI content, and so are not recorded.
    #[serde(default)]
    pub ignored: u64,
    /// Those that were refused.
    pub rejected: Rejected,
    /// The traces of the stored and repeated ones. Each id names a run, and the series that it starts.
    pub traces: Vec<String>,
}

impl Imported {
    fn merge(&mut self, later: Self) {
        self.stored += later.stored;
        self.log_records += later.log_records;
        self.repeated += later.repeated;
        self.rejected.merge(later.rejected);
        self.traces.extend(later.traces);
    }
}

impl NewTrace {
    /// The series that takes the spans. It is named by the trace's id, unless another token has opened a
    /// run of its own under that id. So no token can keep a trace out, or draw it into its own run.
    fn series(&self, db: &Db, sender: &Sender) -> Result<String> {
        let spare = format!("{TRACE_PREFIX}{}", self.id);
        let Some(run) = db.series_end(&self.id)? else { return Ok(self.id.clone()) };
        let access = Access::of_run(db, &run)?;
        let is_usable = access.is_common || access.opener == LOCAL || access.is_opener(db, &sender.name)?;
        Ok(if is_usable && db.run(&spare)?.is_none() { self.id.clone() } else { spare })
    }

    /// What storing its spans will look up.
    fn need(&self) -> Need {
        let retry_keys = self.spans.iter().map(|span| Json::from(span.id.as_str()).canonical()).collect();
        Need::Run { name: self.id.clone(), is_series: true, retry_keys }
    }

    /// Stores what is new. If the trace is then complete, its run gets a time to be sealed at.
    fn write(self, db: &Db, import: &mut Import) -> Result<Imported> {
        let Import { keyring, sender, seal_delay, complete, .. } = import;
        db.look_ahead(|| self.need())?;
        let series = self.series(db, sender)?;
        let latest = match db.series_end(&series)? {
            Some(run) => Some(RunWriter::resume(db, keyring, run)?),
            None => None,
        };
        let is_open = latest.as_ref().is_some_and(|latest| latest.run.state == RunState::Open);
        let mut update = TraceUpdate {
            db,
            trace: &self.id,
            source: &sender.name,
            // The root span ends last, so a trace is complete once that has come. A run that continues a
            // sealed one will get no root span of its own, so it counts as complete from the start.
            is_complete: latest.as_ref().is_some_and(|latest| latest.run.state == RunState::Sealed),
            latest,
            steps: Vec::new(),
            imported: Imported::default(),
        };
        update.add_spans(self.spans)?;
        for messages in self.messages {
            update.add_messages(messages)?;
        }
        // A trace that was stored before and forgotten since must not get its user's name back by a retry.
        if !update.steps.is_empty() {
            for name in &self.end_users {
                update.add_end_user(name)?;
            }
        }

        let TraceUpdate { mut steps, mut imported, is_complete, .. } = update;
        let is_complete = complete.remove(&self.id) || is_complete;
        if is_complete && self.has_more {
            complete.insert(self.id.clone());
        } else if is_complete && (!steps.is_empty() || is_open) {
            steps.push(NewStep::SealAt(db.now().checked_add(*seal_delay).unwrap_or(Timestamp::MAX)));
        }
        if !steps.is_empty() {
            Target::common(series.clone(), sender.clone(), self.opening).write(db, keyring, steps)?;
        }
        if imported.stored + imported.repeated > 0 {
            imported.traces.push(series);
        }
        Ok(imported)
    }
}

/// The steps that one request adds to one trace.
struct TraceUpdate<'a> {
    db: &'a Db,
    trace: &'a str,
    source: &'a str,
    /// The latest run of the trace's series, if it has one.
    latest: Option<RunWriter<'a>>,
    is_complete: bool,
    steps: Vec<NewStep>,
    imported: Imported,
}

impl TraceUpdate<'_> {
    /// The event that the trace has under this id.
    fn stored(&self, id: &str) -> Result<Option<StoredEvent>> {
        self.latest.as_ref().map_or(Ok(None), |latest| latest.event_with_id(&Json::from(id)))
    }

    fn add_spans(&mut self, spans: Vec<NewSpan>) -> Result<()> {
        let mut new = Vec::new();
        for span in spans {
            match self.stored(&span.id)? {
                None => new.push(span),
                Some(stored) if is_same_span(&span, &stored, self.source)? => {
                    // A request of several commits may have failed between its root span and its end.
                    self.is_complete |= span.is_root;
                    self.imported.repeated += 1;
                }
                Some(_) => self.imported.rejected.add(1, || conflict(self.trace, &span.id)),
            }
        }
        let run = self.latest.as_ref().map(|latest| &latest.run);
        let mut nesting = Nesting::load(self.db, run, new.iter().map(|span| &span.outline))?;
        for mut span in new {
            if let Some(first_span) = nesting.add(span.outline) {
                span.event.kind = "span".into();
                span.event.set("same_call_as", first_span.as_str().into())?;
            }
            self.steps.extend(span.earlier_steps);
            self.steps.push(NewStep::Event(span.event));
            self.is_complete |= span.is_root;
            self.imported.stored += 1;
        }
        for (id, spawn) in nesting.spawns() {
            if self.stored(&id)?.is_none() {
                self.steps.push(NewStep::Event(Intake::new(self.source)?.of_kind(spawn.kind, spawn.body)?));
            }
        }
        Ok(())
    }

    /// Log records have no ids of their own, and some SDKs give their times in whole milliseconds. So other
    /// records may have taken the event's id, and then it gets a number after that id.
    fn add_messages(&mut self, messages: NewMessages) -> Result<()> {
        let NewMessages { id: first_id, mut event, lone_message, records } = messages;
        if let (Some(message), Some(latest)) = (&lone_message, &self.latest)
            && message.is_in(self.db, &latest.run, self.source)?
        {
            self.imported.repeated += records;
            return Ok(());
        }
        let mut id = first_id.clone();
        for number in 2..=MAX_EVENTS_WITH_ONE_TIME + 1 {
            let Some(stored) = self.stored(&id)? else {
                self.steps.push(NewStep::Event(event));
                self.imported.stored += records;
                self.imported.log_records += records;
                return Ok(());
            };
            if event.repeats(&stored)? {
                self.imported.repeated += records;
                return Ok(());
            }
            id = format!("{first_id}/{number}");
            let new_id = Json::from(id.as_str());
            event.retry_key = Some(new_id.canonical().into());
            event.set("id", new_id)?;
        }
        let reason = || format!("the trace {} has too many log records with one span and time", self.trace);
        self.imported.rejected.add(records, reason);
        Ok(())
    }

    fn add_end_user(&mut self, name: &str) -> Result<()> {
        if let Some(latest) = &self.latest
            && end_user::was_named_lately(self.db, &latest.run, name)?
        {
            return Ok(());
        }
        self.steps.push(NewStep::Event(end_user::event(self.source, name)?));
        Ok(())
    }
}

/// Whether `span` is the stored one, sent again by the same token.
///
/// The documents are compared, and not the events, since what is read out of a span changes between
/// releases. Once the salts are forgotten, only the span's place and times can be compared.
fn is_same_span(span: &NewSpan, stored: &StoredEvent, source: &str) -> Result<bool> {
    let earlier = stored.event()?;
    let field = Field::Private("span".into());
    let Some(content) = earlier.content(&field).filter(|_| earlier.source() == source) else {
        return Ok(false);
    };
    if let Some(salt) = stored.salts()?.and_then(|salts| salts.get(&field)) {
        return Ok(commit(&salt, &span.digest) == content.commitment);
    }
    let new = span.event.unplaced()?;
    Ok(["parent_span", "started", "ended"]
        .iter()
        .all(|name| new.body().get(name) == earlier.body().get(name)))
}

/// Whether an error concerns one trace alone, so that the other traces of the request can still be stored.
fn rejects_only_its_trace(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::Conflict | ErrorKind::TooLarge | ErrorKind::Forbidden)
}

/// A request that is being stored.
struct Import {
    keyring: Arc<Keyring>,
    sender: Sender,
    seal_delay: SignedDuration,
    imported: Imported,
    /// The same as `imported.traces`, for looking up.
    listed: HashSet<String>,
    /// The traces that are complete, but whose last part is still to be stored.
    complete: HashSet<String>,
    _permit: WorkPermit,
}

impl Import {
    fn store(db: &Db, import: &mut Self, trace: NewTrace) -> Result<()> {
        let id = trace.id.clone();
        let items = trace.item_count();
        match db.attempt(|| trace.write(db, import))? {
            Ok(mut written) => {
                written.traces.retain(|series| import.listed.insert(series.clone()));
                import.imported.merge(written);
            }
            Err(error) if rejects_only_its_trace(&error) => {
                import.imported.rejected.add(items, || format!("the trace {id}: {error}"));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

impl Log {
    /// Records the spans or log records of an OTLP request. Nothing is stored until all of it has been read.
    ///
    /// A small request is one commit. A large one would keep every other writer waiting for seconds, so it takes
    /// several. If the store fails between them, sending the request again stores the rest and nothing twice.
    pub(crate) async fn import(
        &self,
        sender: Sender,
        request: Bytes,
        encoding: Encoding,
        signal: Signal,
    ) -> Result<Imported> {
        let permit = WorkPermit::acquire(request.len()).await;
        let log = self.clone();
        let (traces, import) = blocking(move || {
            let Prepared { traces, settled } = prepare(&sender.name, &request, encoding, signal)?;
            let import = Import {
                keyring: log.keyring.clone(),
                sender,
                seal_delay: log.seal_trace_after()?,
                imported: settled,
                listed: HashSet::new(),
                complete: HashSet::new(),
                _permit: permit,
            };
            Ok((traces, import))
        })
        .await?;

        let items: u64 = traces.iter().map(NewTrace::item_count).sum();
        let is_small = traces.len() <= TRACES_IN_ONE_COMMIT && items <= ITEMS_IN_PART as u64;
        let size = if is_small { JobSize::Small } else { JobSize::Bulk };
        let store = self.store.clone();
        let write =
            async move { Ok(store.write_in_slices(size, traces, import, Import::store).await?.imported) };
        if is_small {
            return write.await;
        }
        // A task of its own stores all of the request, even if its sender hangs up.
        let cut_short =
            |_| ErrorKind::Unavailable.error("internal", "the import was cut short inside the node");
        tokio::spawn(Requester::current().scope(write)).await.map_err(cut_short)?
    }

    /// How long after its root span a trace's run is sealed.
    fn seal_trace_after(&self) -> Result<SignedDuration> {
        // Settings that cannot be read are not the sender's fault, so the sender is told to try again.
        let unreadable = |error: Error| ErrorKind::Unavailable.error("bad_settings", error.message);
        Ok(Settings::load(self.dir()).map_err(unreadable)?.runs.seal_trace_after)
    }
}
