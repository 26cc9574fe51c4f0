//! Turns GenAI log records into events. Some instrumentations send a model's messages this way, apart from
//! the span of the call, and either may arrive first.
//!
//! The records of one span in one request become one `llm_messages` event, whose `parent_span` is that span.
//! Taking them together is what lets the history that they repeat be left out.

use std::collections::HashMap;

use super::{
    attributes::Attributes,
    conventions::{Draft, timestamp},
    end_user::end_users,
    messages::Conversation,
    otlp::{Rejected, logs::LogRecord, schema::number::LOG_ATTRIBUTES},
};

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

    /// The event, which has no id yet, and the end users that the records name.
    pub fn event(&self) -> (Draft, Vec<String>) {
        let mut event = Draft::new("llm_messages");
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
        (event, names)
    }
}
