//! Turns GenAI log records into events. Some instrumentations send a model's messages this way, apart from
//! the span of the call, and either may arrive first.
//!
//! The records of one span in one request become one `llm_messages` event, whose `parent_span` is that span.
//! Taking them together is what lets the history that they repeat be left out. A record that comes alone
//! is instead compared with the run's earlier ones.

use std::{collections::HashMap, ops::ControlFlow};

use peaklog_prover::{Field, Form, Hash, Json, commit};

use super::{
    attributes::Attributes,
    conventions::{Draft, timestamp},
    end_user::end_users,
    messages::Conversation,
    otlp::{Rejected, logs::LogRecord, schema::number::LOG_ATTRIBUTES},
    recent::visit_recent_events,
};
use crate::{
    Result,
    store::{Db, runs::Run},
};

const KIND: &str = "llm_messages";

/// The GenAI records of one span, in order. There is at least one.
pub(super) struct RecordsOfSpan<'a> {
    pub trace: String,
    pub span: String,
    pub records: Vec<LogRecord<'a>>,
}

/// The records of a request, sorted by what becomes of them.
#[derive(Default)]
pub(super) struct SortedRecords<'a> {
    pub spans: Vec<RecordsOfSpan<'a>>,
    pub rejected: Rejected,
    /// How many are an application's ordinary logs, which are not recorded.
    pub ignored: u64,
}

pub(super) fn sort_records(records: Vec<LogRecord<'_>>) -> SortedRecords<'_> {
    let mut sorted = SortedRecords::default();
    let mut indexes = HashMap::new();
    for (index, record) in records.into_iter().enumerate() {
        let position = index + 1;
        if record.is_damaged() {
            sorted.rejected.add(1, || format!("log record {position}: it cannot be read"));
        } else if !record.event_name().starts_with(b"gen_ai.") {
            sorted.ignored += 1;
        } else if let Some((trace, span)) = record.ids() {
            let index = *indexes.entry((trace.clone(), span.clone())).or_insert_with(|| {
                sorted.spans.push(RecordsOfSpan { trace, span, records: Vec::new() });
                sorted.spans.len() - 1
            });
            sorted.spans[index].records.push(record);
        } else {
            let advice = "set OTEL_TRACES_EXPORTER=otlp, so that each call has one";
            sorted.rejected.add(1, || format!("log record {position}: it names no span; {advice}"));
        }
    }
    sorted
}

impl RecordsOfSpan<'_> {
    /// The event's id, which is the same when the request is sent again. It says nothing about the content.
    pub fn id(&self) -> String {
        format!("{}/log/{}+{}", self.span, self.records[0].time(), self.records.len())
    }

    /// The event and the end users that the records name, unless the records hold no content.
    pub fn event(&self) -> Option<(Draft, Vec<String>)> {
        let mut event = Draft::new(KIND);
        event.put("id", Some(self.id().as_str().into()));
        event.put("parent_span", Some(self.span.as_str().into()));
        event.put("logged", timestamp(self.records[0].time()));
        let mut conversation = Conversation::default();
        let mut names = Vec::new();
        for record in &self.records {
            let attributes = Attributes::of(record.message, LOG_ATTRIBUTES);
            event.put_attributes(&attributes);
            conversation.read_event(record.event_name(), Some(record.body()), &attributes);
            names.extend(end_users(&attributes));
        }
        event.hide_end_users(&names);
        event.put_private(&conversation, true, None);
        let has_content = ["input", "output", "private"].iter().any(|field| event.body.get(field).is_some());
        has_content.then_some((event, names))
    }
}

/// The one text of an input message that came in a request by itself.
///
/// An SDK that does not batch sends each message of a call's history this way, again on every call.
pub(super) struct LoneMessage {
    /// The name of its commitment, which says whose message it is.
    role: String,
    digest: Hash,
}

impl LoneMessage {
    pub fn of(records: &RecordsOfSpan, event: &Draft) -> Option<Self> {
        let [record] = records.records[..] else { return None };
        let mut texts = event.body.get("private").and_then(Json::as_object)?.iter();
        let (role, text) = texts.next()?;
        let is_lone = record.event_name().ends_with(b".message") && texts.next().is_none();
        is_lone.then(|| Self { role: role.into(), digest: Form::digest_of(text).1 })
    }

    /// Whether one of the run's latest events from `source` commits to this text, in the same role.
    pub fn is_in(&self, db: &Db, run: &Run, source: &str) -> Result<bool> {
        let mut fields = vec![Field::Private(self.role.clone())];
        if self.role == "assistant" {
            fields.push(Field::Private("answer".into()));
        }
        visit_recent_events(db, run, |page| {
            for stored in page {
                let Some(salts) = stored.salts()? else { continue };
                let event = stored.event()?;
                let is_opened = |field: &Field| {
                    let opening = salts.get(field).zip(event.content(field));
                    opening.is_some_and(|(salt, content)| commit(&salt, &self.digest) == content.commitment)
                };
                if event.kind() == KIND && event.source() == source && fields.iter().any(is_opened) {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}
