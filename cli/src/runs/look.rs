//! `run list`, `show` and `export`.

use std::path::PathBuf;

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use jiff::Timestamp;
use peaklog_node::{
    Client, Result,
    recorder::{RunDetail, RunFilter, RunSummary},
};
use peaklog_prover::{Event, Json, RunState, json::Object};
use serde::Serialize;
use serde_json::json;

use super::when;
use crate::{
    file::{self, Sink},
    output::{self, Output, count},
};

/// How much of an event's body fits on its line.
const GIST: usize = 100;

#[derive(Args)]
pub struct List {
    /// Only runs that had not ended before this time
    #[arg(long, value_name = "TIME", value_parser = when)]
    from: Option<Timestamp>,
    /// Only runs opened before this time
    #[arg(long, value_name = "TIME", value_parser = when)]
    to: Option<Timestamp>,
    /// Only runs that this principal opened
    #[arg(long, value_name = "NAME")]
    principal: Option<String>,
    /// Only runs opened on behalf of this party
    #[arg(long, value_name = "NAME")]
    on_behalf_of: Option<String>,
    /// Only runs in this state
    #[arg(long, value_parser = PossibleValuesParser::new(["open", "sealed", "abandoned"]).try_map(|name| name.parse::<RunState>()))]
    state: Option<RunState>,
}

impl List {
    pub async fn run(self, log: &Client, out: Output) -> Result<()> {
        let (mut filter, mut runs) = (RunFilter::default(), Vec::new());
        (filter.from, filter.to, filter.state) = (self.from, self.to, self.state);
        (filter.principal, filter.on_behalf_of) = (self.principal, self.on_behalf_of);
        loop {
            let page = log.runs(&filter).await?;
            let Some(last) = page.last() else { break };
            filter.after = Some(last.run.clone());
            runs.extend(page);
        }
        let row = |run: &RunSummary| {
            let principal = run.principal.clone().unwrap_or_default();
            vec![run.run.clone(), run.state.to_string(), run.count.to_string(), run.opened.clone(), principal]
        };
        if runs.is_empty() {
            out.note("no runs");
        } else {
            out.table(&["RUN", "STATE", "EVENTS", "OPENED (CLAIMED)", "PRINCIPAL"], runs.iter().map(row));
        }
        #[derive(Serialize)]
        struct Listed {
            runs: Vec<RunSummary>,
        }
        out.json(&Listed { runs });
        Ok(())
    }
}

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
}

impl Show {
    pub async fn run(self, log: &Client, out: Output) -> Result<()> {
        let detail = log.run(&self.run).await?;
        let RunDetail {
            summary: RunSummary { run, state, reason, count: all, .. },
            intents_without_outcome,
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
        senders(&detail).iter().for_each(|line| out.say(line));
        let row = |event: &Event| {
            let unanswered = intents_without_outcome.binary_search(&event.seq()).is_ok();
            let kind = if unanswered { "intent (no outcome)" } else { event.kind() };
            vec![
                event.seq().to_string(),
                event.recorded().into(),
                event.source().into(),
                shorten(kind),
                gist(event),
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
        if next < *all {
            out.hint(format_args!("peaklog run show {run} --seq {next}"));
        }
        #[derive(Serialize)]
        struct Shown<'a> {
            #[serde(flatten)]
            detail: &'a RunDetail,
            events: Vec<Event>,
        }
        out.json(&Shown { detail: &detail, events });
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

/// An event's readable fields, then the names of those that are commitments.
fn gist(event: &Event) -> String {
    let members = event.body().as_object().into_iter().flat_map(Object::iter);
    let (hidden, readable): (Vec<_>, Vec<_>) =
        members.partition(|(name, _)| ["input", "output", "private"].contains(name));
    let show = |(name, value): (&str, &Json)| match (name, value) {
        ("reads" | "writes", Json::Array(items)) => Some(format!("{name}={}", items.len())),
        ("read_manifest", _) => None,
        _ => Some(format!("{name}={value}")),
    };
    let readable = shorten(&readable.into_iter().filter_map(show).collect::<Vec<_>>().join(" "));
    let hidden = hidden.iter().map(|(name, _)| format!(" [{name}]"));
    [readable].into_iter().chain(hidden).collect::<String>().trim_start().into()
}

fn shorten(text: &str) -> String {
    text.char_indices().nth(GIST).map_or_else(|| text.into(), |(cut, _)| format!("{}...", &text[..cut]))
}

#[derive(Args)]
pub struct Export {
    /// The run
    #[arg(value_name = "ID")]
    run: String,
    /// Where to write, or - for stdout [default: ID.peak.jsonl]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Include the salts, with which the run's content can be checked, or guessed
    #[arg(long)]
    disclose: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Export {
    pub async fn run(self, log: &Client, out: Output) -> Result<()> {
        let path = self.output.unwrap_or_else(|| format!("{}.peak.jsonl", self.run).into());
        let mut sink = Sink::create(out, &path, self.force)?;
        let working = output::spinner("exporting");
        log.export_run(&self.run, self.disclose, &mut sink).await?;
        sink.finish()?;
        drop(working);
        if !file::is_dash(&path) {
            out.say(format_args!("wrote {}", path.display()));
        }
        out.json(&json!({"run": self.run, "path": path.to_string_lossy()}));
        Ok(())
    }
}
