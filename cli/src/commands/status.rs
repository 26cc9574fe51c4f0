//! `peaklog status`

use std::time::Duration;

use clap::Args;
use peaklog_node::{
    ErrorKind, Log, Result, anchoring,
    anchoring::{Alarm, ChainStatus, NextDue, RetentionStatus, member::HubStatus},
    config::TimeSpan,
    maintenance::RetentionPeriod,
};
use peaklog_prover::KnownChain;
use serde_json::json;

use crate::{
    args::{chain::ChainArgs, log::LogArgs},
    output::{self, Exit, Output, count},
};

#[derive(Args)]
pub struct Status {
    /// For cron: exit 3 if a record has waited longer for its anchor, 1 if a chain disagrees, 4 on any other alarm
    #[arg(long, value_name = "DURATION")]
    max_lag: Option<TimeSpan>,
    #[command(flatten)]
    chain: ChainArgs,
    #[command(flatten)]
    log: LogArgs,
}

impl Status {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let access = self.chain.access();
        if self.log.node().is_none() {
            anchoring::refresh(&Log::open(self.log.dir())?, &access).await?;
        }
        let mut status = self.log.client()?.status().await?;
        if let Some(wanted) = &access.chain {
            status.chains.retain(|chain| chain.name == *wanted);
            status.hubs.retain(|hub| hub.name == *wanted);
            if status.chains.is_empty() && status.hubs.is_empty() {
                return Err(ErrorKind::Usage.error("unknown_chain", "this log has no chain of that name"));
            }
        }
        let mut log = vec![
            ("origin", status.origin.to_string()),
            ("size", count(status.size, "entry")),
            ("root", status.root.to_string()),
        ];
        if let Some(served) = status.as_hub {
            log.push((
                "hub of",
                format!("{} and {}", count(served.members, "member"), count(served.tenants, "tenant")),
            ));
        }
        log.extend(status.retention.iter().flat_map(retention_rows));
        out.table(&[], log.into_iter().map(|(name, value)| vec![name.into(), value]));
        for alarm in &status.alarms {
            out.say(format_args!("ALARM {}: {}", alarm.code, alarm.message));
            out.hint(&alarm.hint);
        }
        for chain in &status.chains {
            out.say("");
            out.say(format_args!("{} (chain {})", chain.name, chain.chain_id));
            out.table(&[], rows(chain).into_iter().map(|(name, value)| vec![format!("  {name}"), value]));
        }
        for hub in &status.hubs {
            out.say("");
            out.say(format_args!(
                "{} ({})",
                hub.name,
                hub.url.as_deref().unwrap_or("the hub that hosts this log")
            ));
            out.table(&[], hub_rows(hub).into_iter().map(|(name, value)| vec![format!("  {name}"), value]));
        }
        for warning in &status.warnings {
            out.note(format_args!("warning: {}", warning.message));
            out.hint(&warning.hint);
        }
        let Some(Err(error)) = self.max_lag.map(|max_lag| status.require(max_lag)) else {
            out.json(&status);
            return Ok(Exit::DONE);
        };
        let mut document = json!(status);
        let failure = output::error_json(&error);
        for (key, value) in failure.as_object().into_iter().flatten() {
            document[key] = value.clone();
        }
        out.json(&document);
        Err(error)
    }
}

type Row = (&'static str, String);

fn describe_lag(seconds: u64, entries: u64, events: u64) -> String {
    let lag = TimeSpan(Duration::from_secs(seconds));
    match (entries, events) {
        (0, 0) => "none".into(),
        (_, 0) => format!("{lag}, with {} waiting", count(entries, "entry")),
        _ => format!("{lag}, with {} and {} waiting", count(entries, "entry"), count(events, "event")),
    }
}

fn retention_rows(retention: &RetentionStatus) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Some(period) = retention.period_seconds.map(RetentionPeriod::from_seconds) {
        let paused = if retention.paused { ", but paused" } else { "" };
        rows.push(("retention", format!("{period} after a run ends{paused}")));
        let next = match &retention.next {
            Some(NextDue { at, run: Some(run), .. }) => format!("the run {run}, at {}", output::time(*at)),
            Some(NextDue { at, .. }) => format!("nothing before {}", output::time(*at)),
            None => "nothing, of the runs that have ended".into(),
        };
        rows.push(("due next", next));
    }
    match (retention.holds, retention.kept_runs) {
        (0, 0) => {}
        (holds, 0) => rows.push(("holds", holds.to_string())),
        (holds, kept) => {
            rows.push(("holds", format!("{holds}, with {} kept past the period", count(kept, "run"))))
        }
    }
    rows.extend(retention.wipe_at.map(|at| ("next wipe", output::time(at))));
    rows
}

