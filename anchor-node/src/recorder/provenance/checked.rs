//! Reading runs from a store that may have been edited.

use std::{collections::HashMap, rc::Rc};

use peaklog_prover::{Capsule, Code, Event, RunHash, RunState, Signed, tree::Merkle, verify};

use super::{
    edited,
    history::{History, Moment},
    latest_capsules::LatestCapsules,
    relatives::Relative,
};
use crate::{
    Error, Log, Result,
    log::Receipts,
    recorder::{Access, find_run, writer::capsule_at},
    store::{
        Db, TreeId,
        runs::{Run, StoredEvent},
    },
};

/// The most events in one reply, and about how many bytes they may have.
const EVENT_PAGE: u64 = 1000;
const EVENT_PAGE_BYTES: usize = 4 << 20;

/// Hands out runs and events only after checking them against the log's signed capsules. What no capsule
/// covers yet is checked against the chain of stored events.
pub(super) struct Checked<'r, 'a> {
    pub db: &'a Db,
    pub receipts: &'r mut Receipts<'a>,
    /// What [`Checked::relatives`] has answered for each run.
    pub known_relatives: HashMap<TreeId, Vec<Relative>>,
    runs: HashMap<TreeId, Rc<CheckedRun>>,
    histories: HashMap<TreeId, Rc<History>>,
    latest_capsules: LatestCapsules,
}

/// A run whose opening, state and latest capsule are checked.
pub(super) struct CheckedRun {
    pub row: Run,
    pub opening: Event,
    pub access: Access,
    pub capsule: Signed<Capsule>,
}

impl CheckedRun {
    pub fn name(&self) -> &str {
        &self.row.name
    }

    pub fn has_ended(&self) -> bool {
        self.capsule.state != RunState::Open
    }
}

/// Parses a stored event, and checks that it has its leaf and stands in its place.
fn parse(run: &str, stored: &StoredEvent) -> Result<Event> {
    let seq = stored.seq;
    if RunHash::STANDARD.leaf_of(&stored.text) != stored.leaf {
        return Err(edited(Code::LeafHashMismatch, run, format!("event {seq} does not hash to its leaf")));
    }
    let event = stored.event()?;
    if event.run() != run || event.seq() != seq {
        return Err(edited(Code::ChainBroken, run, format!("event {seq} is not in its place")));
    }
    Ok(event)
}

/// Reads an event that `capsule` covers, and checks its path to the signed root.
fn signed_event(db: &Db, run: &Run, capsule: &Capsule, seq: u64) -> Result<Event> {
    let stored = db.event(run.id, seq)?;
    let event = parse(&run.name, &stored)?;
    let path = db.tree(run.id).path(seq, capsule.count)?;
    if Merkle::KECCAK.root_from_path(stored.leaf, seq, capsule.count, &path) != Some(capsule.root) {
        return Err(edited(Code::RootMismatch, &run.name, "the events do not lead to the signed root"));
    }
    Ok(event)
}

/// Checks that a run's row says what its latest capsule says.
fn check_row(row: &Run, capsule: &Capsule) -> Result<()> {
    let is_open = capsule.state == RunState::Open;
    let count_fits = if is_open { row.count >= capsule.count } else { row.count == capsule.count };
    if capsule.run != row.name || capsule.state != row.state || !count_fits {
        return Err(edited(Code::EventCountMismatch, &row.name, "the state or count is not its capsule's"));
    }
    Ok(())
}

/// A page of a run's events. Each names the one before it, so the path of the last one that the capsule
/// covers ties all earlier ones to the signed root. This needs no signing key, and reads no other page.
fn event_page(db: &Db, run: &Run, from: u64) -> Result<Vec<Event>> {
    let name = &run.name;
    let position = db.last_capsule(run.id)?.ok_or_else(|| Error::damaged("a run has no capsule"))?;
    let capsule = capsule_at(db, position)?;
    db.key_history()?.check_capsule(&capsule, position).map_err(|fault| edited(fault.code, name, fault))?;
    check_row(run, &capsule)?;

    let from = from.min(run.count);
    let mut events = Vec::new();
    let mut previous = None;
    for stored in db.events(run.id, from..run.count.min(from + EVENT_PAGE), EVENT_PAGE_BYTES)? {
        let event = parse(name, &stored)?;
        if previous.is_some_and(|leaf| event.prev() != leaf) {
            let what = format!("event {} does not follow the one before it", stored.seq);
            return Err(edited(Code::ChainBroken, name, what));
        }
        previous = Some(stored.leaf);
        events.push(event);
    }
    let end = from + events.len() as u64;
    // The page with the last event tells the reader that there are no more.
    if capsule.state == RunState::Open && from < end && end == run.count {
        LatestCapsules::new(db.size()?).expect_latest(db, name, position)?;
    }
    let signed_end = capsule.count.min(end);
    if signed_end > from {
        signed_event(db, run, &capsule, signed_end - 1)?;
    }
    Ok(events)
}

impl Log {
    pub(crate) async fn events(&self, id: String, from: u64) -> Result<Vec<Event>> {
        self.store.read(move |db| event_page(db, &find_run(db, &id)?, from)).await
    }
}

impl<'r, 'a> Checked<'r, 'a> {
    pub fn new(receipts: &'r mut Receipts<'a>) -> Self {
        Self {
            db: receipts.db,
            latest_capsules: LatestCapsules::new(receipts.checkpoint().size),
            receipts,
            known_relatives: HashMap::new(),
            runs: HashMap::new(),
            histories: HashMap::new(),
        }
    }

