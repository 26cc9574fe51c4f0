//! Records the spans of a request. Each span goes into the series of runs that its trace id names.

use std::collections::{HashMap, hash_map::Entry};

use axum::body::Bytes;
use jiff::{SignedDuration, Timestamp};
use peaklog_prover::{RunState, json::Object};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    conventions::{event_of, name},
    documents::{MAX_DOCUMENTS, reads_of},
    otlp::{Encoding, Rejected, Span, each_span},
};
use crate::{
    Error, ErrorKind, Log, Result,
    log::{keyring::Keyring, tokens::LOCAL},
    recorder::{
        Access, Intake, NewEvent, NewStep, Reads, Sender, Target, access::TRACE_PREFIX, url::without_secrets,
        writer::RunWriter,
    },
    store::Db,
    sys::{blocking, permit::WorkPermit},
};

/// The coverage of reads that come from spans. It tells a reader that only reported retrievals are listed.
const COVERAGE: &str = "retrieval_spans";

/// What became of the spans of one request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Imported {
    /// How many were stored.
    pub stored: u64,
    /// How many had been stored before.
    pub repeated: u64,
    /// Those that were refused.
    pub rejected: Rejected,
    /// The traces of the stored and repeated ones. Each id names a run, and the series that it starts.
    pub traces: Vec<String>,
}

impl Imported {
    fn merge(&mut self, later: Self) {
        self.stored += later.stored;
        self.repeated += later.repeated;
        self.rejected.merge(later.rejected);
        self.traces.extend(later.traces);
    }
}

/// The spans of one trace in a request, ready to be stored.
struct NewTrace {
    id: String,
    /// The `run_open` to use if a run has to be opened.
    opening: NewEvent,
    spans: Vec<NewSpan>,
}

struct NewSpan {
    id: String,
    event: NewEvent,
    reads: Option<NewStep>,
    is_root: bool,
}

/// Does the part of the work that needs no store, so that it does not hold up the writer.
///
/// Returns the traces in the order of their first spans, and the count of the spans that are settled
/// already: those that are unreadable, and those that repeat within the request.
fn prepare(source: &str, request: &[u8], encoding: Encoding) -> Result<(Vec<NewTrace>, Imported)> {
    let mut intake = Intake::new(source)?;
    let mut documents_left = MAX_DOCUMENTS;
    let mut traces = Vec::new();
    let mut settled = Imported::default();
    let mut trace_indexes = HashMap::new();
    let mut span_digests = HashMap::new();

    let unreadable = each_span(request, encoding, |span| {
        let index = match trace_indexes.entry(span.trace.clone()) {
            Entry::Occupied(index) => *index.get(),
            Entry::Vacant(index) => {
                traces.push(NewTrace::starting_with(&span, &mut intake)?);
                *index.insert(traces.len() - 1)
            }
        };
        let digest = blake3::hash(span.document.as_bytes());
        match span_digests.entry((index, span.id.clone())) {
            Entry::Occupied(first) if *first.get() == digest => settled.repeated += 1,
            Entry::Occupied(_) => settled.rejected.add(1, || conflict(&span.trace, &span.id)),
            Entry::Vacant(first) => {
                first.insert(digest);
                traces[index].spans.push(NewSpan::of(span, source, &mut intake, &mut documents_left)?);
            }
        }
        Ok(())
    })?;
    settled.rejected.merge(unreadable);
    Ok((traces, settled))
}

fn conflict(trace: &str, span: &str) -> String {
    format!("the trace {trace} has a span {span} already, with other content or from another source")
}

impl NewSpan {
    fn of(span: Span, source: &str, intake: &mut Intake, documents_left: &mut usize) -> Result<Self> {
        let reads = reads_of(&span, documents_left)?;
        let reads = if reads.is_empty() {
            None
        } else {
            Some(NewStep::reads(source, Reads { coverage: vec![COVERAGE.into()], reads })?)
        };
        let (kind, body) = event_of(&span);
        let event = intake.of_kind(kind, body)?;
        Ok(Self { id: span.id, event, reads, is_root: span.parent.is_none() })
    }
}

impl NewTrace {
    /// A trace with no spans yet. The service of its first span becomes the run's principal.
    fn starting_with(span: &Span, intake: &mut Intake) -> Result<Self> {
        let mut opening = Object::default();
        opening.insert("trace", span.trace.as_str());
        if let Some(service) = span.service.and_then(name) {
            opening.insert("principal", &*without_secrets(service));
        }
        Ok(Self { id: span.trace.clone(), opening: intake.of_kind("run_open", opening)?, spans: Vec::new() })
    }