fn hub_rows(hub: &HubStatus) -> Vec<Row> {
    let sent = if hub.sent_size == 0 { "nothing yet".into() } else { count(hub.sent_size, "entry") };
    let mut rows =
        vec![("hub", hub.origin.to_string()), ("generation", hub.generation.to_string()), ("sent", sent)];
    for log in &hub.logs {
        let entries = count(log.final_size, "entry");
        let chain = KnownChain::describe(log.chain_id);
        let word = if log.unconfirmed > 0 { "by the hub's word" } else { "confirmed by an RPC" };
        rows.push(("anchored", format!("{entries} at {} on {chain}, {word}", output::time(log.anchored_at))));
        rows.push(("log id", log.log_id.to_string()));
    }
    if hub.logs.is_empty() {
        rows.push(("anchored", "nothing yet".into()));
    }
    rows.push(("lag", describe_lag(hub.lag_seconds, hub.waiting_entries, hub.waiting_events)));
    rows.push(("checked", hub.checked_at.map_or("never".into(), output::time)));
    rows.extend(alarm_rows(&hub.alarms, &hub.warnings));
    rows
}

fn rows(chain: &ChainStatus) -> Vec<Row> {
    let waiting = describe_lag(chain.lag_seconds, chain.waiting_entries, chain.waiting_events);
    let anchored = chain.anchored_at.map_or("nothing yet".into(), |at| {
        format!("{} at {}, {} final", count(chain.anchored_size, "entry"), output::time(at), chain.final_size)
    });
    let mut rows = vec![
        ("registry", chain.registry.to_string()),
        ("log id", chain.log_id.to_string()),
        ("anchored", anchored),
        ("lag", waiting),
    ];
    for pending in &chain.pending {
        let attempts = count(pending.attempts.len(), "attempt");
        let since = output::time(pending.since);
        rows.push((
            "pending",
            format!("size {} at nonce {}, {attempts} since {since}", pending.size, pending.nonce),
        ));
        if let Some(hash) = pending.attempts.last() {
            rows.push(("", format!("{hash}, up to {} per gas", pending.max_fee_wei)));
        }
    }
    if let (Some(writer), Some(balance)) = (chain.writer, chain.balance_wei) {
        let buys = chain.anchors_left.map(|left| format!(", which buys about {}", count(left, "anchor")));
        rows.extend([
            ("writer", writer.to_string()),
            ("balance", format!("{balance}{}", buys.unwrap_or_default())),
        ]);
    }
    rows.push(("spent", chain.spent_wei.to_string()));
    rows.push((
        "budget",
        format!("{} of {} in the last 24 hours", chain.budget_used_wei, chain.daily_budget_wei),
    ));
    rows.push(("checked", chain.checked_at.map_or("never".into(), output::time)));
    rows.extend(alarm_rows(&chain.alarms, &chain.warnings));
    rows
}

fn alarm_rows(alarms: &[Alarm], warnings: &[Alarm]) -> Vec<Row> {
    let mut rows = Vec::new();
    for (label, alarms) in [("ALARM", alarms), ("warning", warnings)] {
        for alarm in alarms {
            rows.push((label, format!("{}: {}", alarm.code, alarm.message)));
            rows.push(("", format!("hint: {}", alarm.hint)));
        }
    }
    rows
}
