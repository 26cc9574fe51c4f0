//! Which run files to hand over for an audit of a period.
//!
//! This is for the log's keeper. It believes the files' anchors and checks nothing.

use std::collections::{HashMap, HashSet};

use super::{Period, capsules::Runs, period::Clocks};
use crate::{Anchor, Fault, Hash, LogLine, MemberHead, member_log_id};

/// What has been read of one log file.
#[derive(Default)]
struct Progress {
    origin: Option<Hash>,
    size: u64,
}

impl Progress {
    fn pass(&mut self, line: &LogLine) {
        if let LogLine::Statement(genesis) = line {
            self.origin.get_or_insert_with(|| genesis.hash_of());
        }
        self.size += u64::from(line.entry().is_some());
    }

    fn origin(&self) -> Hash {
        self.origin.unwrap_or(Hash::ZERO)
    }
}

impl Period {
    /// The runs whose files an audit of this period will ask for, in the order in which they were opened.
    ///
    /// `hub_lines` are the log files of the log's hubs, one after another. They can show more runs to be
    /// misdated. The only error is that of a line that cannot be read.
    #[doc(hidden)]
    pub fn runs_of(
        self,
        lines: impl IntoIterator<Item = Result<LogLine, Fault>>,
        hub_lines: impl IntoIterator<Item = Result<LogLine, Fault>>,
    ) -> Result<Vec<String>, Fault> {
        let mut runs = Runs::default();
        let mut clocks = Clocks::default();
        let mut via_log_ids = HashSet::new();
        let mut log = Progress::default();
        for line in lines {
            let line = line?;
            match &line {
                // Capsules that conflict are for the audit to report.
                LogLine::Capsule(capsule) => drop(runs.push(capsule, log.size)),
                LogLine::Anchor(anchor) => {
                    let log_id = anchor.registration().log_id(log.origin());
                    clocks.add(log_id, anchor.chain_id, anchor.size, anchor.time);
                }
                LogLine::Via(via) => {
                    let log_id = via.log_id(log.origin());
                    clocks.add_via(log_id, via.anchor.anchor.chain_id, via.size, via.anchor.anchor.time);
                    via_log_ids.insert(log_id);
                }
                _ => {}
            }
            log.pass(&line);
        }

        let mut hub = HubFile::default();
        for line in hub_lines {
            let line = line?;
            match &line {
                LogLine::Head(head, _) if head.origin == log.origin() => hub.add_head(head),
                LogLine::Anchor(anchor) => hub.add_anchor(anchor),
                _ => {}
            }
            hub.progress.pass(&line);
            if let LogLine::Checkpoint(_) = line {
                std::mem::take(&mut hub).add_to(&mut clocks, log.origin(), &mut via_log_ids);
            }
        }
        let wanted = runs.in_order().into_iter().filter(|(_, run)| self.overlaps(run) || clocks.misdate(run));
        Ok(wanted.map(|(id, _)| id.to_owned()).collect())
    }
}

/// What a hub's log file says of one member's times.
#[derive(Default)]
struct HubFile {
    progress: Progress,
    /// By the member's generation: the size of each head, and its position in the hub.
    heads: HashMap<u64, Vec<(u64, u64)>>,
    /// By the hub's log id.
    anchors: HashMap<Hash, Vec<Anchor>>,
}

impl HubFile {
    fn add_head(&mut self, head: &MemberHead) {
        let heads = self.heads.entry(head.generation).or_default();
        if heads.last().is_none_or(|(size, _)| *size < head.size) {
            heads.push((head.size, self.progress.size));
        }
    }

    fn add_anchor(&mut self, anchor: &Anchor) {
        let log_id = anchor.registration().log_id(self.progress.origin());
        self.anchors.entry(log_id).or_default().push(anchor.without_evidence());
    }

    /// Adds a clock for each of the member's log ids that is in `wanted`, and takes it out of there.
    fn add_to(self, clocks: &mut Clocks, member: Hash, wanted: &mut HashSet<Hash>) {
        for (hub_log_id, anchors) in &self.anchors {
            for (generation, heads) in &self.heads {
                let log_id = member_log_id(*hub_log_id, member, *generation);
                if !wanted.remove(&log_id) {
                    continue;
                }
                for (size, index) in heads {
                    clocks.add_head(log_id, *size, *index);
                }
                for anchor in anchors {
                    clocks.add_hub_anchor(log_id, anchor.chain_id, anchor.size, anchor.time);
                }
            }
        }
    }
}
