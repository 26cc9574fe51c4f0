//! Following a log entry by entry.

use std::collections::HashMap;

use super::{
    Audit, LogAt, Trust,
    audit::Contents,
    capsules::{Claims, Runs},
    chain_heads::ChainHeads,
    dating::Dating,
    heads::MemberHeads,
    time::Anchors,
};
use crate::{
    Anchor, Checkpoint, Code, Envelope, Fault, Hash, Head, KeyHistory, Keys, LogLine, Signed, Via,
    fault::{FirstFault, require},
    tree::{Merkle, Peaks},
};

/// Takes the lines of a log file in order. Its memory grows with runs, anchors and members, not with
/// stamps or heads.
///
/// After a checkpoint it can go on with the lines of a continuation: a header, the later entries and
/// anchors, and a new checkpoint. The heads that were given before [`Auditor::finish`] must then be given again.
#[derive(Clone, Debug)]
pub struct Auditor {
    trust: Trust,
    place: Place,
    /// Whether the last header was of version 2.
    is_v2: bool,
    keys: Option<KeyHistory>,
    peaks: Peaks,
    runs: Runs,
    claims: Claims,
    member_heads: MemberHeads,
    anchors: Vec<Dating>,
    heads: ChainHeads,
    fault: FirstFault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Start,
    Entries,
    End,
}

impl Auditor {
    /// An auditor that has seen nothing.
    pub fn new(trust: &Trust) -> Self {
        Self {
            trust: trust.clone(),
            place: Place::Start,
            is_v2: false,
            keys: None,
            peaks: Peaks::new(Merkle::KECCAK),
            runs: Runs::default(),
            claims: Claims::default(),
            member_heads: MemberHeads::Last(HashMap::new()),
            anchors: Vec::new(),
            heads: ChainHeads::default(),
            fault: FirstFault::default(),
        }
    }

    /// An auditor for the log of a hub, as part of an audit of the member with the origin `member`. Of
    /// `trust` only the registries count. Give what it finds to [`Audit::add_hub`].
    pub fn of_hub(trust: &Trust, member: Hash) -> Self {
        let unpinned = Trust { registries: trust.registries.clone(), ..Trust::default() };
        Self { member_heads: MemberHeads::Of { origin: member, heads: Vec::new() }, ..Self::new(&unpinned) }
    }

    /// The number of entries taken so far.
    pub fn size(&self) -> u64 {
        self.peaks.size()
    }

    /// Takes the next line. Only a line that cannot be read is an error here: a broken guarantee waits
    /// for [`Auditor::finish`], since a later line may break an earlier one.
    ///
    /// At the first anchor of a log that counts, returns that log. Ask its registry for `head`, and give
    /// the answer to [`Auditor::chain_head`] before the next line.
    pub fn push(&mut self, line: &LogLine) -> Result<Option<LogAt>, Fault> {
        require(line.is_header() == (self.place != Place::Entries), Code::Malformed, || match self.place {
            Place::Start => "this does not start as a log file does".into(),
            Place::Entries => "a second header stands among the entries".into(),
            Place::End => "the checkpoint is not the last line".into(),
        })?;
        require(self.is_v2 || !line.needs_v2(), Code::Malformed, || {
            "a log file of version 1 has no line for a head or a via".into()
        })?;
        let index = self.size();
        let outcome = match line {
            LogLine::Header | LogLine::HeaderV2 => {
                self.is_v2 = matches!(line, LogLine::HeaderV2);
                self.place = Place::Entries;
                self.heads.expire_used();
                Ok(())
            }
            LogLine::Stamp(..) => self.keys().map(|_| ()),
            LogLine::Statement(envelope) => self.statement(envelope, index)?,
            LogLine::Capsule(capsule) => {
                let signed = self.keys().and_then(|keys| keys.check_capsule(capsule, index));
                let chained = self.runs.push(capsule, index);
                self.claims.push(capsule, index);
                signed.and(chained)
            }
            LogLine::Head(head, consistency) => {
                let extended = self.member_heads.push(head, consistency, index);
                self.keys().and(extended)
            }
            LogLine::Via(via) => {
                self.refuse_pin_of_hub(via)?;
                let outcome = self.compare(via.tree(), "the head sent to a hub");
                self.fault.note(outcome);
                self.add_via(via);
                return Ok(None);
            }
            LogLine::Anchor(anchor) => return Ok(self.anchor(anchor)),
            LogLine::Checkpoint(checkpoint) => {
                self.place = Place::End;
                let outcome = self.checkpoint(checkpoint);
                self.fault.note(outcome);
                return Ok(None);
            }
        };
        self.fault.note(outcome.map_err(|fault| fault.within(format_args!("entry {index}"))));
        if let Some(entry) = line.entry() {
            self.peaks.push(entry.leaf());
            self.compare_heads();
        }
        Ok(None)
    }

