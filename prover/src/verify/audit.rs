//! The verdict on a whole log: is its history whole?

use std::{collections::HashSet, io::Read};

use super::{
    AuditReport, Dating, LogAt, Lookup, Time, Trust,
    capsules::{Claims, Runs},
    coverage::{Coverage, Heads},
    generations::{self, Generations},
    heads::MemberHeads,
    hubs::{HubLog, Hubs, invalid},
    member::{Member, MemberFile},
    period::Period,
    run,
    time::{Anchors, Pick},
};
use crate::{
    Code, Fault, Gap, Hash, Head, KeyHistory, RunState, Verdict,
    fault::{FirstFault, require},
    json::Documents,
};

/// A log that is consistent in itself. Run files and chains remain to be checked against it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Audit {
    anchors: Anchors,
    keys: KeyHistory,
    head: Head,
    runs: Runs,
    claims: Claims,
    member_heads: MemberHeads,
    heads: Heads,
    generations: Generations,
    hubs: Hubs,
    wants_run_files: bool,
    excuses_open_runs: bool,
    fault: FirstFault,
}

/// What an [`Auditor`](super::Auditor) has gathered from a log file and the registries.
pub(super) struct Contents {
    pub anchors: Anchors,
    pub keys: KeyHistory,
    pub head: Head,
    pub runs: Runs,
    pub claims: Claims,
    pub member_heads: MemberHeads,
    pub registry_heads: Heads,
}

impl Audit {
    pub(super) fn new(contents: Contents) -> Self {
        let Contents { anchors, keys, head, runs, claims, member_heads, registry_heads } = contents;
        let generations = Generations::new(anchors.origin, head, anchors.registrations());
        Self {
            anchors,
            keys,
            head,
            runs,
            claims,
            member_heads,
            heads: registry_heads,
            generations,
            hubs: Hubs::default(),
            wants_run_files: false,
            excuses_open_runs: false,
            fault: FirstFault::default(),
        }
    }

    /// The log's origin.
    pub fn origin(&self) -> Hash {
        self.keys.origin()
    }

    /// Takes the log of one of this log's hubs, as [`Auditor::of_hub`](super::Auditor::of_hub) found it, and
    /// after its other generations were asked about. One that is invalid is ignored, since a hub's fault is
    /// not its member's. The error is for one that could not be read.
    pub fn add_hub(&mut self, hub: Result<Self, Fault>) -> Result<(), Fault> {
        let hub = match hub {
            Ok(hub) => hub,
            Err(fault) if fault.code.verdict() == Some(Verdict::Invalid) => {
                self.hubs.ignore(invalid(&fault.message));
                return Ok(());
            }
            Err(fault) => return Err(fault.within("the hub's log")),
        };
        let Some(member_heads) = hub.member_heads.of(self.origin()) else {
            return Err(Code::Malformed.because("the hub's log was not read for this member"));
        };
        let log = HubLog {
            member_heads: member_heads.to_vec(),
            anchors: hub.anchors,
            size: hub.head.size,
            registry_heads: hub.heads,
            generations: hub.generations,
        };
        let shown = self.anchors.list.iter().map(Dating::tree).collect();
        self.hubs.add(log, self.head, &shown);
        Ok(())
    }

    /// Notes why the log of one of this log's hubs could not be had, for the report.
    #[doc(hidden)]
    pub fn lack_hub(&mut self, why: &str) {
        self.hubs.ignore(format!("the hub's log could not be checked: {why}"));
    }

    /// From now on each run in the period needs a file, given to [`Audit::run_file`].
    pub fn want_run_files(&mut self) {
        self.wants_run_files = true;
    }

    /// A run that is still open needs no file. An archive holds only closed ones.
    pub fn excuse_open_runs(&mut self) {
        self.excuses_open_runs = true;
    }

    /// Checks a run file, called `name` in messages, against the log. One of another log is passed over.
    pub fn run_file(&mut self, name: &str, file: impl Read) {
        self.want_run_files();
        let outcome = self.match_run_file(file);
        self.fault.note(outcome.map_err(|fault| fault.within(name)));
    }

    /// What to ask the chains before [`Audit::conclude`].
    pub fn lookups(&self) -> Vec<Lookup> {
        let mut seen = HashSet::new();
        let all = self.anchors.lookups().into_iter().chain(self.hubs.lookups());
        all.filter(|lookup| seen.insert(*lookup)).collect()
    }

