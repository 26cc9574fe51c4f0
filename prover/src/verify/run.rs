//! Checking a run file, in one pass and flat memory.

use std::{io::Read, num::NonZero, thread};

use super::{Shown, Sound, Trust};
use crate::{
    Capsule, Code, Fault, Hash, Head, RunHeader, RunLine, RunState,
    fault::{FirstFault, require},
    json::{Document, Documents},
    tree::Peaks,
};

/// How much text is hashed in one go, and how little is not worth a thread.
const BATCH_BYTES: usize = 2 << 20;
const MIN_LINES_PER_THREAD: usize = 256;

/// Checks all that a run file can show by itself, on every core. Also returns its header.
pub fn run(file: impl Read, trust: &Trust) -> Result<(RunHeader, Sound), Fault> {
    let mut documents = Documents::of_export(file);
    let header = read_header(&mut documents)?;
    let sound = check(&header, documents, trust, None)?;
    Ok((header, sound))
}

pub(super) fn read_header(documents: &mut Documents<impl Read>) -> Result<RunHeader, Fault> {
    RunHeader::parse(&documents.next().ok_or_else(|| Code::Malformed.because("the file is empty"))??)
}

/// Checks the lines after `header`. They must begin with the events under `prefix`, if it is given.
pub(super) fn check(
    header: &RunHeader,
    mut lines: Documents<impl Read>,
    trust: &Trust,
    prefix: Option<Head>,
) -> Result<Sound, Fault> {
    let capsule = header.capsule()?;
    let mut chain = Chain::new(capsule);
    let mut found_prefix = None;
    loop {
        let batch = next_batch(&mut lines)?;
        if batch.is_empty() {
            break;
        }
        for link in links(&batch, capsule)? {
            chain.push(&link);
            if prefix.is_some_and(|prefix| prefix.size == chain.peaks.size()) {
                found_prefix = chain.peaks.head();
            }
        }
    }
    chain.finish()?;
    let mut sound = super::receipt(&header.receipt, &Shown::default(), trust)?;
    require(found_prefix == prefix, Code::CapsuleConflict, || {
        "its events do not extend the logged capsule's".into()
    })?;
    sound.is_prefix = capsule.state == RunState::Open;
    Ok(sound)
}

fn next_batch(lines: &mut Documents<impl Read>) -> Result<Vec<Document>, Fault> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    while bytes < BATCH_BYTES
        && let Some(document) = lines.next().transpose()?
    {
        bytes += document.text().len() + size_of::<Link>();
        batch.push(document);
    }
    Ok(batch)
}

/// All that the chain needs of one line.
struct Link {
    leaf: Hash,
    hashes_to_leaf: bool,
    of_this_run: bool,
    seq: u64,
    prev: Hash,
}

fn links(batch: &[Document], capsule: &Capsule) -> Result<Vec<Link>, Fault> {
    let link = |document| {
        let RunLine { leaf, event, .. } = RunLine::parse(document)?;
        let hashes_to_leaf = event.leaf(capsule.hash) == leaf;
        let of_this_run = event.run() == capsule.run;
        Ok(Link { leaf, hashes_to_leaf, of_this_run, seq: event.seq(), prev: event.prev() })
    };
    if batch.len() < 2 * MIN_LINES_PER_THREAD {
        return batch.iter().map(link).collect();
    }
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let shares = batch.chunks(batch.len().div_ceil(threads).max(MIN_LINES_PER_THREAD));
    thread::scope(|scope| {
        let workers: Vec<_> =
            shares.map(|share| scope.spawn(|| share.iter().map(link).collect::<Vec<_>>())).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("hashing does not panic")).collect()
    })
}

struct Chain<'a> {
    capsule: &'a Capsule,
    peaks: Peaks,
    last: Hash,
    /// The first position whose event has another `seq`: where one was taken out or put in.
    first_misplaced: Option<u64>,
    fault: FirstFault,
}

impl<'a> Chain<'a> {
    fn new(capsule: &'a Capsule) -> Self {
        let peaks = Peaks::new(capsule.hash.merkle());
        Self { capsule, peaks, last: capsule.origin, first_misplaced: None, fault: FirstFault::default() }
    }

    fn push(&mut self, link: &Link) {
        let at = self.peaks.size();
        let mut rule = |holds, code, what: &str| {
            self.fault
                .note(require(holds, code, || format!("event {at} {what}")).map_err(|f| f.at_event(at)));
        };
        rule(link.hashes_to_leaf, Code::LeafHashMismatch, "does not hash to its leaf");
        rule(link.of_this_run, Code::ChainBroken, "is of another run");
        rule(link.seq == at, Code::ChainBroken, "is missing from its place");
        rule(link.prev == self.last, Code::ChainBroken, "does not follow the one before it");
        if link.seq != at || link.prev != self.last {
            self.first_misplaced.get_or_insert(at);
        }
        self.last = link.leaf;
        self.peaks.push(link.leaf);
    }

    fn finish(mut self) -> Result<(), Fault> {
        let (found, Capsule { count, head, .. }) = (self.peaks.size(), self.capsule);
        if found != *count || found == 0 {
            let fault =
                Code::EventCountMismatch.because(format!("the file has {found} events, the capsule {count}"));
            return Err(fault.at_event(self.first_misplaced.unwrap_or(found.min(*count))));
        }
        self.fault.outcome()?;
        require(self.last == *head, Code::ChainHeadMismatch, || {
            "the last event is not the capsule's head".into()
        })?;
        require(self.peaks.head() == Some(self.capsule.tree()), Code::RootMismatch, || {
            "the events do not give the capsule's root".into()
        })
    }
}