    /// Takes what a registry gives as the head of `log`, or why it could not be asked. Give the heads of
    /// pinned log ids before the first line: a file that leaves out their anchors is then caught too.
    ///
    /// A head that the entries have passed can be compared only with an anchor of `log` of the same size. If
    /// there is none, it counts as unknown.
    pub fn chain_head(&mut self, log: LogAt, head: Result<Head, String>) {
        match head {
            Ok(head) if head.size >= self.size() => {
                self.heads.expect(log, head);
                self.compare_heads();
            }
            Ok(head) => match self.anchored_head(log, head.size) {
                Some(anchored) => self.take_passed_head(log, head, anchored == head),
                None => self.heads.set(log, Err("the file has no anchor of its size there".into())),
            },
            Err(why) => self.heads.set(log, Err(why)),
        }
    }

    /// Takes a head that the entries have passed. `proof` leads from it to all the entries so far.
    #[doc(hidden)]
    pub fn chain_head_with_proof(&mut self, log: LogAt, head: Head, proof: &[Hash]) {
        let matches = self.starts_with(head, proof);
        self.take_passed_head(log, head, matches);
    }

    /// Takes an anchor that became final after its entries were taken. `proof` leads from it to all the
    /// entries so far.
    #[doc(hidden)]
    pub fn push_late_anchor(&mut self, dating: &Dating, proof: &[Hash]) {
        let claimed = dating.tree();
        let holds = self.starts_with(claimed, proof);
        self.fault.note(require(holds, Code::LogForked, || {
            format!("the first {} entries do not give the root of the anchor", claimed.size)
        }));
        match dating {
            Dating::Direct(anchor) => _ = self.add_anchor(anchor),
            Dating::Via(via) => self.add_via(via),
        }
    }

    /// Forgets the anchors that `keep` refuses, as if the file had left them out.
    #[doc(hidden)]
    pub fn retain_anchors(&mut self, keep: impl FnMut(&Dating) -> bool) {
        self.anchors.retain(keep);
    }

    /// Judges all that the lines so far can show by themselves. The last must have been a checkpoint.
    pub fn finish(&mut self) -> Result<Audit, Fault> {
        require(self.place == Place::End, Code::Malformed, || {
            "the log file ends without its checkpoint; is it cut short?".into()
        })?;
        let origin = self.keys()?.origin();
        let pinned = self.trust.check_origin(self.keys()?);
        self.fault.note(pinned);
        let anchors = Anchors { origin, trust: self.trust.clone(), list: self.anchors.clone() };
        let head = self.peaks.head().ok_or_else(no_genesis)?;
        self.fault.outcome()?;
        self.trust.check_key(self.keys()?)?;
        Ok(Audit::new(Contents {
            anchors,
            keys: self.keys()?.clone(),
            head,
            runs: self.runs.clone(),
            claims: self.claims.clone(),
            member_heads: self.member_heads.clone(),
            registry_heads: self.heads.use_answers(),
        }))
    }

    fn keys(&self) -> Result<&KeyHistory, Fault> {
        self.keys.as_ref().ok_or_else(no_genesis)
    }

