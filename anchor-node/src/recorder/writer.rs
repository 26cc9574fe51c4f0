//! Writing to one run, inside a transaction.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use peaklog_prover::{
    Capsule, Hash, Json, RunAndTime, RunHash, RunState, Signed, json::Object, tree::Merkle,
};

use super::{Intake, NewEvent, RecordError, limits::MAX_COVERAGE_BYTES};
use crate::{
    Error, Result,
    log::{claimed, keyring::Keyring, tokens::LOCAL},
    store::{
        Db, NewEntry, Record, TreeId,
        runs::{KeyedEvent, NewRead, Opener, Run, StoredEvent},
    },
};

/// How many bytes of reads go into one manifest, which leaves room for the rest of its event.
const MANIFEST_BYTES: usize = 240 << 10;
/// How many events are handed to the store at a time.
const EVENTS_PER_INSERT: usize = 250;
/// How much of an event's `id` an error quotes.
const QUOTED_ID_BYTES: usize = 200;

/// A run that is being written. Nothing is complete until [`RunWriter::save`].
pub(crate) struct RunWriter<'a> {
    db: &'a Db,
    keyring: &'a Keyring,
    pub run: Run,
    /// The first run of its series, under which retry keys are kept.
    series: TreeId,
    now: Timestamp,
    /// Its name and `now`, as events state them.
    run_and_time: RunAndTime,
    /// Events that are chained and not in the store yet, with the retry keys among them.
    waiting: Vec<KeyedEvent>,
    waiting_keys: HashSet<Box<str>>,
}

/// The capsule that is entry `position`.
pub(crate) fn capsule_at(db: &Db, position: u64) -> Result<Signed<Capsule>> {
    match db.entry(position)? {
        (_, Record::Envelope(envelope)) => Signed::open(envelope).map_err(Error::damaged),
        _ => Err(Error::damaged(format_args!("entry {position} is no capsule"))),
    }
}

impl<'a> RunWriter<'a> {
    /// Starts writing to a run that is stored already.
    pub fn resume(db: &'a Db, keyring: &'a Keyring, run: Run) -> Result<Self> {
        let first = if run.series == run.name { None } else { db.run(&run.series)? };
        let series = first.map_or(run.id, |first| first.id);
        let now = db.now();
        let run_and_time = RunAndTime::new(&run.name, &claimed(now));
        Ok(Self {
            db,
            keyring,
            series,
            run,
            now,
            run_and_time,
            waiting: Vec::new(),
            waiting_keys: HashSet::new(),
        })
    }

    /// Starts a run with its `run_open`, and logs its first capsule.
    pub fn open(
        db: &'a Db,
        keyring: &'a Keyring,
        name: &str,
        series: &str,
        opening: NewEvent,
    ) -> Result<Self> {
        let opener = Opener::of(opening.unplaced()?.body());
        let run = db.add_run(name, series, db.entry(0)?.0.commitment, &opener, db.now())?;
        let mut writer = Self::resume(db, keyring, run)?;
        writer.store(opening)?;
        writer.log_capsule(None)?;
        Ok(writer)
    }

    /// The `seq` of the event that this one repeats, if it has the `id` of an earlier one.
    pub fn repeated(&mut self, event: &NewEvent) -> Result<Option<u64>> {
        let Some(key) = &event.retry_key else { return Ok(None) };
        if self.waiting_keys.contains(key) {
            self.insert_waiting()?;
        }
        let Some(stored) = self.db.event_with_key(self.series, key)? else { return Ok(None) };
        if event.repeats(&stored)? {
            return Ok(Some(stored.seq));
        }
        let id = key[..key.floor_char_boundary(QUOTED_ID_BYTES)].to_owned();
        Err(event.refusal(RecordError::IdConflict { seq: stored.seq, id }))
    }

    /// The event of this run's series that was stored under this `id` before the writer began.
    pub fn event_with_id(&self, id: &Json) -> Result<Option<StoredEvent>> {
        self.db.event_with_key(self.series, &id.canonical())
    }

