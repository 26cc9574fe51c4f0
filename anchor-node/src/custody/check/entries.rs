//! Checking the log's entries, and deriving its tree and indexes from them.

use std::{collections::VecDeque, ops::Range};

use peaklog_prover::{Capsule, Entry, Envelope, Hash, Head, KeyHistory, Keys, Kind, Signed, Stamp};

use super::{
    Remedy,
    tiler::{Tile, Tiler, WIDTH},
    walk::{Walk, is_spoilt_copy},
};
use crate::{
    Error, ErrorKind, Result,
    store::{TreeId, custody::EntryRow},
};

/// For how many entries the anchors are read at once.
const PAGE: u64 = 1024;

struct Entries<'w, 'a> {
    walk: &'w mut Walk<'a>,
    with_runs: bool,
    keys: Option<KeyHistory>,
    /// The stored anchors that the walk has yet to reach on this page.
    anchors: VecDeque<Head>,
    /// How many entries an anchor has borne out.
    vouched: u64,
    /// The entries under each stored hash that tells otherwise than they do, in the order of finding.
    disputed: Vec<Range<u64>>,
}

impl Walk<'_> {
    /// Walks the entries. With `with_runs`, each capsule must find its run.
    pub fn entries(&mut self, with_runs: bool) -> Result<()> {
        let (db, mut tiler) = (self.db, Tiler::default());
        let mut entries = Entries {
            walk: self,
            with_runs,
            keys: None,
            anchors: VecDeque::new(),
            vouched: 0,
            disputed: Vec::new(),
        };
        db.each_entry(|row| {
            let position = tiler.size;
            if row.position != position as i64 {
                return Err(Error::damaged(format_args!("entry {position} is missing")));
            }
            let leaf = entries.entry(position, &row)?.leaf();
            tiler.push(leaf, |tile| entries.tile(&tile))?;
            entries.anchors_at(&tiler)
        })?;
        tiler.edge().try_for_each(|tile| entries.tile(&tile))?;
        entries.finish(&tiler)
    }
}

impl Entries<'_, '_> {
    /// The entry that a row stands for.
    fn entry(&mut self, position: u64, row: &EntryRow) -> Result<Entry> {
        let unreadable = || Error::damaged(format_args!("entry {position} cannot be read"));
        let kind = row.kind.and_then(Kind::from_byte).ok_or_else(unreadable)?;
        let stored = Entry { kind, commitment: row.commitment.ok_or_else(unreadable)? };
        let (computed, remedy, what) = match (kind, row.digest, row.salt, row.envelope) {
            (Kind::Stamp(_), None, None, None) if !row.odd && position > 0 => return Ok(stored),
            (Kind::Stamp(kind), digest, salt, None) if position > 0 => {
                digest.map(|digest| self.walk.derived.digest(position, &digest)).transpose()?;
                let stamp =
                    digest.zip(salt).filter(|_| !row.odd).map(|(digest, salt)| Stamp { kind, digest, salt });
                (stamp.as_ref().map(Entry::stamp), Remedy::Forget, "its digest and salt do not give")
            }
            (Kind::Statement | Kind::Capsule, None, None, Some(text)) if !row.odd => {
                (self.envelope(position, kind, text)?, Remedy::Restore, "its envelope does not give")
            }
            _ => return Err(unreadable()),
        };
        match computed {
            Some(computed) if computed == stored => Ok(stored),
            Some(computed) if is_spoilt_copy(&stored.commitment, &computed.commitment) => {
                self.walk.note(
                    "entries",
                    Remedy::Repair,
                    format_args!("entry {position}: its commitment is spoilt"),
                );
                if self.walk.derived.writes() {
                    self.walk.db.mend_commitment(position, &computed.commitment)?;
                }
                Ok(computed)
            }
            _ => {
                self.walk.note("entries", remedy, format_args!("entry {position}: {what} its commitment"));
                Ok(stored)
            }
        }
    }

    /// The entry of an envelope that can be read, whose signatures are checked on the way.
    fn envelope(&mut self, position: u64, kind: Kind, text: &str) -> Result<Option<Entry>> {
        let Some(envelope) = Envelope::parse(text).ok().filter(|envelope| envelope.canonical() == text)
        else {
            return Ok(None);
        };
        let (entry, signed) = if kind == Kind::Capsule {
            let Ok(capsule) = Signed::<Capsule>::open(envelope) else { return Ok(None) };
            self.find_run(position, &capsule)?;
            let signed = self.keys.as_ref().map(|keys| keys.check_capsule(&capsule, position));
            (Entry::capsule(&capsule), signed.unwrap_or(Ok(())).map_err(|fault| fault.message))
        } else {
            (Entry::statement(envelope.hash_of()), self.statement(position, envelope))
        };
        if let Err(why) = signed {
            self.walk.note("entries", Remedy::Restore, format_args!("entry {position}: {why}"));
        } else if position == 0 && self.keys.is_none() {
            return Err(Error::damaged("entry 0 is not a genesis"));
        }
        Ok(Some(entry))
    }

