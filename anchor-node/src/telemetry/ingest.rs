//! Recording a request's spans, each in the series that is named by its trace.

use std::collections::{HashMap, hash_map::Entry};

use axum::body::Bytes;
use jiff::Timestamp;
use peaklog_prover::{RunState, json::Object};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    conventions::{event_of, name},
    documents::{MAX_DOCUMENTS, reads_of},
    otlp::{Encoding, Rejected, each_span},
};
use crate::{
    ErrorKind, Log, Result,
    log::{keyring::Keyring, tokens::LOCAL},
    recorder::{
        Access, Intake, NewEvent, NewStep, Reads, Sender, Target, access::TRACE_PREFIX, url::without_secrets,
        writer::RunWriter,
    },
    store::{Db, blocking},
    turn::Turn,
};

/// The coverage of these reads: what the spans report, and no more.
const COVERAGE: &str = "retrieval_spans";

/// What became of the spans of one request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Imported {
    /// How many were stored.
    pub stored: u64,
    /// How many had been stored before.
    pub repeated: u64,
    /// The rest.
    pub rejected: Rejected,
    /// The traces of the stored and repeated ones. Each id names a run, and the series that it starts.
    pub traces: Vec<String>,
}

struct NewTrace {
    id: String,
    opening: NewEvent,
    spans: Vec<NewSpan>,
}

struct NewSpan {
    id: String,
    event: NewEvent,
    reads: Option<NewStep>,
    is_root: bool,
}

/// Does all that needs no store. The traces are in the order of their first spans.
fn prepare(source: &str, request: &[u8], encoding: Encoding) -> Result<(Vec<NewTrace>, Imported)> {
    let (mut intake, mut room) = (Intake::new(source)?, MAX_DOCUMENTS);
    let (mut traces, mut imported) = (Vec::new(), Imported::default());
    let (mut places, mut seen) = (HashMap::new(), HashMap::new());
    let unreadable = each_span(request, encoding, |span| {
        let place = match places.entry(span.trace.clone()) {
            Entry::Occupied(place) => *place.get(),
            Entry::Vacant(place) => {
                let mut opening = Object::default();
                opening.insert("trace", span.trace.as_str());
                if let Some(service) = span.service.and_then(name) {
                    opening.insert("principal", &*without_secrets(service));
                }
                let opening = intake.of_kind("run_open", opening)?;
                traces.push(NewTrace { id: span.trace.clone(), opening, spans: Vec::new() });
                *place.insert(traces.len() - 1)
            }
        };
        let digest = blake3::hash(span.document.as_bytes());
        match seen.entry((place, span.id.clone())) {
            Entry::Occupied(first) if *first.get() == digest => imported.repeated += 1,
            Entry::Occupied(_) => imported.rejected.note(1, || conflict(&span.trace, &span.id)),
            Entry::Vacant(first) => {
                first.insert(digest);
                let ((kind, body), reads) = (event_of(&span), reads_of(&span, &mut room)?);
                let reads = (!reads.is_empty()).then(|| Reads { coverage: vec![COVERAGE.into()], reads });
                let reads = reads.map(|reads| NewStep::reads(source, reads)).transpose()?;
                let event = intake.of_kind(kind, body)?;
                traces[place].spans.push(NewSpan {
                    id: span.id,
                    event,
                    reads,
                    is_root: span.parent.is_none(),
                });
            }
        }
        Ok(())
    })?;
    imported.rejected.merge(unreadable);
    Ok((traces, imported))
}

fn conflict(trace: &str, span: &str) -> String {
    format!("the trace {trace} has a span {span} already, with other content or from another source")
}

impl NewTrace {
    /// The series that takes the spans. It is named by the trace's id, unless another token has opened a
    /// run of its own under that id. So no token can keep a trace out, or draw it into its own run.
    fn series(&self, db: &Db, sender: &Sender) -> Result<String> {
        let spare = format!("{TRACE_PREFIX}{}", self.id);
        let Some((run, _)) = db.series_end(&self.id)? else { return Ok(self.id.clone()) };
        let access = Access::of_run(db, &run)?;
        let is_usable = access.is_common || access.opener == LOCAL || access.is_opener(db, &sender.name)?;
        Ok(if is_usable && db.run(&spare)?.is_none() { self.id.clone() } else { spare })
    }

    fn write(self, db: &Db, keyring: &Keyring, sender: &Sender, seal_at: Timestamp) -> Result<Imported> {
        let series = self.series(db, sender)?;
        let latest =
            db.series_end(&series)?.map(|(run, _)| RunWriter::resume(db, keyring, run)).transpose()?;
        // A run that carries on a sealed one will see no root span of its own.
        let mut is_whole = latest.as_ref().is_some_and(|latest| latest.run.state == RunState::Sealed);
        let (mut steps, mut imported) = (Vec::new(), Imported::default());
        for NewSpan { id, event, reads, is_root } in self.spans {
            match latest.as_ref().map_or(Ok(None), |latest| latest.repeated(&event)) {
                Ok(None) => {
                    steps.extend(reads.into_iter().chain([NewStep::Event(event)]));
                    is_whole |= is_root;
                }
                Ok(Some(_)) => imported.repeated += 1,
                Err(error) if error.kind == ErrorKind::Conflict => {
                    imported.rejected.note(1, || conflict(&self.id, &id));
                }
                Err(error) => return Err(error),
            }
        }
        if !steps.is_empty() {
            steps.extend(is_whole.then_some(NewStep::SealAt(seal_at)));
            let target = Target::common(series.clone(), sender.clone(), self.opening);
            imported.stored = target.write(db, keyring, steps)?.stored;
        }
        imported.traces.extend((imported.stored + imported.repeated > 0).then_some(series));
        Ok(imported)
    }
}

impl Log {
    /// Records the spans of an OTLP request, in one commit. If it fails, nothing was stored.
    pub(crate) async fn import(
        &self,
        sender: Sender,
        request: Bytes,
        encoding: Encoding,
    ) -> Result<Imported> {
        let turn = Turn::take(request.len()).await;
        let (log, keyring) = (self.clone(), self.keyring.clone());
        let source = sender.name.clone();
        let prepare = move || Ok((prepare(&source, &request, encoding)?, log.seal_trace_after(), turn));
        let ((traces, mut imported), delay, turn) = blocking(prepare).await?;
        let delay = delay?;
        let write = move |db: &Db| {
            let seal_at = Timestamp::now().checked_add(delay).unwrap_or(Timestamp::MAX);
            for trace in traces {
                let (id, spans) = (trace.id.clone(), trace.spans.len() as u64);
                match db.attempt(|| trace.write(db, &keyring, &sender, seal_at))? {
                    Ok(Imported { stored, repeated, rejected, traces }) => {
                        imported.stored += stored;
                        imported.repeated += repeated;
                        imported.rejected.merge(rejected);
                        imported.traces.extend(traces);
                    }
                    Err(error)
                        if matches!(
                            error.kind,
                            ErrorKind::Conflict | ErrorKind::TooLarge | ErrorKind::Forbidden
                        ) =>
                    {
                        imported.rejected.note(spans, || format!("the trace {id}: {error}"));
                    }
                    Err(error) => return Err(error),
                }
            }
            turn.ends_after(Ok(imported))
        };
        self.store.write(write).await
    }

    /// Settings that cannot be read are no fault of the request, so its sender is told to try again.
    fn seal_trace_after(&self) -> Result<jiff::SignedDuration> {
        let unreadable = |error: crate::Error| ErrorKind::Unavailable.error("bad_settings", error.message);
        Ok(self.settings().map_err(unreadable)?.runs.seal_trace_after)
    }
}