    /// Appends an event, and returns its `seq`. An intent or a commit is preceded by a manifest of what was
    /// read up to then, and a commit also gets the authority under which the run was opened.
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
        self.store(event)
    }

    /// Notes reads for the next manifest. Returns how many are new to the run.
    pub fn note_reads(&mut self, coverage: Vec<String>, reads: &[NewRead]) -> Result<u64> {
        self.touch()?;
        let coverage_before = self.run.coverage.len();
        self.run.coverage.extend(coverage);
        self.run.coverage.sort();
        self.run.coverage.dedup();
        if Json::of(&self.run.coverage)?.canonical().len() > MAX_COVERAGE_BYTES {
            return Err(RecordError::CoverageTooLarge.into());
        }
        // A read is placed after the newest event in the store.
        self.insert_waiting()?;
        let new = self.db.add_reads(self.run.id, reads, self.run.count, self.now)?;
        if new > 0 || self.run.coverage.len() > coverage_before {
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
        self.run.state = state;
        self.run.reason = reason;
        self.log_capsule(Some(sender))
    }

    /// Writes what is left, and the run's own row, which it returns.
    pub fn save(mut self) -> Result<Run> {
        self.insert_waiting()?;
        self.db.save_run(&self.run)?;
        Ok(self.run)
    }

    /// Notes that the run is written to now. A run that has ended refuses this.
    fn touch(&mut self) -> Result<()> {
        let Run { name, state, reason, .. } = &self.run;
        if *state == RunState::Open {
            self.run.touched = self.now;
            return Ok(());
        }
        Err(RecordError::RunClosed { run: name.clone(), state: *state, reason: reason.clone() }.into())
    }

    /// Chains one event to the run, and indexes it. Returns its `seq`.
    fn store(&mut self, event: NewEvent) -> Result<u64> {
        let seq = self.run.count;
        let text = event.place(&self.run_and_time, seq, &self.run.head)?;
        let leaf = RunHash::STANDARD.leaf_of(&text);
        for (role, key) in &event.index_keys {
            self.db.index_event(self.run.id, seq, *role, key)?;
        }
        self.run.count = seq + 1;
        self.run.head = leaf;
        self.run.waiting_since.get_or_insert(self.now);
        self.waiting_keys.extend(event.retry_key.clone());
        let stored = StoredEvent { seq, leaf, text, salts: event.salts };
        self.waiting.push(KeyedEvent { event: stored, retry_key: event.retry_key });
        if self.waiting.len() == EVENTS_PER_INSERT {
            self.insert_waiting()?;
        }
        Ok(seq)
    }

    fn insert_waiting(&mut self) -> Result<()> {
        if !self.waiting.is_empty() {
            self.db.add_events(self.run.id, self.series, &self.waiting)?;
            self.waiting.clear();
            self.waiting_keys.clear();
        }
        Ok(())
    }

    /// Appends manifests of the reads that none lists yet. With `at_least_one`, a run that has had no
    /// manifest gets an empty one.
    fn list_reads(&mut self, at_least_one: bool) -> Result<()> {
        let mut needs_manifest = self.run.unlisted || (at_least_one && self.run.manifest.is_none());
        if !needs_manifest {
            return Ok(());
        }
        loop {
            let reads = self.db.take_unlisted_reads(self.run.id, MANIFEST_BYTES)?;
            if reads.is_empty() && !needs_manifest {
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
            needs_manifest = false;
        }
    }

    /// Appends a manifest of one sender's reads, with that sender as its source.
    fn store_manifest(&mut self, sender: &str, reads: Vec<Json>) -> Result<()> {
        let mut body = Object::default();
        body.insert("coverage", Json::of(&self.run.coverage)?);
        body.insert("reads", Json::Array(reads));
        self.store(Intake::new(sender)?.of_kind("read_manifest", body)?)?;
        self.run.manifest = Some(self.run.head);
        Ok(())
    }

    /// Signs a capsule over all events so far, and appends it to the log.
    pub(super) fn log_capsule(&mut self, ended_by: Option<&str>) -> Result<()> {
        self.insert_waiting()?;
        let db = self.db;
        let run = &mut self.run;
        let (origin, keys) = db.keys_in_force()?;
        let mut tree = db.tree(run.id);
        let head = tree.head(run.count)?;
        let mut previous: Option<Hash> = None;
        let mut consistency = None;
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
            previous = Some(earlier.hash_of());
            consistency = Some(proof);
        }
        let capsule = Capsule {
            origin,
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
        let position = db.append(&[NewEntry::capsule(&self.keyring.sign(db, &keys, capsule)?)])?;
        run.covered = run.count;
        run.waiting_since = None;
        db.add_capsule(run.id, run.count, position)
    }
}
