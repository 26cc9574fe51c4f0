//! `peaklog run show`

use clap::Args;
use peaklog_node::{
    Result,
    recorder::{NotChecked, RunDetail, RunSummary},
};
use peaklog_prover::{Event, Json, json::Object};
use serde::Serialize;

use crate::{
    args::{evidence::EvidenceArgs, log::LogArgs},
    output::{Output, count},
};

/// How much of an event's body fits on its line.
const MAX_CELL_CHARS: usize = 100;

#[derive(Args)]
pub struct Show {
    /// The run
    #[arg(value_name = "ID")]
    run: String,
    /// The first event to show
    #[arg(long, value_name = "N", default_value_t = 0)]
    seq: u64,
    /// The most events to show
    #[arg(long, value_name = "N", default_value_t = 1000)]
    limit: u64,
    #[command(flatten)]
    evidence: EvidenceArgs,
}

impl Show {
    pub async fn run(self, log: &LogArgs, out: Output) -> Result<()> {
        let replay = self.evidence.replay(Some(&self.run)).await?;
        let log = match &replay {
            Some(replay) => replay.client().clone(),
            None => log.client()?,
        };
        let detail = log.run(&self.run).await?;
        let RunDetail {
            summary: RunSummary { run, state, reason, count: all, .. },
            intents_without_outcome,
            denied_intents,
            ..
        } = &detail;
        let wanted = all.saturating_sub(self.seq).min(self.limit) as usize;
        let mut events = Vec::new();
        while events.len() < wanted {
            let page = log.events(run, self.seq + events.len() as u64).await?;
            if page.is_empty() {
                break;
            }
            events.extend(page);
        }
        events.truncate(wanted);

        let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        out.say(format_args!("{run}: {state}{reason}, {}", count(*all, "event")));
        for line in senders(&detail) {
            out.say(line);
        }
        let row = |event: &Event| {
            let is_among = |intents: &[u64]| intents.binary_search(&event.seq()).is_ok();
            let kind = if is_among(intents_without_outcome) {
                "intent (no outcome)"
            } else if is_among(denied_intents) {
                "intent (denied)"
            } else {
                event.kind()
            };
            vec![
                event.seq().to_string(),
                event.recorded().into(),
                event.source().into(),
                shorten(kind),
                body_summary(event),
            ]
        };
        out.table(&["SEQ", "RECORDED (CLAIMED)", "SOURCE", "KIND", "BODY"], events.iter().map(row));
        if !intents_without_outcome.is_empty() {
            let seqs: Vec<String> = intents_without_outcome.iter().take(20).map(u64::to_string).collect();
            let intents = count(intents_without_outcome.len(), "intent");
            out.say(format_args!(
                "{intents} with no outcome, so the action may or may not have happened: {}",
                seqs.join(", ")
            ));
        }
        let next = self.seq.saturating_add(events.len() as u64);
        let not_checked = replay.as_ref().map(|replay| replay.not_checked(!detail.claimed_links.is_empty()));
        for gap in not_checked.iter().flatten() {
            out.say(format_args!("not checked: {}", gap.text));
        }
        if next < *all && replay.is_some() {
            out.hint(format_args!("--seq {next} shows the next events"));
        } else if next < *all {
            out.hint(format_args!("peaklog run show {run} --seq {next}"));
        }
        #[derive(Serialize)]
        struct Shown<'a> {
            #[serde(flatten)]
            detail: &'a RunDetail,
            events: Vec<Event>,
            #[serde(skip_serializing_if = "Option::is_none")]
            not_checked: Option<Vec<NotChecked>>,
        }
        out.json(&Shown { detail: &detail, events, not_checked });
        Ok(())
    }
}

/// Who ended the run, who else may write to it, and which of its links are only claims. Its opener is the
/// source of event 0.
fn senders(detail: &RunDetail) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(detail.ended_by.as_ref().map(|token| format!("ended by {token}")));
    if !detail.writers.is_empty() {
        lines.push(format!("other writers: {}", detail.writers.join(", ")));
    }
    for field in &detail.claimed_links {
        lines.push(format!(
            "its {field} is only a claim by {}, who may not write to that run",
            detail.opened_by
        ));
    }
    lines
}

/// Where a field stands in an event's line. What was done and how it went come first, and ids and times last,
/// since a long line is cut short.
fn display_rank(field: &str) -> usize {
    const FIRST: [&str; 6] = ["tool", "model", "status", "decision", "error_type", "agent"];
    const LAST: [&str; 9] = [
        "id",
        "parent_span",
        "started",
        "ended",
        "service",
        "conversation",
        "agent_id",
        "response_id",
        "tool_call_id",
    ];
    match (FIRST.iter().position(|name| *name == field), LAST.iter().position(|name| *name == field)) {
        (Some(rank), _) => rank,
        (None, None) => FIRST.len(),
        (None, Some(rank)) => FIRST.len() + 1 + rank,
    }
}

/// An event's readable fields, then the names of those that are commitments.
fn body_summary(event: &Event) -> String {
    let members = event.body().as_object().into_iter().flat_map(Object::iter);
    let (hidden, mut readable): (Vec<_>, Vec<_>) =
        members.partition(|(name, _)| ["input", "output", "private"].contains(name));
    readable.sort_by_key(|(name, _)| display_rank(name));
    let show = |(name, value): (&str, &Json)| match (name, value) {
        ("reads" | "writes", Json::Array(items)) => Some(format!("{name}={}", items.len())),
        ("read_manifest", _) => None,
        _ => Some(format!("{name}={value}")),
    };
    let readable = shorten(&readable.into_iter().filter_map(show).collect::<Vec<_>>().join(" "));
    let mut line = readable;
    for (name, _) in hidden {
        line += &format!(" [{name}]");
    }
    line.trim_start().into()
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(MAX_CELL_CHARS) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.into(),
    }
}
