//! Checking the log's entries, and deriving its tree and indexes from them.

use std::{collections::VecDeque, ops::Range};

use peaklog_prover::{Capsule, Entry, Envelope, Hash, Head, KeyHistory, Keys, Kind, Signed, Stamp};

use super::{
    Remedy,
    tiler::{Tile, Tiler, WIDTH},
    walk::{Walk, is_near_copy},
};
use crate::{
    Error, ErrorKind, Result,
    store::{EntryRow, Mend, TreeId},
};

/// For how many entries the anchors are read at once.
const PAGE: u64 = 1024;

struct Entries<'w, 'a> {
    walk: &'w mut Walk<'a>,
    with_runs: bool,
    /// The keys so far, unless a statement was damaged.
    keys: Option<KeyHistory>,
    /// The commitment of entry 0, as it was computed again. Stamps are bound to it.
    origin: Hash,
    /// The stored anchors that the walk has yet to reach on this page.
    anchors: VecDeque<Head>,
    /// The size of the largest anchor so far whose root the entries give.
    confirmed: u64,
    /// The ranges of entries for which the stored tree has other hashes, in the order of finding.
    disputed: Vec<Range<u64>>,
}

impl Walk<'_> {
    /// Walks the entries. With `with_runs`, each capsule must find its run.
    pub fn entries(&mut self, with_runs: bool) -> Result<()> {
        let db = self.db;
        let mut tiler = Tiler::default();
        let mut entries = Entries {
            walk: self,
            with_runs,
            keys: None,
            origin: Hash::ZERO,
            anchors: VecDeque::new(),
            confirmed: 0,
            disputed: Vec::new(),
        };
        db.each_entry(|row| {
            let position = tiler.size;
            if row.position != position as i64 {
                return Err(Error::damaged(format_args!("entry {position} is missing")));
            }
            let entry = entries.entry(position, &row)?;
            if position == 0 {
                entries.origin = entry.commitment;
            }
            let leaf = entry.leaf();
            tiler.push(leaf, |tile| entries.tile(&tile))?;
            entries.anchors_at(&tiler)
        })?;
        for tile in tiler.unfinished_tiles() {
            entries.tile(&tile)?;
        }
        entries.finish(&tiler)
    }
}

impl Entries<'_, '_> {
    /// The entry that a row stands for. Its commitment is computed again from what the row holds.
    fn entry(&mut self, position: u64, row: &EntryRow) -> Result<Entry> {
        let unreadable = || Error::damaged(format_args!("entry {position} cannot be read"));
        let kind = row.kind.and_then(Kind::from_byte).ok_or_else(unreadable)?;
        let stored = Entry { kind, commitment: row.commitment.ok_or_else(unreadable)? };
        let (computed, remedy, what) = match (kind, row.digest, row.salt.or(row.nonce), row.envelope) {
            // A forgotten stamp has nothing to compute its commitment from.
            (Kind::Stamp(_), None, None, None) if !row.is_mistyped && position > 0 => return Ok(stored),
            (Kind::Stamp(kind), digest, _, None) if position > 0 => {
                if let Some(digest) = &digest {
                    self.walk.derived.digest(position, digest)?;
                }
                let stamp = match (digest, row.salt, row.nonce) {
                    _ if row.is_mistyped => None,
                    (Some(digest), None, Some(nonce)) => Some(Stamp::bound(kind, digest, self.origin, nonce)),
                    (Some(digest), Some(salt), None) => Some(Stamp::new(kind, digest, salt)),
                    _ => None,
                };
                (stamp.as_ref().map(Entry::stamp), Remedy::Forget, "its digest and salt do not give")
            }
            (Kind::Statement | Kind::Capsule, None, None, Some(text)) if !row.is_mistyped => {
                (self.envelope(position, kind, text)?, Remedy::Restore, "its envelope does not give")
            }
            (Kind::Head, None, None, None) if !row.is_mistyped && position > 0 => {
                (self.walk.head_entry(position)?, Remedy::Restore, "its head does not give")
            }
            _ => return Err(unreadable()),
        };
        match computed {
            Some(computed) if computed == stored => Ok(stored),
            Some(computed) if is_near_copy(&stored.commitment, &computed.commitment) => {
                self.walk.note(
                    "entries",
                    Remedy::Repair,
                    format_args!("entry {position}: its commitment is spoilt"),
                );
                self.walk.mend(Mend::Commitment(position, computed.commitment))?;
                Ok(computed)
            }
            _ => {
                self.walk.note("entries", remedy, format_args!("entry {position}: {what} its commitment"));
                Ok(stored)
            }
        }
    }

