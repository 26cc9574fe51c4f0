//! One object of the archive's log: a header, lines of the log file, and the hash of all that.

use std::collections::{BTreeMap, BTreeSet};

use peaklog_prover::{Algorithm, Checkpoint, Hash, Signed, verify::Dating};
use serde::{Deserialize, Serialize};

use super::objects::{History, Listing, ObjectStore};
use crate::{
    Error, ErrorKind, Result,
    audit::{RECENT_ANCHORS, later_format::refuse_later},
    log::{export::json_line, tokens::is_name},
};

pub(super) const FORMAT: &str = "peaklog-archive/1";
/// The format of a segment that has a head or a `via`. Release 0.1.0 would misread those lines.
pub(super) const FORMAT_V2: &str = "peaklog-archive/2";
pub(super) const LOG: &str = "log";
pub(super) const RUNS: &str = "runs";

/// A segment's first line. Nobody signs it: only the entries, checkpoints and anchors are evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub format: String,
    pub origin: Hash,
    pub number: u64,
    /// The hash of the segment before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Hash>,
    /// The log's size and root after this segment's entries.
    pub size: u64,
    pub root: Hash,
    /// Missing while the writer is catching up, since a log signs only for all its entries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Signed<Checkpoint>>,
    /// The runs that close here, with the hashes of their files' parts.
    pub runs: BTreeMap<String, Vec<Hash>>,
    /// For each log id, how far its anchors are archived.
    pub anchored: BTreeMap<Hash, ArchivedAnchors>,
    /// Every anchor that a reorg has undone so far.
    pub withdrawn: BTreeSet<Withdrawn>,
}

/// Which anchors of one log id are archived.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ArchivedAnchors {
    /// Anchors up to this size are not looked at again.
    pub floor: u64,
    /// The hash of the line of each anchor above it, by size. A line changes when its anchor gains evidence.
    recent: BTreeMap<u64, Hash>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Withdrawn {
    pub log_id: Hash,
    pub size: u64,
    pub time: u64,
}

/// What every version has in its first line.
#[derive(Deserialize)]
struct Format {
    format: String,
}

/// The last line.
#[derive(Serialize, Deserialize)]
struct Trailer {
    blake3: Hash,
}

/// A segment without its lines.
#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub header: Header,
    pub hash: Hash,
}

impl ArchivedAnchors {
    /// Notes an anchor's line, and returns whether the archive lacks it.
    pub fn note(&mut self, size: u64, line: &str) -> bool {
        let hash = hash(line.as_bytes());
        let is_new = self.recent.insert(size, hash) != Some(hash);
        if self.recent.len() > RECENT_ANCHORS {
            self.floor = self.recent.pop_first().map_or(self.floor, |(size, _)| size);
        }
        is_new
    }
}

impl Withdrawn {
    pub fn of(dating: &Dating, origin: Hash) -> Self {
        Self { log_id: dating.log_id(origin), size: dating.tree().size, time: dating.anchor().time }
    }
}

pub(super) fn hash(bytes: &[u8]) -> Hash {
    Algorithm::Blake3.hash(&[bytes])
}

pub(super) fn name(number: u64) -> String {
    format!("{LOG}/{number:012}.jsonl")
}

/// The name of a part of a run's file. The hash keeps apart ids that a file system would confuse, and the files of a write that was repeated.
pub(super) fn part_name(run: &str, part: usize, hash: &Hash) -> String {
    let ending = if part == 0 { "peak.jsonl" } else { "part" };
    format!("{RUNS}/{}.{}.{ending}", run.replace(':', "_"), &hash.to_string()[2..18])
}

/// The segments in a listing, in order.
pub(super) fn numbered(listing: &Listing) -> impl DoubleEndedIterator<Item = (u64, &History)> {
    listing.iter().filter_map(|(found, history)| {
        let number = found.strip_prefix(LOG)?.strip_prefix('/')?.strip_suffix(".jsonl")?.parse().ok()?;
        (name(number) == *found).then_some((number, history))
    })
}

pub(super) fn replaced(name: &str, how: &str) -> Error {
    ErrorKind::Invalid.error("object_replaced", format!("{name} was replaced or damaged: {how}"))
}

/// A segment's bytes.
pub(super) fn encode(header: Header, lines: &str) -> (Segment, Vec<u8>) {
    let text = json_line(&header) + lines;
    let hash = hash(text.as_bytes());
    (Segment { header, hash }, (text + &json_line(&Trailer { blake3: hash })).into())
}

/// Reads the first version of a segment. Also returns its lines.
pub(super) async fn read(objects: &ObjectStore, number: u64, history: &History) -> Result<(Segment, String)> {
    let name = name(number);
    let bytes = objects.first(&name, history).await?;
    // A later format need not end as this one does.
    let first = bytes.split(|byte| *byte == b'\n').next().and_then(|line| serde_json::from_slice(line).ok());
    if let Some(Format { format }) = first
        && format != FORMAT
    {
        refuse_later(&format, FORMAT_V2).map_err(|error| error.within(&name))?;
    }
    let whole = str::from_utf8(&bytes).ok().and_then(|text| {
        let (text, trailer) = text.split_at(text.trim_end().rfind('\n')? + 1);
        let Trailer { blake3 } = serde_json::from_str(trailer).ok()?;
        Some((text.split_once('\n')?, blake3)).filter(|_| hash(text.as_bytes()) == blake3)
    });
    let ((header, lines), hash) =
        whole.ok_or_else(|| replaced(&name, "it does not end with its own hash"))?;
    let header = serde_json::from_str(header).ok().filter(|header: &Header| {
        [FORMAT, FORMAT_V2].contains(&header.format.as_str())
            && header.number == number
            && header.runs.keys().all(|run| is_name(run))
    });
    let header = header
        .filter(|header| header.size > 0)
        .ok_or_else(|| replaced(&name, "its header is not this segment's"))?;
    Ok((Segment { header, hash }, lines.into()))
}
