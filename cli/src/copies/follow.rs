//! `peaklog audit --follow`, and what a mirror shares with it.

use std::{collections::HashSet, mem, path::Path, pin::pin, time::Duration};

use peaklog_node::{
    Client, Error, ErrorKind, Result,
    chain::{Observer, Period},
    copies::Follower,
};
use peaklog_prover::{
    Code,
    verify::{AuditReport, Facts, Time},
};

use super::show;
use crate::{
    chain::stop_signal,
    exit::Exit,
    file::{self, Sink},
    output::{Output, count, json_text, shell_word},
    verify::VerifyArgs,
};

/// The RPCs, unless no chain is to be asked. Each step connects anew, since one may have been down.
pub async fn chains(verifier: &VerifyArgs) -> Result<Option<Observer>> {
    match verifier.time(&Facts::new()) {
        Time::Chains(_) => verifier.any_observer().await.map(Some),
        _ => Ok(None),
    }
}

/// Tells of each step only what differs from the one before.
#[derive(Default)]
pub struct Teller {
    verdict: Option<(Option<u64>, Option<u64>, Option<Code>)>,
    trouble: Option<Error>,
    misdated: HashSet<String>,
    has_begun: bool,
}

impl Teller {
    pub fn tell(&mut self, out: Output, step: &Result<AuditReport>) {
        let audit = match step {
            Ok(audit) => audit,
            Err(error) if self.trouble.as_ref() == Some(error) => return,
            Err(error) => {
                match error.kind {
                    ErrorKind::Unavailable => {
                        out.warn(format_args!("{error} ({}); trying again", error.code))
                    }
                    _ => out.error(&with_code(error.clone())),
                }
                (self.verdict, self.trouble) = (None, Some(error.clone()));
                return;
            }
        };
        let verdict = Some((audit.size, audit.report.time, audit.report.code));
        if !self.has_begun && !out.is_json() {
            show::report(out, "the log", audit);
            self.misdated.extend(audit.misdated_runs.iter().cloned());
        } else if self.verdict != verdict {
            out.say(format_args!("checked {}", count(audit.size.unwrap_or_default(), "entry")));
            show::verdict(out, "the log", audit);
        }
        for run in audit.misdated_runs.iter().filter(|run| self.misdated.insert(run.to_string())) {
            out.warn(format_args!("run {run:?} claims a time that the anchors contradict"));
        }
        (self.verdict, self.trouble, self.has_begun) = (verdict, None, true);
    }
}

/// Whoever greps a long run's output looks for the code.
pub fn with_code(mut error: Error) -> Error {
    error.message = format!("{} ({})", error.message, error.code);
    error
}

/// Goes on until the log is wrong or the user must act. A signal ends it with the outcome of the last check.
pub async fn run(
    out: Output,
    node: Client,
    verifier: &VerifyArgs,
    interval: Period,
    evidence: &Path,
) -> Result<Exit> {
    // Better to find out now that the evidence could not be kept.
    Sink::create(out, evidence, false).map_err(|error| error.hint("name another file with --save-alarm"))?;
    let (mut follower, mut teller) = (Follower::new(node, verifier.trust()?), Teller::default());
    let (mut stop, mut last) =
        (pin!(stop_signal()?), Err(ErrorKind::Unavailable.error("stopped", "no check had ended yet")));
    let mut pause = Duration::ZERO;
    loop {
        let next = async {
            tokio::time::sleep(mem::replace(&mut pause, interval.0)).await;
            follower.step(chains(verifier).await?.as_ref()).await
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
        teller.tell(out, &last);
    }
}
