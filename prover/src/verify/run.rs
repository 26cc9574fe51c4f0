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
    let mut chain = Chain::new(capsule, prefix.map(|prefix| prefix.size));
    loop {
        let batch = next_batch(&mut lines)?;
        if batch.is_empty() {
            break;
        }
        for link in links(&batch, capsule)? {
            chain.push(&link);
        }
    }
    let found_prefix = chain.finish()?;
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
    count: u64,
    /// The leaf of the last event. It enters `peaks` only once it is known what follows it.
    last: Hash,
    peaks: Peaks,
    prefix_size: Option<u64>,
    prefix: Option<Head>,
    /// The first position whose event is wrong in itself, whatever its neighbours hold.
    first_wrong: Option<u64>,
    breaks: Option<Breaks>,
    fault: FirstFault,
}

/// The events whose leaf is not the one named after them: by the next event's `prev`, or by the capsule's `head`.
struct Breaks {
    first: u64,
    last: u64,
    /// The tree of the leaves as they are named, not as they are.
    named: Peaks,
}

impl<'a> Chain<'a> {
    fn new(capsule: &'a Capsule, prefix_size: Option<u64>) -> Self {
        Self {
            capsule,
            count: 0,
            last: capsule.origin,
            peaks: Peaks::new(capsule.hash.merkle()),
            prefix_size,
            prefix: None,
            first_wrong: None,
            breaks: None,
            fault: FirstFault::default(),
        }
    }

    fn push(&mut self, link: &Link) {
        let at = self.count;
        let mut rule = |holds, code, what: &str| {
            self.fault
                .note(require(holds, code, || format!("event {at} {what}")).map_err(|f| f.at_event(at)));
        };
        rule(link.hashes_to_leaf, Code::LeafHashMismatch, "does not hash to its leaf");
        rule(link.of_this_run, Code::ChainBroken, "is of another run");
        rule(link.seq == at, Code::ChainBroken, "is missing from its place");
        rule(link.prev == self.last, Code::ChainBroken, "does not follow the one before it");
        if !link.hashes_to_leaf || !link.of_this_run || link.seq != at {
            self.first_wrong.get_or_insert(at);
        }
        if at > 0 {
            self.add_last(link.prev);
        }
        self.last = link.leaf;
        self.count += 1;
    }

    /// Adds the last event's leaf to the tree. What follows that event says that its leaf is `named`.
    fn add_last(&mut self, named: Hash) {
        if named != self.last {
            let at = self.peaks.size();
            let first_break = || Breaks { first: at, last: at, named: self.peaks.clone() };
            self.breaks.get_or_insert_with(first_break).last = at;
        }
        if let Some(breaks) = &mut self.breaks {
            breaks.named.push(named);
        }
        self.peaks.push(self.last);
        if self.prefix_size == Some(self.peaks.size()) {
            self.prefix = self.peaks.head();
        }
    }

    /// Returns the head of the first `prefix_size` events.
    fn finish(mut self) -> Result<Option<Head>, Fault> {
        let found = self.count;
        let Capsule { count, head, .. } = self.capsule;
        if found != *count || found == 0 {
            let fault =
                Code::EventCountMismatch.because(format!("the file has {found} events, the capsule {count}"));
            return Err(fault.at_event(self.first_wrong.unwrap_or(found).min(*count)));
        }
        self.add_last(*head);
        self.fault.outcome().map_err(|fault| self.blame(fault))?;
        require(self.last == *head, Code::ChainHeadMismatch, || {
            "the last event is not the capsule's head".into()
        })?;
        require(self.peaks.head() == Some(self.capsule.tree()), Code::RootMismatch, || {
            "the events do not give the capsule's root".into()
        })?;
        Ok(self.prefix)
    }

    /// An event that was edited and hashed again shows only in the next one's `prev`. If `fault` is such a broken
    /// link, this names an event that is certain to have changed, and not its untouched neighbour.
    fn blame(&mut self, fault: Fault) -> Fault {
        let signed = Some(self.capsule.tree());
        let Some(breaks) = &mut self.breaks else { return fault };
        let is_link = fault.event == Some(breaks.first + 1) && fault.event != self.first_wrong;
        if fault.code != Code::ChainBroken || !is_link || self.peaks.head() == signed {
            return fault;
        }
        // If every `prev` is as it was signed, each break follows a changed event. If not, the capsule's head
        // still vouches for all that comes after the last break.
        let changed = if breaks.named.head() == signed { breaks.first } else { breaks.last };
        Code::ChainBroken.because(format!("event {changed} is not the one that was signed")).at_event(changed)
    }
}
