//! `peaklog status`

use std::time::Duration;

use clap::Args;
use peaklog_node::{ErrorKind, Log, Result, anchoring, anchoring::ChainStatus, config::Period};
use serde_json::json;

use crate::{
    args::{chain::ChainArgs, log::LogArgs},
    output::{self, Exit, Output, count},
};

#[derive(Args)]
pub struct Status {
    /// For cron: exit 3 if a record has waited longer for its anchor, 1 if a chain disagrees, 4 on any other alarm
    #[arg(long, value_name = "DURATION")]
    max_lag: Option<Period>,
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
            if status.chains.is_empty() {
                return Err(ErrorKind::Usage.error("unknown_chain", "this log has no chain of that name"));
            }
        }
        let log = [
            ("origin", status.origin.to_string()),
            ("size", count(status.size, "entry")),
            ("root", status.root.to_string()),
        ];
        out.table(&[], log.map(|(name, value)| vec![name.into(), value]));
        for alarm in &status.alarms {
            out.say(format_args!("ALARM {}: {}", alarm.code, alarm.message));
            out.hint(&alarm.hint);
        }
        for chain in &status.chains {
            out.say("");
            out.say(format_args!("{} (chain {})", chain.name, chain.chain_id));
            out.table(&[], rows(chain).into_iter().map(|(name, value)| vec![format!("  {name}"), value]));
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

fn rows(chain: &ChainStatus) -> Vec<(&'static str, String)> {
    let lag = Period(Duration::from_secs(chain.lag_seconds));
    let waiting = match (chain.waiting_entries, chain.waiting_events) {
        (0, 0) => "none".into(),
        (entries, 0) => format!("{lag}, with {} waiting", count(entries, "entry")),
        (entries, events) => {
            format!("{lag}, with {} and {} waiting", count(entries, "entry"), count(events, "event"))
        }
    };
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
    for (label, alarms) in [("ALARM", &chain.alarms), ("warning", &chain.warnings)] {
        for alarm in alarms {
            rows.push((label, format!("{}: {}", alarm.code, alarm.message)));
            rows.push(("", format!("hint: {}", alarm.hint)));
        }
    }
    rows
}
