//! `peaklog prove`

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use peaklog_node::{
    Result,
    evidence::{self, ProofPaths, Row, Summary, is_dash},
};
use peaklog_prover::{Hash, StampKind, json::MAX_BYTES};
use serde_json::json;

use crate::{
    args::{files, kind_parser, log::LogArgs, times::WaitArgs},
    output::{Exit, Output, bars, file::Sink, shell_word, stamp_report, with_hint},
};

#[derive(Args)]
#[command(group = ArgGroup::new("record").required(true))]
#[command(group = ArgGroup::new("event").multiple(true))]
pub struct Prove {
    /// A stamped file; - is stdin. The receipt is that of its earliest stamp
    #[arg(group = "record")]
    file: Option<PathBuf>,
    /// Prove the row on this line of FILE, stamped with --lines. The row is saved beside its receipt
    #[arg(long, value_name = "N", requires = "file", conflicts_with_all = ["kind", "digest", "run"], value_parser = clap::value_parser!(u64).range(1..))]
    line: Option<u64>,
    /// Prove a stamped digest
    #[arg(long, value_name = "HEX", group = "record")]
    digest: Option<Hash>,
    /// Look only for a stamp of this kind
    #[arg(long, value_parser = kind_parser(), conflicts_with = "run")]
    kind: Option<StampKind>,
    /// Prove one event of this run, and reveal no other
    #[arg(long, value_name = "ID", group = "record", requires = "event")]
    run: Option<String>,
    /// The event's position in the run, from 0
    #[arg(long, value_name = "N", group = "event", conflicts_with_all = ["file", "digest"])]
    seq: Option<u64>,
    /// Prove the first event that commits to the text in this file, and include that one salt; - is stdin
    #[arg(long, value_name = "FILE", group = "event", conflicts_with_all = ["file", "digest", "disclose"])]
    content: Option<PathBuf>,
    /// Include the event's salts, so that its input and output can be checked
    #[arg(long, conflicts_with_all = ["file", "digest"])]
    disclose: bool,
    /// Where the receipt goes [default: FILE.peak.json, or stdout if there is no file]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Replace a file that is there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    wait: WaitArgs,
    #[command(flatten)]
    log: LogArgs,
}

impl Prove {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.log.handle()?;
        let client = log.client();
        let progress = bars::show_events(out);
        let paths = ProofPaths::new(self.file.as_deref(), self.line, self.output.as_deref())?;
        if let Some(content) = &self.content {
            paths.check_keeps(content)?;
        }
        let content = self.content.as_ref().map(|path| files::read(path, 2 * MAX_BYTES)).transpose()?;
        let mut sink = Sink::create(out, &paths.receipt, self.force)?;
        log.refresh().await?;

        let mut row_sink = None;
        let mut found = None;
        let mut receipt = match (&self.file, self.line, self.digest, &self.run) {
            (Some(file), Some(line), ..) => {
                let row = Row::read(file, line)?;
                // A copy of the row that is already there needs no --force.
                if let Some(path) = paths.row.as_ref().filter(|path| !row.is_saved_in(path)) {
                    row_sink.insert(Sink::create(out, path, self.force)?).put(row.text.as_bytes())?;
                }
                row.receipt(client).await?
            }
            (Some(file), ..) => {
                evidence::earliest_receipt(client, file, self.kind, &progress).await.map_err(with_hint)?
            }
            (_, _, Some(digest), _) => client.find(digest, self.kind).await?,
            (.., Some(run)) => match (&content, self.seq) {
                (Some(content), seq) => {
                    found.insert(client.content_receipt(run, seq, content).await?).receipt.clone()
                }
                (None, Some(seq)) => client.event_receipt(run, seq, self.disclose).await?,
                (None, None) => unreachable!("clap asks for an event"),
            },
            _ => unreachable!("clap asks for a record"),
        };
        // The receipt is written even if the wait fails.
        let mut waited = Ok(());
        if let Some(mut wait) = self.wait.to_wait() {
            match wait.until_anchored(&log, &receipt, &progress).await {
                Ok(anchored) => receipt = anchored,
                Err(failure) => waited = Err(failure),
            }
        }
        if let Some(row_sink) = row_sink {
            paths.keep_earlier_row(&receipt, &progress)?;
            row_sink.finish()?;
        }
        sink.put(receipt.to_file().as_bytes())?;
        sink.finish()?;

        let to_stdout = is_dash(&paths.receipt);
        let name = if to_stdout { "the receipt".into() } else { paths.receipt.to_string_lossy() };
        if let Some(found) = &found {
            out.say(format_args!(
                "the content is {} of event {} in {}",
                found.field.path(),
                found.seq,
                found.run
            ));
        }
        if let Some(row) = &paths.row {
            out.say(format_args!("wrote {}: the row", row.display()));
        }
        out.say(format_args!(
            "wrote {name}: entry {}, {}",
            receipt.index,
            stamp_report::anchors(&Summary::of(&receipt))
        ));
        waited.map_err(with_hint)?;
        let anchors = Summary::of(&receipt).chain_ids.len();
        if anchors == 0 && !to_stdout {
            out.hint(format_args!("after the next anchor: peaklog upgrade {}", shell_word(&paths.receipt)));
        }
        out.json(&json!({
            "receipt": name, "row": paths.row.as_deref().map(Path::to_string_lossy),
            "index": receipt.index, "anchors": anchors,
            "content": found.map(|found| json!({"run": found.run, "seq": found.seq, "field": found.field.path()})),
        }));
        Ok(Exit::DONE)
    }
}