    /// Another generation of the log. Ask its registry for `head`, give the answer to
    /// [`Audit::generation_head`], and repeat until there is none.
    pub fn generation_to_ask(&self) -> Option<LogAt> {
        self.generations.next_to_ask()
    }

    /// Takes the head of [`Audit::generation_to_ask`]: `None` if it is not registered, or else why the
    /// registry could not be asked.
    pub fn generation_head(&mut self, head: Result<Option<Head>, String>) {
        self.generations.answer(head);
    }

    /// The sizes of other generations' heads, and of this log's heads at its hubs. Each needs a proof, given
    /// to [`Audit::take_proof`].
    pub fn sizes_to_prove(&self) -> Vec<u64> {
        let mut sizes = self.generations.sizes_to_prove();
        sizes.extend(self.hubs.sizes_to_prove());
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    /// Takes the consistency proof from the log's first `size` entries to all of them.
    pub fn take_proof(&mut self, size: u64, proof: &[Hash]) {
        self.generations.take_proof(size, proof);
        self.hubs.take_proof(size, self.head, proof);
    }

    /// The verdict.
    pub fn conclude(&self, time: Time<'_>, period: Period) -> AuditReport {
        let mut audit = AuditReport::new(self.anchors.conclude(time, Pick::Latest));
        audit.size = Some(self.head.size);
        audit.root = Some(self.head.root);
        audit.key_changes = self.keys.changes().len();
        audit.members = self.member_heads.count_members();
        let anchors = audit.report.anchors.clone();
        let proven = anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven);
        let proven_ids = proven.map(|anchor| anchor.log_id).collect();
        audit.generations = self.generations.list(&proven_ids, time, &self.heads);

        let hubs = self.hubs.judge(time);
        audit.generations.extend(hubs.generations(self.origin(), &proven_ids, &self.hubs.prefixes));
        let file = MemberFile {
            size: self.head.size,
            anchors: &self.anchors,
            reports: &anchors,
            claims: &self.claims,
            prefixes: &self.hubs.prefixes,
        };
        let members = Member::all(&file, &hubs);
        let coverage =
            Coverage::new(self.head.size, &self.heads, &self.anchors.trust.log_ids, &anchors, &members);
        self.list_runs(&mut audit, &coverage, period);

        let outcome =
            self.check_evidence(&audit, &members).and_then(|()| self.check_whole(&audit, &coverage, period));
        if let Err(fault) = outcome {
            audit.report.fail(fault);
        }
        self.list_gaps(&mut audit, &coverage, time);
        audit
    }

    /// Checks that the run files and the hubs' logs agree with the log file.
    fn check_evidence(&self, audit: &AuditReport, members: &[Member]) -> Result<(), Fault> {
        let mut first = self.fault.clone();
        for member in members {
            first.note(member.check_history());
        }
        if let Some(run) = audit.missing_runs.first() {
            let count = audit.missing_runs.len();
            let message = format!("{count} of the runs have no file that is up to date, first {run:?}");
            first.note(Err(Code::RunMissing.because(message)));
        }
        first.outcome()
    }

    /// Checks that the chains have anchored nothing which the audit is about and the file lacks.
    fn check_whole(&self, audit: &AuditReport, coverage: &Coverage, period: Period) -> Result<(), Fault> {
        match audit.report.verdict {
            None | Some(Verdict::Invalid | Verdict::Intact) => return Ok(()),
            Some(Verdict::Pending | Verdict::Unchecked) => return coverage.check_end(period),
            Some(Verdict::Proven) => coverage.check_end(period)?,
        }
        if self.anchors.trust.log_ids.is_empty() {
            generations::check(&audit.generations)?;
        }
        if period.is_bounded() {
            coverage.check_no_anchor_is_omitted(period)?;
            self.check_period_is_anchored(coverage, period)?;
        }
        Ok(())
    }

    /// A verdict on a period must rest on anchored entries, and not on those that the keeper can still change.
    fn check_period_is_anchored(&self, coverage: &Coverage, period: Period) -> Result<(), Fault> {
        let anchored = coverage.anchored_size();
        let clocks = coverage.clocks();
        let (inside, outside): (Vec<_>, Vec<_>) = self
            .runs
            .in_order()
            .into_iter()
            .partition(|(_, run)| period.overlaps(run) || clocks.misdate(run));
        for (id, run) in outside {
            let rests_on_its_end = run.first_index < anchored && !period.ends_before_start_of(run);
            require(!rests_on_its_end || run.last_index < anchored, Code::NotAnchored, || {
                format!("run {id:?} claims to have ended before the period, but its end is not anchored yet")
            })?;
        }
        match inside.first() {
            Some((_, earliest)) => require(earliest.first_index < anchored, Code::NotAnchored, || {
                "none of the period's runs is anchored yet".into()
            }),
            None => require(
                period.from.is_none_or(|from| coverage.has_anchor_from(from)),
                Code::NotAnchored,
                || "nothing has been anchored since the period began".into(),
            ),
        }
    }