    /// After a statement that fails no keys are known, so that the entries after it are not blamed too.
    fn statement(&mut self, position: u64, envelope: Envelope) -> Result<(), String> {
        if position == 0 {
            let keys = KeyHistory::open([envelope]).and_then(|keys| keys.check().map(|()| keys));
            self.keys = Some(keys.map_err(|fault| fault.message)?);
        } else if let Some(mut keys) = self.keys.take() {
            let change = Signed::<Keys>::open(envelope).map_err(|fault| fault.message)?;
            if change.index != position {
                return Err(format!("this change of keys was signed as entry {}", change.index));
            }
            keys.change(change).map_err(|fault| fault.message)?;
            self.keys = Some(keys);
        }
        Ok(())
    }

    fn find_run(&mut self, position: u64, capsule: &Capsule) -> Result<()> {
        if !self.with_runs {
            return Ok(());
        }
        match self.walk.db.run_id(&capsule.run)? {
            Some(run) => self.walk.derived.capsule(run, capsule.count, position)?,
            None => {
                let message =
                    format!("the run {}, whose capsule is entry {position}, is missing", capsule.run);
                // Only its name may be spoilt, which a repair takes from its first event.
                let remedy = if self.walk.derived.writes() { Remedy::Restore } else { Remedy::Repair };
                self.walk.note("runs", remedy, message);
            }
        }
        Ok(())
    }

    /// Takes a tile that the entries give. A stored one that is short or spoilt is damaged itself, but one
    /// with another hash, or more of them, may be all that is left of a changed or lost entry.
    fn tile(&mut self, tile: &Tile) -> Result<()> {
        let &Tile { level, number, hashes } = tile;
        if !self.walk.derived.writes() {
            let stored = match self.walk.db.stored_tile(level, number) {
                Err(error) if error.kind == ErrorKind::Invalid => Vec::new(),
                stored => stored?,
            };
            let differs = |(at, stored): (usize, &Hash)| {
                (*stored != Hash::ZERO && hashes.get(at).is_none_or(|hash| !is_spoilt_copy(stored, hash)))
                    .then_some(at)
            };
            let mut places =
                stored.iter().enumerate().filter_map(differs).map(|at| number * WIDTH + at as u64);
            if let Some(first) = places.next() {
                let span = WIDTH.pow(level as u32);
                self.disputed.push(first * span..(places.next_back().unwrap_or(first) + 1) * span);
            }
        }
        if hashes.is_empty() { Ok(()) } else { self.walk.derived.tile(TreeId::LOG, level, number, hashes) }
    }

    fn anchors_at(&mut self, tiler: &Tiler) -> Result<()> {
        let size = tiler.size;
        if size % PAGE == 1 {
            let (db, anchors) = (self.walk.db, &mut self.anchors);
            self.walk.attempt("anchors", Remedy::Restore, |_| {
                anchors.extend(db.anchors_sized(size..=size + PAGE - 1)?.iter().map(|anchor| anchor.tree()));
                let copied = db.mirrored_checkpoint()?.map(|checkpoint| checkpoint.tree());
                anchors.extend(copied.filter(|head| (size..size + PAGE).contains(&head.size)));
                Ok(())
            })?;
        }
        while let Some(anchor) = self.anchors.pop_front_if(|anchor| anchor.size <= size) {
            if tiler.head() == Some(anchor) {
                self.vouched = size;
            } else {
                let message =
                    format!("the first {size} entries do not give the root that was anchored or signed");
                self.walk.note("anchors", Remedy::Restore, message);
            }
        }
        Ok(())
    }

    fn finish(self, tiler: &Tiler) -> Result<()> {
        let size = tiler.size;
        (self.walk.found.size, self.walk.found.root) = (size, tiler.head().map(|head| head.root));
        let message =
            match self.disputed.iter().find(|range| range.end > self.vouched).map(|range| range.start) {
                None if size > 0 => return Ok(()),
                Some(position) if position < size => {
                    format!("entry {position} is not what the tree was built from")
                }
                _ => format!("the entries from {size} on are missing"),
            };
        self.walk.note("entries", Remedy::Restore, message);
        Ok(())
    }
}
