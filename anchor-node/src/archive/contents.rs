//! Reading an archive with nothing else at hand.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use peaklog_prover::{
    Checkpoint, Fault, Hash, LogLine, Signed,
    verify::{Answer, Audit, AuditReport, Dating},
};

use super::{
    Archive,
    objects::{Listing, ObjectStore},
    segment::{self, LOG, RUNS, Segment, Withdrawn, replaced},
    write::AT_ONCE,
};
use crate::{
    Cause, Error, ErrorKind, Result,
    audit::{
        Inquiry,
        generations::LatestGenerations,
        spool::{lines, rewound, spool, spool_failed},
    },
    log::export::json_line,
};

/// How the writer starts the line of an anchor, and that of a `via`.
const ANCHOR_STARTS: [&str; 2] = [r#"{"anchor":"#, r#"{"via":"#];
/// How it starts the line of a head.
const HEAD_START: &str = r#"{"kind":"head""#;

/// Anchors by their size and log id: each without its evidence, and with the byte range of its line.
type Anchors = BTreeMap<(u64, Hash), (Dating, Range<u64>)>;

/// All that an archive says, up to its last checkpoint. Its segments form one chain, but nothing in it
/// is believed until [`Contents::audit`].
pub struct Contents {
    objects: ObjectStore,
    checkpoint: Signed<Checkpoint>,
    /// The entries' lines.
    pub(super) entries: File,
    /// The anchors' lines. Evidence makes them too large for memory.
    anchor_lines: File,
    anchors: Anchors,
    withdrawn: BTreeSet<Withdrawn>,
    /// The position of the first entry that is a head.
    first_head: Option<u64>,
    /// For each closed run, the hashes of its file's parts.
    runs: HashMap<String, Vec<Hash>>,
    run_objects: Listing,
    hidden: Vec<String>,
}

fn removed(name: &str) -> Error {
    ErrorKind::Invalid.error(Cause::ObjectRemoved, format!("{name} was removed"))
}

pub(super) fn not_written(error: io::Error) -> Error {
    ErrorKind::Unavailable.error("disk", format!("cannot write the output: {error}"))
}

/// What the segments that were read so far hold.
struct Segments {
    entries: BufWriter<File>,
    anchor_lines: BufWriter<File>,
    /// The bytes in `anchor_lines`.
    anchor_bytes: u64,
    anchors: Anchors,
    first_head: Option<u64>,
    runs: HashMap<String, Vec<Hash>>,
    checkpoint: Option<Signed<Checkpoint>>,
    last: Option<Segment>,
}

impl Segments {
    fn new() -> Result<Self> {
        Ok(Self {
            entries: spool()?,
            anchor_lines: spool()?,
            anchor_bytes: 0,
            anchors: Anchors::new(),
            first_head: None,
            runs: HashMap::new(),
            checkpoint: None,
            last: None,
        })
    }

    /// Takes in the next segment and its lines.
    fn push(&mut self, mut next: Segment, lines: &str) -> Result<()> {
        let header = &mut next.header;
        let name = segment::name(header.number);
        if header.previous != self.last.as_ref().map(|last| last.hash) {
            let before = segment::name(header.number.saturating_sub(1));
            return Err(replaced(&format!("{before} or {name}"), "the second does not follow the first"));
        }
        let mut size = self.last.as_ref().map_or(0, |last| last.header.size);
        for line in lines.split_inclusive('\n') {
            if !ANCHOR_STARTS.iter().any(|start| line.starts_with(start)) {
                if line.starts_with(HEAD_START) {
                    self.first_head.get_or_insert(size);
                }
                self.entries.write_all(line.as_bytes()).map_err(spool_failed)?;
                size += 1;
                continue;
            }
            let anchor = parse_anchor(line.as_bytes())
                .filter(|anchor| (1..=header.size).contains(&anchor.tree().size));
            let anchor = anchor.ok_or_else(|| replaced(&name, "an anchor in it cannot be read"))?;
            self.anchor_lines.write_all(line.as_bytes()).map_err(spool_failed)?;
            let place = self.anchor_bytes..self.anchor_bytes + line.len() as u64;
            self.anchor_bytes = place.end;
            let key = (anchor.tree().size, anchor.log_id(header.origin));
            self.anchors.insert(key, (anchor.without_evidence(), place));
        }
        if size != header.size || header.checkpoint.as_ref().is_some_and(|signed| signed.size != size) {
            return Err(replaced(&name, "it has more or fewer entries than it says"));
        }
        self.runs.extend(std::mem::take(&mut header.runs));
        self.checkpoint = header.checkpoint.take().or(self.checkpoint.take());
        self.last = Some(next);
        Ok(())
    }
}

impl Archive {
    /// Reads every segment. One that was removed or replaced is an [`ErrorKind::Invalid`] error. In a
    /// bucket, the first version of each object is the one that counts.
    pub async fn read(self) -> Result<Contents> {
        let listing = self.objects.list(LOG).await?;
        let Segments { entries, anchor_lines, mut anchors, first_head, runs, checkpoint, last, .. } =
            self.read_segments(&listing).await?;
        let Some(last) = last else {
            return Err(ErrorKind::Usage.error("no_archive", format!("there is no archive in {self}")));
        };
        let Some(checkpoint) = checkpoint else {
            return Err(ErrorKind::Unavailable
                .error("log_incomplete", format!("{self} has no checkpoint yet"))
                .hint("its first write was cut short; peaklog archive write goes on with it"));
        };
        anchors.retain(|(size, _), _| *size <= checkpoint.size);

        let run_objects = self.objects.list(RUNS).await?;
        let mut hidden = Vec::new();
        let parts = runs.iter().flat_map(|(run, parts)| part_names(run, parts).map(|(name, _)| name));
        for name in (0..=last.header.number).map(segment::name).chain(parts) {
            if let Some(history) = listing.get(&name).or(run_objects.get(&name))
                && self.objects.is_hidden(&name, history).await?
            {
                hidden.push(name);
            }
        }
        hidden.sort();
        Ok(Contents {
            objects: self.objects,
            checkpoint,
            entries: rewound(entries)?,
            anchor_lines: rewound(anchor_lines)?,
            anchors,
            withdrawn: last.header.withdrawn,
            first_head,
            runs,
            run_objects,
            hidden,
        })
    }

    async fn read_segments(&self, listing: &Listing) -> Result<Segments> {
        for (expected, (found, _)) in (0..).zip(segment::numbered(listing)) {
            if found != expected {
                return Err(removed(&segment::name(expected)));
            }
        }
        let mut segments = Segments::new()?;
        let mut reads = stream::iter(segment::numbered(listing))
            .map(|(number, history)| segment::read(&self.objects, number, history))
            .buffered(AT_ONCE);
        while let Some((next, lines)) = reads.try_next().await? {
            segments.push(next, &lines)?;
        }
        Ok(segments)
    }
}

pub(super) fn parse_anchor(line: &[u8]) -> Option<Dating> {
    Dating::on_line(&lines(line).next()?.ok()?)
}

fn part_names<'a>(run: &'a str, parts: &'a [Hash]) -> impl Iterator<Item = (String, &'a Hash)> {
    parts.iter().enumerate().map(move |(part, hash)| (segment::part_name(run, part, hash), hash))
}