    fn match_run_file(&mut self, file: impl Read) -> Result<(), Fault> {
        let mut lines = Documents::of_export(file);
        let header = run::read_header(&mut lines)?;
        let capsule = header.capsule()?;
        let index = header.receipt.index;
        if header.receipt.keys.origin() != self.keys.origin() {
            return Ok(());
        }
        let logged = self.runs.0.get_mut(capsule.run.as_str());
        let is_later = index >= self.head.size;
        let prefix = logged.as_ref().filter(|_| is_later).map(|run| run.tree);
        let _sound = run::check(&header, lines, &Trust::default(), prefix)?;
        // The file brings its own keys, which could stop short of a revocation or fork from it.
        let shared = header.receipt.keys.sets().zip(self.keys.sets());
        let same_keys = shared.filter(|(theirs, ours)| theirs.envelope == ours.envelope).count();
        let needed = self.keys.sets().filter(|set| set.index < index).count();
        require(same_keys >= needed, Code::SignatureInvalid, || {
            "its keys are not those that the log had".into()
        })?;
        let Some(run) = logged else {
            return require(is_later, Code::LogForked, || {
                format!(
                    "run {:?} was logged as entry {index}, but the log file does not have it",
                    capsule.run
                )
            });
        };
        require(!is_later || run.state == RunState::Open, Code::CapsuleConflict, || {
            format!("run {:?} has a capsule after its final one", capsule.run)
        })?;
        run.has_file |= is_later || run.last == capsule.hash_of();
        Ok(())
    }

    /// A run is in the period if the times that its capsules claim overlap it. Anchoring froze those
    /// claims, and one that the anchors contradict takes no run out of the audit.
    fn list_runs(&self, audit: &mut AuditReport, coverage: &Coverage, period: Period) {
        let clocks = coverage.clocks();
        for (id, run) in self.runs.in_order() {
            let is_misdated = clocks.misdate(run);
            if !period.overlaps(run) && !is_misdated {
                continue;
            }
            audit.runs += 1;
            let is_excused = self.excuses_open_runs && run.state == RunState::Open;
            let lists = [
                (run.state == RunState::Open, &mut audit.open_runs),
                (run.state == RunState::Abandoned, &mut audit.abandoned_runs),
                (self.wants_run_files && !run.has_file && !is_excused, &mut audit.missing_runs),
                (is_misdated, &mut audit.misdated_runs),
            ];
            lists.into_iter().filter(|(belongs, _)| *belongs).for_each(|(_, list)| list.push(id.to_string()));
        }
    }

    fn list_gaps(&self, audit: &mut AuditReport, coverage: &Coverage, time: Time<'_>) {
        let report = &mut audit.report;
        self.anchors.trust.list_gaps(report, coverage.has_one_history());
        if let Time::Unasked = time {
            report.leaves_out(Gap::Completeness, "whether the file is complete");
        } else {
            coverage.list_unseen(report);
        }
        let anchored = coverage.anchored_size();
        if anchored < self.head.size {
            let text = format!("entries {anchored} to {}, which no proven anchor covers", self.head.size - 1);
            report.leaves_out(Gap::UnanchoredEntries, text);
        }
        generations::list_gaps(&audit.generations, report);
        if !self.wants_run_files && !self.runs.0.is_empty() {
            report
                .leaves_out(Gap::RunFiles, "that each run's events can still be shown (give the run files)");
        }
        // Anchors bound a claimed time only as closely as they follow each other.
        if let outside @ 1.. = self.runs.0.len() - audit.runs {
            let text = format!("{outside} of the runs, which by their own claims lie outside the period");
            report.leaves_out(Gap::OtherRuns, text);
        }
        if self.wants_run_files && self.excuses_open_runs && !audit.open_runs.is_empty() {
            report.leaves_out(Gap::RunFiles, "the events of the runs that are still open");
        }
    }
}
