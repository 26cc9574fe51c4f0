//! `prove`: fetching the receipt of something that is logged already.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use peaklog_node::{
    Result,
    evidence::{self, ProofPaths, Row, Summary},
};
use peaklog_prover::{Hash, StampKind};
use serde_json::json;

use super::{WaitArgs, show};
use crate::{
    advice::with_hint,
    digest,
    exit::Exit,
    file::{self, Sink},
    output::{Output, shell_word},
    progress,
    reach::LogArgs,
};

#[derive(Args)]
#[command(group = ArgGroup::new("record").required(true))]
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
    #[arg(long, value_parser = digest::kind_parser(), conflicts_with = "run")]
    kind: Option<StampKind>,
    /// Prove one event of this run, and reveal no other
    #[arg(long, value_name = "ID", group = "record", requires = "seq")]
    run: Option<String>,
    /// The event's position in the run, from 0
    #[arg(long, value_name = "N", conflicts_with_all = ["file", "digest"])]
    seq: Option<u64>,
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

pub async fn run(args: Prove, out: Output) -> Result<Exit> {
    let log = args.log.handle()?;
    let client = log.client();
    let progress = progress::shown(out);
    let paths = ProofPaths::new(args.file.as_deref(), args.line, args.output.as_deref())?;
    let mut sink = Sink::create(out, &paths.receipt, args.force)?;
    log.refresh().await?;

    let mut row_sink = None;
    let mut receipt = match (&args.file, args.line, args.digest, args.run.as_ref().zip(args.seq)) {
        (Some(file), Some(line), ..) => {
            let row = Row::read(file, line)?;
            // A copy of the row that is already there needs no --force.
            if let Some(path) = paths.row.as_ref().filter(|path| !row.is_saved_in(path)) {
                row_sink.insert(Sink::create(out, path, args.force)?).put(row.text.as_bytes())?;
            }
            row.receipt(client).await?
        }
        (Some(file), ..) => {
            evidence::earliest_receipt(client, file, args.kind, &progress).await.map_err(with_hint)?
        }
        (_, _, Some(digest), _) => client.find(digest, args.kind).await?,
        (.., Some((run, seq))) => client.event_receipt(run, seq, args.disclose).await?,
        _ => unreachable!("clap asks for a record"),
    };
    // The receipt is written even if the wait fails.
    let mut waited = Ok(());
    if let Some(mut wait) = args.wait.to_wait() {
        waited = wait.until_anchored(&log, &receipt, &progress).await.map(|anchored| receipt = anchored);
    }
    row_sink.map(Sink::finish).transpose()?;
    sink.put(receipt.to_file().as_bytes())?;
    sink.finish()?;

    let to_stdout = file::is_dash(&paths.receipt);
    let name = if to_stdout { "the receipt".into() } else { paths.receipt.to_string_lossy() };
    if let Some(row) = &paths.row {
        out.say(format_args!("wrote {}: the row", row.display()));
    }
    out.say(format_args!("wrote {name}: entry {}, {}", receipt.index, show::anchors(&Summary::of(&receipt))));
    waited.map_err(with_hint)?;
    if receipt.anchors.is_empty() && !to_stdout {
        out.hint(format_args!("after the next anchor: peaklog upgrade {}", shell_word(&paths.receipt)));
    }
    out.json(&json!({
        "receipt": name, "row": paths.row.as_deref().map(Path::to_string_lossy),
        "index": receipt.index, "anchors": receipt.anchors.len(),
    }));
    Ok(Exit::DONE)
}
