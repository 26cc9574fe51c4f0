//! Does the part of recording a request that needs no store, so that it does not hold up the writer.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap, hash_map::Entry},
};

use peaklog_prover::{Algorithm, Hash, Json, json::Object};

use super::{
    Imported,
    attributes::{Attributes, name_in},
    conventions::{Draft, Operation},
    documents::{MAX_READS, reads_of},
    log_events::{LoneMessage, sort_records},
    nesting::Outline,
    otlp::{
        Encoding, Signal, Span, each_span, logs::log_records, schema::number::SPAN_ATTRIBUTES, too_large,
        transcode::logs_to_protobuf, wire::AnyValue,
    },
    span_events::events_of,
};
use crate::{
    Result,
    recorder::{Intake, NewEvent, NewStep, Reads},
};

/// The coverage of reads that come from spans. It tells a reader that only reported retrievals are listed.
const COVERAGE: &str = "retrieval_spans";
/// The most events that one request may give, and the most salted values in all of them.
pub(super) const MAX_EVENTS: usize = 250_000;
const MAX_SALTED_VALUES: usize = 1_000_000;
/// How many spans, or log records of so many spans, are stored in one step. It is the size of an SDK's batch.
pub(super) const ITEMS_IN_PART: usize = 512;

/// A request that is ready to be stored.
pub(super) struct Prepared {
    /// In the order of their first spans or records.
    pub traces: Vec<NewTrace>,
    /// The spans and records that are settled already, such as those that are unreadable.
    pub settled: Imported,
}

/// What one request holds of one trace, or a *part* of that if it is much.
pub(super) struct NewTrace {
    pub id: String,
    /// Whether another part of the trace follows.
    pub has_more: bool,
    /// The `run_open` to use if a run has to be opened.
    pub opening: NewEvent,
    pub spans: Vec<NewSpan>,
    pub messages: Vec<NewMessages>,
    pub end_users: BTreeSet<String>,
}

pub(super) struct NewSpan {
    pub id: String,
    pub event: NewEvent,
    /// The digest of the span's document, by which a span that is sent again is recognised.
    pub digest: Hash,
    pub outline: Outline,
    /// Its reads and decisions, which are stored before its event.
    pub earlier_steps: Vec<NewStep>,
    pub is_root: bool,
}

/// The log records of one span.
pub(super) struct NewMessages {
    pub id: String,
    pub event: NewEvent,
    pub lone_message: Option<LoneMessage>,
    pub records: u64,
}

impl NewTrace {
    /// How many spans and log records it holds.
    pub fn item_count(&self) -> u64 {
        self.spans.len() as u64 + self.messages.iter().map(|messages| messages.records).sum::<u64>()
    }
}

pub(super) fn conflict(trace: &str, span: &str) -> String {
    format!("the trace {trace} has a span {span} already, with other content or from another source")
}

pub(super) fn prepare(source: &str, request: &[u8], encoding: Encoding, signal: Signal) -> Result<Prepared> {
    let mut preparer = Preparer {
        source,
        intake: Intake::new(source)?,
        prepared: Prepared { traces: Vec::new(), settled: Imported::default() },
        trace_indexes: HashMap::new(),
        span_digests: HashMap::new(),
        reads_left: MAX_READS,
        events: 0,
        salted_values: 0,
    };
    match signal {
        Signal::Traces => {
            let unreadable = each_span(request, encoding, |span| preparer.add_span(&span))?;
            preparer.prepared.settled.rejected.merge(unreadable);
        }
        Signal::Logs => preparer.add_log_records(request, encoding)?,
    }
    Ok(preparer.prepared)
}

struct Preparer<'a> {
    source: &'a str,
    intake: Intake,
    prepared: Prepared,
    /// The indexes of each trace's first and last part.
    trace_indexes: HashMap<String, (usize, usize)>,
    /// The digest of each span so far, by the index of its trace's first part and its own id.
    span_digests: HashMap<(usize, String), Hash>,
    reads_left: usize,
    events: usize,
    salted_values: usize,
}

