//! `prove`: fetching the receipt of something that is logged already.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::{ArgGroup, Args};
use peaklog_node::{Client, Error, ErrorKind, Result};
use peaklog_prover::{Hash, Receipt, StampKind, json};
use serde_json::json;

use super::{
    lines,
    wait::{WaitArgs, anchor_words, refresh},
};
use crate::{
    digest,
    exit::Exit,
    file::{self, Sink},
    held,
    output::{Output, shell_word},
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
    let client = args.log.client()?;
    let path = args.output.clone().unwrap_or_else(|| match (&args.file, args.line) {
        (Some(file), None) if !file::is_stream(file) => held::receipt_of(file),
        (Some(file), Some(line)) if !file::is_stream(file) => {
            held::receipt_of(&file.with_extension(format!("line{line}.json")))
        }
        _ => "-".into(),
    });
    let row_path = args.line.and_then(|_| held::file_of(&path));
    if let Some(input) = args.file.as_ref().and_then(|file| file.canonicalize().ok())
        && row_path
            .iter()
            .chain([&path])
            .any(|output| output.canonicalize().is_ok_and(|output| output == input))
    {
        return Err(
            ErrorKind::Usage.error("usage", "with that -o, the stamped file itself would be replaced")
        );
    }
    let mut sink = Sink::create(out, &path, args.force)?;
    refresh(&args.log).await?;
    let mut row = None;
    let mut receipt = match (&args.file, args.line, args.digest, args.run.as_ref().zip(args.seq)) {
        (Some(file), Some(line), ..) => {
            let document = lines::row(file, line)?;
            let place = format!("line {line} of {}", file.display());
            let digest =
                document.parse().map_err(|fault| Error::from(fault).within(file.display()))?.digest();
            // A copy of the row that is already there needs no --force.
            let is_there = |path: &Path| {
                digest::of(path, StampKind::Json, &digest::bar([])).is_ok_and(|there| there == digest)
            };
            if let Some(row_path) = row_path.as_ref().filter(|path| !is_there(path)) {
                row = Some((Sink::create(out, row_path, args.force)?, document));
            }
            client.find(digest, Some(StampKind::Json)).await.map_err(|error| error.within(place))?
        }
        (Some(file), ..) => earliest(&client, file, args.kind).await?,
        (_, _, Some(digest), _) => client.find(digest, args.kind).await?,
        (.., Some((run, seq))) => client.event_receipt(run, seq, args.disclose).await?,
        _ => unreachable!("clap asks for a record"),
    };
    let mut waited = Ok(());
    if let Some(mut wait) = args.wait.begin(&args.log) {
        waited = wait.until_anchored(&client, &receipt, out).await.map(|anchored| receipt = anchored);
    }
    if let Some((mut sink, document)) = row {
        sink.put(format!("{}\n", document.text().trim_end()).as_bytes()).and_then(|()| sink.finish())?;
    }
    sink.put(receipt.to_file().as_bytes()).and_then(|()| sink.finish())?;

    let name = if file::is_dash(&path) { "the receipt".into() } else { path.to_string_lossy() };
    row_path.iter().for_each(|row| out.say(format_args!("wrote {}: the row", row.display())));
    out.say(format_args!("wrote {name}: entry {}, {}", receipt.index, anchor_words(&receipt)));
    waited?;
    if receipt.anchors.is_empty() && !file::is_dash(&path) {
        out.hint(format_args!("after the next anchor: peaklog upgrade {}", shell_word(&path)));
    }
    out.json(&json!({
        "receipt": name, "row": row_path.as_deref().map(Path::to_string_lossy),
        "index": receipt.index, "anchors": receipt.anchors.len(),
    }));
    Ok(Exit::DONE)
}

/// The earliest stamp of a file, whatever its kind. A large file is read again only if it must be, and
/// a stream never.
async fn earliest(client: &Client, path: &Path, kind: Option<StampKind>) -> Result<Receipt> {
    let size =
        fs::metadata(path).ok().filter(|file| file.is_file() && !file::is_dash(path)).map(|file| file.len());
    let only = kind.or(size.is_none().then_some(StampKind::Blake3));
    let mut found = Vec::new();
    for &kind in StampKind::ALL.iter().filter(|kind| only.is_none_or(|only| only == **kind)) {
        if !found.is_empty() && size > Some(json::MAX_BYTES as u64) {
            break;
        }
        let digest = match digest::of(path, kind, &digest::bar([path])) {
            Err(error) if only.is_none() && error.code == "malformed" => continue,
            digest => digest?,
        };
        match client.find(digest, Some(kind)).await {
            Err(error) if error.code == "not_stamped" => {}
            receipt => found.push(receipt?),
        }
    }
    found.into_iter().min_by_key(|receipt| receipt.index).ok_or_else(|| {
        let error = ErrorKind::NotFound
            .error("not_stamped", format!("this log has no stamp of {} as it is now", path.display()));
        error.hint(format!("peaklog stamp {}", shell_word(path)))
    })
}
