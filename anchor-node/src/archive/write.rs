//! Bringing an archive up to date.

use std::{
    collections::{BTreeMap, HashSet},
    mem,
    pin::pin,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use peaklog_prover::{Checkpoint, Hash, Head, LogLine, RunState, Signed, verify::Dating};
use serde::Serialize;

use super::{
    Archive,
    segment::{self, FORMAT, FORMAT_V2, Header, LOG, Segment, Withdrawn},
};
use crate::{
    ErrorKind, Log, Result,
    api::anchors::PAGE,
    log::export::{json_line, log_lines},
    store::{Db, TreeId},
};

/// An object takes no more once it has this many bytes.
const OBJECT_BYTES: usize = 16 << 20;
/// A segment takes no more once it closes this many runs, so that a crash costs little.
const SEGMENT_RUNS: usize = 256;
/// How many entries one snapshot reads.
const ENTRIES: u64 = 1024;
/// How many objects are on their way at once.
pub(super) const AT_ONCE: usize = 4;

/// What one write added to an archive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Archived {
    /// The number of entries that the archive now has.
    pub size: u64,
    /// New segments.
    pub segments: u64,
    /// New entries.
    pub entries: u64,
    /// Anchors that are new, or have new evidence.
    pub anchors: u64,
    /// New run files.
    pub runs: u64,
}

/// The next segment, less its run files.
struct Draft {
    header: Header,
    lines: String,
    /// The runs whose last capsule is among its lines.
    closed: Vec<String>,
    /// How many of its lines are anchors.
    anchors: u64,
}

impl Archive {
    /// Writes all that `log` has and the archive lacks. It can be cut short or raced at any point.
    pub async fn write(&mut self, log: &Log) -> Result<Archived> {
        if log.store.read(Db::is_mirror).await? {
            let error = ErrorKind::Usage.error("is_mirror", "a mirror has no run files to archive");
            return Err(error.hint("archive from the node that it copies"));
        }
        // It is put back only on success: after a failure, the archive may hold more than was known.
        let mut latest = match self.latest.take() {
            Some(latest) => Some(latest),
            None => self.last_segment().await?,
        };
        let mut checkpoint = log.checkpoint().await?;
        let mut done = Archived::default();
        loop {
            if let Some(Segment { header, .. }) = &latest {
                self.check_prefix(header, log, checkpoint.size).await?;
            }
            let Some(Draft { mut header, lines, closed, anchors }) =
                draft(log, latest.as_ref(), &checkpoint).await?
            else {
                self.latest = latest;
                return Ok(Archived { size: checkpoint.size, ..done });
            };
            let files = stream::iter(closed).map(|run| self.put_run(log, run));
            header.runs = files.buffer_unordered(AT_ONCE).try_collect().await?;
            let (next, bytes) = segment::encode(header, &lines);
            let Header { number, size, ref runs, .. } = next.header;
            // The commit point. A crash before it leaves only run files that no segment names.
            if self.objects.create(&segment::name(number), bytes).await? {
                done.entries += size - latest.map_or(0, |latest| latest.header.size);
                done.segments += 1;
                done.anchors += anchors;
                done.runs += runs.len() as u64;
                latest = Some(next);
                continue;
            }
            // Another writer came first, or our own put did and its reply was lost.
            latest = self.last_segment().await?.filter(|found| found.header.number >= number);
            if latest.is_none() {
                let message = format!("{self} has {}, but does not list it", segment::name(number));
                return Err(ErrorKind::Unavailable.error("bucket_unreachable", message));
            }
            checkpoint = log.checkpoint().await?;
        }
    }

    async fn last_segment(&self) -> Result<Option<Segment>> {
        let listing = self.objects.list(LOG).await?;
        let Some((number, history)) = segment::numbered(&listing).next_back() else { return Ok(None) };
        Ok(Some(segment::read(&self.objects, number, history).await?.0))
    }

    /// An archive holds one history, so the log, at `size`, must extend it.
    async fn check_prefix(&self, archived: &Header, log: &Log, size: u64) -> Result<()> {
        if archived.origin != log.origin() {
            let message = format!("{self} is the archive of another log, {}", archived.origin);
            return Err(ErrorKind::Usage
                .error("other_log", message)
                .hint("give each log a folder or a prefix of its own"));
        }
        let head = Head { size: archived.size, root: archived.root };
        let how = if head.size > size {
            format!("has only {size}")
        } else if log.store.read(move |db| db.tree(TreeId::LOG).head(head.size)).await? != head {
            "has others".into()
        } else {
            return Ok(());
        };
        let message =
            format!("{self} holds {} entries, and this log {how}; nothing more is archived there", head.size);
        Err(ErrorKind::Invalid.error("log_forked", message).hint(
            "restore a backup that has those entries, or keep that archive as it is and start another under [archive]",
        ))
    }