    /// Checks an envelope's signatures and returns its entry, or nothing if the envelope cannot be read.
    fn envelope(&mut self, position: u64, kind: Kind, text: &str) -> Result<Option<Entry>> {
        let Some(envelope) = Envelope::parse(text).ok().filter(|envelope| envelope.canonical() == text)
        else {
            return Ok(None);
        };
        let (entry, signed) = if kind == Kind::Capsule {
            let Ok(capsule) = Signed::<Capsule>::open(envelope) else { return Ok(None) };
            self.find_run(position, &capsule)?;
            let signed = match &self.keys {
                Some(keys) => keys.check_capsule(&capsule, position).map_err(|fault| fault.message),
                None => Ok(()),
            };
            (Entry::capsule(&capsule), signed)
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

    /// Applies the genesis or a change of keys. If that fails, no keys are known from here on, so that the
    /// later entries are not reported as damaged too.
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
                // Only its name may be damaged, which a repair takes from its first event.
                let remedy = if self.walk.derived.writes() { Remedy::Restore } else { Remedy::Repair };
                self.walk.note("runs", remedy, message);
                self.walk.lacks_run = true;
            }
        }
        Ok(())
    }

    /// Takes a tile that the entries give.
    fn tile(&mut self, tile: &Tile) -> Result<()> {
        if !self.walk.derived.writes() {
            self.compare_with_stored(tile)?;
        }
        if tile.hashes.is_empty() {
            return Ok(());
        }
        self.walk.derived.tile(TreeId::LOG, tile.level, tile.number, tile.hashes)
    }

    /// A stored tile that is short, zeroed or nearly right is itself damaged, and can be derived again. But
    /// one with a wholly different hash, or with more hashes, may be all that is left of a changed or lost
    /// entry. The entries under those hashes are noted as disputed.
    fn compare_with_stored(&mut self, tile: &Tile) -> Result<()> {
        let stored = match self.walk.db.stored_tile(tile.level, tile.number) {
            Err(error) if error.kind == ErrorKind::Invalid => Vec::new(),
            stored => stored?,
        };
        let differs = |at: &usize| {
            let computed = tile.hashes.get(*at);
            stored[*at] != Hash::ZERO && computed.is_none_or(|hash| !is_near_copy(&stored[*at], hash))
        };
        let Some(first) = (0..stored.len()).find(differs) else { return Ok(()) };
        let last = (0..stored.len()).rfind(differs).unwrap_or(first);
        let entries_per_hash = WIDTH.pow(tile.level as u32);
        let first_entry_under = |at: usize| (tile.number * WIDTH + at as u64) * entries_per_hash;
        self.disputed.push(first_entry_under(first)..first_entry_under(last + 1));
        Ok(())
    }

    /// Compares the head of the entries so far with each stored anchor of that size.
    fn anchors_at(&mut self, tiler: &Tiler) -> Result<()> {
        let size = tiler.size;
        if size % PAGE == 1 {
            let db = self.walk.db;
            let anchors = &mut self.anchors;
            self.walk.attempt("anchors", Remedy::Restore, |_| {
                anchors.extend(db.anchors_sized(size..=size + PAGE - 1)?.iter().map(|anchor| anchor.tree()));
                anchors.extend(db.vias_sized(size..=size + PAGE - 1)?.iter().map(|via| via.tree()));
                let copied = db.mirrored_checkpoint()?.map(|checkpoint| checkpoint.tree());
                anchors.extend(copied.filter(|head| (size..size + PAGE).contains(&head.size)));
                anchors.make_contiguous().sort_by_key(|head| head.size);
                Ok(())
            })?;
        }
        while let Some(anchor) = self.anchors.pop_front_if(|anchor| anchor.size <= size) {
            if tiler.head() == Some(anchor) {
                self.confirmed = size;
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
        self.walk.found.size = size;
        self.walk.found.root = tiler.head().map(|head| head.root);
        // Where an anchor confirms the entries, it is the stored tree that is wrong.
        let unconfirmed = self.disputed.iter().find(|range| range.end > self.confirmed);
        let message = match unconfirmed {
            None if size > 0 => return Ok(()),
            Some(range) if range.start < size => {
                format!("entry {} is not what the tree was built from", range.start)
            }
            _ => format!("the entries from {size} on are missing"),
        };
        self.walk.note("entries", Remedy::Restore, message);
        Ok(())
    }
}
