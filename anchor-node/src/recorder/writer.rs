//! Writing to one run, inside a transaction.

use std::collections::BTreeMap;

use jiff::Timestamp;
use peaklog_prover::{Capsule, Hash, Json, RunHash, RunState, Signed, json::Object, tree::Merkle};

use super::{
    Intake, NewEvent,
    manifest::{MAX_COVERAGE_BYTES, NewRead},
};
use crate::{
    Cause, Error, ErrorKind, Result,
    log::{claimed, keyring::Keyring, tokens::LOCAL},
    store::{
        Db, NewEntry, Record, TreeId,
        runs::{Opener, Run, StoredEvent},
    },
};

/// How many bytes of reads go into one manifest, which leaves room for the rest of its event.
const MANIFEST_BYTES: usize = 240 << 10;

/// A run that is being written. Nothing is complete until [`RunWriter::save`].
pub(crate) struct RunWriter<'a> {
    db: &'a Db,
    keyring: &'a Keyring,
    pub run: Run,
    /// The first run of its series, under which retry keys are kept.
    series: TreeId,
    now: Timestamp,
}

impl Opener {
    pub fn of(body: &Json) -> Self {
        let [principal, on_behalf_of, parent_run, continues] =
            ["principal", "on_behalf_of", "parent_run", "continues"]
                .map(|name| body.text(name).map(Into::into));
        Self { principal, on_behalf_of, parent_run, continues }
    }
}

/// The capsule that is entry `position`.
pub(crate) fn capsule_at(db: &Db, position: u64) -> Result<Signed<Capsule>> {
    match db.entry(position)? {
        (_, Record::Envelope(envelope)) => Signed::open(envelope).map_err(Error::damaged),
        _ => Err(Error::damaged(format_args!("entry {position} is no capsule"))),
    }
}

impl<'a> RunWriter<'a> {
    pub fn resume(db: &'a Db, keyring: &'a Keyring, run: Run) -> Result<Self> {
        let first = if run.series == run.name { None } else { db.run(&run.series)? };
        Ok(Self { db, keyring, series: first.map_or(run.id, |first| first.id), run, now: Timestamp::now() })
    }

    /// Starts a run with its `run_open`, and logs its first capsule.
    pub fn open(
        db: &'a Db,
        keyring: &'a Keyring,
        name: &str,
        series: &str,
        opening: &NewEvent,
    ) -> Result<Self> {
        let opener = Opener::of(opening.unplaced()?.body());
        let run = db.add_run(name, series, db.entry(0)?.0.commitment, &opener, Timestamp::now())?;
        let mut writer = Self::resume(db, keyring, run)?;
        writer.store(opening)?;
        writer.log_capsule(None)?;
        Ok(writer)
    }

    /// The `seq` of the event that this one repeats, if it has the `id` of an earlier one.
    pub fn repeated(&self, event: &NewEvent) -> Result<Option<u64>> {
        let Some(key) = &event.retry_key else { return Ok(None) };
        let Some(stored) = self.db.event_with_key(self.series, key)? else { return Ok(None) };
        if event.repeats(&stored)? {
            return Ok(Some(stored.seq));
        }
        let key = &key[..key.floor_char_boundary(200)];
        let message =
            format!("event {} has the id {key}, with other content or from another source", stored.seq);
        Err(event
            .blame(ErrorKind::Conflict.error(Cause::IdConflict, message).hint("give each event its own id")))
    }

    /// Appends an event, after whatever must come before it. Returns its `seq`.
    pub fn push(&mut self, mut event: NewEvent) -> Result<u64> {
        self.touch()?;
        if matches!(&*event.kind, "intent" | "commit") {
            self.list_reads(&*event.kind == "commit")?;
        }
        if &*event.kind == "commit" {
            let opening = self.db.event(self.run.id, 0)?.event()?;
            let provenance = ["principal", "on_behalf_of", "lease", "purpose"].into_iter();
            let provenance = provenance.filter_map(|name| Some((name, opening.body().get(name)?.clone())));
            event.fill_in(provenance.chain(self.run.manifest.map(|leaf| ("read_manifest", leaf.into()))))?;
        }
        self.store(&event)
    }

    /// Notes reads for the next manifest. Returns how many are new to the run.
    pub fn note_reads(&mut self, coverage: Vec<String>, reads: &[NewRead]) -> Result<u64> {
        self.touch()?;
        let (known, mut new) = (self.run.coverage.len(), 0);
        self.run.coverage.extend(coverage);
        self.run.coverage.sort();
        self.run.coverage.dedup();
        if Json::of(&self.run.coverage)?.canonical().len() > MAX_COVERAGE_BYTES {
            let message = format!("a run's coverage takes at most {} KiB", MAX_COVERAGE_BYTES >> 10);
            return Err(ErrorKind::TooLarge.error("too_large", message));
        }
        for read in reads {
            new += u64::from(self.db.add_read(self.run.id, read, self.run.count, self.now)?);
        }
        if new > 0 || self.run.coverage.len() > known {
            self.run.unlisted = true;
            self.run.waiting_since.get_or_insert(self.now);
        }
        Ok(new)
    }

