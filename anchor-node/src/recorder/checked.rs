//! Reading events from a store that may have been edited.

use std::collections::{HashMap, hash_map::Entry};

use peaklog_prover::{Code, Event, Head, RunHash, tree::Merkle, verify};

use super::files::capsule_receipt;
use crate::{
    Error, ErrorKind, Result,
    log::Receipts,
    store::{Tree, TreeId, runs::Run},
};

/// Hands out an event only after checking it against its run's latest signed capsule or, if none covers
/// it yet, against the chain of stored events.
pub(super) struct Checked<'r, 'a> {
    pub receipts: &'r mut Receipts<'a>,
    runs: HashMap<TreeId, CheckedRun<'a>>,
}

pub(super) struct CheckedRun<'a> {
    pub run: Run,
    /// The count and root that its latest capsule signs.
    pub signed: Head,
    tree: Tree<'a>,
}

pub(super) fn edited(code: Code, run: &str, what: impl std::fmt::Display) -> Error {
    let error =
        ErrorKind::Invalid.error("", format!("the store was edited or damaged: in the run {run}, {what}"));
    Error { code: code.to_string().into(), ..error }.hint("peaklog check")
}

impl<'r, 'a> Checked<'r, 'a> {
    pub fn new(receipts: &'r mut Receipts<'a>) -> Self {
        Self { receipts, runs: HashMap::new() }
    }

    pub fn run(&mut self, id: TreeId) -> Result<&mut CheckedRun<'a>> {
        let place = match self.runs.entry(id) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(place) => place,
        };
        let db = self.receipts.db;
        let (run, receipt) = (db.run_by_id(id)?, capsule_receipt(self.receipts, id)?);
        let sound = verify::receipt(&receipt, &Default::default(), &Default::default());
        sound.map(|_| ()).map_err(|fault| edited(fault.code, &run.name, fault))?;
        let capsule = receipt.subject.capsule().filter(|capsule| capsule.run == run.name);
        let capsule =
            capsule.ok_or_else(|| edited(Code::ChainBroken, &run.name, "the capsule is another run's"))?;
        let is_open = capsule.state == peaklog_prover::RunState::Open;
        if capsule.state != run.state || run.count < capsule.count || (!is_open && run.count != capsule.count)
        {
            return Err(edited(
                Code::EventCountMismatch,
                &run.name,
                "the state or count is not its capsule's",
            ));
        }
        Ok(place.insert(CheckedRun { run, signed: capsule.tree(), tree: db.tree(id) }))
    }

    pub fn event(&mut self, id: TreeId, seq: u64) -> Result<Event> {
        let db = self.receipts.db;
        let CheckedRun { run, signed, tree } = self.run(id)?;
        let stored = db.event(id, seq)?;
        let rule = |holds, code, what| {
            if holds { Ok(()) } else { Err(edited(code, &run.name, format!("event {seq} {what}"))) }
        };
        rule(
            RunHash::STANDARD.leaf_of(&stored.text) == stored.leaf,
            Code::LeafHashMismatch,
            "does not hash to its leaf",
        )?;
        let event = stored.event()?;
        rule(event.run() == run.name && event.seq() == seq, Code::ChainBroken, "is not in its place")?;
        if seq < signed.size {
            let root =
                Merkle::KECCAK.root_from_path(stored.leaf, seq, signed.size, &tree.path(seq, signed.size)?);
            rule(root == Some(signed.root), Code::RootMismatch, "does not lead to the signed root")?;
        } else {
            let next = if seq + 1 < run.count { db.event(id, seq + 1)?.event()?.prev() } else { run.head };
            rule(next == stored.leaf, Code::ChainBroken, "is not what the next one follows")?;
        }
        Ok(event)
    }
}
