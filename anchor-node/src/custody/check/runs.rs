//! Checking each run's events against its capsules, and deriving what is known of the run from them.

use std::{iter::Peekable, vec};

use peaklog_prover::{Capsule, Event, Hash, RunHash, RunState, Signed, tree::Merkle};

use super::{
    Remedy,
    tiler::{Tile, Tiler},
    walk::{Walk, is_spoilt_copy},
};
use crate::{
    Error, Result,
    recorder::{Read, event_index::index_keys, writer::capsule_at},
    store::{
        TreeId,
        custody::{EventRow, RunFacts},
        runs::Opener,
    },
};

struct Run<'w, 'a> {
    walk: &'w mut Walk<'a>,
    id: TreeId,
    series: TreeId,
    /// As far as the events so far tell.
    facts: RunFacts,
    /// The count and position of each capsule that they have yet to reach.
    capsules: Peekable<vec::IntoIter<(u64, u64)>>,
    last_capsule: Option<Signed<Capsule>>,
    tiler: Tiler,
    salted: u64,
}

impl Walk<'_> {
    /// Walks the runs. Damage ends the walk of its run, and of no other.
    pub fn runs(&mut self) -> Result<()> {
        let (db, mut salted) = (self.db, 0);
        let origin = db.entry(0)?.0.commitment;
        db.each_run(|id, series, count, head| {
            self.found.runs += 1;
            let check = |walk: &mut Self| {
                let mut run = Run::new(walk, id, series, origin)?;
                db.each_event(id, |row| run.event(&row))?;
                salted += run.salted;
                run.finish(count, head)
            };
            self.attempt("events", Remedy::Restore, check).map(|_| ())
        })?;
        if self.is_in_doubt() {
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

impl<'w, 'a> Run<'w, 'a> {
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
        let (capsules, tiler) = (capsules.into_iter().peekable(), Tiler::default());
        Ok(Self { walk, id, series, facts, capsules, last_capsule: None, tiler, salted: 0 })
    }

    fn place(&self, seq: u64) -> String {
        format!("event {seq} of the run {}", self.facts.name)
    }

    fn rule(&self, holds: bool, seq: u64, what: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(Error::damaged(format_args!("{} {what}", self.place(seq)))) }
    }

    fn event(&mut self, row: &EventRow) -> Result<()> {
        let (seq, text) = (self.facts.count, row.text.unwrap_or_default());
        self.rule(row.seq == Some(seq), seq, "is missing")?;
        let leaf = RunHash::STANDARD.leaf_of(text);
        if row.leaf != Some(leaf) {
            let is_spoilt = row.leaf.is_some_and(|stored| is_spoilt_copy(&stored, &leaf));
            self.rule(is_spoilt, seq, "does not hash to its leaf")?;
            self.walk.note("events", Remedy::Repair, format!("the leaf of {} is spoilt", self.place(seq)));
            if self.walk.derived.writes() {
                self.walk.db.mend_leaf(row.id, &leaf)?;
            }
        }
        let event =
            Event::parse(text).map_err(|fault| Error::damaged(format!("{}: {fault}", self.place(seq))))?;
        self.rule(event.run() == self.facts.name && event.seq() == seq, seq, "is not in its place")?;
        self.rule(event.prev() == self.facts.head, seq, "does not follow the one before it")?;
        if let Some(sound) = row.salts_are_sound(&leaf) {
            self.salted += 1;
            if !sound {
                self.walk.note(
                    "salts",
                    Remedy::Forget,
                    format!("the salts of {} are damaged", self.place(seq)),
                );
            }
        }
        (self.facts.count, self.facts.head) = (seq + 1, leaf);
        self.walk.found.events += 1;
        self.derive(&event, row.id)?;
        while let Some((_, position)) = self.capsules.next_if(|(count, _)| *count <= seq + 1) {
            self.capsule(position)?;
        }
        Ok(())
    }

    fn derive(&mut self, event: &Event, id: i64) -> Result<()> {
        let (run, derived, body) = (self.id, &mut self.walk.derived, event.body());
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
        let mut marks = index_keys(event.kind(), body);
        marks.sort();
        marks.dedup();
        marks.iter().try_for_each(|(role, key)| derived.mark(run, event.seq(), *role, key))?;
        self.tiler.push(self.facts.head, |Tile { level, number, hashes }| {
            if level == 0 { Ok(()) } else { derived.tile(run, level, number, hashes) }
        })
    }

    fn capsule(&mut self, position: u64) -> Result<()> {
        let capsule = capsule_at(self.walk.db, position)?;
        let follows = match (&self.last_capsule, &capsule.consistency) {
            (None, None) => capsule.state == RunState::Open && capsule.previous.is_none(),
            (Some(last), Some(proof)) => {
                (last.state, Some(last.hash_of())) == (RunState::Open, capsule.previous)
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
        if (self.tiler.head(), self.facts.head) != (Some(capsule.tree()), capsule.head) {
            return wrong("signs other events than those that are stored");
        }
        (self.facts.state, self.facts.covered) = (capsule.state, capsule.count);
        self.facts.reason.clone_from(&capsule.reason);
        self.last_capsule = Some(capsule);
        Ok(())
    }

    /// `count` and `head` are what the run's row claims, and all that binds the events after its last capsule.
    fn finish(mut self, count: Option<u64>, head: Option<Hash>) -> Result<()> {
        let (found, signed) = (self.facts.count, self.facts.covered);
        let has_capsules_left = self.capsules.peek().is_some();
        self.rule(!has_capsules_left, found, "is missing")?;
        self.rule(self.facts.state == RunState::Open || found == signed, signed, "comes after its end")?;
        if !head.is_some_and(|head| is_spoilt_copy(&head, &self.facts.head)) {
            self.rule(count.is_some_and(|count| count <= found), found, "is missing")?;
            self.rule(found == signed, found - 1, "is not the last one that was stored")?;
        }
        for Tile { level, number, hashes } in self.tiler.edge().skip(1).filter(|tile| !tile.hashes.is_empty())
        {
            self.walk.derived.tile(self.id, level, number, hashes)?;
        }
        if !self.walk.db.run_has(self.id, &self.facts, self.walk.derived.writes())? {
            let message = format!("the row of the run {} is not what its events give", self.facts.name);
            self.walk.note("runs", Remedy::Repair, message);
        }
        Ok(())
    }
}
