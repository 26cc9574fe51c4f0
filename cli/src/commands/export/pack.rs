//! `peaklog export --pack`

use std::{
    collections::HashSet,
    sync::{Mutex, PoisonError},
};

use peaklog_node::{
    Result,
    audit::pack::{Export, ExportStep, Exported},
};
use serde::Serialize;

use crate::output::{self, Output, count, shell_word};

/// Writes the pack, and says what it waits for.
pub async fn write(out: Output, export: &Export<'_>) -> Result<()> {
    // There is no spinner, since it would draw over the prompt for a wallet's password.
    let told = Mutex::new(HashSet::new());
    let report = |step: ExportStep| {
        let line = describe(step);
        if told.lock().unwrap_or_else(PoisonError::into_inner).insert(line.clone()) {
            out.note(line);
        }
    };
    let exported = export.run(&report).await?;

    #[derive(Serialize)]
    struct Document<'a> {
        path: &'a str,
        #[serde(flatten)]
        exported: &'a Exported,
    }
    out.json(&Document { path: &export.dir.to_string_lossy(), exported: &exported });
    let runs = count(exported.run_files, "run file");
    out.say(format_args!("wrote the pack {}, with {runs}", export.dir.display()));
    out.say(format_args!("period: {}", exported.period));
    for log_id in &exported.log_ids {
        out.say(format_args!("log id: {log_id}"));
    }
    for hub in &exported.former_hubs {
        out.warn(format_args!("the log has left the hub {hub}, so an audit of this pack needs --log-id"));
    }
    out.hint(format_args!(
        "give the auditor the log id by another way than the pack; then: peaklog audit {} --log-id ID",
        shell_word(export.dir)
    ));
    Ok(())
}

fn describe(step: ExportStep) -> String {
    match step {
        ExportStep::WaitingUntil(time) => {
            let time = output::time(time.as_second().max(0) as u64);
            format!("waiting until {time}, since this chain's clock can run ahead")
        }
        ExportStep::LoggedEntry => "logged an entry, since only later anchors can end the period".into(),
        ExportStep::WaitingForAnchor(name) => {
            format!("{name}: waiting for the final anchors that end the period")
        }
        ExportStep::LogUnavailable(error) => format!("{error}; still waiting"),
    }
}