    /// Logs an `open` capsule if the run holds anything that none covers.
    pub fn cover(&mut self) -> Result<()> {
        if self.run.waiting_since.is_some() {
            self.list_reads(false)?;
            self.log_capsule(None)?;
        }
        Ok(())
    }

    /// Ends the run on the recorder's own account, as when its time has come.
    pub fn end(&mut self, state: RunState, reason: Option<String>) -> Result<()> {
        self.end_for(LOCAL, state, reason)
    }

    /// Ends the run with its final capsule, which names `sender`.
    pub fn end_for(&mut self, sender: &str, state: RunState, reason: Option<String>) -> Result<()> {
        self.touch()?;
        self.list_reads(true)?;
        (self.run.state, self.run.reason) = (state, reason);
        self.log_capsule(Some(sender))
    }

    pub fn save(self) -> Result<Run> {
        self.db.save_run(&self.run).map(|()| self.run)
    }

    fn touch(&mut self) -> Result<()> {
        let Run { name, state, reason, .. } = &self.run;
        if *state == RunState::Open {
            self.run.touched = self.now;
            return Ok(());
        }
        let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let error = ErrorKind::Conflict.error("run_closed", format!("the run {name} is {state}{reason}"));
        Err(error.hint(format!("peaklog run open --continues {name}")))
    }

    fn store(&mut self, event: &NewEvent) -> Result<u64> {
        let (run, seq) = (self.run.id, self.run.count);
        let text = event.place(&self.run.name, seq, &self.run.head)?;
        let stored =
            StoredEvent { seq, leaf: RunHash::STANDARD.leaf_of(&text), text, salts: event.salts.clone() };
        self.db.add_event(run, &stored, event.retry_key.as_deref().map(|key| (self.series, key)))?;
        event.marks.iter().try_for_each(|(role, key)| self.db.add_mark(run, seq, *role, key))?;
        (self.run.count, self.run.head) = (seq + 1, stored.leaf);
        self.run.waiting_since.get_or_insert(self.now);
        Ok(seq)
    }

    /// Appends manifests of the reads that none lists yet. With `at_least_one`, a run that has had no
    /// manifest gets an empty one.
    fn list_reads(&mut self, at_least_one: bool) -> Result<()> {
        let mut owed = self.run.unlisted || (at_least_one && self.run.manifest.is_none());
        if !owed {
            return Ok(());
        }
        loop {
            let reads = self.db.take_unlisted_reads(self.run.id, MANIFEST_BYTES)?;
            if reads.is_empty() && !owed {
                self.run.unlisted = false;
                return Ok(());
            }
            if reads.is_empty() {
                self.store_manifest(LOCAL, Vec::new())?;
            }
            let mut by_sender = BTreeMap::<String, Vec<Json>>::new();
            for read in reads {
                let read = Json::parse(read.as_bytes()).map_err(Error::damaged)?;
                by_sender.entry(read.text("source").unwrap_or(LOCAL).into()).or_default().push(read);
            }
            for (sender, reads) in by_sender {
                self.store_manifest(&sender, reads)?;
            }
            owed = false;
        }
    }

    /// Appends a manifest of one sender's reads, with that sender as its source.
    fn store_manifest(&mut self, sender: &str, reads: Vec<Json>) -> Result<()> {
        let mut body = Object::default();
        body.insert("coverage", Json::of(&self.run.coverage)?);
        body.insert("reads", Json::Array(reads));
        self.store(&Intake::new(sender)?.of_kind("read_manifest", body)?)?;
        self.run.manifest = Some(self.run.head);
        Ok(())
    }

    fn log_capsule(&mut self, ended_by: Option<&str>) -> Result<()> {
        let (db, run) = (self.db, &mut self.run);
        let (keys, mut tree) = (db.key_history()?, db.tree(run.id));
        let head = tree.head(run.count)?;
        let (mut previous, mut consistency): (Option<Hash>, _) = (None, None);
        if let Some(position) = db.last_capsule(run.id)? {
            let earlier = capsule_at(db, position)?;
            let proof = tree.consistency(earlier.count, run.count)?;
            // Signing over an edited store would put a fork of the run into the log for good.
            if earlier.state != RunState::Open || !Merkle::KECCAK.is_consistent(earlier.tree(), head, &proof)
            {
                return Err(Error::damaged(format_args!(
                    "the run {} does not follow its last capsule",
                    run.name
                )));
            }
            (previous, consistency) = (Some(earlier.hash_of()), Some(proof));
        }
        let capsule = Capsule {
            origin: keys.origin(),
            run: run.name.clone(),
            state: run.state,
            hash: RunHash::STANDARD,
            count: run.count,
            head: run.head,
            root: head.root,
            time: claimed(self.now),
            previous,
            consistency,
            reason: run.reason.clone(),
            ended_by: ended_by.map(Into::into),
        };
        let position = db.append(&[NewEntry::capsule(&self.keyring.sign(&keys, capsule)?)])?;
        (run.covered, run.waiting_since) = (run.count, None);
        db.add_capsule(run.id, run.count, position)
    }
}