    /// The run that a field of `run`'s opening names, if this log has it.
    pub fn linked_run(&mut self, run: &CheckedRun, field: &str) -> Result<Option<Rc<CheckedRun>>> {
        let Some(name) = run.opening.body().text(field) else { return Ok(None) };
        self.db.run(name)?.map(|row| self.run(row.id)).transpose()
    }

    pub fn run(&mut self, id: TreeId) -> Result<Rc<CheckedRun>> {
        if let Some(known) = self.runs.get(&id) {
            return Ok(known.clone());
        }
        let row = self.db.run_by_id(id)?;
        let name = &row.name;
        let position = self.db.last_capsule(id)?.ok_or_else(|| Error::damaged("a run has no capsule"))?;
        let receipt = self.receipts.of_entry(position)?;
        verify::receipt(&receipt, &Default::default(), &Default::default())
            .map(drop)
            .map_err(|fault| edited(fault.code, name, fault))?;
        let Some(capsule) = receipt.subject.capsule().filter(|capsule| capsule.run == *name).cloned() else {
            return Err(edited(Code::ChainBroken, name, "the capsule is another run's"));
        };
        check_row(&row, &capsule)?;
        if capsule.state == RunState::Open {
            self.latest_capsules.expect_latest(self.db, name, position)?;
        }
        let opening = signed_event(self.db, &row, &capsule, 0)?;
        let run = Rc::new(CheckedRun { access: Access::of(&opening), row, opening, capsule });
        self.runs.insert(id, run.clone());
        Ok(run)
    }

    /// One event, without reading the rest of its run if a capsule covers it.
    pub fn event(&mut self, id: TreeId, seq: u64) -> Result<Event> {
        let run = self.run(id)?;
        if seq >= run.row.count {
            return Err(edited(Code::EventCountMismatch, run.name(), format!("there is no event {seq}")));
        }
        if seq < run.capsule.count && !self.histories.contains_key(&id) {
            return signed_event(self.db, &run.row, &run.capsule, seq);
        }
        self.history(id)?;
        parse(run.name(), &self.db.event(id, seq)?)
    }

    /// All of a run. Each event is checked, however long the run is.
    pub fn history(&mut self, id: TreeId) -> Result<Rc<History>> {
        if let Some(known) = self.histories.get(&id) {
            return Ok(known.clone());
        }
        let run = self.run(id)?;
        let mut history = self.read_events(&run)?;
        self.place_reads(&run, &mut history)?;
        let history = Rc::new(history);
        self.histories.insert(id, history.clone());
        Ok(history)
    }

    fn read_events(&self, run: &CheckedRun) -> Result<History> {
        let mut history = History::default();
        let mut head = run.opening.prev();
        let broken = |what: String| Err(edited(Code::ChainBroken, run.name(), what));
        self.db.each_event_with_moment(run.row.id, |stored, moment| {
            let seq = history.moments.len() as u64;
            let event = parse(run.name(), &stored)?;
            if stored.seq != seq || event.prev() != head || history.moments.last() >= Some(&moment) {
                return broken(format!("event {seq} does not follow the one before it"));
            }
            head = stored.leaf;
            if seq + 1 == run.capsule.count && head != run.capsule.head {
                return broken(format!("event {seq} is not the one that the capsule signs"));
            }
            history.push(event, head, moment);
            Ok(())
        })?;
        if history.moments.len() as u64 != run.row.count || head != run.row.head {
            return Err(edited(Code::EventCountMismatch, run.name(), "the last event is not the run's last"));
        }
        Ok(history)
    }

    /// Takes from the run's rows of `reads` when each read was made, and the reads that await a manifest.
    fn place_reads(&self, run: &CheckedRun, history: &mut History) -> Result<()> {
        let awaits_manifest = run.row.unlisted && !run.has_ended();
        for row in self.db.reads_in(run.row.id)? {
            if awaits_manifest && !row.listed {
                history.add_read(row.read.clone(), None);
            }
            // A row of release 0.1.0 has no moment, only its place among the run's own events.
            let event_before = history.moments.get(row.after.saturating_sub(1) as usize).copied();
            let moment = event_before.map(|earliest| row.first_moment.unwrap_or(earliest));
            if !moment.is_some_and(|moment| history.place_read(&row.read, moment)) {
                return Err(edited(
                    Code::ChainBroken,
                    run.name(),
                    "a stored read is not as its manifests say",
                ));
            }
        }
        history.sort_reads();
        Ok(())
    }

    /// Whether the run had ended, and so could learn nothing more, by `moment`.
    pub fn had_ended(&self, run: &CheckedRun, moment: Moment) -> Result<bool> {
        Ok(run.has_ended() && self.db.moment_of(run.row.id, run.row.count - 1)? <= moment)
    }

    /// Whether signed entries show that the event `first` was stored before the event `second`: a capsule
    /// that covers the first stands in the log before one that does not cover the second yet.
    pub fn is_signed_before(&mut self, first: (TreeId, u64), second: (TreeId, u64)) -> Result<bool> {
        let covering = self.db.capsule_covering(first.0, first.1)?;
        let short = self.db.capsule_short_of(second.0, second.1)?;
        let Some((covering, short)) = covering.zip(short).filter(|(one, other)| one < other) else {
            return Ok(false);
        };
        let covering = capsule_at(self.db, covering)?;
        let short = capsule_at(self.db, short)?;
        let covers = covering.run == self.run(first.0)?.name() && covering.count > first.1;
        let falls_short = short.run == self.run(second.0)?.name() && short.count <= second.1;
        if !covers || !falls_short {
            return Err(edited(Code::ChainBroken, &covering.run, "the index names the wrong capsule"));
        }
        Ok(true)
    }
}
