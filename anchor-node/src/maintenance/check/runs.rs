//! Checking each run's events against its capsules, and deriving what is known of the run from them.

use std::{iter::Peekable, vec};

use peaklog_prover::{Capsule, Event, Hash, RunHash, RunState, Signed, tree::Merkle};

use super::{
    Remedy,
    tiler::{Tile, Tiler},
    walk::{Walk, is_near_copy},
};
use crate::{
    Error, Result,
    recorder::{Read, event_index::index_keys, writer::capsule_at},
    store::{EventRow, Mend, RunFacts, TreeId, runs::Opener},
};

/// The walk of one run.
struct RunWalk<'w, 'a> {
    walk: &'w mut Walk<'a>,
    id: TreeId,
    series: TreeId,
    /// What the run's row should hold, going by the events so far.
    facts: RunFacts,
    /// The count and position of each capsule that the events have yet to reach.
    capsules: Peekable<vec::IntoIter<(u64, u64)>>,
    last_capsule: Option<Signed<Capsule>>,
    tiler: Tiler,
    /// How many of the events so far have salts.
    salted: u64,
}

impl Walk<'_> {
    /// Walks the runs. Damage ends the walk of its run, and of no other.
    pub fn runs(&mut self) -> Result<()> {
        let db = self.db;
        let mut salted = 0;
        let origin = db.origin()?;
        db.each_run(|id, series, count, head| {
            self.found.runs += 1;
            let check = |walk: &mut Self| {
                let mut run = RunWalk::new(walk, id, series, origin)?;
                db.each_event(id, |row| run.event(&row))?;
                salted += run.salted;
                run.finish(count, head)
            };
            self.attempt("events", Remedy::Restore, check)?;
            Ok(())
        })?;
        if self.has_damaged_records() {
            return Ok(());
        }
        let (events, salts) = db.event_rows()?;
        if events != self.found.events {
            self.note("events", Remedy::Restore, "there are events that belong to no run");
        }
        if salts != salted {
            self.note("salts", Remedy::Restore, "there are salts that belong to no event");
        }
        let prepare = |text: &str| serde_json::from_str::<Read>(text).ok()?.prepare().ok();
        if !self.derived.writes() && db.unsound_unlisted_reads(prepare)? > 0 {
            self.note("reads", Remedy::Restore, "a read that no manifest lists yet is damaged");
        }
        Ok(())
    }
}

impl<'w, 'a> RunWalk<'w, 'a> {
    fn new(walk: &'w mut Walk<'a>, id: TreeId, series: TreeId, origin: Hash) -> Result<Self> {
        let capsules = walk.db.capsules_of(id)?;
        let (_, first) = capsules.first().ok_or_else(|| Error::damaged("a run has no capsule"))?;
        let facts = RunFacts {
            name: capsule_at(walk.db, *first)?.run.clone(),
            state: RunState::Open,
            count: 0,
            head: origin,
            covered: 0,
            manifest: None,
            reason: None,
            opener: Opener::default(),
        };
        let capsules = capsules.into_iter().peekable();
        let tiler = Tiler::default();
        Ok(Self { walk, id, series, facts, capsules, last_capsule: None, tiler, salted: 0 })
    }

    fn describe(&self, seq: u64) -> String {
        format!("event {seq} of the run {}", self.facts.name)
    }

