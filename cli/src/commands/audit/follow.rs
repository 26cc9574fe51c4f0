//! `peaklog audit --follow`

use std::{path::Path, pin::pin, time::Duration};

use peaklog_node::{ErrorKind, Result, config::TimeSpan, mirror::Follower};
use peaklog_prover::verify::AuditReport;

use crate::{
    args::pins::VerifyArgs,
    commands::serve::stop_signal,
    output::{
        Exit, Output,
        escape::json_text,
        file::{self, Sink},
        progress::{Progress, with_code},
        shell_word,
    },
};

/// Goes on until the log is wrong or the user must act. A signal ends it with the outcome of the last check.
pub async fn run(
    out: Output,
    mut follower: Follower,
    verifier: &VerifyArgs,
    interval: TimeSpan,
    evidence: &Path,
) -> Result<Exit> {
    // This fails now, and not at the alarm, if the evidence could not be saved.
    Sink::create(out, evidence, false).map_err(|error| error.hint("name another file with --save-alarm"))?;
    let mut progress = Progress::default();
    let mut stop = pin!(stop_signal()?);
    let mut last = Err(ErrorKind::Unavailable.error("stopped", "no check had ended yet"));
    let mut pause = Duration::ZERO;
    loop {
        let next = async {
            tokio::time::sleep(pause).await;
            follower.step(verifier.observer().await?.as_ref()).await
        };
        let step = tokio::select! {
            step = next => step,
            () = &mut stop => return last.map(|audit: AuditReport| {
                out.json(&audit);
                audit.report.verdict.into()
            }),
        };
        match step {
            Err(error) if error.kind != ErrorKind::Unavailable => {
                let Some(alarm) = follower.alarm() else { return Err(with_code(error)) };
                if let Err(lost) = file::write(out, evidence, false, alarm.to_file().as_bytes()) {
                    out.warn(format_args!("{lost}; the evidence is {}", json_text(alarm)));
                    return Err(with_code(error));
                }
                let hint =
                    format!("anyone can check the evidence: peaklog audit --alarm {}", shell_word(evidence));
                return Err(with_code(error).hint(hint));
            }
            step => last = step,
        }
        progress.show(out, &last);
        pause = interval.0;
    }
}
