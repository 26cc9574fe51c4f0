//! `peaklog audit --follow`, and what a mirror shares with it.

use std::{collections::HashSet, path::Path};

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
    exit::Exit,
    file::{self, Sink},
    output::{Output, count, shell_word},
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
            out.warn(format_args!("run {run:?} claims a start that the anchors contradict"));
        }
        (self.verdict, self.trouble, self.has_begun) = (verdict, None, true);
    }
}

/// Whoever greps a long run's output looks for the code.
pub fn with_code(mut error: Error) -> Error {
    error.message = format!("{} ({})", error.message, error.code);
    error
}

/// Ends only with an error: the log is wrong, or the user must act. One that cannot be reached is waited for.
pub async fn run(
    out: Output,
    node: Client,
    verifier: &VerifyArgs,
    interval: Period,
    evidence: &Path,
) -> Result<Exit> {
    // Better to find out now that the evidence could not be kept.
    Sink::create(out, evidence, false).map_err(|error| error.hint("name another file with --evidence"))?;
    let (mut follower, mut teller) = (Follower::new(node, verifier.trust()?), Teller::default());
    loop {
        match follower.step(chains(verifier).await?.as_ref()).await {
            Err(error) if error.kind != ErrorKind::Unavailable => {
                let Some(alarm) = follower.alarm() else { return Err(with_code(error)) };
                if let Err(lost) = file::write(out, evidence, false, alarm.to_file().as_bytes()) {
                    out.warn(format_args!("{lost}; the evidence is {}", crate::output::json_text(alarm)));
                    return Err(with_code(error));
                }
                let hint =
                    format!("anyone can check the evidence: peaklog audit --alarm {}", shell_word(evidence));
                return Err(with_code(error).hint(hint));
            }
            step => teller.tell(out, &step),
        }
        tokio::time::sleep(interval.0).await;
    }
}