    /// Fails unless `holds`. `what` says what is then wrong with event `seq`.
    fn require(&self, holds: bool, seq: u64, what: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(Error::damaged(format_args!("{} {what}", self.describe(seq)))) }
    }

    fn event(&mut self, row: &EventRow) -> Result<()> {
        let seq = self.facts.count;
        let text = row.text.unwrap_or_default();
        self.require(row.seq == Some(seq), seq, "is missing")?;
        let leaf = RunHash::STANDARD.leaf_of(text);
        if row.leaf != Some(leaf) {
            let is_only_leaf_damaged = row.leaf.is_some_and(|stored| is_near_copy(&stored, &leaf));
            self.require(is_only_leaf_damaged, seq, "does not hash to its leaf")?;
            self.walk.note("events", Remedy::Repair, format!("the leaf of {} is spoilt", self.describe(seq)));
            self.walk.mend(Mend::Leaf(row.id, leaf))?;
        }
        let event =
            Event::parse(text).map_err(|fault| Error::damaged(format!("{}: {fault}", self.describe(seq))))?;
        self.require(event.run() == self.facts.name && event.seq() == seq, seq, "is not in its place")?;
        self.require(event.prev() == self.facts.head, seq, "does not follow the one before it")?;
        if let Some(sound) = row.salts_are_sound(&leaf) {
            self.salted += 1;
            if !sound {
                self.walk.note(
                    "salts",
                    Remedy::Forget,
                    format!("the salts of {} are damaged", self.describe(seq)),
                );
            }
        }
        self.facts.count = seq + 1;
        self.facts.head = leaf;
        self.walk.found.events += 1;
        self.derive(&event, row.id)?;
        self.walk.retention.note(self.id, row.id, &event);
        while let Some((_, position)) = self.capsules.next_if(|(count, _)| *count <= seq + 1) {
            self.capsule(position)?;
        }
        Ok(())
    }

    /// Derives the rows that follow from an event, whose row has this `id`.
    fn derive(&mut self, event: &Event, id: i64) -> Result<()> {
        let run = self.id;
        let derived = &mut self.walk.derived;
        let body = event.body();
        if event.seq() == 0 {
            self.facts.opener = Opener::of(body);
        }
        if event.kind() == "read_manifest" {
            self.facts.manifest = Some(self.facts.head);
            for read in Read::listed_in(body, "reads") {
                derived.read(run, &read.prepare().map_err(Error::damaged)?)?;
            }
        }
        if let Some(key) = body.get("id") {
            derived.retry_key(self.series, &key.canonical(), id)?;
        }
        let mut keys = index_keys(event.kind(), body);
        keys.sort();
        keys.dedup();
        for (role, key) in &keys {
            derived.index_event(run, event.seq(), *role, key)?;
        }
        // Level 0 of a run's tree has no tiles, since its leaves are stored with the events.
        self.tiler.push(self.facts.head, |Tile { level, number, hashes }| {
            if level == 0 { Ok(()) } else { derived.tile(run, level, number, hashes) }
        })
    }

    /// Checks the capsule at `position` against the one before it, and against the events so far.
    fn capsule(&mut self, position: u64) -> Result<()> {
        let capsule = capsule_at(self.walk.db, position)?;
        let follows = match (&self.last_capsule, &capsule.consistency) {
            (None, None) => capsule.state == RunState::Open && capsule.previous.is_none(),
            (Some(last), Some(proof)) => {
                last.state == RunState::Open
                    && capsule.previous == Some(last.hash_of())
                    && Merkle::KECCAK.is_consistent(last.tree(), capsule.tree(), proof)
            }
            _ => false,
        };
        let wrong = |what| {
            Err(Error::damaged(format!("entry {position}, a capsule of the run {}, {what}", capsule.run)))
        };
        if !follows {
            return wrong("does not follow the one before it");
        }
        if self.tiler.head() != Some(capsule.tree()) || self.facts.head != capsule.head {
            return wrong("signs other events than those that are stored");
        }
        self.facts.state = capsule.state;
        self.facts.covered = capsule.count;
        self.facts.reason.clone_from(&capsule.reason);
        self.last_capsule = Some(capsule);
        Ok(())
    }

    /// `count` and `head` are what the run's row claims. Nothing else shows whether events after the last
    /// capsule were lost.
    fn finish(mut self, count: Option<u64>, head: Option<Hash>) -> Result<()> {
        let found = self.facts.count;
        let signed = self.facts.covered;
        let has_capsules_left = self.capsules.peek().is_some();
        self.require(!has_capsules_left, found, "is missing")?;
        self.require(self.facts.state == RunState::Open || found == signed, signed, "comes after its end")?;
        if !head.is_some_and(|head| is_near_copy(&head, &self.facts.head)) {
            self.require(count.is_some_and(|count| count <= found), found, "is missing")?;
            self.require(found == signed, found - 1, "is not the last one that was stored")?;
        }
        for Tile { level, number, hashes } in self.tiler.unfinished_tiles() {
            if level > 0 && !hashes.is_empty() {
                self.walk.derived.tile(self.id, level, number, hashes)?;
            }
        }
        let mends = self.walk.db.run_mends(self.id, &self.facts)?;
        if !mends.is_empty() {
            let message = format!("the row of the run {} is not what its events give", self.facts.name);
            self.walk.note("runs", Remedy::Repair, message);
        }
        mends.into_iter().try_for_each(|mend| self.walk.mend(mend))
    }
}
