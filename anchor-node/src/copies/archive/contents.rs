//! Reading an archive with nothing else at hand.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use peaklog_prover::{
    Anchor, Checkpoint, Fault, Hash, LogLine, Signed,
    verify::{Answer, Audit, AuditReport, LogAt, Lookup},
};

use super::{
    Archive,
    segment::{self, LOG, RUNS, Tip, Withdrawn, replaced},
    shelf::{Listing, Shelf},
    write::AT_ONCE,
};
use crate::{
    Cause, Error, ErrorKind, Result,
    audit::Inquiry,
    copies::{lines, rewound, spool, spool_failed},
    log::export::json_line,
};

/// How the writer starts an anchor's line.
const ANCHOR: &str = r#"{"anchor":"#;

/// All that an archive says, up to its last checkpoint. Its segments form one chain, but nothing in it
/// is believed until [`Contents::audit`].
pub struct Contents {
    shelf: Shelf,
    checkpoint: Signed<Checkpoint>,
    /// The entries' lines.
    pub(super) entries: File,
    /// The anchors' lines. Evidence makes them too large for memory.
    anchor_lines: File,
    /// By size and log id, each without its evidence, and where its line is.
    anchors: BTreeMap<(u64, Hash), (Anchor, Range<u64>)>,
    withdrawn: BTreeSet<Withdrawn>,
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

impl Archive {
    /// Reads every segment. One that was removed or replaced is an [`ErrorKind::Invalid`] error. In a
    /// bucket, the first version of each object is the one that counts.
    pub async fn read(self) -> Result<Contents> {
        let (shelf, listing) = (&self.shelf, self.shelf.list(LOG).await?);
        if let Some((missing, _)) =
            (0..).zip(segment::numbered(&listing)).find(|(due, (found, _))| due != found)
        {
            return Err(removed(&segment::name(missing)));
        }
        let (mut entries, mut anchor_lines, mut end) = (spool()?, spool()?, 0);
        let (mut anchors, mut runs, mut last, mut signed) =
            (BTreeMap::new(), HashMap::new(), None::<Tip>, None);
        let mut segments = stream::iter(segment::numbered(&listing))
            .map(|(number, history)| segment::read(shelf, number, history))
            .buffered(AT_ONCE);
        while let Some((mut tip, text)) = segments.try_next().await? {
            let name = segment::name(tip.header.number);
            if tip.header.previous != last.as_ref().map(|last| last.hash) {
                let before = segment::name(tip.header.number.saturating_sub(1));
                return Err(replaced(&format!("{before} or {name}"), "the second does not follow the first"));
            }
            let mut size = last.map_or(0, |last| last.header.size);
            for line in text.split_inclusive('\n') {
                if !line.starts_with(ANCHOR) {
                    entries.write_all(line.as_bytes()).map_err(spool_failed)?;
                    size += 1;
                    continue;
                }
                let anchor = parse_anchor(line.as_bytes())
                    .filter(|anchor| (1..=tip.header.size).contains(&anchor.size));
                let anchor = anchor.ok_or_else(|| replaced(&name, "an anchor in it cannot be read"))?;
                anchor_lines.write_all(line.as_bytes()).map_err(spool_failed)?;
                let (key, place) = (
                    (anchor.size, anchor.registration().log_id(tip.header.origin)),
                    end..end + line.len() as u64,
                );
                end = place.end;
                anchors.insert(key, (Anchor { evidence: None, ..anchor }, place));
            }
            if size != tip.header.size
                || tip.header.checkpoint.as_ref().is_some_and(|signed| signed.size != size)
            {
                return Err(replaced(&name, "it has more or fewer entries than it says"));
            }
            runs.extend(std::mem::take(&mut tip.header.runs));
            signed = tip.header.checkpoint.take().or(signed);
            last = Some(tip);
        }
        drop(segments);
        let (checkpoint, last) = match (signed, last) {
            (Some(checkpoint), Some(last)) => (checkpoint, last),
            (_, None) => {
                return Err(ErrorKind::Usage.error("no_archive", format!("there is no archive in {self}")));
            }
            _ => {
                let error =
                    ErrorKind::Unavailable.error("log_incomplete", format!("{self} has no checkpoint yet"));
                return Err(
                    error.hint("its first write was cut short; peaklog archive write goes on with it")
                );
            }
        };
        anchors.retain(|(size, _), _| *size <= checkpoint.size);

        let (run_objects, mut hidden) = (shelf.list(RUNS).await?, Vec::new());
        let parts = runs.iter().flat_map(|(run, parts)| part_names(run, parts).map(|(name, _)| name));
        for name in (0..=last.header.number).map(segment::name).chain(parts) {
            if let Some(history) = listing.get(&name).or(run_objects.get(&name))
                && shelf.is_hidden(&name, history).await?
            {
                hidden.push(name);
            }
        }
        hidden.sort();
        let (entries, anchor_lines, withdrawn) =
            (rewound(entries)?, rewound(anchor_lines)?, last.header.withdrawn);
        Ok(Contents {
            shelf: self.shelf,
            checkpoint,
            entries,
            anchor_lines,
            anchors,
            withdrawn,
            runs,
            run_objects,
            hidden,
        })
    }
}

pub(super) fn parse_anchor(line: &[u8]) -> Option<Anchor> {
    if let LogLine::Anchor(anchor) = lines(line).next()?.ok()? { Some(anchor) } else { None }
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
        self.doubt_withdrawals(inquiry).await;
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
                Ok(file) => audit.run_file(&format!("the file of run {run:?}"), file),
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
    async fn doubt_withdrawals(&mut self, inquiry: &Inquiry<'_>) {
        let Some(chains) = inquiry.chains else { return };
        let lookup = |gone: &Withdrawn| {
            let (anchor, _) = self.anchors.get(&(gone.size, gone.log_id))?;
            let log = LogAt { chain_id: anchor.chain_id, registry: anchor.registry, log_id: gone.log_id };
            Some(Lookup { log, head: anchor.tree() })
        };
        let facts = chains.facts(&Vec::from_iter(self.withdrawn.iter().filter_map(lookup))).await;
        self.withdrawn.retain(|gone| {
            let answer = lookup(gone).and_then(|lookup| facts.get(&lookup));
            !matches!(answer, Some(Answer::Held { time: Some(time), .. }) if *time == gone.time)
        });
    }

    pub(super) fn standing(&self) -> impl Iterator<Item = (&(u64, Hash), &(Anchor, Range<u64>))> {
        self.anchors.iter().filter(|((size, log_id), (anchor, _))| {
            !self.withdrawn.contains(&Withdrawn { log_id: *log_id, size: *size, time: anchor.time })
        })
    }

    /// Puts each anchor after the last entry that it covers. Of each chain it takes the latest generation,
    /// and any that is `pinned`.
    fn assemble(
        &self,
        pinned: &[Hash],
        out: &mut (impl Write + ?Sized),
        failed: fn(io::Error) -> Error,
    ) -> Result<()> {
        let mut latest: HashMap<u64, u64> = HashMap::new();
        for (_, (anchor, _)) in self.standing() {
            let generation = latest.entry(anchor.chain_id).or_default();
            *generation = anchor.generation.max(*generation);
        }
        let counts = |log_id, anchor: &Anchor| {
            pinned.contains(&log_id) || latest[&anchor.chain_id] == anchor.generation
        };
        let mut anchors =
            self.standing().filter(|((_, log_id), (anchor, _))| counts(*log_id, anchor)).peekable();

        (&self.entries).rewind().map_err(spool_failed)?;
        out.write_all(json_line(&LogLine::Header).as_bytes()).map_err(failed)?;
        for (size, line) in (1..=self.checkpoint.size).zip(BufReader::new(&self.entries).lines()) {
            writeln!(out, "{}", line.map_err(spool_failed)?).map_err(failed)?;
            while let Some((_, (_, place))) = anchors.next_if(|((covered, _), _)| *covered == size) {
                out.write_all(&self.anchor_line(place)?).map_err(failed)?;
            }
        }
        out.write_all(json_line(&LogLine::Checkpoint(self.checkpoint.clone())).as_bytes()).map_err(failed)
    }

    pub(super) fn anchor_line(&self, place: &Range<u64>) -> Result<Vec<u8>> {
        let (mut file, mut line) = (&self.anchor_lines, vec![0; (place.end - place.start) as usize]);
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
                self.shelf.first(&name, self.run_objects.get(&name).ok_or_else(|| removed(&name))?).await?;
            if segment::hash(&bytes) != *hash {
                return Err(replaced(&name, "it does not have the hash that its segment gives"));
            }
            file.write_all(&bytes).map_err(spool_failed)?;
        }
        rewound(file)
    }
}