impl Preparer<'_> {
    /// The index of the part that takes a trace's next item, which is added if need be. The first service becomes the run's principal.
    fn trace_index(&mut self, trace: &str, service: Option<AnyValue>) -> Result<usize> {
        if let Some(&(_, last)) = self.trace_indexes.get(trace) {
            let part = &mut self.prepared.traces[last];
            if part.spans.len() + part.messages.len() < ITEMS_IN_PART {
                return Ok(last);
            }
            part.has_more = true;
        }
        let mut opening = Draft::new("run_open");
        opening.put("trace", Some(trace.into()));
        opening.put("principal", service.and_then(name_in));
        let opening = self.commit_to_content(opening)?;
        let index = self.prepared.traces.len();
        self.prepared.traces.push(NewTrace {
            id: trace.into(),
            has_more: false,
            opening,
            spans: Vec::new(),
            messages: Vec::new(),
            end_users: BTreeSet::new(),
        });
        self.trace_indexes.entry(trace.into()).or_insert((index, index)).1 = index;
        Ok(index)
    }

    /// Counts one more event against the limits of the request.
    fn count_event(&mut self, salted_values: usize) -> Result<()> {
        self.events += 1;
        self.salted_values += salted_values;
        if self.events > MAX_EVENTS || self.salted_values > MAX_SALTED_VALUES {
            let message =
                format!("a request gives at most {MAX_EVENTS} events and {MAX_SALTED_VALUES} texts");
            return Err(too_large(message));
        }
        Ok(())
    }

    fn commit_to_content(&mut self, draft: Draft) -> Result<NewEvent> {
        let private = draft.body.get("private").and_then(Json::as_object).map(Object::iter);
        self.count_event(private.map_or(0, |members| members.len()))?;
        self.intake.of_kind(draft.kind, draft.body)
    }

    fn add_end_users(&mut self, index: usize, names: Vec<String>) -> Result<()> {
        for name in names {
            if self.prepared.traces[index].end_users.insert(name) {
                self.count_event(1)?;
            }
        }
        Ok(())
    }

    fn add_span(&mut self, span: &Span) -> Result<()> {
        let index = self.trace_index(&span.trace, span.service)?;
        let digest = Algorithm::Blake3.hash(&[span.document.as_bytes()]);
        let (first_part, _) = self.trace_indexes[&span.trace];
        match self.span_digests.entry((first_part, span.id.clone())) {
            Entry::Vacant(entry) => _ = entry.insert(digest),
            Entry::Occupied(first) => {
                let settled = &mut self.prepared.settled;
                if *first.get() == digest {
                    settled.repeated += 1;
                } else {
                    settled.rejected.add(1, || conflict(&span.trace, &span.id));
                }
                return Ok(());
            }
        }

        let attributes = Attributes::of(span.message, SPAN_ATTRIBUTES);
        let operation = Operation::of(span.name(), &attributes);
        let mut earlier_steps = Vec::new();
        let reads = reads_of(span, &attributes, operation, &mut self.reads_left)?;
        if !reads.is_empty() {
            earlier_steps
                .push(NewStep::reads(self.source, Reads { coverage: vec![COVERAGE.into()], reads })?);
        }
        let events = events_of(span, &attributes, operation);
        for decision in events.decisions {
            earlier_steps.push(NewStep::Event(self.commit_to_content(decision)?));
        }
        self.add_end_users(index, events.end_users)?;
        let outline = Outline::of(events.event.kind, &events.event.body);
        let event = self.commit_to_content(events.event)?;
        self.prepared.traces[index].spans.push(NewSpan {
            id: span.id.clone(),
            event,
            digest,
            outline,
            earlier_steps,
            is_root: span.parent.is_none(),
        });
        Ok(())
    }

    fn add_log_records(&mut self, request: &[u8], encoding: Encoding) -> Result<()> {
        let protobuf: Cow<[u8]> = match encoding {
            Encoding::Protobuf => request.into(),
            Encoding::Json => logs_to_protobuf(request)?.protobuf.into(),
        };
        let sorted = sort_records(log_records(&protobuf)?);
        self.prepared.settled.rejected.merge(sorted.rejected);
        self.prepared.settled.ignored = sorted.ignored;
        for group in sorted.spans {
            let records = group.records.len() as u64;
            let Some((draft, end_users)) = group.event() else {
                self.prepared.settled.ignored += records;
                continue;
            };
            let index = self.trace_index(&group.trace, group.records[0].service)?;
            self.add_end_users(index, end_users)?;
            let lone_message = LoneMessage::of(&group, &draft);
            let event = self.commit_to_content(draft)?;
            self.prepared.traces[index].messages.push(NewMessages {
                id: group.id(),
                event,
                lone_message,
                records,
            });
        }
        Ok(())
    }
}