    /// Stores the file of a closed run, without its salts. Returns the hashes of its parts.
    async fn put_run(&self, log: &Log, run: String) -> Result<(String, Vec<Hash>)> {
        let mut pages = pin!(log.run_file(run.clone(), false).await?);
        let mut part = Vec::new();
        let mut hashes = Vec::new();
        loop {
            let page = pages.try_next().await?;
            if page.is_none() || part.len() >= OBJECT_BYTES {
                let hash = segment::hash(&part);
                self.objects
                    .create(&segment::part_name(&run, hashes.len(), &hash), mem::take(&mut part))
                    .await?;
                hashes.push(hash);
            }
            match page {
                Some(page) => part.extend(page.as_bytes()),
                None => return Ok((run, hashes)),
            }
        }
    }
}

/// The segment after `latest`, unless it would say nothing new.
async fn draft(
    log: &Log,
    latest: Option<&Segment>,
    checkpoint: &Signed<Checkpoint>,
) -> Result<Option<Draft>> {
    let origin = log.origin();
    let last = latest.map(|latest| &latest.header);
    let mut size = last.map_or(0, |last| last.size);
    let mut lines = String::new();
    let mut closed = Vec::new();
    let mut needs_v2 = false;
    while size < checkpoint.size && lines.len() < OBJECT_BYTES && closed.len() < SEGMENT_RUNS {
        let page = size..checkpoint.size.min(size + ENTRIES);
        size = page.end;
        let read = move |db: &Db| {
            let mut text = String::new();
            let mut closed = Vec::new();
            let mut has_heads = false;
            for line in log_lines(db, page)? {
                match &line {
                    LogLine::Anchor(_) | LogLine::Via(_) => continue,
                    LogLine::Head(..) => has_heads = true,
                    LogLine::Capsule(capsule) if capsule.state != RunState::Open => {
                        closed.push(capsule.run.clone())
                    }
                    _ => {}
                }
                text += &json_line(&line);
            }
            Ok((text, closed, has_heads))
        };
        let (text, runs, has_heads) = log.store.read(read).await?;
        lines += &text;
        needs_v2 |= has_heads;
        closed.extend(runs);
    }

    let mut anchored = last.map(|last| last.anchored.clone()).unwrap_or_default();
    let mut withdrawn = last.map(|last| last.withdrawn.clone()).unwrap_or_default();
    let floors = anchored.iter().map(|(log_id, anchored)| (*log_id, anchored.floor.min(size))).collect();
    let read = move |db: &Db| {
        let root = db.tree(TreeId::LOG).head(size)?.root;
        let standing = Dating::all(
            db.final_anchors_after(&floors, size, PAGE)?,
            db.final_vias_after(&floors, size, PAGE)?,
        );
        let undone = Dating::all(db.anchors_withdrawn(0)?, db.vias_withdrawn(0)?);
        Ok((root, standing, undone))
    };
    let (root, standing, undone) = log.store.read(read).await?;
    withdrawn.extend(undone.map(|dating| Withdrawn::of(&dating, origin)));
    let mut anchors = 0;
    let mut seen = HashSet::new();
    for dating in standing {
        let log_id = dating.log_id(origin);
        let size = dating.tree().size;
        // Several anchors of a hub can cover one head. The archive keeps one line for each, or they would
        // replace each other without end.
        if !seen.insert((log_id, size)) {
            continue;
        }
        let line = LogLine::from(dating);
        let text = json_line(&line);
        if anchored.entry(log_id).or_default().note(size, &text) {
            lines += &text;
            needs_v2 |= line.needs_v2();
            anchors += 1;
        }
    }
    if lines.is_empty() && last.is_some_and(|last| last.withdrawn == withdrawn && last.checkpoint.is_some()) {
        return Ok(None);
    }
    let header = Header {
        format: if needs_v2 { FORMAT_V2 } else { FORMAT }.into(),
        origin,
        number: last.map_or(0, |last| last.number + 1),
        previous: latest.map(|latest| latest.hash),
        size,
        root,
        checkpoint: (size == checkpoint.size).then(|| checkpoint.clone()),
        runs: BTreeMap::new(),
        anchored,
        withdrawn,
    };
    Ok(Some(Draft { header, lines, closed, anchors }))
}
