//! `peaklog stamp`

use std::path::{Path, PathBuf};

use clap::Args;
use peaklog_node::{
    ErrorKind, Result,
    evidence::{self, Done, LogHandle, Source, StampOptions, Stamping, Status, is_dash},
};
use peaklog_prover::{Hash, StampKind};
use serde_json::json;

use crate::{
    args::{kind_parser, log::LogArgs, times::WaitArgs},
    output::{self, Exit, Output, bars, file::Sink, shell_word, stamp_report, with_hint},
};

#[derive(Args)]
pub struct Stamp {
    /// Files; - is stdin. Only their digests reach the log
    #[arg(value_name = "PATH", required_unless_present = "digest")]
    paths: Vec<PathBuf>,
    /// Take every file in folders
    #[arg(short, long)]
    recursive: bool,
    /// How the digest is made; json ignores a document's layout [default: blake3]
    #[arg(long, value_parser = kind_parser())]
    kind: Option<StampKind>,
    /// Stamp this digest instead of a file
    #[arg(long, value_name = "HEX", conflicts_with_all = ["paths", "recursive"])]
    digest: Option<Hash>,
    /// Stamp each row of a JSON Lines file, and write no receipts; `prove --line` fetches one
    #[arg(long, conflicts_with_all = ["recursive", "kind", "digest", "output", "wait", "force"])]
    lines: bool,
    /// Where the one receipt goes [default: PATH.peak.json, or stdout if there is no file]
    #[arg(short, long, value_name = "PATH", conflicts_with = "recursive")]
    output: Option<PathBuf>,
    /// Replace a receipt that no longer matches, keeping it as PATH.oldN.peak.json
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    wait: WaitArgs,
    #[command(flatten)]
    log: LogArgs,
}

const STATUSES: [Status; 2] = [Status::Stamped, Status::Unchanged];

impl Stamp {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.log.handle()?;
        if self.lines {
            let [path] = &self.paths[..] else {
                return Err(ErrorKind::Usage.error("usage", "--lines takes one file"));
            };
            return stamp_rows(&log, path, out).await;
        }
        let progress = bars::show_events(out);
        let options = StampOptions {
            recursive: self.recursive,
            kind: self.kind,
            output: self.output,
            replace: self.force,
            wait: self.wait.to_wait(),
        };
        let stamping = match self.digest {
            Some(digest) => {
                if self.kind.is_none() {
                    out.note("taking the digest as blake3; if another hash made it, say which with --kind");
                }
                Stamping::of_digest(digest, options)
            }
            None => Stamping::of_paths(&self.paths, options, &progress).map_err(with_hint)?,
        };

        if let Some(stream) = stamping.stream() {
            let mut sink = Sink::create(out, stream, false)?;
            let (receipt, outcomes) = stamping.stamp_in_memory(&log, &progress).await.map_err(with_hint)?;
            sink.put(receipt.to_file().as_bytes())?;
            sink.finish()?;
            let describe = |source: &Source, done: &Done| format!("{source} as entry {}", done.summary.index);
            return Ok(stamp_report::show(out, &outcomes, &STATUSES, describe));
        }

        let outcomes = stamping.stamp(&log, &progress).await.map_err(with_hint)?;
        let exit = stamp_report::show(out, &outcomes, &STATUSES, describe);
        match &outcomes.unanchored()[..] {
            [] => {}
            _ if outcomes.stopped.is_some() => {}
            [(_, receipt)] => {
                out.hint(format_args!("after the next anchor: peaklog upgrade {}", shell_word(receipt)))
            }
            _ => out.hint("after the next anchor, run peaklog upgrade on the same paths"),
        }
        Ok(exit)
    }
}

fn describe(source: &Source, done: &Done) -> String {
    let link = if done.status == Status::Stamped { "as" } else { "is already" };
    let words = format!("{source} {link} entry {}, in {}", done.summary.index, done.evidence.display());
    if done.anchored_meanwhile { format!("{words}, {}", stamp_report::anchors(&done.summary)) } else { words }
}

async fn stamp_rows(log: &LogHandle, path: &Path, out: Output) -> Result<Exit> {
    let evidence::StampedRows { rows, first_index, last_index } =
        evidence::stamp_rows(log.client(), path, &bars::show_events(out)).await?;
    if rows == 1 {
        out.warn("the file holds one JSON value, so it is one row; `jq -c '.[]'` splits an array into rows");
    }
    let name = Source::File(path.into());
    let word = if is_dash(path) { "FILE".into() } else { shell_word(path) };
    let count = output::count(rows, "row");
    out.say(format_args!("stamped: {count} of {name}, from entry {first_index} to {last_index}"));
    out.hint(format_args!("for one row and its receipt: peaklog prove {word} --line N"));
    out.json(&json!({
        "path": path.to_string_lossy(), "rows": rows, "first_index": first_index, "last_index": last_index,
    }));
    Ok(Exit::DONE)
}