    /// The outer error is for a statement that cannot be read.
    fn statement(&mut self, envelope: &Envelope, index: u64) -> Result<Result<(), Fault>, Fault> {
        let unreadable = |fault: Fault| fault.within(format_args!("entry {index}"));
        if index == 0 {
            let keys = KeyHistory::new(Signed::open(envelope.clone()).map_err(unreadable)?);
            return Ok(self.keys.insert(keys).check());
        }
        let Some(keys) = &mut self.keys else { return Ok(Err(no_genesis())) };
        let change = Signed::<Keys>::open(envelope.clone()).map_err(unreadable)?;
        let own = change.index;
        let in_place = require(own == index, Code::SignatureInvalid, || {
            format!("this change of keys was signed as entry {own}")
        });
        Ok(in_place.and(keys.change(change)))
    }

    fn anchor(&mut self, anchor: &Anchor) -> Option<LogAt> {
        let outcome = self.compare(anchor.tree(), "the anchor");
        self.fault.note(outcome);
        self.add_anchor(anchor)
    }

    fn add_anchor(&mut self, anchor: &Anchor) -> Option<LogAt> {
        self.insert(Dating::Direct(anchor.clone()));
        let log = LogAt::of(anchor, self.keys.as_ref()?.origin());
        (self.trust.accepts(log.log_id, log.registry) && self.heads.ask(log)).then_some(log)
    }

    fn add_via(&mut self, via: &Via) {
        let outcome = self.keys().and_then(|keys| via.check_path(keys.origin()));
        self.fault.note(outcome.map_err(|fault| fault.within(format_args!("the via of size {}", via.size))));
        self.insert(Dating::Via(via.clone()));
    }

    /// A hub's head contradicts the file of each of its members. So a pin of the hub's log id, which is an
    /// easy mistake, would make an honest member look forked.
    fn refuse_pin_of_hub(&self, via: &Via) -> Result<(), Fault> {
        let is_other_log = self.keys.as_ref().is_some_and(|keys| keys.origin() != via.hub);
        let is_pinned = is_other_log && self.trust.log_ids.contains(&via.hub_log_id());
        require(!is_pinned, Code::Malformed, || {
            "a pinned log id is that of this log's hub: a member or a tenant has a log id of its own".into()
        })
    }

    /// Keeps the anchors in the order of their sizes.
    fn insert(&mut self, dating: Dating) {
        let place = self.anchors.partition_point(|held| held.tree().size <= dating.tree().size);
        self.anchors.insert(place, dating);
    }

    fn checkpoint(&mut self, checkpoint: &Signed<Checkpoint>) -> Result<(), Fault> {
        self.keys()?.check_checkpoint(checkpoint)?;
        self.compare(checkpoint.tree(), "the checkpoint")
    }

    fn starts_with(&mut self, prefix: Head, proof: &[Hash]) -> bool {
        self.peaks.head().is_some_and(|head| Merkle::KECCAK.is_consistent(prefix, head, proof))
    }

    /// The size and root of the file's anchor of this size under `log`. It has been compared with the entries.
    fn anchored_head(&self, log: LogAt, size: u64) -> Option<Head> {
        let origin = self.keys.as_ref()?.origin();
        let mut of_size = self.anchors.iter().filter(|dating| dating.tree().size == size);
        of_size.find(|dating| dating.log_id(origin) == log.log_id).map(Dating::tree)
    }

    fn take_passed_head(&mut self, log: LogAt, head: Head, is_prefix: bool) {
        self.fault.note(require(is_prefix, Code::LogForked, || {
            format!(
                "the first {} entries do not give the root of the head on chain {}",
                head.size, log.chain_id
            )
        }));
        self.heads.set(log, Ok(head));
    }

    fn compare_heads(&mut self) {
        let size = self.size();
        for (log, root) in self.heads.take_due(size) {
            let outcome = self.compare(Head { size, root }, &format!("the head on chain {}", log.chain_id));
            self.fault.note(outcome);
        }
    }

    fn compare(&mut self, claimed: Head, whose: &str) -> Result<(), Fault> {
        let size = self.size();
        require(size == claimed.size, Code::LogForked, || {
            format!("{whose} covers {} entries, but the file has {size} before it", claimed.size)
        })?;
        require(self.peaks.head() == Some(claimed), Code::LogForked, || {
            format!("the first {size} entries do not give the root of {whose}")
        })
    }
}

fn no_genesis() -> Fault {
    Code::SignatureInvalid.because("the log does not start with a genesis")
}