    /// The series that takes the spans. It is named by the trace's id, unless another token has opened a
    /// run of its own under that id. So no token can keep a trace out, or draw it into its own run.
    fn series(&self, db: &Db, sender: &Sender) -> Result<String> {
        let spare = format!("{TRACE_PREFIX}{}", self.id);
        let Some((run, _)) = db.series_end(&self.id)? else { return Ok(self.id.clone()) };
        let access = Access::of_run(db, &run)?;
        let is_usable = access.is_common || access.opener == LOCAL || access.is_opener(db, &sender.name)?;
        Ok(if is_usable && db.run(&spare)?.is_none() { self.id.clone() } else { spare })
    }

    /// Stores the spans that are new. If the trace is then complete, its run is sealed at `seal_at`.
    fn write(self, db: &Db, keyring: &Keyring, sender: &Sender, seal_at: Timestamp) -> Result<Imported> {
        let series = self.series(db, sender)?;
        let latest = match db.series_end(&series)? {
            Some((run, _)) => Some(RunWriter::resume(db, keyring, run)?),
            None => None,
        };
        // The root span ends last, so a trace is complete once that has come. A run that continues a sealed
        // one will get no root span of its own, so it counts as complete from the start.
        let mut is_complete = latest.as_ref().is_some_and(|latest| latest.run.state == RunState::Sealed);
        let mut steps = Vec::new();
        let mut imported = Imported::default();
        for span in self.spans {
            let earlier = latest.as_ref().map_or(Ok(None), |latest| latest.repeated(&span.event));
            match earlier {
                Ok(None) => {
                    steps.extend(span.reads);
                    steps.push(NewStep::Event(span.event));
                    is_complete |= span.is_root;
                }
                Ok(Some(_)) => imported.repeated += 1,
                Err(error) if error.kind == ErrorKind::Conflict => {
                    imported.rejected.add(1, || conflict(&self.id, &span.id));
                }
                Err(error) => return Err(error),
            }
        }
        if !steps.is_empty() {
            if is_complete {
                steps.push(NewStep::SealAt(seal_at));
            }
            let target = Target::common(series.clone(), sender.clone(), self.opening);
            imported.stored = target.write(db, keyring, steps)?.stored;
        }
        if imported.stored + imported.repeated > 0 {
            imported.traces.push(series);
        }
        Ok(imported)
    }
}

/// Whether an error concerns one trace alone, so that the other traces of the request can still be stored.
fn rejects_only_its_trace(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::Conflict | ErrorKind::TooLarge | ErrorKind::Forbidden)
}

impl Log {
    /// Records the spans of an OTLP request, in one commit. If it fails, nothing was stored.
    pub(crate) async fn import(
        &self,
        sender: Sender,
        request: Bytes,
        encoding: Encoding,
    ) -> Result<Imported> {
        let permit = WorkPermit::acquire(request.len()).await;
        let log = self.clone();
        let source = sender.name.clone();
        let (traces, mut imported, seal_delay, permit) = blocking(move || {
            let (traces, settled) = prepare(&source, &request, encoding)?;
            Ok((traces, settled, log.seal_trace_after()?, permit))
        })
        .await?;

        let keyring = self.keyring.clone();
        let write = move |db: &Db| {
            let seal_at = Timestamp::now().checked_add(seal_delay).unwrap_or(Timestamp::MAX);
            for trace in traces {
                let id = trace.id.clone();
                let spans = trace.spans.len() as u64;
                match db.attempt(|| trace.write(db, &keyring, &sender, seal_at))? {
                    Ok(written) => imported.merge(written),
                    Err(error) if rejects_only_its_trace(&error) => {
                        imported.rejected.add(spans, || format!("the trace {id}: {error}"));
                    }
                    Err(error) => return Err(error),
                }
            }
            drop(permit);
            Ok(imported)
        };
        self.store.write(write).await
    }

    /// How long after its root span a trace's run is sealed.
    fn seal_trace_after(&self) -> Result<SignedDuration> {
        // Settings that cannot be read are not the sender's fault, so the sender is told to try again.
        let unreadable = |error: Error| ErrorKind::Unavailable.error("bad_settings", error.message);
        Ok(self.settings().map_err(unreadable)?.runs.seal_trace_after)
    }
}