impl Contents {
    /// The objects in a bucket that lie under a delete marker or under other content.
    pub fn hidden(&self) -> &[String] {
        &self.hidden
    }

    /// Audits the log, and the file of each closed run in the period. It takes no other run files.
    pub async fn audit(&mut self, inquiry: &Inquiry<'_>) -> Result<AuditReport> {
        self.audit_and_visit(inquiry, |_, _| Ok(())).await
    }

    /// As [`Contents::audit`], and shows `visit` each run's id and file, whether or not that is sound.
    pub(crate) async fn audit_and_visit(
        &mut self,
        inquiry: &Inquiry<'_>,
        mut visit: impl FnMut(&str, &File) -> Result<()>,
    ) -> Result<AuditReport> {
        self.check_withdrawals(inquiry).await;
        let mut audit = match self.audit_of_log(inquiry).await? {
            Ok(audit) => audit,
            Err(fault) => return Ok(fault.into()),
        };
        let facts = inquiry.facts(&audit).await;
        let wanted = audit.conclude(inquiry.time(&facts), inquiry.period).missing_runs;
        let this = &*self;
        let mut files =
            stream::iter(&wanted).map(|run| async move { (run, this.fetch(run).await) }).buffered(AT_ONCE);
        while let Some((run, file)) = files.next().await {
            match file {
                Ok(file) => {
                    audit.run_file(&format!("the file of run {run:?}"), &file);
                    visit(run, &file)?;
                }
                // The verdict lists every run that is still missing.
                Err(error) if error.kind == ErrorKind::NotFound || error.is(Cause::ObjectRemoved) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(audit.conclude(inquiry.time(&facts), inquiry.period))
    }

    /// The audit of the entries alone, in which each closed run still lacks its file.
    pub(super) async fn audit_of_log(&self, inquiry: &Inquiry<'_>) -> Result<Result<Audit, Fault>> {
        let mut file = spool()?;
        self.assemble(&inquiry.trust.log_ids, &mut file, spool_failed)?;
        let audit = inquiry.read(rewound(file)?).await?;
        Ok(audit.map(|mut audit| {
            audit.want_run_files();
            audit.excuse_open_runs();
            audit
        }))
    }

    /// Writes the log file.
    pub fn log_file(&mut self, out: &mut (impl Write + ?Sized)) -> Result<()> {
        self.assemble(&[], out, not_written)
    }

    /// A withdrawal is only the archive's word, so an anchor that its chain holds is kept.
    async fn check_withdrawals(&mut self, inquiry: &Inquiry<'_>) {
        let Some(chains) = inquiry.chains else { return };
        let lookup = |gone: &Withdrawn| {
            let (anchor, _) = self.anchors.get(&(gone.size, gone.log_id))?;
            Some(anchor.lookup(self.checkpoint.origin))
        };
        let facts = chains.facts(&Vec::from_iter(self.withdrawn.iter().filter_map(lookup))).await;
        self.withdrawn.retain(|gone| {
            let answer = lookup(gone).and_then(|lookup| facts.get(&lookup));
            !matches!(answer, Some(Answer::Held { time: Some(time), .. }) if *time == gone.time)
        });
    }

    /// The anchors that were not withdrawn.
    pub(super) fn live_anchors(&self) -> impl Iterator<Item = (&(u64, Hash), &(Dating, Range<u64>))> {
        self.anchors.iter().filter(|((size, log_id), (anchor, _))| {
            !self.withdrawn.contains(&Withdrawn { log_id: *log_id, size: *size, time: anchor.anchor().time })
        })
    }

    /// Writes a log file, with each anchor after the last entry that it covers. It takes the anchors of the
    /// latest generation on each chain and at each hub, and of any log id that is `pinned`.
    fn assemble(
        &self,
        pinned: &[Hash],
        out: &mut (impl Write + ?Sized),
        failed: fn(io::Error) -> Error,
    ) -> Result<()> {
        let latest = LatestGenerations::among(self.live_anchors().map(|(_, (anchor, _))| anchor));
        let counted = || {
            self.live_anchors()
                .filter(|((_, log_id), (anchor, _))| pinned.contains(log_id) || !latest.replaces(anchor))
        };
        let has_via = counted().any(|(_, (anchor, _))| matches!(anchor, Dating::Via(_)));
        let has_head = self.first_head.is_some_and(|index| index < self.checkpoint.size);
        let header = if has_via || has_head { LogLine::HeaderV2 } else { LogLine::Header };
        let mut anchors = counted().peekable();

        (&self.entries).rewind().map_err(spool_failed)?;
        out.write_all(json_line(&header).as_bytes()).map_err(failed)?;
        for (size, line) in (1..=self.checkpoint.size).zip(BufReader::new(&self.entries).lines()) {
            writeln!(out, "{}", line.map_err(spool_failed)?).map_err(failed)?;
            while let Some((_, (_, place))) = anchors.next_if(|((covered, _), _)| *covered == size) {
                out.write_all(&self.anchor_line(place)?).map_err(failed)?;
            }
        }
        out.write_all(json_line(&LogLine::Checkpoint(self.checkpoint.clone())).as_bytes()).map_err(failed)
    }

    pub(super) fn anchor_line(&self, place: &Range<u64>) -> Result<Vec<u8>> {
        let mut file = &self.anchor_lines;
        let mut line = vec![0; (place.end - place.start) as usize];
        file.seek(SeekFrom::Start(place.start))
            .and_then(|_| file.read_exact(&mut line))
            .map_err(spool_failed)?;
        Ok(line)
    }

    /// A run's file as it was archived.
    pub(super) async fn fetch(&self, run: &str) -> Result<File> {
        let parts = self.runs.get(run).ok_or_else(|| {
            ErrorKind::NotFound.error("no_run", format!("the archive has no closed run {run:?}"))
        })?;
        let mut file = spool()?;
        for (name, hash) in part_names(run, parts) {
            let bytes =
                self.objects.first(&name, self.run_objects.get(&name).ok_or_else(|| removed(&name))?).await?;
            if segment::hash(&bytes) != *hash {
                return Err(replaced(&name, "it does not have the hash that its segment gives"));
            }
            file.write_all(&bytes).map_err(spool_failed)?;
        }
        rewound(file)
    }
}
